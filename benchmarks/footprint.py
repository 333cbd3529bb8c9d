"""Start-up time and peak memory of the command itself."""

import argparse
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks.speed import looped

LABELS = "walking,standing,reading,sitting,waving"
COMMAND = str(Path(sys.executable).with_name("actscope"))


def run(*arguments, watch_memory=False) -> tuple[float, float]:
    """Seconds, and the most megabytes that the process and its children held together."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while watch_memory and process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(peak, sum(each.memory_info().rss for each in [parent, *parent.children()]))
        time.sleep(0.05)
    if process.wait():
        raise SystemExit(f"failed: actscope {arguments}")
    return time.perf_counter() - start, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, required=True)
    parser.add_argument("--video", type=Path, help="a silent video, looped to 1 and to 10 minutes")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:

        def predict(media, labels, *more, **options):
            return run(
                "predict",
                media,
                "--labels",
                labels,
                "--out",
                Path(scratch, "out"),
                "--overwrite",
                *more,
                **options,
            )

        def new_labels():
            return ",".join(f"{label} {uuid.uuid4().hex[:6]}" for label in LABELS.split(","))

        predict(arguments.photo, LABELS)
        print(f"--help: {median(run('--help')[0] for _ in range(5)):.2f} s")
        print(f"one photo: {median(predict(arguments.photo, LABELS)[0] for _ in range(5)):.2f} s")
        print(f"five new labels: {median(predict(arguments.photo, new_labels())[0] for _ in range(3)):.2f} s")
        print(f"  and its memory: {predict(arguments.photo, new_labels(), watch_memory=True)[1]:.0f} MB")
        for minutes in (1, 10) if arguments.video else ():
            video = looped(arguments.video, Path(scratch, "long.mp4"), 60 * minutes, 10)
            seconds, megabytes = predict(video, LABELS, watch_memory=True)
            print(f"{minutes} minutes of video: {megabytes:.0f} MB, {seconds:.0f} s")


if __name__ == "__main__":
    main()
