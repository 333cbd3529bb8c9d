"""Throughput beside the plain pipeline, after start-up and with decoding included."""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import actscope
from actscope.media.encode import write_mp4
from actscope.media.video import Video
from actscope.methods.tubes.predict import predict_video
from benchmarks.jhmdb import WORDS
from benchmarks.plain import PlainPipeline
from benchmarks.words_photos import sample


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def looped(source: Path, target: Path, length_seconds: float, rate: int) -> Path:
    """The source played forwards and backwards in turn, so that the joins are not cuts."""
    video = Video(source)
    frames = list(video)
    pictures = (frame.to_rgb(*frame.size) for frame in cycle(frames + frames[-2:0:-1]))
    timed = (
        (actscope.Frame.of(pixels, index, index / rate, 1 / rate), pixels)
        for index, pixels in enumerate(islice(pictures, round(length_seconds * rate)))
    )
    write_mp4(target, timed, video)
    return target


def compare_video(name: str, paths: list[Path], model, plain, plain_frames: int) -> None:
    """The plain pipeline is timed on evenly spaced frames: it would take hours on them all."""
    streams = [model.stream() for _ in paths]
    ours = seconds(lambda: [list(predict_video(*job)) for job in zip(streams, paths, strict=True)])
    count = sum(1 for path in paths for _ in Video(path))
    every_frame = (frame for path in paths for frame in Video(path))
    step = count // plain_frames
    images = [
        Image.fromarray(frame.to_rgb(*frame.size)) for frame in islice(every_frame, step // 2, None, step)
    ]
    theirs = seconds(lambda: [plain(image) for image in images]) / len(images)
    analysed = sum(stream.key_frames for stream in streams)
    print(
        f"{name}: {count / ours:.1f} frames/s against {1 / theirs:.2f}, {theirs * count / ours:.0f}x; "
        f"{analysed} of {count} frames analysed, {theirs * analysed / ours:.1f}x per analysed frame"
    )


def compare_photos(paths: list[Path], model, plain) -> None:
    ours = seconds(lambda: list(model.predict(paths)))
    theirs = seconds(lambda: [plain(Image.open(path).convert("RGB")) for path in paths])
    print(f"photos: {len(paths) / ours:.2f} a second against {len(paths) / theirs:.2f}, {theirs / ours:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stanford40", type=Path, required=True)
    parser.add_argument("--small", type=Path, required=True, help="a folder of 320x240 videos")
    parser.add_argument("--large", type=Path, required=True, help="a silent 1080p video of two people")
    parser.add_argument("--model", type=Path, help="one that was trained on video, to time on --small too")
    arguments = parser.parse_args()
    photos = [person.media.path for person in sample(arguments.stanford40, "test", 41)[1]]
    model, plain = actscope.from_words(WORDS.values()), PlainPipeline(WORDS.values())
    list(model.predict(warm_up := photos.pop()))
    plain(Image.open(warm_up).convert("RGB"))

    compare_photos(photos, model, plain)
    videos = sorted(arguments.small.rglob("*.avi"))
    videos, warm_up = videos[:: max(1, len(videos) // 12)][:12], videos[1]
    models = {"words": model} | ({"trained": actscope.load(arguments.model)} if arguments.model else {})
    for name, each in models.items():
        list(each.predict(warm_up))
        compare_video(f"320x240, {name}", videos, each, plain, 24)
    with TemporaryDirectory() as scratch:
        compare_video("1080p", [looped(arguments.large, Path(scratch, "large.mp4"), 20, 30)], model, plain, 5)


if __name__ == "__main__":
    main()
