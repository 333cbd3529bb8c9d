"""`actscope train` on J-HMDB's split 1, with a cold and a warm cache."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import actscope
from actscope.media.sample import street_footage
from benchmarks.training_speed import time_command


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jhmdb", type=Path)
    list(actscope.from_words("walking").predict(street_footage()))  # so that the networks are compiled
    with TemporaryDirectory() as scratch:
        cold, warm = time_command(parser.parse_args().jhmdb, Path(scratch))
    print(f"{cold:.0f} s cold, {warm:.0f} s warm")


if __name__ == "__main__":
    main()
