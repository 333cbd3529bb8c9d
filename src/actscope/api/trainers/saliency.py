"""Saliency pooling on clips."""

from __future__ import annotations

from dataclasses import replace

from actscope.api.clip_model import ClipModel
from actscope.api.trainers import Job, cross_validated, history
from actscope.methods.saliency.train import train_saliency
from actscope.perception.backbone import Backbone
from actscope.perception.checkpoint import Checkpoint


def train(job: Job) -> ClipModel:
    checkpoint = None if job.settings.streams == "motion" else Checkpoint.locate(job.settings.backbone)
    backbone = Backbone(checkpoint, job.runtime, shares_cores=True) if checkpoint else None
    dataset = job.dataset.where(job.groups.__contains__)
    contents = {media: job.prints[media].content for media in job.groups}
    done = train_saliency(dataset, job.groups, contents, job.settings, backbone, job.on_progress)
    tensors = vars(done.fit.weights) | ({} if done.signer.words is None else {"words": done.signer.words})
    checked = cross_validated(done.fit, done.targets, done.classes, done.link)
    training = history(len(job.groups), len(done.targets), done.fit, checked)
    job = replace(job, settings=done.signer.settings)
    return ClipModel(job.stored((checkpoint, None), done.classes, done.link, tensors, training), backbone)
