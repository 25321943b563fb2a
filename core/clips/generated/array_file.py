"""The arrays in a `.npy` or `.npz` file. Headers are read first, and nothing is ever unpickled."""

import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ...arrays import Array
from ...errors import StridepathError

MAX_BYTES = 256 * 2**20  # of a file, and of each array in it once unpacked
MAX_ARRAYS = 1000
HEADER_BYTES = 2**14  # more than the longest that numpy reads
ZIP_MAGIC = b"PK"
PICKLE_MAGIC = b"\x80"
ONLY = ""  # the key of a `.npy` file's one array
NUMBERS, TEXT = "fiu", "SU"  # numpy's letters for those kinds of array
_BAD_HEADER = (ValueError, TypeError, SyntaxError, tokenize.TokenError)
_BAD_ARCHIVE = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


class ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype


@dataclass(frozen=True)
class ArrayFile:
    path: Path
    headers: dict[str, ArrayHeader]

    def find(self, *keys: str) -> str | None:
        """The first of these keys that names an array of numbers."""
        return next((key for key in keys if key in self.headers and self.headers[key].dtype.kind in NUMBERS), None)

    def shape(self, key: str) -> tuple[int, ...]:
        return self.headers[key].shape

    def read(self, key: str) -> Array:
        """An array of numbers or text, in the precision that it was saved in."""
        shape, dtype = self.headers[key]
        if math.prod(shape) * dtype.itemsize > MAX_BYTES:
            raise _make_size_error(self.path)
        with _explain_errors(self.path), self.path.open("rb") as file:
            contents = np.load(file, allow_pickle=False)
            return contents if key == ONLY else contents[f"{key}.npy"]


def open_array_file(path: Path) -> ArrayFile:
    """Reads a file's headers, going by what it holds and not by its name."""
    with _explain_errors(path), path.open("rb") as file:
        magic = file.read(len(ZIP_MAGIC))
        file.seek(0)
        if magic.startswith(PICKLE_MAGIC):
            raise make_pickle_error(path)
        if path.stat().st_size > MAX_BYTES:
            raise _make_size_error(path)
        return ArrayFile(path, _read_zip_headers(path, file) if magic == ZIP_MAGIC else {ONLY: _read_header(file)})


def make_pickle_error(path: Path) -> StridepathError:
    return StridepathError(
        f"{path.name} is a pickle, which is never opened, since it can run code. Export BVH, or save plain arrays: "
        'from MDM, numpy.save("motion.npy", results["motion"]); from a video tool, numpy.savez with '
        "global_orient, body_pose, transl and fps"
    )


def _make_size_error(path: Path) -> StridepathError:
    return StridepathError(f"{path.name} holds more than {MAX_BYTES // 2**20} MB. Split it into shorter clips")


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StridepathError(f"{path.name} cannot be read: {error.strerror or error}") from None
    except _BAD_HEADER + _BAD_ARCHIVE:
        raise StridepathError(f"{path.name} is damaged, or is not a NumPy file. Download or save it again") from None


def _read_zip_headers(path: Path, file: IO[bytes]) -> dict[str, ArrayHeader]:
    headers = {}
    with zipfile.ZipFile(file) as archive:
        if any(name.endswith("data.pkl") for name in archive.namelist()):  # as torch saves
            raise make_pickle_error(path)
        if len(archive.filelist) > MAX_ARRAYS:
            raise StridepathError(f"{path.name} holds more than {MAX_ARRAYS:,} arrays. Save only the motion")
        for member in archive.filelist:
            # Other methods are not numpy's, and would unpack a whole member to give its first bytes.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise StridepathError(f"{path.name} is compressed in an unusual way. Save it with numpy.savez")
            if member.filename.endswith(".npy") and not Path(member.filename).name.startswith("."):
                with archive.open(member) as array:
                    headers[member.filename.removesuffix(".npy")] = _read_header(array)
    return headers


def _read_header(file: IO[bytes]) -> ArrayHeader:
    start = io.BytesIO(file.read(HEADER_BYTES))
    version = np.lib.format.read_magic(start)
    read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(start)
    if any(length < 0 for length in shape):
        raise ValueError(shape)
    return ArrayHeader(shape, dtype)
