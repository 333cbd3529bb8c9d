"""Recall at IoU 0.5 of COCO people at least 48 px and a twelfth of the picture tall, beside plain DETR."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

from actscope import formats
from actscope.core.boxes import pairwise_iou, sizes
from actscope.core.defaults import DEFAULT_DETECTOR
from actscope.media.photo import read_photo
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.detector import Detector
from actscope.perception.runtime import Runtime
from benchmarks.plain import PlainDetector


def matches(truth, found) -> int:
    close = pairwise_iou(truth, found) >= 0.5
    return int(close[linear_sum_assignment(close, maximize=True)].sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "coco", type=Path, help="val2017 in the YOLO layout; ids divisible by 3 are the test split"
    )
    parser.add_argument("--photos", type=int, default=100)
    arguments = parser.parse_args()
    data = formats.read(arguments.coco).where(
        lambda media: bool(media.size) and int(media.path.stem) % 3 == 0
    )
    photos = sorted(data.rows_by_media().items(), key=lambda entry: entry[0].path.stem)[: arguments.photos]

    ours, plain = Detector(Checkpoint.locate(DEFAULT_DETECTOR), Runtime.choose()), PlainDetector()
    wanted, counts = 0, {"actscope": np.zeros(3), "plain": np.zeros(3)}
    for media, rows in photos:
        people = [data.instances[row].box for row in rows if data.instances[row].label in ("0", "person")]
        truth = np.array(people).reshape(-1, 4)
        large = truth[sizes(truth)[:, 1] >= max(48, media.size[1] / 12)]
        picture = read_photo(media.path)
        [found] = ours([picture])
        boxes = {
            "actscope": found.reported,
            "plain": plain(Image.fromarray(picture.pixels)),
        }
        wanted += len(large)
        for name, each in boxes.items():
            counts[name] += matches(large, each), matches(truth, each), len(each)
    print(f"{len(photos)} photos, {wanted} people")
    for name, (recalled, true, reported) in counts.items():
        print(f"{name}: recall {recalled / wanted:.1%}, precision {true / reported:.1%}")


if __name__ == "__main__":
    main()
