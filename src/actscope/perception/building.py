"""A checkpoint's PyTorch network, by the name of its role."""

from __future__ import annotations

from safetensors.torch import load_file
from torch import nn

from actscope.core.errors import ModelError
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.networks import DetectorNetwork, ImageTower, TextTower


def build_network(kind: str, checkpoint: Checkpoint) -> nn.Module:
    network: nn.Module
    if kind in ("regions", "map"):
        from actscope.perception.region_tower import MapTower, RegionTower

        network = (MapTower if kind == "map" else RegionTower)(checkpoint)
    else:
        network = {"detector": DetectorNetwork, "image": ImageTower, "text": TextTower}[kind](checkpoint)
    if checkpoint.tuned and (
        extra := network.load_state_dict(load_file(checkpoint.tuned), strict=False).unexpected_keys
    ):
        raise ModelError(f"{checkpoint.tuned}: the backbone has no weight named {extra[0]}")
    return network.eval()
