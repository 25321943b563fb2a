"""Calls that can also be run a slice at a time."""

from collections.abc import Callable, Generator, Mapping
from functools import update_wrapper, wraps
from inspect import signature
from types import MethodType
from typing import Any, Generic, ParamSpec, TypeVar

import bpy

from ..core import work as working
from ..core.errors import StridepathError, public
from ..core.work import Progress, Work
from ..scene.scratch import exists

P = ParamSpec("P")
T = TypeVar("T")


class Job(Generic[P, T]):
    """`job(...)` runs to the end. `job.work(...)` is a generator that yields progress; close it to cancel."""

    def __init__(self, work: Callable[P, Work[T]]) -> None:
        self.work = public(_refuse_deleted(work))
        update_wrapper(self, work)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(self.work(*args, **kwargs))

    def __get__(self, instance: object, _owner: type | None = None) -> "Job[..., T]":
        """Lets a method be a job."""
        return self if instance is None else Job(MethodType(self.work, instance))


def select_arguments(job: Job[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    """The offered values that the job has arguments for."""
    return {name: offered[name] for name in signature(job).parameters if name in offered}


def _refuse_deleted(work: Callable[P, Work[T]]) -> Callable[P, Work[T]]:
    """Wraps a job so that it is refused if the artist deletes something that it uses while it runs."""

    @wraps(work)
    def begin(*args: P.args, **kwargs: P.kwargs) -> Work[T]:
        given = [(block, block.name) for block in _list_datablocks([*args, *kwargs.values()]) if exists(block)]
        return _guard(work(*args, **kwargs), given)

    return begin


def _guard(work: Work[T], given: list[tuple[bpy.types.ID, str]]) -> Work[T]:
    try:
        return (yield from work)
    except ReferenceError as error:
        name = next((repr(name) for block, name in given if not exists(block)), "something that it was using")
        raise StridepathError(f"Stopped, because {name} was deleted") from error


def _list_datablocks(value: object) -> list[bpy.types.ID]:
    """The datablocks that an argument is or holds, as a list, a library, a take or a cue does."""
    if isinstance(value, bpy.types.ID):
        return [value]
    if isinstance(value, list | tuple):
        return [block for member in value for block in _list_datablocks(member)]
    return [field for field in getattr(value, "__dict__", {}).values() if isinstance(field, bpy.types.ID)]


@public
def run(work: Work[T], watch: Callable[[Progress], None] | None = None) -> T:
    """Finishes what a call's `work(...)` has begun, and returns its result. `watch` is given each step's progress."""
    if not isinstance(work, Generator):
        raise StridepathError(f"`work` must be a call in slices, such as api.follow_curve.work(...), not {work!r}")
    if not (watch is None or callable(watch)):
        raise StridepathError(f"`watch` must be a function, such as print, not {watch!r}")
    return working.run(work, watch)
