"""What can be chosen about a model. The defaults are the `default` preset, the same for every data set."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from actscope.core.defaults import DEFAULT_BACKBONE, DEFAULT_DETECTOR, KEY_SECONDS
from actscope.core.errors import ActscopeError

Method: TypeAlias = Literal["rstar", "tubes", "frames"]
Preset: TypeAlias = Literal["default", "paper"]
Proposals: TypeAlias = Literal["detector", "grid", "selective-search"]
Context: TypeAlias = Literal["best", "random", "none"]
People: TypeAlias = Literal["true", "detected"]
Streams: TypeAlias = Literal["both", "appearance", "motion"]
MotionFilter: TypeAlias = Literal["none", "mean", "mask"]
Networks: TypeAlias = Literal["frozen", "published"]
Classifier: TypeAlias = Literal["logistic", "svm", "networks"]

_NOT_DETECTED = ("motion", "selective-search", "frame")  # as actors
_ONLY_PHOTOS = {"people", "random_head"}
_ONLY_VIDEO = {"actors", "motion_filter", "streams", "networks", "classifier", "key_seconds"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/training.md and docs/tubes.md describe each field."""

    backbone: str = DEFAULT_BACKBONE
    detector: str = DEFAULT_DETECTOR
    image_side: int = 0  # 0 gives each person a crop; otherwise one pass with this shorter side
    proposals: Proposals = "detector"
    context: Context = "best"
    scene: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)
    secondary_regions: int = 1
    people: People = "true"
    steps: int = 0  # of fine-tuning; 0 keeps the backbone frozen
    learning_rate: float = 1e-4
    random_head: bool = False  # fine-tune from small random weights, not from the frozen backbone's head
    seed: int = 0

    actors: str = "person"
    motion_filter: MotionFilter = "none"
    streams: Streams = "both"
    networks: Networks = "frozen"
    classifier: Classifier = "logistic"
    key_seconds: float = KEY_SECONDS

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            require_choice(name, getattr(self, name), choices)
        check_key_seconds(self.key_seconds)
        published = self.networks == "published"
        rules = [
            ("image_side", self.image_side == 0 or 64 <= self.image_side <= 1200, "0, or from 64 to 1200"),
            (
                "bounds",
                len(self.bounds) == 2 and 0 <= self.bounds[0] < self.bounds[1] <= 1,
                "0 <= l < u <= 1",
            ),
            ("secondary_regions", 1 <= self.secondary_regions <= 8, "from 1 to 8"),
            ("steps", self.steps >= published, f"{int(published)} or more"),
            ("learning_rate", 0 < self.learning_rate <= 1, "above 0 and at most 1"),
            ("seed", 0 <= self.seed < 2**32, "from 0 to 4294967295"),
            ("proposals", self.detects_actors or self.proposals == "grid", f"grid with actors {self.actors}"),
            ("actors", published or self.actors != "selective-search", "others, or the published networks"),
            (
                "classifier",
                published or self.classifier != "networks",
                "logistic or svm with frozen networks",
            ),
            (
                "classifier",
                not published or self.classifier != "logistic",
                "svm or networks with the published ones",
            ),
        ]
        for name, holds, allowed in rules:
            if not holds:
                raise ActscopeError(f"{name} cannot be {getattr(self, name)}. Choose {allowed}.")

    @property
    def detects_actors(self) -> bool:
        return self.actors not in _NOT_DETECTED

    @classmethod
    def of(cls, preset: Preset = "default", method: Method = "rstar", **options: Any) -> Settings:
        """A preset, changed by the options that are not None."""
        require_choice("preset", preset, Preset)
        if unknown := sorted(options.keys() - cls.__dataclass_fields__.keys()):
            raise ActscopeError(
                f"Unknown option {unknown[0]!r}. Choose from {', '.join(cls.__dataclass_fields__)}."
            )
        given = {name: value for name, value in options.items() if value is not None}
        foreign = (
            _ONLY_VIDEO if method == "rstar" else _ONLY_PHOTOS | ({"actors"} if method == "frames" else set())
        )
        if idle := sorted(given.keys() & foreign):
            raise ActscopeError(f"{idle[0]} is not a setting of the method {method}.")
        given |= {name: os.fspath(given[name]) for name in ("backbone", "detector") if name in given}
        given |= {"bounds": tuple(map(float, given["bounds"]))} if "bounds" in given else {}
        given |= {"actors": given["actors"].strip().lower()} if "actors" in given else {}
        chosen = _PRESETS.get((method, preset), {}) | given
        if chosen.get("actors") in _NOT_DETECTED:
            chosen.setdefault("proposals", "grid")
        settings = cls(**chosen)
        if method != "rstar" and settings.networks == "frozen" and settings.steps:
            raise ActscopeError(
                "On video, only the published networks are fine-tuned. Choose them, or 0 steps."
            )
        return settings


_CHOICES = {
    "proposals": Proposals,
    "context": Context,
    "people": People,
    "motion_filter": MotionFilter,
    "streams": Streams,
    "networks": Networks,
    "classifier": Classifier,
}
_TWO_NETWORKS = {"networks": "published", "steps": 2000, "learning_rate": 1e-3, "key_seconds": 0.0}
_PRESETS: dict[tuple[Method, Preset], dict[str, Any]] = {
    ("rstar", "paper"): {
        "backbone": "timm/vgg16.tv_in1k",
        "image_side": 600,
        "proposals": "selective-search",
        "scene": False,
        "bounds": (0.2, 0.75),
        "steps": 10_000,
        "random_head": True,
    },
    ("tubes", "paper"): _TWO_NETWORKS
    | {"actors": "selective-search", "motion_filter": "mean", "classifier": "svm"},
    ("frames", "default"): {"actors": "frame", "context": "none", "scene": False},
    ("frames", "paper"): _TWO_NETWORKS | {"actors": "frame", "classifier": "networks"},
}


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a `Literal`."""
    if value not in get_args(choices):
        raise ActscopeError(f"Unknown {name} {value!r}. Choose from {', '.join(get_args(choices))}.")


def check_key_seconds(seconds: float) -> None:
    if not 0 <= seconds <= 10:
        raise ActscopeError(f"Key frames cannot be {seconds} s apart. Choose from 0 (every frame) to 10.")
