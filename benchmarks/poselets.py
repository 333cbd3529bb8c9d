"""Part detectors on COCO's keypoints: AP of heads, torsos and legs around detected people."""

import argparse
from pathlib import Path

import actscope
from benchmarks.coco import read_coco


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("keypoints", type=Path, help="a folder of YOLO pose labels")
    parser.add_argument("out", type=Path, help="for the model")
    arguments = parser.parse_args()
    data = read_coco(arguments.coco, arguments.keypoints)
    scores = actscope.train(data, method="poselets", out=arguments.out, overwrite=True).evaluate(data)
    print(f"{scores.instances} parts")
    for overlap, by_part in scores.per_class_by_iou.items():
        print(f"IoU {overlap}: " + ", ".join(f"{name} {ap:.1%}" for name, ap in by_part.items()))


if __name__ == "__main__":
    main()
