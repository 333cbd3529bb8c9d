"""The default clip model on ten-second clips at 320x240: training from a cold cache, and prediction."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from actscope import formats
from actscope.media.encode import write_mp4
from actscope.media.frame import Frame
from actscope.media.video import Video
from actscope.perception.cache import cache_folder

RATE, SECONDS = 25, 10


def write_clips(source: Path, target: Path, count: int) -> list[Path]:
    """Each is one of the source's videos, played again until it is long enough."""
    data, paths = formats.read(source, task="clips").where(lambda media: bool(media.size)), []
    for each in (data.instances[at * len(data.instances) // count] for at in range(count)):
        pictures = [frame.to_rgb(320, 240) for frame in islice(Video(each.media.path), RATE * SECONDS)]
        looped = islice(cycle(chain(pictures, pictures[::-1])), RATE * SECONDS)
        paths.append(target / each.label / f"{each.media.path.stem}.mp4")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        write_mp4(paths[-1], ((Frame.of(p, at, at / RATE, 1 / RATE), p) for at, p in enumerate(looped)), None)
    return paths


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a labelled set, such as UCF101's")
    parser.add_argument("--clips", type=int, default=300)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        clips = write_clips(arguments.videos, scratch / "clips", arguments.clips)
        for section in ("compiled", "phrases"):
            shutil.copytree(cache_folder() / section, scratch / "cache" / section)

        def seconds(*words) -> float:
            start, command = time.perf_counter(), [sys.executable, "-m", "actscope", *words, "--overwrite"]
            subprocess.run(command, check=True, env=os.environ | {"ACTSCOPE_CACHE": str(scratch / "cache")})
            return time.perf_counter() - start

        cold, warm = (
            seconds("train", scratch / "clips", "--holdout=0", "--out", scratch / "m") for _ in "12"
        )
        size = sum(path.stat().st_size for path in (scratch / "cache" / "features").iterdir())
        print(f"training on {len(clips)}: {cold:.0f} s cold, {warm:.0f} s warm; cache {size / 1e9:.2f} GB")
        for some in (clips[:1], clips[:: max(1, len(clips) // 10)]):
            spent = seconds("predict", *some, "--model", scratch / "m", "--out", scratch / "results")
            print(f"predicting {len(some)}, with start-up: {SECONDS * len(some) / spent:.1f}x real time")


if __name__ == "__main__":
    main()
