"""Arrays and plain facts as bytes: a signature, a version, a checksum, and then an .npz without pickle."""

import hashlib
import io
import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import StridepathError

VERSION = 1
SIGNATURE = b"Stridepath model"
HEADER = struct.Struct("<16sI32s")  # signature, version, SHA-256 of the rest
FACTS = "facts"  # the member that holds the JSON


def to_bytes(facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    members: dict[str, Any] = {FACTS: np.frombuffer(json.dumps(facts).encode(), np.uint8), **arrays}
    file = io.BytesIO()
    np.savez(file, **members)
    body = file.getvalue()
    return HEADER.pack(SIGNATURE, VERSION, hashlib.sha256(body).digest()) + body


def from_bytes(data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    signature, version, checksum = HEADER.unpack(data[: HEADER.size].ljust(HEADER.size))
    if signature == SIGNATURE and version > VERSION:
        raise StridepathError(
            f"The trained model is in format {version}, from a later Stridepath, and this one reads up to {VERSION}. "
            "Update the add-on, or train again"
        )
    body = data[HEADER.size :]
    if (signature, version, checksum) != (SIGNATURE, VERSION, hashlib.sha256(body).digest()):
        raise StridepathError("The trained model is damaged. Train again")
    arrays = dict(np.load(io.BytesIO(body), allow_pickle=False))
    return json.loads(arrays.pop(FACTS).tobytes()), arrays
