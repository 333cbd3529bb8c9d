"""Objects on COCO's photos of people: true boxes classified, and detection, with and without context."""

import argparse
from pathlib import Path

import numpy as np

import actscope
from actscope.api.scoring import score_results
from actscope.core.files import content_hash
from actscope.methods.spotlight.judging import MIN_SCORE
from actscope.perception.detector import Detector
from actscope.perception.photos import Request
from benchmarks.coco import read_coco

VARIANTS = {
    "tower": {},
    "region": {"method": "region"},
    "spotlight": {"method": "spotlight"},
    "tower, scores withheld": {"detector_scores": False},
    "region, scores withheld": {"method": "region", "detector_scores": False},
}


def detection(scores) -> str:
    return f"AP50 {scores.map:.1%}; COCO " + ", ".join(f"{k} {100 * v:.1f}" for k, v in scores.coco.items())


def detector_alone(model, test):
    """Its own boxes and classes at the same input size and threshold, read from the model's cache."""
    names, found = Detector.class_names(model.describer.proposer.detector_weights), []
    requests = [
        Request(
            media.path,
            np.reshape([test.instances[row].box for row in rows], (-1, 4)),
            content=content_hash(media.path),
        )
        for media, rows in test.rows_by_media().items()
    ]
    for place, seen in model.describer.cached(requests):
        for box, scores in zip(seen.detections, seen.detection_scores.astype(float), strict=True):
            labels = [
                (names[at], scores[at])
                for at in np.flatnonzero(scores >= MIN_SCORE)
                if names[at] in test.classes
            ]
            found += [
                actscope.Thing(str(requests[place].photo), tuple(box), *each, {}, None) for each in labels
            ]
    return score_results(test, found, "the test split", ap="voc2010", seed=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments = parser.parse_args()
    data, classified = read_coco(arguments.coco), {}
    for name in arguments.variants:
        model = actscope.train(data, **VARIANTS[name])
        classified[name] = scores = model.evaluate(data, people="true")
        low, high = scores.intervals["map"]
        print(f"{name}: {scores.instances} true boxes, mAP {scores.map:.1%} ({low:.1%} to {high:.1%})")
        print(f"  detection: {detection(model.evaluate(data))}", flush=True)
    print(f"the detector alone: {detection(detector_alone(model, data.subset('test')))}")
    for kind in ("", ", scores withheld"):
        if (tower := classified.get(f"tower{kind}")) and (region := classified.get(f"region{kind}")):
            gains = sorted(
                ((ap - region.per_class[name], name) for name, ap in tower.per_class.items()), reverse=True
            )
            print(f"gains{kind}: " + ", ".join(f"{name} {100 * gain:+.0f}" for gain, name in gains))


if __name__ == "__main__":
    main()
