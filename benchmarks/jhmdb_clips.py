"""Saliency pooling on J-HMDB without its boxes, as the mean of its three splits."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import actscope
from actscope import formats
from actscope.api.labelled import readable
from actscope.api.partition import partition
from actscope.learning.group_fitting import fit_groups
from actscope.learning.wsvm import Solver
from actscope.methods.saliency.samples import of_instances
from actscope.methods.saliency.train import signatures

ALL = ("corners", "light", "motion", "grid")
TABLE_1 = [("bag",), *((cue,) for cue in ALL), ALL[1:3], ALL[:3], ALL]


def blocks_of(model, data, fold: int, **changes):
    """The groups, their blocks, the targets, which clips are trained on, and the recordings of those."""
    prints, _ = readable(data.media)
    groups, _ = partition(data, prints, fold, 0, 0)
    signer = replace(model.signer, settings=replace(model.settings, **changes))
    contents = {media: each.content for media, each in prints.items()}
    samples = of_instances(data, defaultdict(int, groups))
    samples, blocks = signatures(signer, samples, contents, lambda *_: None)
    trained = np.array([each.media in groups for each in samples])
    numbers = np.array([each.group for each in samples])
    return signer.groups, blocks, np.array([each.targets for each in samples]), trained, numbers[trained]


def paper(data, fold: int):
    model = actscope.train(data, preset="paper", fold=fold)
    yield "paper preset", model.evaluate(data).accuracy
    groups, blocks, targets, trained, _ = blocks_of(model, data, fold, cues=(*ALL, "bag"), levels=4)

    def accuracy(cues, p=1.5, levels=3) -> float:
        ranks = [f"{k + 1}/{2**level}" for level in range(levels) for k in range(2**level)]
        names = {f"{cue} {rank}" for cue in cues for rank in ranks} | ({"all"} if "bag" in cues else set())
        chosen = [each.name in names or ("grid" in cues and each.name[0].isdigit()) for each in groups]
        solver = Solver([block for block, wanted in zip(blocks, chosen, strict=True) if wanted])
        outputs = solver.solve((2 * targets.T - 1) * trained, p, 1.0).outputs
        return np.mean((outputs.argmax(axis=0) == targets.argmax(axis=1))[~trained])

    yield from ((" + ".join(cues), accuracy(cues)) for cues in TABLE_1)
    yield from ((f"p = {p}", accuracy(ALL, p=p)) for p in (2, 1, 0.5))
    yield from ((f"saliencies, {n} levels", accuracy(ALL[:3], levels=n)) for n in (1, 2, 4))


def default(data, fold: int):
    model = actscope.train(data, fold=fold)
    yield "default", model.evaluate(data).accuracy
    yield "  cross-validated on its training clips", model.training.cross_validated
    for streams in ("appearance", "motion"):
        yield streams, actscope.train(data, fold=fold, streams=streams).evaluate(data).accuracy
    groups, blocks, targets, trained, numbers = blocks_of(model, data, fold)
    means = blocks[[each.family for each in groups].index("frame")]
    directions = 0.12 * model.signer.backbone.name_directions(model.classes)
    for name, names in (("linear head", None), ("linear head with the class names", (0, directions))):
        fit = fit_groups(
            [means[trained]],
            targets[trained],
            numbers,
            "softmax",
            replace(model.settings, p=2),
            shares=np.array([4.0]),
            adjustable=np.array([True]),  # which tunes its regularisation
            names=names,
            on_progress=lambda *_: None,
        )
        guesses = (means @ fit.weights.by_feature.T + fit.weights.bias).argmax(axis=1)
        yield name, np.mean((guesses == targets.argmax(axis=1))[~trained])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jhmdb", type=Path)
    parser.add_argument("preset", choices=["default", "paper"])
    arguments = parser.parse_args()
    data, figures = formats.read(arguments.jhmdb, task="clips"), defaultdict(list)
    for fold in (1, 2, 3):
        for name, accuracy in {"default": default, "paper": paper}[arguments.preset](data, fold):
            figures[name].append(100 * accuracy)
    for name, by_fold in figures.items():
        print(f"{name}: {np.mean(by_fold):.1f} ({' / '.join(f'{each:.1f}' for each in by_fold)})")


if __name__ == "__main__":
    main()
