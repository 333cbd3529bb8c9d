"""KTH with its official people: its ranges of frames as clips, and its videos as timelines."""

import argparse
from dataclasses import replace
from pathlib import Path

import actscope
from actscope import formats


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kth", type=Path, help="the videos, with 00sequences.txt")
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()
    data = formats.read(arguments.kth).where(lambda media: bool(media.size))
    for name, labels in {"clips": data, "timelines": replace(data, timeline=True)}.items():
        model = actscope.train(labels, preset=arguments.preset)
        scores = model.evaluate(labels)
        low, high = scores.intervals["accuracy"]
        figures = f"accuracy {scores.accuracy:.1%} ({low:.1%} to {high:.1%}), mAP {scores.map:.1%}"
        print(f"{name}, {scores.instances} of {', '.join(model.classes)}: {figures}", flush=True)


if __name__ == "__main__":
    main()
