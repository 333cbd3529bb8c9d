import json

import numpy as np
import pytest

import actscope
from tests.clips import write_video


@pytest.fixture
def scored(tmp_path):
    def score(table, *rows):
        for name in "abc":
            write_video(tmp_path / f"{name}.mp4", np.zeros((100, 16, 16, 3), np.uint8))
        (tmp_path / "labels.csv").write_text(table)
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return actscope.score(tmp_path / "labels.csv", tmp_path / "rows.jsonl")

    return score


def segment(label, start, end, score):
    return {"media": "a.mp4", "label": label, "start_seconds": start, "end_seconds": end, "score": score}


def test_segments_are_matched_in_time(scored):
    rows = segment("eat", 0, 0.8, 0.9), segment("eat", 1, 2, 0.8), segment("eat", 2, 3, 0.7)
    result = scored("file,start,end,label\na,0,1,eat\na,2,3,eat\na,3,4,nap", *rows, segment("nap", 3.6, 4, 1))
    assert result.per_class == pytest.approx({"eat": (1 + 2 / 3) / 2, "nap": 0})
    assert result.accuracy == pytest.approx((0.8 + 1 + 0.4) / 4)


def test_a_null_label_is_right_only_for_a_clip_of_no_class(scored):
    rows = ({"media": f"{name}.mp4", "label": None, "scores": {"eat": 0.2}} for name in "ab")
    result = scored("file,label\na,eat\nb,none\nc,none", *rows, {"media": "c.mp4", "scores": {"eat": 0.1}})
    assert result.confusion == {"eat": {"none": 1}, "none": {"eat": 1, "none": 1}}


def test_segments_count_for_a_clip_by_their_length(scored):
    rows = segment("nap", 0, 1, 0.9), segment("eat", 1, 2, 0.6), segment("eat", 3, 4, 0.6)
    assert scored("file,label\na,eat\nb,nap", *rows).confusion == {"eat": {"eat": 1}, "nap": {"": 1}}


def test_a_segment_that_ends_before_it_starts_is_refused(scored):
    with pytest.raises(actscope.FileError, match="line 1: a segment needs"):
        scored("file,label\na,eat\nb,nap", segment("eat", 2, 1, 1))
