"""Copies of very large arrays, or of dataclasses of them, made a piece at a time so that no step is long."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from .arrays import Array
from .work import Progress, Work

PIECE_BYTES = 8 * 2**20
PIECE_ROWS = 100_000

T = TypeVar("T")


def batches(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def concatenate(parts: Sequence[T], stage: str) -> Work[T]:
    """Concatenates arrays along their first axis, or dataclasses of arrays field by field."""
    count = sum(len(_list_columns(part)[0]) for part in parts)
    return _fill(_make_empty(parts, count), parts, stage)


def concatenate_lazily(parts: Iterable[T], count: int, stage: str) -> Work[T]:
    """Concatenates parts of `count` rows in all that are made on demand, so that they are never all held."""
    first = next(rest := iter(parts))
    return (yield from _fill(_make_empty([first], count), chain([first], rest), stage))


def take_rows(whole: Array, rows: Array, stage: str) -> Work[Array]:
    parts = (whole.take(rows[batch], axis=0) for batch in batches(len(rows), PIECE_ROWS))
    return concatenate_lazily(parts, len(rows), stage)


def _fill(whole: T, parts: Iterable[T], stage: str) -> Work[T]:
    columns, start = _list_columns(whole), 0
    for part in parts:
        for column, rows in zip(columns, _list_columns(part), strict=True):
            column[start : start + len(rows)] = rows
            yield Progress(stage, start / max(len(column), 1))
        start += len(rows)
    return whole


def _list_columns(value: Any) -> list[Array]:
    if isinstance(value, np.ndarray):
        return [value]
    return [column for field in fields(value) for column in _list_columns(getattr(value, field.name))]


def _make_empty(parts: Sequence[Any], count: int) -> Any:
    """An array or a dataclass like these, with `count` rows of a type that holds the values of them all."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.empty((count, *first.shape[1:]), np.result_type(*{part.dtype for part in parts}))
    return type(first)(*(_make_empty([getattr(part, field.name) for part in parts], count) for field in fields(first)))
