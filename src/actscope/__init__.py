"""Who does what, where and when in photos and video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# ONNX Runtime and the Hugging Face client report usage unless told not to before they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

if TYPE_CHECKING:
    from actscope.api.batch import Batch, Summary
    from actscope.api.inspecting import inspect
    from actscope.api.model import Model, from_words
    from actscope.api.scoring import score
    from actscope.core.errors import ActscopeError, BatchError, IncompleteVideoError, MediaError, ModelError
    from actscope.core.results import Person, Tube
    from actscope.media.frame import Frame
    from actscope.temporal.predictor import TubePredictor

# Each is imported when first used, so that the command starts quickly.
_MODULES = {
    "api.batch": ("Batch", "Summary"),
    "api.inspecting": ("inspect",),
    "api.model": ("Model", "from_words"),
    "api.scoring": ("score",),
    "core.errors": ("ActscopeError", "BatchError", "IncompleteVideoError", "MediaError", "ModelError"),
    "core.results": ("Person", "Tube"),
    "media.frame": ("Frame",),
    "temporal.predictor": ("TubePredictor",),
}

__all__ = [
    "ActscopeError",
    "Batch",
    "BatchError",
    "Frame",
    "IncompleteVideoError",
    "MediaError",
    "Model",
    "ModelError",
    "Person",
    "Summary",
    "Tube",
    "TubePredictor",
    "from_words",
    "inspect",
    "score",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"actscope.{module}"), name)
    raise AttributeError(f"module 'actscope' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
