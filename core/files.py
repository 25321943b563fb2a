"""Reading users' JSON, and writing files that are either whole or not there."""

import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import StridepathError

MAX_TEXT_BYTES = 256 * 2**20


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yields a name beside `path` to write to. It takes `path`'s place only if the body of the `with` ends well."""
    partial = _partial_name(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _partial_name(path: Path) -> Path:
    """An unused name in the same folder. It is short, since `path` may have the longest name that a file can."""
    return path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")


def try_writing_beside(path: Path) -> None:
    """Raises OSError unless the folder of `path` takes a new file.

    `tempfile` must not be used for this: on Windows, in a protected folder, it tries two billion names.
    """
    probe = _partial_name(path)
    probe.touch(exist_ok=False)
    probe.unlink()


def find_same_file(files: Iterable[Path], others: Iterable[Path]) -> Path | None:
    """The first of `files` that exists and is also one of `others`, under whatever name."""
    existing = {identity: file for file in files if (identity := _identity(file))}
    known = {_identity(file) for file in others} if existing else set()
    return next((file for identity, file in existing.items() if identity in known), None)


def _identity(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise StridepathError(f"{path.name} is larger than {MAX_TEXT_BYTES // 2**20} MB. Split it")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StridepathError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise StridepathError(f"{path.name} is not UTF-8 text. Save it as UTF-8") from None


def parse_json(text: str, name: str) -> Any:
    def refuse_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found = dict(pairs)
        if len(found) < len(pairs):
            keys = [key for key, _ in pairs]
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise StridepathError(f"{name} gives {repeated!r} twice in one place. Remove one")
        return found

    try:
        return json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except json.JSONDecodeError as error:
        raise StridepathError(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise StridepathError(f"{name} is nested too deeply, or holds too long a number, to be read") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path.name)
