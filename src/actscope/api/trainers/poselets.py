"""Part detectors, from keypoints."""

from __future__ import annotations

from actscope.api.part_models import PoseletModel
from actscope.api.trainers import Job, history
from actscope.core.errors import ActscopeError
from actscope.learning.poselets import PARTS
from actscope.methods.parts.keypoints import posed_photos
from actscope.methods.parts.mining import PoseletTraining
from actscope.perception.backbone import Backbone
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.photos import Request


def train(job: Job) -> PoseletModel:
    settings, (members, posed) = job.settings, posed_photos(job.dataset.where(job.groups.__contains__))
    whole = settings.pyramid == "image"
    backbone = Backbone(Checkpoint.locate(settings.backbone), job.runtime, shares_cores=True)
    if whole and (not settings.image_side or backbone.kind == "image"):
        raise ActscopeError(
            "A pyramid of the whole image needs an image_side, and a backbone other than SigLIP."
        )
    photos = [
        (Request(media.path, each.people, content=job.prints[media].content), each)
        for media, each in posed.items()
        if whole or len(each.people)
    ]
    reduction, poselets = PoseletTraining(backbone, settings, photos, members, job.on_progress).run()
    detector = None if whole else Checkpoint.locate(settings.detector)
    training = history(len(photos), sum(len(each.people) for _, each in photos), None, None)
    stored = job.stored(
        (backbone.checkpoint, detector), PARTS, "linear", vars(reduction) | vars(poselets), training
    )
    return PoseletModel(stored, backbone, detector, job.runtime)
