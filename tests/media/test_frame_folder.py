import pytest
from PIL import Image

from actscope.core.errors import MediaError
from actscope.media.frame_folder import FrameFolder


def test_frames_come_in_counting_order_at_the_given_rate(tmp_path):
    for number in (10, 9, 11):
        Image.new("RGB", (40, 20), (number, 0, 0)).save(tmp_path / f"img_{number}.PNG")
    (tmp_path / "notes.txt").touch()
    (tmp_path / "._img_1.png").touch()
    frames = list(FrameFolder(tmp_path, rate=10))
    assert [(frame.index, frame.seconds, frame.size) for frame in frames] == [
        (n, n / 10, (40, 20)) for n in range(3)
    ]
    assert [frame.picture().pixels[0, 0, 0] for frame in frames] == [9, 10, 11]
    assert frames[0].picture(10).pixels.shape == (5, 10, 3)


def test_an_empty_folder_and_a_damaged_frame_are_named(tmp_path):
    with pytest.raises(MediaError, match="no frames"):
        FrameFolder(tmp_path)
    Image.new("RGB", (4, 4)).save(tmp_path / "1.png")
    (tmp_path / "2.png").write_text("text")
    with pytest.raises(MediaError, match=r"2\.png: not a photo"):
        [frame.picture() for frame in FrameFolder(tmp_path)]
