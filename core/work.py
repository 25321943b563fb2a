"""Long work is a generator that yields progress, so that its caller can slice it or drop it."""

from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    stage: str
    share: float  # of this stage, 0 to 1


Work = Generator[Progress, None, T]


def run(work: Work[T], watch: Callable[[Progress], None] | None = None) -> T:
    """Runs `work` to its end and returns its result."""
    while True:
        try:
            progress = next(work)
        except StopIteration as end:
            return end.value
        if watch:
            watch(progress)


def as_stage(work: Work[T], stage: str, share: float, until: float | None = None) -> Work[T]:
    """Runs `work`, and reports it as one point of a larger stage, or as going on from there to the share `until`."""
    span, done = 0.0 if until is None else until - share, 0.0
    try:
        while True:
            done = max(done, next(work).share)
            yield Progress(stage, share + span * done)
    except StopIteration as end:
        return end.value
    finally:
        work.close()


def collect(works: Iterable[Work[T]]) -> Work[list[T]]:
    """Runs each of `works` in turn, and returns their results. A comprehension cannot yield."""
    results = []
    for work in works:
        results.append((yield from work))
    return results


def ready(value: T) -> Work[T]:
    """Wraps a value as work that is done already."""
    yield from ()
    return value
