"""That `--preset paper` learns: VGG16 fine-tuned from a random head, on a schedule short enough for a CPU."""

import argparse
from pathlib import Path

import actscope


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a small labelled set with a test split")
    parser.add_argument("--steps", type=int, default=160)
    parser.add_argument("--image-side", type=int, default=192)
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    options = vars(parser.parse_args())
    data = options.pop("data")
    model = actscope.train(data, preset="paper", **options)
    scores = model.evaluate(data)
    print(f"training loss {model.training.first_loss:.2f} to {model.training.last_loss:.2f}")
    low, high = scores.intervals["accuracy"]
    print(f"{scores.instances} test people, {len(model.classes)} classes: mAP {scores.map:.1%}, ", end="")
    print(f"top-1 {scores.accuracy:.1%} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
