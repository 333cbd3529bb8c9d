"""Scoring 300 boxes of a photo with a spotlight, beside one whole pass of the same network for each box."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

import actscope
from actscope.core.settings import Settings
from actscope.media.photo import read_photo
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.spotlight import SIDE, SpotlightNetwork

BOXES, PEER_BOXES = 300, 20


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("model", type=Path, help="a default model for objects")
    arguments = parser.parse_args()
    picture, corners = read_photo(arguments.photo), np.random.default_rng(0).uniform(0, 0.5, (BOXES, 4))
    fractions = np.hstack([corners[:, :2], corners[:, :2] + corners[:, 2:] + 1e-3]).clip(0, 1)

    model, boxes = actscope.load(arguments.model), fractions * np.tile(picture.size, 2)
    list(model.predict(arguments.photo, boxes=boxes[:1]))
    _, ours = timed(lambda: list(model.predict(arguments.photo, boxes=boxes)))
    _, each = timed(lambda: [list(model.predict(arguments.photo, boxes=box)) for box in boxes[:PEER_BOXES]])
    theirs = each * BOXES / PEER_BOXES
    print(f"default: {ours:.2f} s against {theirs:.0f} s, {theirs / ours:.0f}x")

    pixels, lit = (
        torch.from_numpy(picture.crop(picture.whole, SIDE, SIDE)[None]),
        torch.tensor(fractions).float(),
    )
    for stages in ((3, 4, 5), (5,)):
        network = SpotlightNetwork(Checkpoint.locate(Settings.of("paper", "tower").backbone), "both", stages)
        race(network.eval().to(memory_format=torch.channels_last), pixels, lit, stages)


@torch.inference_mode()
def race(network, pixels, boxes, stages):
    network(pixels, boxes[:1])
    together, ours = timed(lambda: network(pixels, boxes))
    apart, each = timed(lambda: torch.cat([network(pixels, box[None]) for box in boxes[:PEER_BOXES]]))
    theirs, gap = each * BOXES / PEER_BOXES, (together[:PEER_BOXES] - apart).abs().max() / apart.abs().max()
    print(f"VGG16 {stages}: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}x; apart by {gap:.0e}")


if __name__ == "__main__":
    main()
