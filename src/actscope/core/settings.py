"""What can be chosen about a model. The defaults are the `default` preset, the same for every data set."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from actscope.core.defaults import DEFAULT_BACKBONE, DEFAULT_DETECTOR
from actscope.core.errors import ActscopeError

Preset: TypeAlias = Literal["default", "paper"]
Proposals: TypeAlias = Literal["detector", "grid", "selective-search"]
Context: TypeAlias = Literal["best", "random", "none"]
People: TypeAlias = Literal["true", "detected"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/training.md describes each field."""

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

    def __post_init__(self) -> None:
        require_choice("proposals", self.proposals, Proposals)
        require_choice("context", self.context, Context)
        require_choice("people", self.people, People)
        rules = {
            "image_side": (self.image_side == 0 or 64 <= self.image_side <= 1200, "0, or from 64 to 1200"),
            "bounds": (
                len(self.bounds) == 2 and 0 <= self.bounds[0] < self.bounds[1] <= 1,
                "0 <= l < u <= 1",
            ),
            "secondary_regions": (1 <= self.secondary_regions <= 8, "from 1 to 8"),
            "steps": (self.steps >= 0, "0 or more"),
            "learning_rate": (0 < self.learning_rate <= 1, "above 0 and at most 1"),
            "seed": (0 <= self.seed < 2**32, "from 0 to 4294967295"),
        }
        for name, (holds, allowed) in rules.items():
            if not holds:
                raise ActscopeError(f"{name} cannot be {getattr(self, name)}. Choose {allowed}.")

    @classmethod
    def of(cls, preset: Preset = "default", **options: Any) -> Settings:
        """A preset, changed by the options that are not None."""
        require_choice("preset", preset, Preset)
        if unknown := sorted(options.keys() - cls.__dataclass_fields__.keys()):
            raise ActscopeError(
                f"Unknown option {unknown[0]!r}. Choose from {', '.join(cls.__dataclass_fields__)}."
            )
        given = {name: value for name, value in options.items() if value is not None}
        given |= {name: os.fspath(given[name]) for name in ("backbone", "detector") if name in given}
        given |= {"bounds": tuple(map(float, given["bounds"]))} if "bounds" in given else {}
        return cls(**(_PAPER if preset == "paper" else {}) | given)


_PAPER: dict[str, Any] = {
    "backbone": "timm/vgg16.tv_in1k",
    "image_side": 600,
    "proposals": "selective-search",
    "scene": False,
    "bounds": (0.2, 0.75),
    "steps": 10_000,
    "random_head": True,
}


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a `Literal`."""
    if value not in get_args(choices):
        raise ActscopeError(f"Unknown {name} {value!r}. Choose from {', '.join(get_args(choices))}.")
