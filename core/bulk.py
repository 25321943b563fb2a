"""Copies of very large arrays, or of dataclasses of them, made a piece at a time so that no step is long."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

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
    first = parts[0]
    if not is_dataclass(first):
        return cast(T, (yield from _concatenate_arrays(cast(Sequence[Array], parts), stage)))
    values = []
    for field in fields(first):
        values.append((yield from concatenate([getattr(part, field.name) for part in parts], stage)))
    return type(parts[0])(*values)


def _concatenate_arrays(parts: Sequence[Array], stage: str) -> Work[Array]:
    shape = (sum(map(len, parts)), *parts[0].shape[1:])
    whole = np.empty(shape, np.result_type(*{part.dtype for part in parts}))
    start = 0
    unreported_bytes = 0
    for part in parts:
        whole[start : start + len(part)] = part
        start += len(part)
        unreported_bytes += part.nbytes
        if unreported_bytes > PIECE_BYTES:
            unreported_bytes = 0
            yield Progress(stage, start / len(whole))
    return whole


def concatenate_lazily(parts: Iterable[T], count: int, stage: str) -> Work[T]:
    """Concatenates parts of `count` rows in all that are made on demand, so that only one is held at a time."""
    whole, columns = None, []
    start = 0
    for part in parts:
        if whole is None:
            whole = _empty_like(part, count)
            columns = _columns(whole)
        for column, rows in zip(columns, _columns(part), strict=True):
            column[start : start + len(rows)] = rows
        start += len(rows)
        yield Progress(stage, start / max(count, 1))
    return cast(T, whole)


def _columns(value: Any) -> list[Array]:
    if isinstance(value, np.ndarray):
        return [value]
    return [column for field in fields(value) for column in _columns(getattr(value, field.name))]


def _empty_like(value: T, count: int) -> T:
    if not is_dataclass(value):
        array = cast(Array, value)
        return cast(T, np.empty((count, *array.shape[1:]), array.dtype))
    return cast(type[T], type(value))(*(_empty_like(getattr(value, field.name), count) for field in fields(value)))


def take_rows(whole: T, rows: Array, stage: str) -> Work[T]:
    """Copies the given rows of an array, or of each field of a dataclass of arrays."""
    if not is_dataclass(whole):
        return cast(T, (yield from _take_array_rows(cast(Array, whole), rows, stage)))
    values = []
    for field in fields(whole):
        values.append((yield from take_rows(getattr(whole, field.name), rows, stage)))
    return cast(type[T], type(whole))(*values)


def _take_array_rows(whole: Array, rows: Array, stage: str) -> Work[Array]:
    taken = np.empty((len(rows), *whole.shape[1:]), whole.dtype)
    for batch in batches(len(rows), PIECE_ROWS):
        taken[batch] = whole.take(rows[batch], axis=0)
        yield Progress(stage, batch.start / (len(rows) + 1))
    return taken
