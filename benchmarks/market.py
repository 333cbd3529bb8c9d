"""Market-1501's attributes on a sample of identities, beside a linear head on the same backbone's crop."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.io import loadmat
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

import actscope
from actscope import formats
from actscope.core.files import content_hash
from actscope.metrics.scores import score_attributes
from actscope.perception.photos import Request, describe_cached

# The field's name, the value that means yes, and what a user would call it.
ATTRIBUTES = [
    *(("age", value, name) for value, name in enumerate(["child", "teenager", "adult", "old"], 1)),
    *((name, 2, name) for name in ("backpack", "bag", "handbag", "hat")),
    ("clothes", 1, "dress"),
    ("down", 2, "shorts or short skirt"),
    ("up", 1, "long sleeves"),
    ("hair", 2, "long hair"),
    ("gender", 2, "female"),
    *(
        (f"up{c}", 2, f"{c} top")
        for c in ["black", "white", "red", "purple", "yellow", "gray", "blue", "green"]
    ),
    *(
        (f"down{c}", 2, f"{c} bottoms")
        for c in ["black", "white", "pink", "purple", "yellow", "gray", "blue", "green", "brown"]
    ),
]
MIN_POSITIVES = 5  # identities, on each side of the split


def write_labels(path: Path, crops: Path, attributes: Path, identities: int) -> Path:
    """One crop of each identity, with a box around all of it."""
    fields, random, rows = (
        loadmat(attributes, simplify_cells=True)["market_attribute"],
        np.random.default_rng(0),
        [],
    )
    for split in ("train", "test"):
        photos = defaultdict(list)
        for photo in sorted((crops / f"bounding_box_{split}").glob("*.jpg")):
            photos[photo.name[:4]].append(photo.absolute())
        known = fields[split]
        for at in random.permutation(len(known["image_index"]))[:identities]:
            own = photos[known["image_index"][at]]
            answers = {name: int(known[field][at] == yes) for field, yes, name in ATTRIBUTES}
            box = {"x1": 0, "y1": 0, "x2": 64, "y2": 128}
            rows.append({"file": own[random.integers(len(own))], "split": split, **box, **answers})
    rare = {
        name
        for *_, name in ATTRIBUTES
        for split in ("train", "test")
        if sum(row[name] for row in rows if row["split"] == split) < MIN_POSITIVES
    }
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, [name for name in rows[0] if name not in rare], extrasaction="ignore")
        table.writeheader()
        table.writerows(rows)
    return path


def crop_vectors(model, data) -> np.ndarray:
    requests = [
        Request(each.media.path, np.array([each.box], float), content=content_hash(each.media.path))
        for each in data.instances
    ]
    found = dict(describe_cached(model.describer, requests))
    return np.vstack([found[place].person for place in range(len(requests))]).astype(float)


def linear_scores(train, targets, test, strength: float) -> np.ndarray:
    heads = (LogisticRegression(C=strength, max_iter=300).fit(train, column) for column in targets.T)
    return np.column_stack([head.decision_function(test) for head in heads])


def linear_head(train, targets, test, classes) -> np.ndarray:
    """Its regularisation is chosen by the cross-validated mAP."""

    def cross_validated(strength):
        scores = np.zeros(targets.shape)
        for rest, held in GroupKFold(5).split(train, groups=np.arange(len(train))):
            scores[held] = linear_scores(train[rest], targets[rest], train[held], strength)
        return score_attributes(targets, scores, classes, resamples=0).map

    return linear_scores(train, targets, test, max((1, 10, 100, 1000), key=cross_validated))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", type=Path, help="the folder that holds bounding_box_train")
    parser.add_argument("attributes", type=Path, help="market_attribute.mat")
    parser.add_argument("--identities", type=int, default=500, help="on each side of the split")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        labels = write_labels(
            Path(scratch, "market.csv"), arguments.crops, arguments.attributes, arguments.identities
        )
        data = formats.read(labels)
    model = actscope.train(data)
    train, test = data.subset("train"), data.subset("test")
    linear = linear_head(crop_vectors(model, train), train.targets(), crop_vectors(model, test), data.classes)
    print(f"{len(test.instances)} test identities, {len(data.classes)} attributes; {model.training}")
    for name, scores in {
        "default": model.evaluate(data),
        "linear head": score_attributes(test.targets(), linear, data.classes),
    }.items():
        low, high = scores.intervals["map"]
        print(f"{name}: mAP {100 * scores.map:.1f} ({100 * low:.1f} to {100 * high:.1f})")


if __name__ == "__main__":
    main()
