"""Any timm or transformers image model as a backbone: one feature map, pooled under each box."""

from __future__ import annotations

import inspect
import math
from typing import Any

import timm
import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import roi_align, roi_pool

from actscope.core.errors import ModelError
from actscope.perception.checkpoint import WEIGHTS, Checkpoint
from actscope.perception.networks import Normalise, load_pretrained

_VGG_DROPOUT = 0.5
_VGG_BINS = (7, 7)


class RegionTower(nn.Module):
    """A VGG is Fast R-CNN: RoI max pooling, then fc6 and fc7. For any other model a box's mean is taken."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.normalise, self._patch = Normalise(checkpoint), checkpoint.patch_size
        self._from_timm = checkpoint.family == "timm"
        self.model = (
            _load_timm(checkpoint) if self._from_timm else load_pretrained(transformers.AutoModel, checkpoint)
        )
        for unused in ("text_model", "logit_scale", "logit_bias"):
            if hasattr(self.model, unused):
                delattr(self.model, unused)
        self._is_vgg = isinstance(self.model, timm.models.VGG)
        if self._is_vgg:
            pools = [
                place for place, layer in enumerate(self.model.features) if isinstance(layer, nn.MaxPool2d)
            ]
            self.model.features[: pools[1]].requires_grad_(False)
            del self.model.features[pools[-1]], self.model.head
        try:
            with torch.no_grad():
                channels = self.feature_map(torch.zeros(1, 3, 6 * self._patch, 8 * self._patch)).shape[1]
        except Exception as error:  # each architecture objects in its own way
            cause = (
                f"a backbone must give a feature map for pictures of any size, and this one cannot ({error})"
            )
            raise ModelError(f"{checkpoint.folder}: {cause}") from error
        self.width: int = self.model.pre_logits.fc2.out_channels if self._is_vgg else channels

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        """(B, H, W, 3) and (B, R, 4) in fractions of the picture to (B, R, D)."""
        features = self.feature_map(self.normalise(pixels)).float()
        rows, columns = features.shape[2:]
        cells = list(boxes * boxes.new_tensor([columns, rows, columns, rows]))
        if not self._is_vgg:
            pooled = roi_align(features, cells, (2, 2), aligned=True).mean((2, 3))
            return pooled.unflatten(0, boxes.shape[:2])
        # RoI pooling takes the first and the last cell, not edges.
        cells = [torch.cat([each[:, :2], each[:, 2:] - 1], dim=1) for each in cells]
        pooled = roi_pool(features, cells, _VGG_BINS).flatten(1)
        for layer in (self.model.pre_logits.fc1, self.model.pre_logits.fc2):
            pooled = functional.linear(pooled, layer.weight.flatten(1), layer.bias).relu()
            pooled = functional.dropout(pooled, _VGG_DROPOUT, self.training)
        return pooled.unflatten(0, boxes.shape[:2])

    def feature_map(self, pictures: Tensor) -> Tensor:
        if self._is_vgg:
            return self.model.features(pictures)
        if self._from_timm and not isinstance(self.model, timm.models.VisionTransformer):
            [last] = self.model.forward_intermediates(pictures, indices=1, norm=True, intermediates_only=True)
            return last
        encoder = getattr(self.model, "vision_model", self.model)
        option = "interpolate_pos_encoding"
        options = {option: True} if option in inspect.signature(encoder.forward).parameters else {}
        states = (
            encoder.forward_features(pictures)
            if self._from_timm
            else encoder(pixel_values=pictures, **options).last_hidden_state
        )
        if states.ndim == 4:
            return states
        grid = [side // self._patch for side in pictures.shape[2:]]
        return states[:, -math.prod(grid) :].unflatten(1, grid).permute(0, 3, 1, 2)  # class tokens come first


class MapTower(RegionTower):
    def forward(self, pixels: Tensor) -> Tensor:  # type: ignore[override]
        """(B, H, W, 3) to (B, rows, columns, D). A VGG gives pool5 at stride 1, as deep pyramids use it."""
        features = self.feature_map(self.normalise(pixels))
        return (functional.max_pool2d(features, 3, 1, 1) if self._is_vgg else features).permute(0, 2, 3, 1)


def _load_timm(checkpoint: Checkpoint) -> Any:
    config = checkpoint.read_json("config.json")
    name = config["architecture"]
    if name not in timm.list_models():  # a name could also point timm at a download
        raise ModelError(f"{checkpoint.folder}: timm has no architecture named {name!r}")
    options: dict[str, Any] = {"dynamic_img_size": True} if "patch" in name else {}
    try:
        model = timm.create_model(name, num_classes=config.get("num_classes"), **options)
        model.load_state_dict(load_file(checkpoint.folder / WEIGHTS))
    except Exception as error:  # timm, PyTorch and safetensors share no base error
        raise ModelError(f"{checkpoint.folder}: cannot load the model: {error}") from error
    return model.eval()
