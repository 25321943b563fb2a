"""Reads a generator's file as raw clips, within the limits."""

from functools import partial
from pathlib import Path

from ...errors import StridepathError
from ...motion.bvh import MAX_SECONDS
from ...work import Progress, Work
from ..reading import RawClip, to_single_precision
from .array_file import ArrayFile, make_pickle_error, open_array_file
from .layouts import FileLayout, find_layout, holds_no_motion
from .rates import read_frame_rate
from .resampling import make_resampler

SUFFIXES = (".npz", ".npy")
PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
MAX_CLIPS = 500  # in one file


def read_generated(path: Path, fps: float | None, messages: list[str]) -> Work[list[RawClip]]:
    """A raw clip for each clip of a batch. One bad clip does not cost the others."""
    if path.suffix.lower() in PICKLES:
        raise make_pickle_error(path)
    file = open_array_file(path)
    layout = find_layout(file)
    known_fps = fps or read_frame_rate(file, messages)
    fps = known_fps or layout.fps
    _check_size(path.name, layout, fps)
    arrays = layout.load()
    clips = []
    for n, length in enumerate(_read_lengths(file, layout)):
        yield Progress("Reading clips", n / layout.clips)
        name = path.stem if layout.clips == 1 else f"{path.stem} {n + 1}"
        title = path.name if layout.clips == 1 else f"Clip {n + 1} of {path.name}"
        resampler_for = partial(make_resampler, title, fps=fps, messages=messages)
        try:
            figure, motion, up, notes = layout.decode(title, [array[n, :length] for array in arrays], resampler_for)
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
