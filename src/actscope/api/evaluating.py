"""A model's scores on labels that it was not trained on, or a plain statement that it was."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from actscope.api.labelled import readable
from actscope.api.model import Exam, Model
from actscope.api.results_folder import ResultsFolder
from actscope.api.scoring import check_form, held_out_part, score_results
from actscope.core.dataset import Dataset, Instance, Media
from actscope.core.errors import ActscopeError
from actscope.core.progress import Progress
from actscope.core.results import Result
from actscope.core.settings import People
from actscope.metrics.matching import MIN_IOU
from actscope.metrics.precision import ApForm
from actscope.metrics.scores import Scores, some_of
from actscope.perception.prints import Print, twins
from actscope.report.html.evaluation import write_evaluation
from actscope.store.record import Split


def evaluate(
    model: Model,
    whole: Dataset,
    *,
    fold: int,
    people: People,
    per_photo: bool,
    ap: ApForm,
    seed: int,
    folder: ResultsFolder | None,
    on_progress: Progress,
) -> Scores:
    check_form(ap)
    dataset, part = held_out_part(whole, fold)
    prints, unreadable = readable(dataset.media)
    noun, problems = "video" if dataset.on_video else "photo", [*map(str, unreadable)]
    trained = {each.content for each in model.split.train}
    fresh = dataset.where(lambda media: media not in prints or prints[media].content not in trained)
    if not whole.held_out_split(fold) and any(each.media in prints for each in fresh.instances):
        dataset, part = fresh, f"the {len(fresh.media)} {noun}s that the model was not trained on"
        prints = {media: prints[media] for media in dataset.media if media in prints}
    if not prints:
        raise ActscopeError(f"No {noun} in {part} can be read. {[*whole.problems, *unreadable][0]}")

    if dataset.on_video:
        if absent := len(dataset.media) - len(prints):
            dataset, part = dataset.where(prints.__contains__), f"{part}, without {absent} missing videos"
    else:
        part += f", with the {people} boxes" if any(each.box for each in dataset.instances) else ""
    results = model.sit(exam := Exam(dataset, prints, people, problems, on_progress))

    def score(dataset: Dataset, results: Sequence[Result], min_iou: float = MIN_IOU) -> Scores:
        scored = _by_photo(dataset) if per_photo and not dataset.on_video else dataset
        return score_results(scored, results, part, ap=ap, seed=seed, min_iou=min_iou)

    scores = _noted(model.mark(exam, results, score), _overlap(prints, model.split, noun), problems)
    if folder:
        with folder:
            for result in results:
                folder.add(result)
            folder.add_scores(scores.as_dict())
            folder.add_report(lambda target: write_evaluation(target, model.truths(dataset), results, scores))
    return scores


def _by_photo(dataset: Dataset) -> Dataset:
    """One instance a photo, which has a class if any of its people has."""
    targets, instances = dataset.targets(), []
    for media, rows in dataset.rows_by_media().items():
        best = targets[rows].max(axis=0, initial=-1)
        if known := {
            name: bool(value) for name, value in zip(dataset.classes, best, strict=True) if value >= 0
        }:
            instances.append(Instance(media, attributes=known))
    return replace(
        dataset, task="actions" if dataset.task == "objects" else dataset.task, instances=tuple(instances)
    )


def _overlap(prints: Mapping[Media, Print], split: Split, noun: str) -> str:
    trained = [Print(each.content, each.look) for each in split.train]
    contents = {each.content for each in trained}
    same = sum(each.content in contents for each in prints.values())
    similar = len(twins(list(prints.values()), trained)) - same
    facts = [f"{same} were TRAINED ON"] * bool(same) + [f"{similar} look like a training {noun}"] * (
        similar > 0
    )
    return f"of the {len(prints)} {noun}s, {' and '.join(facts)}" if facts else ""


def _noted(scores: Scores, overlap: str, problems: list[str]) -> Scores:
    notes = [f"The scores may be too high: {overlap}."] if overlap else []
    if problems:
        notes.append(f"Files that could not be read in full: {len(problems)} ({some_of(problems, 3)}).")
    protocol = f"{scores.protocol}; {overlap}" if overlap else scores.protocol
    return replace(scores, protocol=protocol, notes=(*notes, *scores.notes))
