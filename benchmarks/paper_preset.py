"""That `--preset paper` learns from a random head, on a schedule short enough for a CPU."""

import argparse
from pathlib import Path

import actscope


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a small labelled set with a test split")
    parser.add_argument("--task")
    for name, kind in {"steps": int, "image-side": int, "learning-rate": float, "key-seconds": float}.items():
        parser.add_argument(f"--{name}", type=kind)
    options = vars(parser.parse_args())
    data = options.pop("data")
    model = actscope.train(data, preset="paper", **options)
    scores = model.evaluate(data)
    print(f"training loss {model.training.first_loss:.2f} to {model.training.last_loss:.2f}")
    low, high = scores.intervals["accuracy"]
    print(f"{scores.instances} to test, {len(model.classes)} classes: mAP {scores.map:.1%}, ", end="")
    print(f"accuracy {scores.accuracy:.1%} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
