import av
import numpy as np
import pytest

from actscope.media.encode import write_mp4
from actscope.media.video import Video
from tests.clips import difference, quadrants, write_video


def copy(source, target):
    video = Video(source)
    write_mp4(target, ((frame, frame.picture().pixels) for frame in video), video)
    return target


def test_timing_and_colours_survive_and_odd_sides_are_padded(tmp_path):
    source = write_video(tmp_path / "a.mkv", [quadrants(65, 49)] * 4, milliseconds=[700, 740, 1000, 1020])
    frames = list(Video(copy(source, tmp_path / "b.mp4")))
    assert [frame.seconds for frame in frames] == pytest.approx([0, 0.04, 0.3, 0.32])
    assert frames[0].size == (66, 50)
    assert difference(frames[0].picture().pixels[:49, :65], quadrants(65, 49)) < 8


def test_sound_is_kept(tmp_path):
    source = write_video(tmp_path / "a.mp4", [quadrants()] * 50, sound_seconds=2)
    with av.open(str(copy(source, tmp_path / "b.mp4"))) as container:
        samples = np.hstack([chunk.to_ndarray()[0] for chunk in container.decode(audio=0)])
    assert len(samples) / 48_000 == pytest.approx(2, abs=0.06)
    assert np.abs(np.fft.rfft(samples)).argmax() * 48_000 / len(samples) == pytest.approx(440, abs=2)
