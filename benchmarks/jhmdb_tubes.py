"""Trained tubes on J-HMDB, as the mean of its splits: the default, and what each part gives."""

import argparse
from pathlib import Path

import numpy as np

import actscope
from actscope import formats

VARIANTS = {
    "default": {},
    "appearance": {"streams": "appearance"},
    "motion": {"streams": "motion"},
    "no context": {"context": "none"},
    "svm": {"classifier": "svm"},
    "whole frames": {"method": "frames"},
}
RUNNERS_UP = 0.001


def figures(scores) -> dict[str, float]:
    if scores.video_map is None:
        return {"accuracy": scores.accuracy}
    by_iou = {f"video-mAP {iou}": value for iou, value in scores.video_map_by_iou.items()}
    return {"accuracy": scores.accuracy, "frame-mAP": scores.frame_map} | by_iou


def show(name: str, rows: list[dict[str, float]]) -> None:
    means = (f"{key} {100 * np.mean([row[key] for row in rows]):.1f}" for key in rows[0])
    by_split = " / ".join(f"{100 * row.get('video-mAP 0.5', row['accuracy']):.1f}" for row in rows)
    print(f"{name}: {', '.join(means)} ({by_split})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jhmdb", type=Path)
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--spacings", nargs="*", type=float, default=[1, 0.5, 0.25], help="tried on split 1")
    arguments = parser.parse_args()
    data = formats.read(arguments.jhmdb)
    for name in arguments.variants:
        models = [actscope.train(data, fold=fold, **VARIANTS[name]) for fold in (1, 2, 3)]
        show(name, [figures(model.evaluate(data)) for model in models])
        if models[0].task == "tubes":
            for model in models:
                model.runners_up = RUNNERS_UP
            show("  with runners-up", [figures(model.evaluate(data)) for model in models])
    for seconds in arguments.spacings:
        model = actscope.train(data)
        model.key_seconds = seconds
        show(f"key frames {seconds} s apart", [figures(model.evaluate(data))])


if __name__ == "__main__":
    main()
