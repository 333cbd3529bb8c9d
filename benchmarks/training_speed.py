"""`actscope train` on Stanford 40 with a cold and a warm cache, beside transformers and scikit-learn in fp32.

The others' features are timed on a sample of the photos and scaled up: they would take hours.
"""

import argparse
import os
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression

import actscope
from actscope import formats
from actscope.core.files import content_hash
from actscope.perception.cache import cache_folder
from actscope.perception.gpu import TorchNetwork
from actscope.perception.photos import Request, describe, describe_cached
from actscope.perception.runtime import Runtime
from benchmarks.footprint import run
from benchmarks.plain import PlainPipeline
from benchmarks.speed import seconds


class PlainRuntime(Runtime):
    def open(self, kind, checkpoint, **_):
        return TorchNetwork(kind, checkpoint, "cpu", half=False)


def time_command(data: Path, scratch: Path) -> tuple[float, float]:
    """With networks compiled and no features. Those that it computes then join the usual cache."""
    usual, cold = cache_folder(), scratch / "cache"
    for section in ("compiled", "phrases"):
        shutil.copytree(usual / section, cold / section)
    os.environ["ACTSCOPE_CACHE"] = str(cold)
    first, second = (run("train", data, "--out", scratch / "model", "--overwrite")[0] for _ in range(2))
    os.environ["ACTSCOPE_CACHE"] = str(usual)
    shutil.copytree(cold / "features", usual / "features", dirs_exist_ok=True)
    return first, second


@torch.inference_mode()
def crop_and_photo(plain, person) -> None:
    image = Image.open(person.media.path).convert("RGB")
    plain.model.get_image_features(
        **plain.processor(images=[image.crop(person.box), image], return_tensors="pt")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stanford40", type=Path)
    parser.add_argument("--sample", type=int, default=30)
    arguments = parser.parse_args()
    data = formats.read(arguments.stanford40)
    people = data.subset("train").instances
    model = actscope.from_words(data.classes)
    list(model.predict(people[0].media.path))
    with TemporaryDirectory() as scratch:
        cold, warm = time_command(arguments.stanford40, Path(scratch))
    print(f"{len(people)} photos: {cold:.0f} s cold, {warm:.1f} s warm", flush=True)

    requests = [
        Request(each.media.path, np.array([each.box], float), content=content_hash(each.media.path))
        for each in people
    ]
    found = dict(describe_cached(model.describer, requests))
    vectors = np.vstack([np.hstack([found[at].person, found[at].scene]) for at in range(len(people))])
    head = LogisticRegression(C=100, max_iter=300)
    fitting = seconds(lambda: head.fit(vectors.astype(np.float32), [each.label for each in people]))

    chosen = np.random.default_rng(0).permutation(len(people))[: arguments.sample]
    same, plain = replace(model.describer, runtime=PlainRuntime("cpu", "full")), PlainPipeline(data.classes)
    peers = {
        "the same passes and sizes": lambda places: list(describe(same, [requests[at] for at in places])),
        "DETR's default processor, crop and photo": lambda places: [
            (
                plain.detect(Image.open(people[at].media.path).convert("RGB")),
                crop_and_photo(plain, people[at]),
            )
            for at in places
        ],
        "crop and photo, no detector": lambda places: [crop_and_photo(plain, people[at]) for at in places],
    }
    for name, work in peers.items():
        work([0])
        total = seconds(lambda work=work: work(chosen)) * len(people) / len(chosen) + fitting
        print(f"{name}: {total:.0f} s, {total / cold:.1f}x")


if __name__ == "__main__":
    main()
