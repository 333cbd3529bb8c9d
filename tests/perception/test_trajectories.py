import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from actscope import ActscopeError, Trajectories
from actscope.core.tracking_options import TrackingOptions
from actscope.formats.trajectory_rows import to_text
from actscope.perception.trajectories.histograms import patch_histograms
from actscope.perception.trajectories.points import textured_cells
from actscope.perception.trajectories.stream import trajectories
from benchmarks.trajectories import agreement
from tests.clips import write_video


def texture(seed, rows=200, columns=260):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((rows, columns)), (0, 0), 2)
    return np.dstack([cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)] * 3)


def panning(frames=18, across=2, down=1, riding=False):
    """The scene slides by whole pixels. A patch that is `riding` goes down instead."""
    scene, patch = texture(0), texture(1, 40, 40)
    for frame in range(frames):
        top, left = 60 - down * frame, 90 - across * frame
        pixels = scene[top : top + 120, left : left + 160].copy()
        if riding:
            pixels[10 + 3 * frame : 50 + 3 * frame, 60:100] = patch
        yield pixels


def test_wangs_own_output_is_reproduced(shared, command):
    folder = shared / "oracles" / "trajectories"
    ours = np.loadtxt(io.StringIO(command("trajectories", folder / "person01_boxing_d1_uncomp.avi").stdout))
    theirs = np.loadtxt(folder / "person01_boxing_d1.dt.gz")
    assert agreement(ours, theirs) >= 0.99
    assert len(ours) <= 1.01 * len(theirs)


@pytest.mark.parametrize("flow", ["farneback", "fast"])
def test_points_follow_a_known_motion_at_every_scale(flow):
    found = list(trajectories(panning(), TrackingOptions(flow=flow)))
    assert [each.start_frame for each in found] == [0, 2]  # no cell is empty until points move 3 pixels
    first = found[0]
    assert len(np.unique(first.scales)) == 4
    assert np.median(first.points[:, -1] - first.points[:, 0], axis=0) == pytest.approx([30, 15], abs=0.5)
    assert np.median(first.descriptors[:, :2], axis=0) == pytest.approx(
        np.divide([2, 1], 15 * 5**0.5), abs=2e-3
    )


def test_still_short_and_tiny_videos_have_none():
    for pictures in (panning(across=0, down=0), panning(15), (each[:20, :20] for each in panning())):
        assert not list(trajectories(pictures, TrackingOptions()))


@pytest.mark.parametrize("flow", ["farneback", "fast"])
def test_stabilising_keeps_only_what_moves_against_the_camera(flow):
    def share_riding(stabilise):
        options = TrackingOptions(flow=flow, stabilise=stabilise, scales=1)
        first = next(trajectories(panning(16, down=0, riding=True), options))
        return np.mean(first.points[:, -1, 1] - first.points[:, 0, 1] > 2)

    assert share_riding(True) > 2 * share_riding(False) > 0


def test_the_sampling_gap_and_the_cap_thin_them_out():
    found = list(trajectories(panning(22), TrackingOptions(sampling_gap=3), most=7))
    assert [(each.start_frame, len(each.scales)) for each in found] == [(0, 7), (3, 7), (6, 7)]


def test_maps_are_averaged_under_the_points():
    ramp = np.broadcast_to(np.arange(160, dtype=np.float32), (120, 160))
    found = trajectories(
        panning(), TrackingOptions(), maps=lambda frame, _: np.stack([ramp, 0 * ramp + frame])
    )
    for each in found:
        assert each.map_means[:, 0] == pytest.approx(each.points[:, :-1, 0].mean(axis=1), abs=0.51)
        assert each.map_means[:, 1] == pytest.approx(each.start_frame + 7)


@pytest.mark.parametrize("stride", [1, 4, 5])
def test_texture_is_judged_as_opencv_does(stride):
    grey = (texture(2)[:53, :71, 0] * np.linspace(0, 1, 71) ** 2).astype(np.uint8)
    strengths, first = cv2.cornerMinEigenVal(grey, 3), stride // 2
    expected = (strengths > 0.001 * strengths.max())[first::stride, first::stride][
        : 53 // stride, : 71 // stride
    ]
    assert 0.2 < expected.mean() < 0.9
    assert np.array_equal(textured_cells(grey, stride), expected)


@pytest.mark.parametrize(("patch", "cells"), [(32, 2), (20, 3), (9, 1)])
def test_histograms_equal_a_direct_count(patch, cells):
    random = np.random.default_rng(patch)
    grey, flow = texture(3)[:90, :120, 0].copy(), random.normal(0, 0.5, (2, 90, 120)).astype(np.float32)
    points = np.vstack([random.random((6, 2)) * (120, 90), [[0.2, 0.2], [119.9, 89.9]]]).astype(np.float32)

    def gradient(plane):
        return [cv2.Sobel(plane.astype(np.float32), -1, *order, ksize=1) for order in ((1, 0), (0, 1))]

    def votes(x, y, with_still):
        length, turn = np.hypot(x, y), np.arctan2(y, x) * 4 / np.pi
        shares = (1 - np.abs((turn[..., None] - np.arange(8) + 4) % 8 - 4)).clip(0) * length[..., None]
        return np.dstack([shares * (length > 0.4)[..., None], length <= 0.4]) if with_still else shares

    fields = [votes(*gradient(grey), False), votes(*flow, True), *(votes(*gradient(f), False) for f in flow)]
    side = patch // cells
    for point, ours in zip(points, patch_histograms(grey, flow, points, patch, cells), strict=True):
        left, top = (point.round().astype(int) - patch // 2).clip(0, (120 - patch, 90 - patch))
        blocks = (each[top : top + side * cells, left : left + side * cells] for each in fields)
        sums = [
            each.reshape(cells, side, cells, side, -1).sum((1, 3)).swapaxes(0, 1) + 0.05 for each in blocks
        ]
        assert ours == pytest.approx(np.concatenate([np.sqrt(s / s.sum()).ravel() for s in sums]), abs=1e-3)


@given(arrays(np.float32, (2, 45), elements=st.floats(-8192, 8192, width=32).filter(bool)))
def test_text_is_that_of_printf(rows):
    formats = ["%.0f\t"] + ["%f\t"] * 39 + ["%.7f\t"] * 5
    expected = "".join("".join(formats) % tuple(row) + "\n" for row in rows)
    assert bytes(to_text(rows, TrackingOptions())).decode() == expected


def test_the_command_takes_densetracks_flags_and_writes_arrays(command, tmp_path):
    video = write_video(tmp_path / "pan.mp4", panning(24, across=3))
    flags = ["-S", 2, "-E", 13, "-L", 10, "-W", 4, "-N", 24, "-s", 3, "-t", 2, "-A", 1, "-I", 1]
    rows = np.loadtxt(io.StringIO(command("trajectories", video, *flags).stdout))
    assert rows.shape[1] == 10 + 20 + 33 * 9 * 2
    assert (set(rows[:, 0]), set(rows[:, 6])) == ({12, 13}, {1})
    assert rows[0, 9] == pytest.approx(5 / 12, abs=1e-6)
    command("trajectories", video, *flags, "--out", tmp_path / "a.npz")
    parts = np.load(tmp_path / "a.npz")
    assert list(parts) == ["info", "shape", "hog", "hof", "mbh_x", "mbh_y"]
    assert np.hstack(list(parts.values())) == pytest.approx(rows, abs=1e-5)
    assert "already here" in command("trajectories", video, "--out", tmp_path / "a.npz", status=2).stderr


def test_a_cut_video_gives_its_rows_and_then_its_error(command, tmp_path):
    video = write_video(tmp_path / "pan.avi", panning(44), codec="mpeg4")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    assert "incomplete" in command("trajectories", video, "--out", tmp_path / "a.npz", status=1).stderr
    assert len(np.load(tmp_path / "a.npz")["info"]) > 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_frame": 30}, "it has 18 frames"),
        ({"start_frame": 5, "end_frame": 4}, "from 5 to 4"),
        ({"stride": 0}, "stride cannot be 0"),
        ({"length": 2}, "temporal_cells cannot be 3"),
    ],
)
def test_impossible_options_are_refused(tmp_path, options, message):
    with pytest.raises(ActscopeError, match=message):
        Trajectories(write_video(tmp_path / "pan.mp4", panning()), **options)
