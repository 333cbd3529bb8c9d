"""The network of Action Tubes, of which one copy sees colour and another flow."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from actscope.core.boxes import Floats, Pixels, centres, from_centres, sizes
from actscope.core.settings import Settings
from actscope.learning.context import PeopleFeatures
from actscope.media.picture import Picture, fit
from actscope.perception.describer import Describer
from actscope.perception.detector import Detections
from actscope.perception.flow import flow_image
from actscope.perception.gpu import uses_half
from actscope.perception.watching import Approach, Moment, find_actors

SIDE, _CONTEXT, _WIDTH = 227, 16, 4096
MEANS = {"appearance": (123, 116, 103), "motion": (128, 128, 128)}
_PICTURE_SIDE = 640
_BATCH = 32
_INPUT_SPREAD = 58.0  # of pixels about their mean


class TubeNetwork(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        relu, pool, norm = nn.ReLU(), nn.MaxPool2d(3, 2, ceil_mode=True), nn.LocalResponseNorm(5, 1e-4, 0.75)
        self.to_fc7 = nn.Sequential(
            *(nn.Conv2d(3, 96, 7, 2), relu, pool, norm),
            *(nn.Conv2d(96, 384, 5, 2, groups=2), relu, pool, norm),
            *(nn.Conv2d(384, 512, 3, padding=1), relu),
            *(nn.Conv2d(512, 512, 3, padding=1, groups=2), relu),
            *(nn.Conv2d(512, 384, 3, padding=1, groups=2), relu, pool, nn.Flatten()),
            *(nn.Linear(384 * 6 * 6, _WIDTH), relu, nn.Dropout(0.5)),
            *(nn.Linear(_WIDTH, _WIDTH), relu, nn.Dropout(0.5)),
        )
        self.last = nn.Linear(_WIDTH, outputs)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)
        nn.init.normal_(self.last.weight, std=0.001)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 227, 227, 3) less their mean, to fc7 and the logits."""
        fc7 = self.to_fc7(crops.permute(0, 3, 1, 2) / _INPUT_SPREAD)
        return fc7, self.last(fc7)


def streams_of(settings: Settings) -> list[str]:
    return [name for name in MEANS if settings.streams in (name, "both")]


def stream_pixels(moment: Moment, stream: str) -> Pixels:
    if stream == "motion":
        return flow_image(moment.flow)
    picture = moment.picture
    return picture.crop(picture.whole, *fit(picture.pixels.shape[1], picture.pixels.shape[0], _PICTURE_SIDE))


def warped(picture: Picture, boxes: Floats, stream: str) -> Floats:
    """(N, 227, 227, 3): each box with 16 pixels of context, less the mean, and zero outside the picture."""
    windows = from_centres(centres(boxes), sizes(boxes) * SIDE / (SIDE - 2 * _CONTEXT))
    crops = [picture.warped(window, SIDE, MEANS[stream]) for window in windows]
    return np.array(crops, np.float32).reshape(-1, SIDE, SIDE, 3) - np.array(MEANS[stream], np.float32)


class TwoNetworks:
    """A watcher whose features are each network's fc7, or with the classifier `networks`, its softmax."""

    def __init__(self, describer: Describer, networks: nn.ModuleDict) -> None:
        self._describer, self._networks = describer, networks.to(describer.runtime.device).eval()

    @classmethod
    def load(cls, describer: Describer, file: Path) -> TwoNetworks:
        weights, streams = load_file(file), streams_of(describer.settings)
        with torch.device("meta"):
            networks = nn.ModuleDict(
                {name: TubeNetwork(len(weights[f"{name}.last.bias"])) for name in streams}
            )
        networks.load_state_dict(weights, assign=True)
        return cls(describer, networks)

    def find(self, moment: Moment, *, closely: bool) -> Detections:
        return find_actors(self._describer, moment, closely=closely)

    def describe(
        self, moment: Moment, boxes: Floats, found: Detections, approach: Approach
    ) -> tuple[PeopleFeatures, Floats]:
        pictures = {
            name: Picture(stream_pixels(moment, name), moment.picture.size) for name in self._networks
        }
        appearance, motion = self.vectors(pictures, boxes)
        return PeopleFeatures.plain(boxes, appearance), motion[:, None]

    def vectors(self, pictures: dict[str, Picture], boxes: Floats) -> list[Floats]:
        """For appearance and for motion. A stream that is not in use gives one zero."""
        return [
            np.concatenate(
                [
                    self._run(name, pictures[name], boxes[at : at + _BATCH])
                    for at in range(0, len(boxes), _BATCH)
                ]
            )
            if name in self._networks
            else np.zeros((len(boxes), 1), np.float32)
            for name in MEANS
        ]

    def _run(self, stream: str, picture: Picture, boxes: Floats) -> Floats:
        runtime = self._describer.runtime
        crops = torch.from_numpy(warped(picture, boxes, stream)).to(runtime.device)
        with torch.inference_mode(), torch.autocast(crops.device.type, enabled=uses_half(runtime)):
            fc7, logits = self._networks[stream](crops)
        outputs = logits.float().softmax(1) if self._describer.settings.classifier == "networks" else fc7
        return outputs.float().cpu().numpy()
