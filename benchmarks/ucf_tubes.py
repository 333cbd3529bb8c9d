"""Trained tubes on the untrimmed UCF101-24 videos that are present, beside tubes that are never trimmed."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import actscope
from actscope import formats
from actscope.methods.tubes.judge import HeadJudge
from benchmarks.jhmdb_tubes import figures, show


def untrimmed(judge: HeadJudge) -> HeadJudge:
    """The same scores, but no label ever changes and nobody is idle: a tube spans a person's time in view."""
    bias = judge.head.weights.bias.copy()
    bias[len(judge.head.classes) :] = -1000
    head = replace(judge.head, weights=replace(judge.head.weights, bias=bias))
    return HeadJudge(head, replace(judge.habits, switch_cost=np.array([1e4])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ucf", type=Path, help="a folder with pyannot.pkl, testlist01.txt and the videos")
    data = replace(formats.read(parser.parse_args().ucf).where(lambda media: bool(media.size)), problems=())
    model = actscope.train(data)
    scores = model.evaluate(data)
    print(
        f"{model.training.media} videos to train on, {len(data.subset('test').media)} to test;",
        scores.per_class,
    )
    show("default", [figures(scores)])
    model.judge = untrimmed(model.judge)
    show("never trimmed", [figures(model.evaluate(data))])


if __name__ == "__main__":
    main()
