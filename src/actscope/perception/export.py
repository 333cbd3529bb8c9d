"""A PyTorch network as an ONNX file that takes any picture size."""

from __future__ import annotations

from pathlib import Path

import torch

from actscope.perception.building import build_network
from actscope.perception.calibration import example_inputs
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.networks import TextTower


def export(kind: str, checkpoint: Checkpoint, target: Path) -> None:
    network = build_network(kind, checkpoint)
    free = torch.export.Dim.DYNAMIC
    if isinstance(network, TextTower):
        config = network.model.config
        inputs = {"words": torch.zeros(1, config.max_position_embeddings, config.hidden_size)}
    else:
        example = next(example_inputs(kind, checkpoint.patch_size))
        inputs = {name: torch.from_numpy(values) for name, values in example.items()}
    shapes = {name: None if kind == "text" else {1: free, 2: free} for name in inputs}
    torch.onnx.export(
        network,
        tuple(inputs.values()),
        target,
        input_names=list(inputs),
        dynamic_shapes=shapes,
        opset_version=20,
        external_data=True,
        verbose=False,
    )
