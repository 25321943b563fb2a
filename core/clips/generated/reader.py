"""Reads a generator's file as raw clips, within the limits."""

import math
import re
from pathlib import Path

import numpy as np

from ...errors import StridepathError
from ...motion.bvh import MAX_SECONDS
from ...work import Progress, Work
from ..reading import RawClip, to_single_precision
from .array_file import NUMBERS, TEXT, ArrayFile, make_pickle_error, open_array_file
from .layouts import FileLayout, find_layout, holds_no_motion
from .resampling import find_usable_frames, make_resampler

SUFFIXES = (".npz", ".npy")
PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
MAX_CLIPS = 500  # in one file

RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate")
RATES = (1, 10_000)  # frames a second
MOST_VALUES = 1_000_000  # where the rate is repeated for each clip or frame
_AS_TEXT = re.compile(r"(\d+(?:[.,]\d*)?)(?:\s*/\s*([1-9]\d*))?\s*(?:fps|hz)?", re.IGNORECASE | re.ASCII)


def read_generated(path: Path, fps: float | None, messages: list[str]) -> Work[list[RawClip]]:
    """A raw clip for each clip of a batch. One bad clip does not cost the others."""
    if path.suffix.lower() in PICKLES:
        raise make_pickle_error(path)
    file = open_array_file(path)
    layout = find_layout(file)
    known_fps = fps or _read_frame_rate(file, messages)
    fps = known_fps or layout.fps
    _check_size(path.name, layout, fps)
    arrays = layout.load()
    clips = []
    for n, length in enumerate(_read_lengths(file, layout)):
        yield Progress("Reading clips", n / layout.clips)
        name = path.stem if layout.clips == 1 else f"{path.stem} {n + 1}"
        title = path.name if layout.clips == 1 else f"Clip {n + 1} of {path.name}"
        rows = [array[n, :length] for array in arrays]
        try:
            resampler = make_resampler(title, find_usable_frames(rows, layout.zero_is_a_pose), fps, messages)
            rows = [each[resampler.good].astype(float) for each in rows]
            figure, motion, up, notes = layout.decode(title, rows, resampler)
        except StridepathError as error:
            messages.append(str(error))
        else:
            messages += notes
            clips.append(RawClip(name, path, figure.make_skeleton(), to_single_precision(motion), fps, up, True))
    if clips and layout.fps_is_guess and not known_fps:
        messages.append(f"{path.name} gives no frame rate, so {fps:g} fps was taken")
    if clips and layout.lacks_travel:
        messages.append(f"{path.name} has no `trans`, so its travel comes from its feet, and no leap leaves the floor")
    return clips


def is_sidecar_file(path: Path) -> bool:
    """Whether a folder's file is one such as Mean.npy or shape.npz, which nobody means to import."""
    try:
        return path.suffix.lower() in SUFFIXES and holds_no_motion(open_array_file(path))
    except StridepathError:
        return False


def _check_size(name: str, layout: FileLayout, fps: float) -> None:
    if layout.clips > MAX_CLIPS:
        raise StridepathError(f"{name} holds {layout.clips:,} clips, past the limit of {MAX_CLIPS}. Split it")
    if layout.clips == 0 or layout.frames < 2:
        raise StridepathError(f"{name} holds a single pose or none, not motion. Use a longer clip")
    if layout.clips * layout.frames > MAX_SECONDS * fps:
        raise StridepathError(
            f"{name} is longer than {MAX_SECONDS // 60} minutes at {fps:g} fps. Split it into shorter clips"
        )


def _read_lengths(file: ArrayFile, layout: FileLayout) -> list[int]:
    """For each clip, the number of its frames that are not padding."""
    key = file.find("lengths")
    if key is None or file.shape(key) != (layout.clips,):
        return [layout.frames] * layout.clips
    return [int(length) if 1 <= length < layout.frames else layout.frames for length in file.read(key)]


def _read_frame_rate(file: ArrayFile, messages: list[str]) -> float | None:
    """Frames a second, saved as a number or as text such as "29.97" or "30000/1001". None if the file gives none."""
    keys = [key for wanted in RATE_KEYS for key in file.headers if key.lower() == wanted]
    key = next((key for key in keys if file.headers[key].dtype.kind in NUMBERS + TEXT), None)
    if key is None:
        for unread in keys:
            messages.append(f"{file.path.name} gives its `{unread}` as neither a number nor text, so it was not read")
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
