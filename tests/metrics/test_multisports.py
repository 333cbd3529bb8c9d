"""MMAction2 expects frame-AP 83.6506, and video-mAP 37.5 at IoU 0.2 and 0.5, on these detections."""

import json

import numpy as np
import pytest

import actscope
from actscope.core.boxes import iou
from actscope.formats import read
from actscope.formats.pickles import PlainUnpickler

LAST_PIXEL = np.array([0, 0, 1, 1])  # the ACT reader adds it to the truth


class TensorsAsArrays(PlainUnpickler):
    """A stored float tensor ends with its numbers, so they can be had without loading torch."""

    def find_class(self, module, name):
        def tensor(data, _, shape, *rest):
            return np.frombuffer(data[len(data) - 4 * np.prod(shape) :], "<f4").reshape(shape)

        own = {"_load_from_bytes": bytes, "_rebuild_tensor_v2": tensor}
        return own.get(name) or super().find_class(module, name)


@pytest.fixture(scope="module")
def truth(shared):
    return read(shared / "oracles/multisports/gt.pkl")


@pytest.fixture(scope="module")
def rows(shared, truth):
    with (shared / "oracles/multisports/data_samples.pkl").open("rb") as file:
        samples = TensorsAsArrays(file).load()
    return [
        {
            "media": sample["video_id"],
            "frame": sample["timestamp"] - 1,
            "box": (box * [1280, 720, 1280, 720] + LAST_PIXEL).tolist(),
            "label": truth.classes[scores.argmax()],
            "score": float(scores.max()),
        }
        for sample in samples
        for box, scores in zip(*map(sample["pred_instances"].get, ("bboxes", "scores")), strict=True)
    ]


def score(truth, rows, folder):
    (folder / "predictions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return actscope.score(truth, folder)


def their_tubes(rows):
    """That evaluator links one class's boxes itself, ignoring their scores.

    Oldest first, each tube takes the last box of the next frame that overlaps it by 0.5. Those under 15
    frames are dropped.
    """
    tubes = []
    for frame in sorted({row["frame"] for row in rows}):
        waiting = [row["box"] for row in reversed(rows) if row["frame"] == frame]
        for boxes in [boxes for start, boxes in tubes if start + len(boxes) == frame]:
            close = [box for box in waiting if iou(box - LAST_PIXEL, boxes[-1] - LAST_PIXEL) >= 0.5]
            if close:
                boxes.append(waiting.pop(waiting.index(close[0])))
        tubes += [(frame, [box]) for box in waiting]
    return [rows[0] | {"start_frame": start, "boxes": boxes} for start, boxes in tubes if len(boxes) >= 15]


def test_frame_ap(truth, rows, tmp_path):
    assert score(truth, rows, tmp_path).frame_map == pytest.approx(0.836506, abs=5e-7)


def test_video_ap(truth, rows, tmp_path):
    labels = dict.fromkeys(row["label"] for row in rows)
    tubes = [tube for label in labels for tube in their_tubes([row for row in rows if row["label"] == label])]
    assert [(tube["start_frame"], len(tube["boxes"])) for tube in tubes] == [(287, 20), (617, 23), (670, 31)]
    by_iou = score(truth, tubes, tmp_path).video_map_by_iou
    assert (by_iou["0.2"], by_iou["0.5"], by_iou["0.5:0.95"]) == pytest.approx((0.375, 0.375, 0.2125))
