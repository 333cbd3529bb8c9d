"""The ways to get a model without training: from words, or from a folder."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from actscope.api.action_model import ActionModel
from actscope.api.model import Model
from actscope.api.predictor import AnyPath
from actscope.api.together import Together
from actscope.core.dataset import Task
from actscope.core.errors import ActscopeError, ModelError
from actscope.core.settings import OBJECT_METHODS, Method, Settings, check_key_seconds
from actscope.learning.heads import Link
from actscope.learning.words import clean_labels, weights_from_words
from actscope.perception.backbone import Backbone
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.describer import Describer
from actscope.perception.runtime import Precision, Runtime
from actscope.store.folder import Stored, read_model
from actscope.store.record import Pretrained, Record


def from_words(
    labels: str | Iterable[str],
    *,
    device: str = "auto",
    precision: Precision = "fast",
    key_seconds: float | None = None,
    runners_up: float = 1.0,
    backbone: AnyPath | None = None,
    detector: AnyPath | None = None,
) -> Model:
    """A model for the named actions, such as `["running", "riding a bike"]` or the same with commas.

    `backbone` (a SigLIP 2) and `detector` (a DETR-like one) are Hugging Face names or folders.
    """
    classes = clean_labels(labels)
    _check_video_options(key_seconds, runners_up)
    runtime = Runtime.choose(device, precision)
    describer = Describer.of(Settings.of(backbone=backbone, detector=detector), runtime)
    if not describer.backbone_weights.reads_text:
        raise ModelError(f"{backbone}: labels in words need a fixed-resolution SigLIP 2 as the backbone")
    record = new_record(describer.settings, describer.checkpoints, "rstar", "actions", classes, "open")
    tensors = vars(weights_from_words(classes, describer.backbone.embed)) | {
        "things": describer.thing_vectors
    }
    return ActionModel(Stored(record, tensors), describer, key_seconds, runners_up)


def load(
    folder: AnyPath,
    *,
    device: str = "auto",
    precision: Precision = "fast",
    key_seconds: float | None = None,
    runners_up: float = 1.0,
    backbone: AnyPath | None = None,
    detector: AnyPath | None = None,
    window_seconds: float | None = None,
) -> Model:
    """A saved model. `backbone` and `detector` say where the pretrained weights that it used are now."""
    options = key_seconds, runners_up, backbone, detector, window_seconds
    return _load(folder, Runtime.choose(device, precision), *options)


def load_together(
    folders: Iterable[AnyPath], *, device: str = "auto", precision: Precision = "fast", **options: Any
) -> Together:
    """Saved models that share decoding and networks, each named by its folder. `options` are `load`'s."""
    runtime = replace(Runtime.choose(device, precision), shared={})
    return Together({os.fspath(folder): _load(folder, runtime, **options) for folder in folders})


def _load(
    folder: AnyPath,
    runtime: Runtime,
    key_seconds: float | None = None,
    runners_up: float = 1.0,
    backbone: AnyPath | None = None,
    detector: AnyPath | None = None,
    window_seconds: float | None = None,
) -> Model:
    _check_video_options(key_seconds, runners_up)
    stored = read_model(Path(folder))
    record, settings, name = stored.record, stored.record.settings, os.fspath(folder)
    if record.method == "saliency":
        from actscope.api.clip_model import ClipModel

        given: dict[str, Any] = {"key_seconds": key_seconds, "window_seconds": window_seconds}
        settings = replace(settings, **{key: value for key, value in given.items() if value is not None})
        looks = backbone_of(record, name, runtime, backbone) if record.backbone else None
        return ClipModel(replace(stored, record=replace(record, settings=settings)), looks)
    if window_seconds is not None:
        raise ActscopeError(f"window_seconds is not a setting of the method {record.method}.")
    finds = _located(detector or settings.detector, record.detector, name) if record.detector else None
    if record.method in OBJECT_METHODS:
        from actscope.api.object_model import ObjectModel
        from actscope.methods.spotlight.features import Proposer

        return ObjectModel(
            stored, backbone_of(record, name, runtime, backbone), Proposer(settings, finds, runtime)
        )
    if record.method == "poselets":
        from actscope.api.part_models import PoseletModel

        return PoseletModel(stored, backbone_of(record, name, runtime, backbone), finds, runtime)
    finds = finds or _located(settings.detector, None, name)
    if record.method == "parts":
        from actscope.api.part_models import PartsModel, part_detector
        from actscope.methods.parts.streams import BodyDescriber

        parts = None
        if inner := record.poselets:
            moved = backbone if inner.backbone == record.backbone else None
            parts = part_detector(stored.within("poselets", inner), backbone_of(inner, name, runtime, moved))
        looks = backbone_of(record, name, runtime, backbone, stored.tuned)
        return PartsModel(stored, BodyDescriber(settings, looks, finds, parts, runtime))
    sees = _located(backbone or settings.backbone, record.backbone, name)
    return ActionModel(
        stored, Describer(settings, sees, finds, stored.tensor("things"), runtime), key_seconds, runners_up
    )


def backbone_of(
    record: Record, folder: str, runtime: Runtime, moved: AnyPath | None = None, tuned: Path | None = None
) -> Backbone:
    checkpoint = _located(moved or record.settings.backbone, record.backbone, folder)
    return Backbone(replace(checkpoint, tuned=tuned), runtime, shares_cores=True)


def _located(name: AnyPath, used: Pretrained | None, folder: str) -> Checkpoint:
    if used is None:
        raise ModelError(f"{folder}: damaged: it does not say which copy of {name} it was made with")
    checkpoint = Checkpoint.locate(os.fspath(name), used.revision)
    if checkpoint.signature != used.signature:
        raise ModelError(f"{name}: these are not the weights that {folder} was made with")
    return checkpoint


def _check_video_options(key_seconds: float | None, runners_up: float) -> None:
    check_key_seconds(key_seconds or 0)
    if not 0 <= runners_up <= 1:
        raise ActscopeError(f"runners_up cannot be {runners_up}. Choose a score from 0 to 1.")


def new_record(
    settings: Settings,
    checkpoints: tuple[Checkpoint | None, Checkpoint | None],
    method: Method,
    task: Task,
    classes: tuple[str, ...],
    link: Link,
) -> Record:
    """`checkpoints` are the backbone's and the detector's, where the method uses them."""
    # A folder is recorded in full, since the model may be loaded from anywhere.
    backbone, detector = (
        str(each.folder) if each and not each.revision else name
        for each, name in zip(checkpoints, (settings.backbone, settings.detector), strict=True)
    )
    first, second = (Pretrained(each.revision, each.signature) if each else None for each in checkpoints)
    return Record(
        method, task, classes, link, replace(settings, backbone=backbone, detector=detector), first, second
    )
