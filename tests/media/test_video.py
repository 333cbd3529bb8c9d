from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest

from actscope import IncompleteVideoError, MediaError
from actscope.media import video as video_module
from actscope.media.video import Video
from tests.clips import difference, noise, quadrants, write_video

CONTAINERS = [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.flv", "libx264")]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_upright(tmp_path, turns, mirrored):
    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    [frame] = Video(write_video(tmp_path / "a.mov", [quadrants()], prepare=tag))
    expected = np.rot90(quadrants(), turns)[:, :: -1 if mirrored else 1]
    assert frame.size == expected.shape[1::-1]
    assert difference(frame.picture().pixels, expected) < 12


def test_uneven_timestamps_count_from_the_first_frame(tmp_path):
    path = write_video(tmp_path / "a.mp4", noise(4), milliseconds=[5000, 5040, 5300, 5320])
    assert [frame.seconds for frame in Video(path)] == pytest.approx([0, 0.04, 0.3, 0.32])


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *CONTAINERS,
        ("a.avi", "libx264"),
        ("a.ts", "libx264"),
        ("a é%d.MP4", "libx265"),
        ("a.webm", "libvpx-vp9"),
    ],
)
def test_frames_come_in_presentation_order(tmp_path, name, codec):
    shades = np.arange(20) * 12
    frames = list(
        Video(write_video(tmp_path / name, (np.full((64, 64, 3), s, np.uint8) for s in shades), codec=codec))
    )
    assert [frame.thumbnail.mean() for frame in frames] == pytest.approx(shades, abs=4)
    assert (np.diff([frame.seconds for frame in frames]) > 0).all()
    assert frames[-1].seconds == pytest.approx(19 / 25, abs=0.13)


def test_wide_pixels_are_made_square_but_boxes_keep_the_stored_size(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    [frame] = Video(write_video(tmp_path / "a.mp4", [quadrants()], prepare=widen))
    assert (frame.size, frame.picture().pixels.shape) == ((64, 48), (48, 128, 3))


def test_hdr_is_brought_to_standard_range(tmp_path):
    def tag(stream):
        stream.cctx.pix_fmt = "yuv420p10le"
        stream.cctx.color_trc, stream.cctx.color_primaries = 16, 9  # PQ, BT.2020

    paper_white = np.full((48, 64, 3), round(0.58 * 255), np.uint8)  # BT.2408's level for it in PQ
    [frame] = Video(write_video(tmp_path / "a.mp4", [paper_white], prepare=tag))
    assert frame.thumbnail.mean() > 190


def test_tags_need_not_be_utf8(tmp_path):
    def tag(stream):
        stream.container.metadata["title"] = "cafXX"

    path = write_video(tmp_path / "a.avi", noise(3), codec="mpeg4", prepare=tag)
    path.write_bytes(path.read_bytes().replace(b"cafXX", b"caf\xe9\xff"))
    assert len(list(Video(path))) == 3


@pytest.mark.parametrize(("name", "codec"), CONTAINERS)
@pytest.mark.parametrize("between_packets", [False, True])
def test_a_cut_file_gives_its_frames_and_then_says_so(tmp_path, name, codec, between_packets):
    options = {"movflags": "+faststart"} if name.endswith("mp4") else {}
    path = write_video(tmp_path / name, noise(50), codec=codec, **options)
    with av.open(str(path)) as container:
        middle = [packet.pos for packet in container.demux()][30]
    path.write_bytes(path.read_bytes()[: middle + (0 if between_packets else 100)])
    frames = []
    with pytest.raises(IncompleteVideoError, match="cut short"):
        frames.extend(Video(path))
    assert 27 <= len(frames) <= 31


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv"])
def test_sound_that_outlasts_the_pictures_is_no_damage(tmp_path, name):
    assert len(list(Video(write_video(tmp_path / name, noise(10), sound_seconds=3)))) == 10


def test_a_playlist_in_disguise_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", noise(2))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(MediaError, match="not a video"):
        Video(tmp_path / "list.mp4")


def test_oversized_frames_are_refused_before_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(video_module, "MAX_FRAME_PIXELS", 1000)
    with pytest.raises(MediaError, match="64x48 is larger than the limit"):
        Video(write_video(tmp_path / "a.mp4", noise(1)))


@pytest.mark.parametrize(
    ("name", "count", "size"),
    [
        ("av1_video.mkv", 125, (640, 360)),
        ("demo_skeleton.mp4", 72, (1920, 1080)),
        ("h265_video.mp4", 10, (128, 128)),
        ("nasa_13013_hdr.mp4", 325, (320, 180)),
        ("sideways movie.mov", 25, (480, 640)),
        ("test_non_zero_start.mp4", 12, (200, 112)),
        ("unordered.mov", 4, (50, 50)),
        ("video_90.mov", 3, (320, 568)),
    ],
)
def test_awkward_real_clips(shared, name, count, size):
    frames = [(frame.size, frame.seconds) for frame in Video(shared / "clips" / name)]
    assert (len(frames), frames[0]) == (count, (size, 0))


@pytest.mark.parametrize(
    ("name", "cause"), [("broken.mp4", "damaged or cut short"), ("corrupted.mp4", "49 frames")]
)
def test_damaged_real_clips(shared, name, cause):
    with pytest.raises(MediaError, match=f"{name}: .*{cause}"):
        list(Video(shared / "clips" / name))


def test_frames_can_be_converted_in_several_threads_at_once(street):
    frames = list(islice(Video(street), 40))
    alone = [frame.to_rgb(320, 136) for frame in frames]
    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            assert np.array_equal(list(pool.map(lambda frame: frame.to_rgb(320, 136), frames)), alone)
