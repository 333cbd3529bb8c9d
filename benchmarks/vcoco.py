"""V-COCO's 21 verbs as attributes, in three folds by image id: R*CNN's controls, and its evidence."""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import actscope
from actscope import formats
from actscope.core.boxes import iou
from actscope.core.files import content_hash
from actscope.metrics.scores import score_attributes
from actscope.perception.photos import Request, describe_cached

VARIANTS = {
    "default": {},
    "primary only": {"context": "none", "scene": False},
    "random": {"context": "random", "scene": False},
    "scene": {"context": "none"},
    "best, (0, 1)": {"scene": False},
    "best, (0, 0.5)": {"scene": False, "bounds": (0, 0.5)},
    "best, (0.2, 0.5)": {"scene": False, "bounds": (0.2, 0.5)},
    "best, (0.2, 0.75)": {"scene": False, "bounds": (0.2, 0.75)},
    "two regions, (0, 1)": {"scene": False, "secondary_regions": 2},
}


def read_people(annotations: Path, images: Path):
    """The verbs, and by photo and person's box, the set of (verb, object's box)."""
    vcoco = json.loads(annotations.read_bytes())
    verb_of = [name.split()[0] for name in vcoco["classes"]]
    photos = {int(path.stem): path.absolute() for path in images.rglob("*.jpg")}
    people = defaultdict(set)
    for entry in vcoco["annotations"]:
        if photo := photos.get(int(Path(entry["file_name"]).stem.rpartition("_")[2])):
            for person, action, thing in zip(
                entry["boxes_h"], entry["actions"], entry["boxes_o"], strict=True
            ):
                people[photo, tuple(person)].add((verb_of[action], tuple(thing)))
    return list(dict.fromkeys(verb_of)), people


def write_labels(path: Path, verbs, people) -> Path:
    """The objects' boxes are left out."""
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "x1", "y1", "x2", "y2", "fold", *verbs])
        for (photo, box), acts in people.items():
            done = {verb for verb, _ in acts}
            table.writerow([photo, *box, int(photo.stem) % 3, *(int(verb in done) for verb in verbs)])
    return path


def held_out(data, people, options):
    """For each person: fold, photo, truth, scores, and whether each triple's evidence is right."""
    acts = defaultdict(list)
    for (photo, _), each in people.items():
        acts[photo].append(each)
    for fold in (1, 2, 3):
        model, test = actscope.train(data, fold=fold, **options), data.subset("test", fold=fold)
        columns = [model.classes.index(name) for name in data.classes]
        photos = list(test.rows_by_media().items())
        requests = [
            Request(
                media.path,
                np.array([test.instances[row].box for row in rows], float),
                content=content_hash(media.path),
            )
            for media, rows in photos
        ]
        targets = test.targets()
        for place, features in describe_cached(model.describer, requests):
            (media, rows), verdicts = photos[place], model.head(features)
            for at, (row, done) in enumerate(zip(rows, acts[media.path], strict=True)):
                evidence = verdicts.evidence[at]
                hits = [
                    iou(evidence[model.classes.index(verb)], np.array(thing)) >= 0.5 for verb, thing in done
                ]
                yield fold, int(media.path.stem), targets[row], verdicts.probabilities[at, columns], hits


def summary(rows, classes) -> str:
    _, photos, targets, scores, hits = zip(*rows, strict=True)
    units = np.unique(photos, return_inverse=True)[1]
    result = score_attributes(np.array(targets), np.array(scores), classes, units=units)
    low, high = result.intervals["map"]
    evidence = np.concatenate(hits).mean()
    return f"mAP {100 * result.map:.1f} ({100 * low:.1f} to {100 * high:.1f}), evidence {evidence:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, help="instances_vcoco_test.json")
    parser.add_argument("images", type=Path, help="a folder of COCO val2017 photos")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments = parser.parse_args()
    verbs, people = read_people(arguments.annotations, arguments.images)
    with TemporaryDirectory() as scratch:
        data = formats.read(write_labels(Path(scratch, "vcoco.csv"), verbs, people))
    print(f"{len(data.media)} photos, {len(data.instances)} people, {sum(map(len, people.values()))} triples")
    for name in arguments.variants:
        rows = list(held_out(data, people, VARIANTS[name]))
        first = [row for row in rows if row[0] == 1]
        print(
            f"{name}: {summary(rows, data.classes)}; fold 1 alone: {summary(first, data.classes)}", flush=True
        )


if __name__ == "__main__":
    main()
