"""Many labelled videos at once, through the cache."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from threading import Event, Lock
from typing import TypeVar

from threadpoolctl import threadpool_limits

from actscope.core.dataset import Media
from actscope.core.errors import MediaError
from actscope.core.progress import Progress
from actscope.core.threads import map_ahead
from actscope.methods.saliency.signatures import Signer, Viewing
from actscope.methods.saliency.watching import Footage
from actscope.perception.cores import worker_count
from actscope.perception.feature_cache import FeatureCache

Found = TypeVar("Found")


def footage_of(media: Media, content: str) -> Footage:
    assert media.footage
    return Footage(media.path, media.footage.timing.rate, content)


def watch_all(
    signer: Signer,
    contents: Mapping[Media, str],
    watch: Callable[[Media, Viewing], Iterable[Found]],
    on_problem: Callable[[MediaError], None],
    on_progress: Progress,
) -> Iterator[Found]:
    """What `watch` finds in each, in order. Progress counts frames, so that the time left is a fair guess."""
    frames = {media: (media.footage and media.footage.timing.frames) or 1 for media in contents}
    cache, stop, counting = FeatureCache(), Event(), Lock()
    shares, done, total = dict.fromkeys(contents, 0.0), 0.0, sum(frames.values())

    def run(media: Media) -> tuple[list[Found], MediaError | None]:
        def report(share: float) -> None:
            nonlocal done
            if stop.is_set():
                raise CancelledError
            with counting:
                done, shares[media] = done + (share - shares[media]) * frames[media], share
                on_progress("Watching videos", round(done), total)

        found: list[Found] = []
        try:
            with Viewing(signer, footage_of(media, contents[media]), cache, report) as viewing:
                found.extend(watch(media, viewing))
                viewing.finish()
        except MediaError as problem:
            return found, problem
        finally:
            report(1.0)
        return found, None

    workers = worker_count()
    with threadpool_limits(1, "blas"):  # the videos take the cores
        for found, problem in map_ahead(run, contents, workers=workers, ahead=2 * workers, stop=stop):
            yield from found
            if problem:
                on_problem(problem)
