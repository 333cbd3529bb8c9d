"""Pretrained weights, from a folder or by name from Hugging Face."""

from __future__ import annotations

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actscope.core.defaults import DEFAULT_BACKBONE, DEFAULT_DETECTOR
from actscope.core.errors import ModelError
from actscope.perception.cache import digest

WEIGHTS = "model.safetensors"
_ALWAYS_NEEDED = ("config.json", "preprocessor_config.json", WEIGHTS)

# The measured revisions, so that an upstream change cannot alter anybody's results.
_REVISIONS = {
    DEFAULT_BACKBONE: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    DEFAULT_DETECTOR: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @classmethod
    def locate(cls, name: str, extra_files: tuple[str, ...] = ()) -> Checkpoint:
        """The network is contacted only for files that are not on this machine yet."""
        files = _ALWAYS_NEEDED + extra_files
        folder = Path(name)
        if not folder.is_dir():
            return cls([_download(name, file) for file in files][-1].parent)
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise ModelError(f"{name}: this model folder lacks {', '.join(missing)}")
        return cls(folder)

    @property
    def fingerprint(self) -> str:
        """Changes when the weights do."""
        weights = (self.folder / WEIGHTS).resolve()
        return digest(str(weights), weights.stat().st_size, weights.stat().st_mtime_ns)

    @property
    def patch_size(self) -> int:
        """The side of an image token in pixels. Configurations leave out the usual 16."""
        return self.read_json("config.json").get("vision_config", {}).get("patch_size", 16)

    def read_json(self, file: str) -> dict[str, Any]:
        try:
            return json.loads((self.folder / file).read_bytes())
        except ValueError as error:
            raise ModelError(f"{self.folder / file}: not valid JSON ({error})") from error


def _download(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = _REVISIONS.get(name)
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
