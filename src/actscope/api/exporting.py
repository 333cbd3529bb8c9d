"""A model as ONNX files, to be run without actscope."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from actscope.api.action_model import ActionModel
from actscope.api.clip_model import ClipModel
from actscope.api.model import Model
from actscope.api.object_model import ObjectModel
from actscope.api.part_models import PartsModel
from actscope.core.boxes import Floats
from actscope.core.errors import ActscopeError
from actscope.core.files import require_writable, write_all
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.compiler import compiled_file
from actscope.perception.detector import Detector
from actscope.perception.runtime import Precision

_HEADER = '<ir_version: 10, opset_import: ["" : 20]>'
_LINEAR = """
head (float[N, D] features) => (float[N, C] logits) {
    logits = Gemm <transB = 1> (features, by_feature, bias)
}"""
_CONTEXT = """
head (float[N, D] person, float[N, D] scene, float[N, R, D] regions, float[N, R] priors, float[N, E] extras)
    => (float[N, C] logits, int64[N, C] evidence) {
    appearances = MatMul (regions, by_region)
    weighted_priors = Mul (priors, by_prior)
    last = Constant <value_ints = [2]> ()
    likelihoods = Unsqueeze (weighted_priors, last)
    by_region_and_class = Add (appearances, likelihoods)
    middle = Constant <value_ints = [1]> ()
    best = ReduceMax <keepdims = 0> (by_region_and_class, middle)
    evidence = ArgMax <axis = 1, keepdims = 0> (by_region_and_class)
    features = Concat <axis = 1> (person, scene, extras)
    linear = Gemm <transB = 1> (features, by_feature, bias)
    logits = Add (linear, best)
}"""

_Write = Callable[[Path], object]


def export(
    model: Model, out: str | os.PathLike[str], *, precision: Precision = "fast", overwrite: bool = False
) -> list[Path]:
    """Write the networks, the head and a description into the folder `out`. Returns the files."""
    stored, settings = model.stored, model.settings
    backbone, detector, head = _pieces(model)
    if (backbone and not backbone.reads_text) or settings.networks == "published":
        raise ActscopeError("Only models on a SigLIP 2 backbone, or on none, can be exported.")
    described: dict[str, object] = {
        "method": model.method,
        "classes": model.classes,
        "link": stored.record.link,
    }
    cutoffs = stored.tensors.get("cutoffs", ())
    described |= {"cutoffs": [float(each) if np.isfinite(each) else None for each in cutoffs]}
    described |= {"detector_classes": Detector.class_names(detector)} if detector else {}
    tables = {
        name: each
        for name, each in stored.tensors.items()
        if name in ("things", "words", "mean", "spread", "regression")
    }
    files: dict[str, _Write] = {
        "head.onnx": head,
        "tables.npz": lambda path: np.savez(path, allow_pickle=False, **tables),
        "export.json": lambda path: path.write_text(json.dumps(described, indent=1)),
    }
    for name, kind, checkpoint in (("backbone", "image", backbone), ("detector", "detector", detector)):
        if checkpoint:
            files[f"{name}.onnx"] = partial(_copy_network, kind, checkpoint, precision)
    require_writable(Path(out))
    return write_all({Path(out, name): write for name, write in files.items()}, overwrite=overwrite)


def _pieces(model: Model) -> tuple[Checkpoint | None, Checkpoint | None, _Write]:
    """The backbone, the detector and what writes the head."""
    settings, tensors = model.settings, model.stored.tensors
    if isinstance(model, ActionModel) and settings.secondary_regions == 1:
        weights = model.head.weights
        extra = weights.extra.reshape(len(weights.bias), -1 if weights.extra.size else 0)
        constants = {
            "by_feature": np.hstack([weights.person, weights.scene, extra]),
            "by_region": weights.context.T * (settings.context != "none"),
            "by_prior": weights.prior * (settings.context != "none"),
            "bias": weights.bias,
        }
        return *model.describer.checkpoints, partial(_write_graph, _CONTEXT, constants)
    if isinstance(model, ObjectModel):
        from actscope.methods.spotlight.export import write_head

        return (
            model.describer.backbone.checkpoint,
            model.describer.proposer.detector_weights,
            partial(write_head, tensors, model.method),
        )
    linear = partial(
        _write_graph, _LINEAR, {name: tensors[name] for name in ("by_feature", "bias") if name in tensors}
    )
    if isinstance(model, ClipModel):
        return model.signer.backbone.checkpoint if model.signer.backbone else None, None, linear
    if isinstance(model, PartsModel) and not model.head.rescoring and not model.describer.part_detector:
        return model.describer.backbone.checkpoint, model.describer.detector_weights, linear
    raise ActscopeError("Part detectors, rescoring and several secondary regions cannot be exported.")


def _copy_network(kind: str, checkpoint: Checkpoint, precision: Precision, target: Path) -> None:
    shutil.copyfile(compiled_file(kind, checkpoint, "int8" if precision == "fast" else "fp32"), target)


def _write_graph(text: str, constants: Mapping[str, Floats], target: Path) -> None:
    graph = onnx.parser.parse_model(_HEADER + text)
    graph.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(each, np.float32), name) for name, each in constants.items()
    )
    onnx.save(graph, target)
