"""Dataclasses of arrays as .npz files, without pickle, written and read a piece at a time."""

import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import bulk
from .arrays import Array
from .files import replacing
from .work import Progress, Work

OUTLINE = "outline.json"  # the member that describes the value, with numbered pieces in place of its arrays


def save(path: Path, value: object) -> Work[None]:
    pieces: list[Array] = []

    def plain(item: object) -> object:
        if isinstance(item, np.ndarray):
            count = 1 + item.nbytes // bulk.PIECE_BYTES
            pieces.extend(np.array_split(item, count))
            numbers = list(range(len(pieces) - count, len(pieces)))
            return {"dtype": item.dtype.str, "shape": item.shape, "pieces": numbers}
        if is_dataclass(item):
            return {
                "class": type(item).__name__,
                "fields": [plain(getattr(item, field.name)) for field in fields(item)],
            }
        return [plain(member) for member in item] if isinstance(item, tuple | list) else item

    outline = json.dumps(plain(value))
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(OUTLINE, outline)
        for n, piece in enumerate(pieces):
            with archive.open(f"{n}.npy", "w") as file:
                np.lib.format.write_array(file, np.ascontiguousarray(piece), allow_pickle=False)
            yield Progress("Saving for next time", n / len(pieces))


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Read to its end before any of it is believed, since only then does zipfile compare the checksum."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise zipfile.BadZipFile(f"{name} was not written compressed")
    return archive.read(name)


def _array(archive: zipfile.ZipFile, dtype: str, shape: list[int], numbers: list[int]) -> Work[Array]:
    """The pieces' own headers are skipped, since parsing one takes longer than reading a clip's array."""
    whole = np.empty(shape, dtype)
    pieces = np.array_split(whole, len(numbers)) if len(numbers) > 1 else [whole]
    for n, piece in zip(numbers, pieces, strict=True):
        data = _member(archive, f"{n}.npy")
        piece[:] = np.frombuffer(data, dtype, offset=len(data) - piece.nbytes).reshape(piece.shape)
        yield Progress("Loading", n / len(archive.filelist))
    return whole


def load(path: Path, classes: tuple[type, ...]) -> Work[Any]:
    """The value, made only of `classes`, tuples, arrays and plain values. None if the file is missing or damaged."""
    class_named = {kind.__name__: kind for kind in classes}

    def rebuilt(item: Any) -> Work[Any]:
        if isinstance(item, list):
            members = []
            for member in item:
                members.append((yield from rebuilt(member)))
            return tuple(members)
        if not isinstance(item, dict):
            return item
        if "class" in item:
            return class_named[item["class"]](*(yield from rebuilt(item["fields"])))
        return (yield from _array(archive, item["dtype"], item["shape"], item["pieces"]))

    try:
        with zipfile.ZipFile(path) as archive:
            return (yield from rebuilt(json.loads(_member(archive, OUTLINE))))
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
