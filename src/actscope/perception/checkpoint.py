"""Pretrained weights, from a folder or by name from Hugging Face."""

from __future__ import annotations

import hashlib
import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from actscope.core.defaults import DEFAULT_BACKBONE, DEFAULT_DETECTOR
from actscope.core.errors import ModelError
from actscope.perception.cache import digest

WEIGHTS, TOKENIZER, _CONFIG, _PROCESSOR = (
    "model.safetensors",
    "tokenizer.json",
    "config.json",
    "preprocessor_config.json",
)
_FILES = {
    "siglip": (_PROCESSOR, TOKENIZER, WEIGHTS),
    "transformers": (_PROCESSOR, WEIGHTS),
    "timm": (WEIGHTS,),
}
_SAMPLES, _SAMPLE_BYTES = 128, 4096

# The measured revisions, so that an upstream change cannot alter anybody's results.
_REVISIONS = {
    DEFAULT_BACKBONE: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    DEFAULT_DETECTOR: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """`tuned` is a file of weights that replace the folder's. `revision` is None unless it was downloaded."""

    folder: Path
    tuned: Path | None = None
    revision: str | None = None

    @classmethod
    def locate(cls, name: str, revision: str | None = None) -> Checkpoint:
        """The network is contacted only for files that are not on this machine yet."""
        if (folder := Path(name)).is_dir():
            checkpoint = cls(folder.absolute())
            needed = _FILES[checkpoint.family] if (folder / _CONFIG).is_file() else (_CONFIG,)
            if missing := [file for file in needed if not (folder / file).is_file()]:
                raise ModelError(f"{name}: this model folder lacks {', '.join(missing)}")
            return checkpoint
        folder = _download(name, _CONFIG, revision or _REVISIONS.get(name)).parent
        checkpoint = cls(folder, revision=folder.name)
        for file in _FILES[checkpoint.family]:
            _download(name, file, folder.name)
        return checkpoint

    @property
    def family(self) -> Literal["siglip", "transformers", "timm"]:
        config = self.read_json(_CONFIG)
        if "architecture" in config:
            return "timm"
        return "siglip" if config.get("model_type") == "siglip" else "transformers"

    @property
    def reads_text(self) -> bool:
        return self.family == "siglip"

    @property
    def fingerprint(self) -> str:
        """Changes when the weights do, or move."""
        files = [file.resolve() for file in (self.folder / WEIGHTS, self.tuned) if file]
        return digest(
            *(part for file in files for part in (str(file), file.stat().st_size, file.stat().st_mtime_ns))
        )

    @property
    def signature(self) -> str:
        """The same for any copy of the folder's weights. It samples them, since reading all takes seconds."""
        size = (self.folder / WEIGHTS).stat().st_size
        sampled = hashlib.sha256(str(size).encode())
        with (self.folder / WEIGHTS).open("rb") as file:
            for place in range(_SAMPLES):
                file.seek(place * size // _SAMPLES)
                sampled.update(file.read(_SAMPLE_BYTES))
        return sampled.hexdigest()[:24]

    @property
    def patch_size(self) -> int:
        """The side of an image token in pixels. Configurations leave out the usual 16."""
        config = self.read_json(_CONFIG)
        if named := re.search(r"patch(\d+)", config.get("architecture", "")):
            return int(named[1])
        return config.get("vision_config", config).get("patch_size", 16)

    @property
    def normalisation(self) -> tuple[list[float], list[float]]:
        """The mean and spread of each channel, with white as 1."""
        if self.family == "timm":
            config = self.read_json(_CONFIG)["pretrained_cfg"]
            return config["mean"], config["std"]
        config = self.read_json(_PROCESSOR)
        return (
            (config["image_mean"], config["image_std"])
            if config.get("do_normalize", True)
            else ([0] * 3, [1] * 3)
        )

    def read_json(self, file: str) -> dict[str, Any]:
        try:
            return json.loads((self.folder / file).read_bytes())
        except ValueError as error:
            raise ModelError(f"{self.folder / file}: not valid JSON ({error})") from error


def _download(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(found := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(found)
        if file == WEIGHTS:
            log.info("Downloading %s (once)", name)
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot download {file} of {name}: {reason}\n"
            "Check the name, the connection to huggingface.co and the free disk space, then run again. "
            f"Or run `hf download {name} --local-dir FOLDER` on another machine, copy the folder here "
            "and give its path as --backbone or --detector."
        ) from error
