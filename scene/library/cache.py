"""Results that can be worked out again, kept by a key made from their inputs: in memory, and on disk."""

import hashlib
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import bpy

from ...core import archive
from ...core.work import Work

T = TypeVar("T")
Key = tuple[str, *tuple[Hashable, ...]]  # its first member is the kind of value
DISK_BYTES = 2 * 2**30
# How many values of each kind are kept in memory.
KEPT = {"library": 3, "model": 4, "run": 6, "rig": 64, "carriers": 16, "scenery": 3, "sentences": 1, "script": 1}
KEPT_OTHERWISE = 4096


class MemoryCache:
    """The latest values of each kind."""

    def __init__(self) -> None:
        self.kinds: dict[str, OrderedDict[Hashable, Any]] = {}

    def get(self, key: Key) -> Any:
        values = self.kinds.get(key[0], OrderedDict())
        if key in values:
            values.move_to_end(key)
        return values.get(key)

    def put(self, key: Key, value: T) -> T:
        values = self.kinds.setdefault(key[0], OrderedDict())
        values[key] = value
        if len(values) > KEPT.get(key[0], KEPT_OTHERWISE):
            values.popitem(last=False)
        return value

    def drop(self, key: Key) -> None:
        del self.kinds[key[0]][key]


memory = MemoryCache()


def folder(name: str) -> Path:
    package = __package__.rsplit(".", 2)[0]
    if package.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(package, path=name))
    return Path(bpy.utils.user_resource("DATAFILES")) / "stridepath" / name


@cache
def _hash_code() -> str:
    """A digest of the core's source, since whatever another version of it worked out is stale."""
    sources = sorted((Path(__file__).parents[2] / "core").rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def digest(*inputs: object) -> str:
    return hashlib.sha256(repr((_hash_code(), inputs)).encode()).hexdigest()[:32]


def file(kind: str, key: str) -> Path:
    return folder("cache") / f"{kind}-{key}.npz"


def load(kind: str, key: str, classes: tuple[type, ...]) -> Work[Any]:
    """The value that was saved on disk under a key. None if it is missing or damaged."""
    path = file(kind, key)
    value = yield from archive.load(path, classes)
    if value is not None:
        with suppress(OSError):
            path.touch()
    return value


def save(kind: str, key: str, value: object) -> Work[None]:
    with suppress(OSError):  # a full or read-only disk costs only time
        folder("cache").mkdir(parents=True, exist_ok=True)
        yield from archive.save(file(kind, key), value)


def trim() -> None:
    """Removes the files that were used longest ago, down to DISK_BYTES."""
    with suppress(OSError):
        total, files = 0, [(path.stat(), path) for path in folder("cache").iterdir()]
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            if (total := total + status.st_size) > DISK_BYTES:
                path.unlink()
