"""Dense trajectories beside Wang's DenseTrack, both printing their text; and the saliency maps."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

import actscope
from actscope.core.tracking_options import TrackingOptions
from actscope.media.encode import write_mp4
from actscope.media.frame import Frame
from actscope.media.video import Video
from actscope.perception.saliency import saliency_maps
from actscope.perception.trajectories.steps import steps_through


def agreement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The share of their rows that we have within 0.1 pixels, with every descriptor value within 0.01."""
    nearest = KDTree(ours[:, :7]).query(theirs[:, :7])[1]
    apart = np.abs(ours[nearest] - theirs)
    return float(np.mean((apart[:, :5].max(axis=1) <= 0.1) & (apart[:, 6:].max(axis=1) <= 0.01)))


def timed(job: Callable[[Path], object], video: Path) -> np.ndarray:
    """CPU and wall seconds, children included."""
    before = os.times()
    job(video)
    *cpu, wall = np.subtract(os.times(), before)
    return np.array([sum(cpu), wall])


def race(jobs: dict[str, Callable[[Path], object]], videos: list[Path]) -> None:
    """They take turns on each video, so that the machine's moods fall on all alike."""
    frames = sum(1 for video in videos for _ in Video(video))
    totals = np.sum([[timed(job, video) for job in jobs.values()] for video in videos], axis=0)
    print(f"{len(videos)} videos, {frames} frames")
    for name, (cpu, wall), ratios in zip(jobs, 1000 * totals / frames, totals[0] / totals, strict=True):
        print(f"  {name}: {cpu:.1f} CPU-ms and {wall:.1f} ms a frame; {ratios[0]:.1f}x and {ratios[1]:.1f}x")


def joined(videos: list[Path], target: Path) -> Path:
    pictures = [frame.to_rgb(320, 240) for video in videos for frame in Video(video)]
    frames = (Frame.of(pixels, index, index / 30, 1 / 30) for index, pixels in enumerate(pictures))
    write_mp4(target, zip(frames, pictures, strict=True), None)
    return target


def saliency_milliseconds(videos: list[Path]) -> float:
    pictures = ([frame.to_rgb(320, 240) for frame in Video(video)][:8] for video in videos)
    steps = [step for each in pictures for step in steps_through(each, TrackingOptions())]
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        saliency_maps(steps[0].pixels, steps[0].flows[0])
        start = time.process_time()
        for step in steps:
            saliency_maps(step.pixels, step.flows[0])
    return 1000 * (time.process_time() - start) / len(steps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jhmdb", type=Path)
    parser.add_argument("densetrack", help="Wang's program, built with -O3 -march=native and no display")
    parser.add_argument("--clips", type=int, default=24)
    arguments = parser.parse_args()
    videos = sorted(arguments.jhmdb.rglob("*.avi"))
    videos = [videos[at] for at in np.random.default_rng(0).permutation(len(videos))[: arguments.clips]]

    def program(*command: str) -> Callable[[Path], object]:
        return lambda video: subprocess.run([*command, video], stdout=subprocess.DEVNULL, check=True)

    with Path(os.devnull).open("wb") as nowhere, TemporaryDirectory() as scratch:
        jobs = {
            "DenseTrack": program(arguments.densetrack),
            "API": lambda video: actscope.Trajectories(video).print(nowhere),
            "API, fast flow": lambda video: actscope.Trajectories(video, flow="fast").print(nowhere),
            "command": program(sys.executable, "-m", "actscope", "trajectories"),
        }
        jobs["API"](videos[0])  # compiles or loads the kernels
        race(jobs, videos)
        race(jobs, [joined(videos, Path(scratch, "joined.mp4"))])

    printed = (subprocess.check_output([arguments.densetrack, video]).splitlines() for video in videos[:8])
    pairs = [
        (np.vstack(list(actscope.Trajectories(video))), np.loadtxt(lines))
        for video, lines in zip(videos, printed, strict=False)
        if len(lines) > 1
    ]
    counts = np.array([[len(ours), len(theirs)] for ours, theirs in pairs])
    same = np.average([agreement(*pair) for pair in pairs], weights=counts[:, 1])
    print("{} rows against {}; {:.2%} of those agree".format(*counts.sum(axis=0), same))
    print(f"saliency maps: {saliency_milliseconds(videos):.1f} CPU-ms a frame")


if __name__ == "__main__":
    main()
