"""Stanford 40's whole test split, with the true boxes: from words, from five photos a class, and from all."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import actscope
from actscope import formats


def with_few(data, count: int, seed: int):
    train, random = data.subset("train").instances, np.random.default_rng(seed)
    chosen = {
        each.media
        for name in data.classes
        for each in random.choice([each for each in train if each.label == name], count, replace=False)
    }
    return data.where(lambda media: media in chosen or media.split() == "test")


def numbered(data):
    numbers = {name: str(number) for number, name in enumerate(data.classes)}
    instances = tuple(replace(each, label=numbers[each.label]) for each in data.instances)
    return replace(data, classes=tuple(numbers.values()), instances=instances)


def report(name: str, model, data) -> None:
    scores = model.evaluate(data)
    figures = (
        f"{title} {100 * value:.2f} ({100 * low:.1f} to {100 * high:.1f})"
        for title, value, (low, high) in (
            ("mAP", scores.map, scores.intervals["map"]),
            ("top-1", scores.accuracy, scores.intervals["accuracy"]),
        )
    )
    print(f"{name}: {', '.join(figures)}; {model.training}", *scores.notes, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stanford40", type=Path)
    data = formats.read(parser.parse_args().stanford40)
    report("all 4,000", actscope.train(data), data)
    report("words alone", actscope.from_words(data.classes), data)
    for seed in range(3):
        report(f"5 a class, draw {seed + 1}", actscope.train(with_few(data, 5, seed)), data)
    report("classes numbered", actscope.train(nameless := numbered(data)), nameless)


if __name__ == "__main__":
    main()
