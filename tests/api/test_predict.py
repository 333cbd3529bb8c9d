import numpy as np
import pytest
from PIL import Image

import actscope
from actscope.core.boxes import centres, iou
from actscope.media.video import Video


def largest(people):
    return max(people, key=lambda person: (person.box[2] - person.box[0]) * (person.box[3] - person.box[1]))


def test_two_people_in_one_photo_get_their_own_labels(model, street_stills):
    photo = np.hstack([street_stills["cyclist"][:, 300:540], street_stills["walker"][:, :290]])
    people = list(model.predict(photo))
    left, right = (
        largest(p for p in people if (centres(np.array(p.box))[0] > 240) == side) for side in (False, True)
    )
    assert (left.label, right.label) == ("riding a bike", "walking")
    assert left.evidence[2] < 260  # the cyclist's evidence is on their own side


def test_the_evidence_for_riding_is_the_bike(model, street_stills):
    cyclist = largest(model.predict(street_stills["cyclist"]))
    assert iou(np.array(cyclist.evidence), np.array([350, 150, 520, 272])) > 0.4


def test_nobody_is_forced_into_a_label(street_stills):
    [walker] = actscope.from_words(["playing the violin", "swimming"]).predict(street_stills["walker"])
    assert (walker.label, walker.evidence) == (None, None)
    assert set(walker.scores) == {"playing the violin", "swimming"}


def test_paths_images_and_arrays_agree(model, street_stills, tmp_path):
    image = Image.fromarray(street_stills["walker"])
    image.save(tmp_path / "a.png")
    people = list(
        model.predict([tmp_path / "a.png", street_stills["nobody"], image, street_stills["walker"]])
    )
    assert [person.media for person in people] == [str(tmp_path / "a.png"), None, None]
    assert people[0].scores == people[1].scores == people[2].scores


def test_boxes_are_in_the_upright_full_size_photo(model, street_stills, tmp_path):
    [plain] = model.predict(street_stills["walker"])
    large, exif = Image.fromarray(street_stills["walker"]).resize((3200, 1360)), Image.Exif()
    exif[274] = 6
    large.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif)
    assert iou(np.array(largest(model.predict(tmp_path / "turned.jpg")).box), 5 * np.array(plain.box)) > 0.85


def test_bad_files_are_raised_after_the_good(model, street_stills, tmp_path):
    (tmp_path / "bad.jpg").write_text("no photo")
    results = model.predict([tmp_path / "bad.jpg", street_stills["walker"]])
    assert next(results).label == "walking"
    with pytest.raises(actscope.MediaError, match=r"bad\.jpg: not a photo"):
        next(results)


def test_given_boxes_replace_the_detectors(model, street_stills):
    boxes = [[10, 20, 60, 200], [355, 5, 500, 270]]
    people = list(model.predict(street_stills["cyclist"], boxes=boxes))
    assert [list(person.box) for person in people] == boxes
    assert people[1].label == "riding a bike"


@pytest.mark.parametrize(
    ("boxes", "message"),
    [([[5, 5, 1, 9]], "x2 > x1"), ([1, 2, 3], "rows of"), ([[900, 5, 950, 9]], "outside")],
)
def test_bad_boxes_are_refused(model, street_stills, boxes, message):
    with pytest.raises(actscope.ActscopeError, match=message):
        list(model.predict(street_stills["cyclist"], boxes=boxes))


def test_both_players_keep_their_identity_through_the_crossing(model, shared):
    """The one in blue disappears behind the one in white from about frame 155 to 190."""
    video = shared / "clips" / "test_video_structuralize.mp4"
    tubes, frames = list(model.predict(video)), list(Video(video))

    def by_blueness(index):
        shirts = {}
        for tube in (each for each in tubes if each.start_frame <= index < each.stop_frame):
            body = frames[index].picture().crop(tube.boxes[index - tube.start_frame], 32, 64)
            red, green, blue = body.astype(int).transpose(2, 0, 1)
            shirts[tube.person] = ((green - red > 50) & (blue - red > 70)).mean()  # not the wall's navy
        return sorted(shirts, key=shirts.get)

    assert len(by_blueness(45)) == 2
    assert by_blueness(45) == by_blueness(240) == by_blueness(255)
