"""Dataclasses of arrays as .npz files, without pickle, written and read a piece at a time."""

import json
import zipfile
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from . import bulk
from .arrays import Array
from .files import replace_atomically
from .work import Progress, Work

OUTLINE = "outline.json"  # the member that describes the value, with numbered pieces in place of its arrays
SMALL = "small.bin"  # the bytes of all the small arrays, for which a member each would be most of the work
SMALL_BYTES = 2**17


def save(path: Path, value: object) -> Work[None]:
    pieces: list[Array] = []
    small = bytearray()

    def serialise(item: object) -> object:
        if isinstance(item, int | float | str):
            return item
        if isinstance(item, np.ndarray) and item.nbytes < SMALL_BYTES and len(small) < bulk.PIECE_BYTES:
            small.extend(item.tobytes())
            return {"dtype": item.dtype.str, "shape": item.shape, "start": len(small) - item.nbytes}
        if isinstance(item, np.ndarray):
            count = 1 + item.nbytes // bulk.PIECE_BYTES
            pieces.extend(np.array_split(item, count))
            numbers = list(range(len(pieces) - count, len(pieces)))
            return {"dtype": item.dtype.str, "shape": item.shape, "pieces": numbers}
        if is_dataclass(item):
            return {
                "class": type(item).__name__,
                "fields": [serialise(getattr(item, field.name)) for field in fields(item)],
            }
        return [serialise(member) for member in item] if isinstance(item, tuple | list) else item

    outline = json.dumps(serialise(value))
    with replace_atomically(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(OUTLINE, outline)
        archive.writestr(SMALL, small)
        yield Progress("Saving for next time", 0)
        for n, piece in enumerate(pieces):
            _write_array(archive, f"{n}.npy", piece)
            yield Progress("Saving for next time", n / len(pieces))


def _write_array(archive: zipfile.ZipFile, name: str, array: Array) -> None:
    array = np.ascontiguousarray(array)
    with archive.open(name, "w") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.ravel().view("u1").data)  # `write_array` would copy it first


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reads a member to its end before any of it is used, since only then does zipfile compare the checksum."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise zipfile.BadZipFile(f"{name} was not written compressed")
    return archive.read(name)


def _read_array(archive: zipfile.ZipFile, dtype: str, shape: list[int], numbers: list[int]) -> Work[Array]:
    """Reads an array from its numbered pieces, skipping their headers, which take longer to parse than the data."""
    whole = np.empty(shape, dtype)
    pieces = np.array_split(whole, len(numbers)) if len(numbers) > 1 else [whole]
    for n, piece in zip(numbers, pieces, strict=True):
        data = _read_member(archive, f"{n}.npy")
        piece[:] = np.frombuffer(data, dtype, offset=len(data) - piece.nbytes).reshape(piece.shape)
        yield Progress("Loading", n / len(archive.filelist))
    return whole


def load(path: Path, classes: tuple[type, ...]) -> Work[Any]:
    """Reads a value made only of `classes`, tuples, arrays and plain values. None if the file is missing or damaged."""
    class_named = {kind.__name__: kind for kind in classes}

    @cache
    def small() -> bytes:
        return _read_member(archive, SMALL)

    def deserialise(item: Any) -> Work[Any]:
        if isinstance(item, list):
            members = []
            for member in item:
                members.append((yield from deserialise(member)))
            return tuple(members)
        if not isinstance(item, dict):
            return item
        if "class" in item:
            return class_named[item["class"]](*(yield from deserialise(item["fields"])))
        if "start" in item:
            return np.ndarray(item["shape"], item["dtype"], small(), item["start"]).copy()
        return (yield from _read_array(archive, item["dtype"], item["shape"], item["pieces"]))

    try:
        with zipfile.ZipFile(path) as archive:
            return (yield from deserialise(json.loads(_read_member(archive, OUTLINE))))
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
