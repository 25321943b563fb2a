"""Calls that can also be run a slice at a time."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

from ..core.errors import public
from ..core.work import Work, run

P = ParamSpec("P")
T = TypeVar("T")


class Job(Generic[P, T]):
    """`job(...)` runs to the end. `job.work(...)` is a generator that yields progress; close it to cancel."""

    def __init__(self, work: Callable[P, Work[T]]) -> None:
        self.work = public(work)
        update_wrapper(self, work)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(self.work(*args, **kwargs))
