"""The head for objects as an ONNX file that takes any number of boxes and tokens."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from actscope.core.boxes import Floats
from actscope.core.settings import Method
from actscope.methods.spotlight.head import HeadInputs, forward


class _Head(nn.Module):
    def __init__(self, tensors: Mapping[str, Floats], method: Method) -> None:
        super().__init__()
        self._method = method
        for name, each in tensors.items():
            self.register_buffer(name, torch.tensor(each))

    def forward(self, regions: Tensor, votes: Tensor, tokens: Tensor, channels: Tensor) -> Tensor:
        inputs = HeadInputs(regions, votes, tokens, channels, torch.zeros_like(tokens[:, 0]))
        return forward(dict(self.named_buffers()), inputs, self._method, torch)[0]


def write_head(tensors: Mapping[str, Floats], method: Method, target: Path) -> None:
    boxes, tokens = torch.export.Dim("boxes"), torch.export.Dim("tokens")
    shapes = {
        "regions": ((5, len(tensors["names"])), {0: boxes}),
        "votes": ((5, 2, len(tensors["namesakes"])), {0: boxes}),
        "tokens": ((7, len(tensors["token_embedding"])), {0: tokens}),
        "channels": ((5, 7, 4), {0: boxes, 1: tokens}),
    }
    torch.onnx.export(
        _Head(tensors, method).eval(),
        tuple(torch.zeros(shape) for shape, _ in shapes.values()),
        target,
        input_names=list(shapes),
        output_names=["logits"],
        dynamic_shapes={name: free for name, (_, free) in shapes.items()},
        opset_version=20,
        external_data=False,
        verbose=False,
    )
