"""Calls that can also be run a slice at a time."""

from collections.abc import Callable, Generator
from functools import update_wrapper
from types import MethodType
from typing import Generic, ParamSpec, TypeVar

from ..core import work as working
from ..core.errors import StridepathError, public
from ..core.work import Progress, Work

P = ParamSpec("P")
T = TypeVar("T")


class Job(Generic[P, T]):
    """`job(...)` runs to the end. `job.work(...)` is a generator that yields progress; close it to cancel."""

    def __init__(self, work: Callable[P, Work[T]]) -> None:
        self.work = public(work)
        update_wrapper(self, work)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(self.work(*args, **kwargs))

    def __get__(self, instance: object, _owner: type | None = None) -> "Job[..., T]":
        """Lets a method be a job."""
        return self if instance is None else Job(MethodType(self.work, instance))


@public
def run(work: Work[T], watch: Callable[[Progress], None] | None = None) -> T:
    """Finishes what a call's `work(...)` has begun, and returns its result. `watch` is given each step's progress."""
    if not isinstance(work, Generator):
        raise StridepathError(f"`work` must be a call in slices, such as api.follow_curve.work(...), not {work!r}")
    if not (watch is None or callable(watch)):
        raise StridepathError(f"`watch` must be a function, such as print, not {watch!r}")
    return working.run(work, watch)
