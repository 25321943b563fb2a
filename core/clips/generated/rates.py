"""The frame rate that a generator's file states."""

import math
import re

import numpy as np

from ...errors import StridepathError
from .array_file import ArrayFile

RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate")
RATES = (1, 10_000)  # frames a second
MOST_VALUES = 1_000_000  # where the rate is repeated for each clip or frame
_AS_TEXT = re.compile(r"(\d+(?:[.,]\d*)?)(?:\s*/\s*([1-9]\d*))?\s*(?:fps|hz)?", re.IGNORECASE | re.ASCII)


def read_frame_rate(file: ArrayFile, messages: list[str]) -> float | None:
    """Frames a second, saved as a number or as text such as "29.97" or "30000/1001". None if the file gives none."""
    keys = [key for wanted in RATE_KEYS for key in file.headers if key.lower() == wanted]
    key = next((key for key in keys if file.headers[key].is_numeric or file.headers[key].is_text), None)
    if key is None:
        messages += [
            f"{file.path.name} gives its `{key}` as neither a number nor text, so it was not read" for key in keys
        ]
        return None
    values = np.unique(file.read(key)).tolist() if math.prod(file.shape(key)) <= MOST_VALUES else []
    if len(values) != 1:
        raise StridepathError(f"{file.path.name} gives no single `{key}`. Import it with its true frame rate")
    value = values[0]
    fps = _parse_rate(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
    if not RATES[0] <= fps <= RATES[1]:
        raise StridepathError(
            f"{file.path.name} gives its `{key}` as {value!r:.30}. Import it with its true frame rate"
        )
    return fps


def _parse_rate(text: str) -> float:
    """The frames a second that a text gives, or NaN if it is not a rate."""
    found = _AS_TEXT.fullmatch(text.strip())
    return float(found[1].replace(",", ".")) / float(found[2] or 1) if found else math.nan
