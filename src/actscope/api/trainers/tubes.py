"""Action Tubes, and the whole-frame baseline."""

from __future__ import annotations

from actscope.api.action_model import ActionModel
from actscope.api.trainers import Job, history
from actscope.core.errors import ActscopeError
from actscope.core.video_labels import videos_of
from actscope.methods.tubes import train as tubes
from actscope.perception.describer import Describer
from actscope.perception.watching import FrozenWatcher


def train(job: Job) -> ActionModel:
    if job.dataset.timeline or any(each.label and each.attributes for each in job.dataset.instances):
        raise ActscopeError("The method frames learns one class a video. For these labels, choose saliency.")
    describer = Describer.of(job.settings, job.runtime)
    examples = [
        tubes.Example(video, job.prints[video.media].content, job.groups[video.media])
        for video in videos_of(job.dataset.where(job.groups.__contains__))
    ]
    if job.settings.networks == "published":
        from actscope.methods.tubes.published import train_published

        done = train_published(describer, examples, job.tuned, job.on_progress)
    else:
        done = tubes.train_frozen(FrozenWatcher(describer, with_motion=True), examples, job.on_progress)
    tensors = (
        vars(done.weights) | {"things": describer.thing_vectors} | (vars(done.habits) if done.habits else {})
    )
    training = history(len(examples), done.examples, done.fit, done.cross_validated, done.losses)
    return ActionModel(
        job.stored(describer.checkpoints, done.classes, done.link, tensors, training), describer
    )
