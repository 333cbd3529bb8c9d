"""Where and how a network runs: compiled on a CPU, or in PyTorch on a GPU."""

from __future__ import annotations

import platform
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, get_args

from numpy.typing import NDArray

from actscope.core.boxes import Floats
from actscope.core.errors import ActscopeError, ModelError
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.compiler import compiled_file

Precision: TypeAlias = Literal["fast", "full"]
Inputs: TypeAlias = Sequence[NDArray[Any]]  # one example's arrays, without a batch axis


class Network(Protocol):
    def __call__(self, examples: Sequence[Inputs]) -> list[Floats]:
        """One output for each example. Examples may differ in shape. Safe to call from several threads."""


@dataclass(frozen=True)
class Runtime:
    """`fast` precision is int8 on a CPU and fp16 on a GPU; `full` is fp32."""

    device: str
    precision: Precision

    @classmethod
    def choose(cls, device: str = "auto", precision: Precision = "fast") -> Runtime:
        if precision not in get_args(Precision):
            raise ActscopeError(f"Unknown precision {precision!r}. Choose fast or full.")
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
            raise ActscopeError(f"Unknown device {device!r}. Choose auto, cpu, cuda, cuda:N or mps.")
        if device == "cpu" or (device == "auto" and not _may_have_gpu()):
            return cls("cpu", precision)
        from actscope.perception.gpu import available_gpus

        gpus = available_gpus()
        if device != "auto" and device not in gpus:
            raise ActscopeError(
                f"Device {device!r} is not available. Choose from: {', '.join(['cpu', *gpus])}."
            )
        return cls([*gpus, "cpu"][0] if device == "auto" else device, precision)

    @property
    def photos_per_batch(self) -> int:
        return 1 if self.device == "cpu" else 16

    def open(self, kind: str, checkpoint: Checkpoint) -> Network:
        # Text runs once for each label and is cached for every device, so it is always exact.
        fast = self.precision == "fast" and kind != "text"
        if self.device == "cpu":
            return _CompiledNetwork(kind, checkpoint, "int8" if fast else "fp32")
        from actscope.perception.gpu import TorchNetwork

        return TorchNetwork(kind, checkpoint, self.device, half=fast)


def _may_have_gpu() -> bool:
    """Asking PyTorch costs seconds, so look for the hardware first."""
    is_apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return is_apple_silicon or shutil.which("nvidia-smi") is not None


class _CompiledNetwork:
    def __init__(self, kind: str, checkpoint: Checkpoint, precision: str) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case it was imported before actscope
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it would keep a plan for every picture size
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave idle cores to decoding
        path = compiled_file(kind, checkpoint, precision)
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(
                f"{path}: cannot be loaded. Delete it and it will be made again. ({error})"
            ) from error
        self._names = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, examples: Sequence[Inputs]) -> list[Floats]:
        # One at a time: in a batch, int8 ranges and so the answers would depend on the other examples.
        feeds = (
            {name: array[None] for name, array in zip(self._names, each, strict=True)} for each in examples
        )
        return [self._session.run(None, feed)[0][0] for feed in feeds]
