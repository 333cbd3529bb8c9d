"""Stanford 40 from words alone: the top score of the detection that best overlaps the labelled person."""

import argparse
from pathlib import Path

import numpy as np

import actscope
from actscope import formats
from actscope.core.boxes import iou


def sample(root: Path, split: str, count: int):
    """The class names, and a seeded sample of the split's labelled people."""
    data = formats.read(root)
    people = data.subset(split).instances
    return data.classes, [people[at] for at in np.random.default_rng(0).permutation(len(people))[:count]]


def answers(model, people) -> list:
    """For each labelled person, the detection that overlaps them most, or None."""
    chosen = []
    for person, found in zip(people, model.predict_each(each.media.path for each in people), strict=True):
        overlaps = {iou(np.array(each.box), np.array(person.box)).item(): each for each in found}
        chosen.append(overlaps[max(overlaps)] if max(overlaps, default=0) > 0 else None)
    return chosen


def top_class(person):
    return person and max(person.scores, key=person.scores.get)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stanford40", type=Path)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--fp32", type=int, default=150, help="how many of them to repeat at full precision")
    arguments = parser.parse_args()
    classes, people = sample(arguments.stanford40, arguments.split, arguments.photos)

    found = answers(actscope.from_words(classes), people)
    right = np.array([top_class(each) == person.label for each, person in zip(found, people, strict=True)])
    print(f"{len(people)} photos: top-1 {right.mean():.1%}, not detected {found.count(None)}")
    print(f"left without a label: {np.mean([each.label is None for each in found if each]):.1%}")

    # The same scores, as if the true class had not been among the words.
    forced = [
        max(score for name, score in each.scores.items() if name != person.label)
        >= 1 - sum(each.scores.values())
        for each, person in zip(found, people, strict=True)
        if each
    ]
    print(
        f"given one of the other {len(classes) - 1} labels when their own is withheld: {np.mean(forced):.1%}"
    )

    if repeated := people[: arguments.fp32]:
        exact = [
            top_class(each) for each in answers(actscope.from_words(classes, precision="full"), repeated)
        ]
        same = np.mean([name == top_class(each) for name, each in zip(exact, found, strict=False)])
        exact_right = np.mean([name == person.label for name, person in zip(exact, repeated, strict=True)])
        fast_right = right[: len(repeated)].mean()
        print(
            f"first {len(repeated)}: fp32 {exact_right:.1%}, default {fast_right:.1%}, same answer {same:.1%}"
        )


if __name__ == "__main__":
    main()
