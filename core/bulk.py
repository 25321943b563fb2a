"""Copies of very large arrays, or of dataclasses of them, made a piece at a time so that no step is long."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from .arrays import Array
from .work import Progress, Work

T = TypeVar("T")
PIECE_BYTES = 8 * 2**20


def batches(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def joined(parts: Sequence[T], stage: str) -> Work[T]:
    first: Any = parts[0]
    if is_dataclass(first):
        values = []
        for field in fields(first):
            values.append((yield from joined([getattr(part, field.name) for part in parts], stage)))
        return type(parts[0])(*values)
    arrays: Sequence[Any] = parts
    whole: Any = np.empty((sum(map(len, arrays)), *first.shape[1:]), np.result_type(*{part.dtype for part in arrays}))
    start, copied = 0, 0
    for part in arrays:
        whole[start : start + len(part)], start, copied = part, start + len(part), copied + part.nbytes
        if copied > PIECE_BYTES:
            copied = 0
            yield Progress(stage, start / len(whole))
    return whole


def picked(whole: Any, rows: Array, stage: str) -> Work[Any]:
    parts = []
    for batch in batches(len(rows), 100_000):
        parts.append(whole[rows[batch]])
        yield Progress(stage, batch.start / (len(rows) + 1))
    return (yield from joined(parts, stage))
