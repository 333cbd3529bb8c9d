"""J-HMDB clips side by side and in sequence, with empty gaps: identity switches and false tubes.

Two lanes each play their own run of clips, so that one lane's clip starts and ends in the middle of the
other's. Between clips a lane shows real footage without people.
"""

import argparse
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

import actscope
from actscope.core.boxes import centres
from actscope.core.dataset import Dataset, Instance, Media
from actscope.core.tracks import Footage, FrameSet, Timing, Track
from actscope.media.sample import street_footage
from actscope.media.video import Video
from benchmarks.jhmdb import WORDS, Clip, frame_overlaps, read_clips, tube_iou

WIDTH, HEIGHT, RATE = 320, 240, 25
EMPTY_FRAMES = 30  # the sample footage opens with a shot of a road from above


@dataclass(frozen=True)
class Showing:
    clip: Clip
    lane: int
    start: int

    @property
    def stop(self):
        return self.start + len(self.clip.boxes)

    @property
    def boxes(self):
        return self.clip.boxes + np.array([1, 0, 1, 0]) * self.lane * WIDTH


def schedule(clips, random) -> list[Showing]:
    free, showings = [0, 0], []
    for clip in clips:
        lane = int(np.argmin(free))
        showings.append(Showing(clip, lane, free[lane] + int(random.integers(10, EMPTY_FRAMES))))
        free[lane] = showings[-1].stop
    return showings


def lane_pictures(showings, length):
    empty = [frame.to_rgb(WIDTH, HEIGHT) for frame in islice(Video(street_footage()), EMPTY_FRAMES)]
    shown = 0
    for showing in showings:
        yield from empty[: showing.start - shown]
        pictures = [frame.to_rgb(WIDTH, HEIGHT) for frame in Video(showing.clip.path)]
        yield from (pictures[min(at, len(pictures) - 1)] for at in range(showing.stop - showing.start))
        shown = showing.stop
    yield from (empty[min(at, EMPTY_FRAMES - 1)] for at in range(length - shown))


def video_map(showings, length, tubes) -> float:
    media = Media(
        Path("composite"), (2 * WIDTH, HEIGHT), footage=Footage(Timing(RATE), FrameSet.of_spans([0, length]))
    )
    instances = tuple(
        Instance(media, label=each.clip.label, track=Track(person, frames, each.boxes, frames >= 0))
        for person, each in enumerate(showings)
        for frames in [np.arange(each.start, each.stop)]
    )
    labels = Dataset("composite", "tubes", tuple(WORDS.values()), (media,), instances)
    return actscope.score_tubes(labels, tubes).video_map


def measure(model, clips) -> dict[str, float]:
    showings = schedule(clips, np.random.default_rng(0))
    length = max(showing.stop for showing in showings) + RATE
    lanes = [lane_pictures([each for each in showings if each.lane == lane], length) for lane in (0, 1)]
    stream, tubes = model.stream(media="composite"), []
    for index, pictures in enumerate(zip(*lanes, strict=True)):
        tubes += stream.push(actscope.Frame.of(np.hstack(pictures), index, index / RATE, 1 / RATE))
    tubes = [
        replace(each, label=WORDS.get(each.label, each.label), scores={}) for each in tubes + stream.flush()
    ]

    switches, found, actors_of, on_an_actor = 0, 0, {}, set()
    for number, showing in enumerate(showings):
        best = {}  # by frame: the overlap and person of the closest tube
        for tube in tubes:
            overlaps = frame_overlaps(tube, showing.boxes, showing.start)
            for frame, overlap in overlaps.items():
                best[frame] = max(best.get(frame, (0, 0)), (overlap, tube.person))
            if sum(overlap >= 0.5 for overlap in overlaps.values()) >= len(tube.boxes) / 2:
                on_an_actor.add(tube)
        people = [person for _, (overlap, person) in sorted(best.items()) if overlap >= 0.5]
        switches += sum(before != after for before, after in pairwise(people))
        for person in people:
            actors_of.setdefault(person, set()).add(number)
        right = (tube for tube in tubes if tube.label == showing.clip.label)
        found += any(tube_iou(tube, showing.boxes, showing.start) >= 0.5 for tube in right)

    occupied = np.zeros((2, length), bool)
    for showing in showings:
        occupied[showing.lane, showing.start : showing.stop] = True
    in_gaps = [
        ~occupied[
            (centres(tube.boxes)[:, 0] >= WIDTH).astype(int), np.arange(tube.start_frame, tube.stop_frame)
        ]
        for tube in tubes
    ]
    minutes = length / RATE / 60
    return {
        "actors": len(showings),
        "minutes": minutes,
        "video-mAP": video_map(showings, length, tubes),
        "found with the right class and IoU 0.5": found / len(showings),
        "identity switches": switches,
        "identity switches a minute": switches / minutes,
        "person numbers given to two actors": sum(len(actors) > 1 for actors in actors_of.values()),
        # J-HMDB marks one actor a clip, so real bystanders count here too.
        "labelled tubes on no actor, a minute": sum(bool(each.label) for each in set(tubes) - on_an_actor)
        / minutes,
        "tubes that reach into a gap": sum(bool(frames.any()) for frames in in_gaps),
        "their frames in gaps": sum(int(frames.sum()) for frames in in_gaps),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jhmdb", type=Path)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--trained", action="store_true", help="on split 1's plain clips, not from words")
    arguments = parser.parse_args()
    clips = read_clips(arguments.jhmdb, arguments.split)
    chosen = [clips[at] for at in np.random.default_rng(0).permutation(len(clips))]
    model = actscope.train(arguments.jhmdb) if arguments.trained else actscope.from_words(WORDS.values())
    for name, value in measure(model, chosen).items():
        print(f"{name}: {value:.3g}")


if __name__ == "__main__":
    main()
