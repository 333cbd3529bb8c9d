import json

import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster

from actscope.api.scoring import score
from actscope.metrics.matching import match_detections, match_people


def strips(*spans):
    return np.array([[start, 0, stop, 10] for start, stop in spans], dtype=float).reshape(-1, 4)


def test_voc_verdicts():
    truths, ignored = strips((0, 10), (2, 12), (50, 60), (80, 90)), np.array([False, False, True, False])
    # A repeat is false though it also covers a free truth; an IoU of exactly a half is too little.
    boxes = strips((0, 11), (0, 10), (50, 60), (50, 60), (80, 85))
    verdicts = match_detections(boxes, np.array([0.5, 0.9, 0.8, 0.7, 0.6]), truths, ignored)
    assert verdicts.tolist() == [0, 1, -1, -1, 0]


def test_overlapping_people_keep_their_own_boxes():
    assert match_people(strips((0, 10), (1, 11), (2, 12)), strips((2, 12), (0, 10))).tolist() == [1, -1, 0]
    assert match_people(strips((0, 10)), strips()).tolist() == [-1]


def test_object_scores_agree_with_the_coco_evaluator(tmp_path):
    """Where truths do not overlap, COCO at one IoU and 11 recall points is VOC 2007."""
    generator = np.random.default_rng(0)
    truths, detections = [], []
    for image, slot in np.ndindex(12, 4):
        truth = {
            "image_id": image,
            "category_id": int(generator.integers(1, 3)),
            "bbox": [100 * slot + 30, 30, 40, 40],
        }
        truths.append(truth | {"id": len(truths) + 1, "area": 1600, "iscrowd": 0})
        for _ in range(generator.integers(4)):
            box = (truth["bbox"] + generator.normal(0, 5, 4)).tolist()
            detections.append(truth | {"bbox": box, "score": generator.random()})
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 500, "height": 100} for n in range(12)]
    labels = {
        "images": images,
        "annotations": truths,
        "categories": [{"id": n, "name": f"c{n}"} for n in (1, 2)],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    with (tmp_path / "predictions.jsonl").open("w") as file:
        for each in detections:
            x, y, width, height = each["bbox"]
            row = {
                "media": f"{each['image_id']}.jpg",
                "label": f"c{each['category_id']}",
                "score": each["score"],
            }
            print(json.dumps(row | {"box": [x, y, x + width, y + height]}), file=file)

    coco = COCO(labels)
    evaluator = COCOeval_faster(coco, coco.loadRes(detections), "bbox")
    evaluator.params.iouThrs, evaluator.params.recThrs = np.array([0.5]), np.arange(11) / 10
    evaluator.evaluate()
    evaluator.accumulate()
    expected = evaluator.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert 0.2 < expected.mean() < 0.8
    ours = score(tmp_path / "labels.json", tmp_path / "predictions.jsonl", ap="voc2007")
    assert list(ours.per_class.values()) == pytest.approx(expected)
