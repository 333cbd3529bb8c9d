"""The one video loop: push frames in, get finished tubes out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import IO, Literal

from safetensors.numpy import load, save

from actscope.core.defaults import KEY_SECONDS
from actscope.core.errors import ActscopeError
from actscope.core.results import Tube
from actscope.core.settings import check_key_seconds
from actscope.core.snapshot import from_arrays, to_arrays
from actscope.learning.context import PeopleFeatures
from actscope.media.frame import Frame
from actscope.media.picture import Picture
from actscope.perception.detector import Detections
from actscope.perception.watching import Glimpse, Moment, Watcher
from actscope.temporal.action_linking import ActionLinker
from actscope.temporal.carrying import Span
from actscope.temporal.keyframes import KeyFrame, KeyFrames, KeyState, ShotEnd
from actscope.temporal.labelling import Doing, Judge, Labeller
from actscope.temporal.shots import Change, CutDetector
from actscope.temporal.timeline import Labelling, Sighting, Timeline
from actscope.temporal.tracking import Followed, Stretch, Tracker, Waiting
from actscope.temporal.windows import Windows

LAG = 2

# All that a saved state may be made of.
STATE_CLASSES = (
    *(KeyState, CutDetector, Change, Span, Picture, Detections, KeyFrame, Moment),
    *(Tracker, Waiting, Followed, Stretch, Glimpse, PeopleFeatures),
    *(Labeller, Labelling, Windows, Timeline, Sighting, ActionLinker),
)


@dataclass
class _State:
    next_frame: int
    keys: KeyState
    tracker: Tracker
    labeller: Labeller
    linker: ActionLinker | None


class TubePredictor:
    """Analyses a key frame every `key_seconds` and at both ends of each shot, and carries boxes between.

    Who is who is settled `lag` key frames late; None waits for the end of the shot. Linking by `action`
    always does.
    """

    def __init__(
        self,
        watcher: Watcher,
        judge: Judge,
        *,
        media: str | None = None,
        key_seconds: float = KEY_SECONDS,
        lag: int | None = LAG,
        runners_up: float = 1.0,
        linking: Literal["person", "action"] = "person",
    ) -> None:
        check_key_seconds(key_seconds)
        labeller = Labeller.of(judge.manner, media, key_seconds, waits=lag is None, runners_up=runners_up)
        linker = ActionLinker(media) if linking == "action" else None
        self._watcher, self._judge = watcher, judge
        self._begin(_State(0, KeyState(key_seconds), Tracker(lag), labeller, linker))

    @property
    def key_frames(self) -> int:
        """How many were analysed since this was made or restored."""
        return self._keys.count

    @property
    def next_frame(self) -> int:
        return self._state.next_frame

    def push(self, frame: Frame) -> list[Tube]:
        """Take the next frame. Returns the tubes that it made final."""
        tubes = self._tubes(self._keys.push(frame))
        self._state.next_frame = frame.index + 1
        return tubes

    def flush(self) -> list[Tube]:
        """End the shot, as a cut would. Returns all the tubes still open."""
        return self._tubes(self._keys.flush())

    def doings(self) -> list[Doing]:
        """What those in view seem to be doing now. Their tubes may still say otherwise."""
        return self._state.labeller.doings()

    def save(self, file: IO[bytes]) -> None:
        """Write all that `restore` needs to go on from the next frame, with this version and model."""
        file.write(save(to_arrays(replace(self._state, keys=self._keys.state))))

    def restore(self, file: IO[bytes]) -> None:
        state = from_arrays(load(file.read()), [_State, *STATE_CLASSES])
        if (classes := state.labeller.labelling.classes) != self._judge.manner.classes:
            raise ActscopeError(f"That state was saved with other classes: {', '.join(classes)}")
        self._begin(state)

    def _begin(self, state: _State) -> None:
        self._state, self._keys = state, KeyFrames(self._watcher, state.keys)

    def _tubes(self, events: list[KeyFrame | ShotEnd]) -> list[Tube]:
        state, tubes = self._state, []
        for event in events:
            if state.linker:
                tubes += state.linker.take(event, self._watcher, self._judge)
            else:
                for stretch in state.tracker.take(event, self._watcher):
                    tubes += state.labeller.take(stretch, self._judge)
        return tubes
