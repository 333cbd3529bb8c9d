"""The Spotlight network: a backbone that sees the whole picture, and is told which box it is asked about."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from actscope.core.errors import ModelError
from actscope.core.settings import Spotlight as Channels
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.region_tower import RegionTower

SIDE = 224
_INITIAL_SPREAD = 0.1
_BOXES_AT_ONCE = 32  # share the first layers; more would cost memory and gain 1%
_CHANNELS: dict[Channels, slice] = {"binary": slice(0, 1), "distance": slice(1, 3), "both": slice(0, 3)}


def draw_channels(boxes: Tensor, rows: int, columns: int) -> Tensor:
    """(R, 4) fractions to (R, 3, rows, columns): each cell's share in the box, and its distance."""

    def along(axis: int, count: int) -> tuple[Tensor, Tensor]:
        low, high = boxes[:, axis, None], boxes[:, axis + 2, None]
        middles = (torch.arange(count, device=boxes.device) + 0.5) / count
        shared = torch.minimum(high, middles + 0.5 / count) - torch.maximum(low, middles - 0.5 / count)
        return count * shared.clamp(min=0), middles - middles.clamp(low, high)

    (in_x, across), (in_y, down) = along(0, columns), along(1, rows)
    inside = in_y[:, :, None] * in_x[:, None]
    return torch.stack([inside, across[:, None].expand_as(inside), down[:, :, None].expand_as(inside)], dim=1)


class SpotlightNetwork(nn.Module):
    """The picture goes in as a batch of one, and becomes a batch of boxes where the first spotlight is added.

    In a convolutional network, `stages` count as VGG's do: 3 is the first convolution at a quarter of the
    picture's size, to whose output a convolution of the channels is added. In a ViT they number the blocks,
    to whose input tokens an embedding of the channels is added.
    """

    strengths: Tensor

    def __init__(self, checkpoint: Checkpoint, channels: Channels, stages: tuple[int, ...]) -> None:
        super().__init__()
        self.tower, self._channels, self._grid = (
            RegionTower(checkpoint),
            _CHANNELS[channels],
            SIDE // checkpoint.patch_size,
        )
        self._boxes = torch.empty(0)
        self.injections = nn.ModuleList()
        self.register_buffer("strengths", torch.zeros(len(stages)))  # set by the first picture
        sites, count = self._sites(), len(range(3)[self._channels])
        if unknown := sorted(set(stages) - sites.keys()):
            allowed = ", ".join(map(str, sorted(sites)))
            raise ModelError(
                f"{checkpoint.folder}: it has no stage {unknown[0]} to inject at. Choose from {allowed}."
            )
        for place, stage in enumerate(sorted(stages)):
            site, width = sites[stage]
            convolves = isinstance(site, nn.Conv2d)
            self.injections.append(
                injection := nn.Conv2d(count, width, 3 if convolves else 1, padding="same", bias=False)
            )
            nn.init.normal_(injection.weight, std=_INITIAL_SPREAD)
            if convolves:
                site.register_forward_hook(partial(self._after_convolution, place))
            else:
                site.register_forward_pre_hook(partial(self._before_block, place))

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        """(1, 224, 224, 3) and (R, 4) fractions to (R, D)."""
        whole, found = boxes.new_tensor([0, 0, 1, 1]), []
        for some in boxes.split(_BOXES_AT_ONCE):
            self._boxes = some
            found.append(self.tower(pixels, whole.expand(len(some), 1, 4))[:, 0])
        return torch.cat(found)

    def _lit(self, place: int, activations: Tensor, rows: int, columns: int) -> Tensor:
        if not self.strengths[place]:
            self.strengths[place] = activations.detach().float().square().mean().sqrt()
        channels = draw_channels(self._boxes, rows, columns)[:, self._channels] * float(self.strengths[place])
        return self.injections[place](channels.contiguous(memory_format=torch.channels_last))

    def _after_convolution(self, place: int, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        return self._lit(place, inputs[0], *output.shape[2:]).add_(output)

    def _before_block(self, place: int, _: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        tokens = inputs[0]
        added = self._lit(place, tokens, self._grid, self._grid).flatten(2).transpose(1, 2)
        return tokens + nn.functional.pad(added, (0, 0, tokens.shape[1] - added.shape[1], 0)), *inputs[1:]

    def _sites(self) -> dict[int, tuple[nn.Module, int]]:
        """By stage, the layer and its width, as found by running a blank picture."""
        model, called = self.tower.model, list[tuple[nn.Module, torch.Size]]()
        stacks = (each for each in model.modules() if isinstance(each, nn.ModuleList | nn.Sequential))
        blocks = [block for stack in stacks if len(set(map(type, stack))) == 1 for block in stack]
        hooks = [
            each.register_forward_pre_hook(lambda layer, x: called.append((layer, x[0].shape)))
            for each in blocks
        ]
        hooks += [
            each.register_forward_hook(lambda layer, _, output: called.append((layer, output.shape)))
            for each in model.modules()
            if isinstance(each, nn.Conv2d)
        ]
        with torch.no_grad():
            self.tower.feature_map(torch.zeros(1, 3, SIDE, SIDE))
        for hook in hooks:
            hook.remove()
        if on_tokens := [(layer, shape[2]) for layer, shape in called if len(shape) == 3]:
            return dict(enumerate(on_tokens, 1))
        convolutions = [
            (layer, shape) for layer, shape in called[::-1] if isinstance(layer, nn.Conv2d) and shape[2] > 1
        ]
        return {(SIDE // shape[2]).bit_length(): (layer, shape[1]) for layer, shape in convolutions}
