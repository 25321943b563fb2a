"""In-between: keeps some frames of an action, and makes those between them."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.body.parts import PARTS
from ..core.engines.contract import GenerativeModel
from ..core.engines.diffusion.engine import DIFFUSION
from ..core.errors import StridepathError
from ..core.generate.inbetween import Inbetweening, find_remade_joints
from ..core.request import values
from ..core.request.shot import Clock
from ..core.work import Work
from ..scene.keys import actions, gaps, layers
from ..scene.keys.keying import Keying
from ..scene.keys.takes import Take
from ..scene.library import playback
from ..scene.rig.keys import Output
from ..scene.scratch import require, scene_fps
from .internal.character import load_character
from .internal.commit import commit_alone
from .internal.kept_frames import find_posing_action
from .job import Job
from .library import Library

LONGEST_GAP = 60  # seconds
LONGEST_ACTION = 30 * 60  # seconds


@Job
def inbetween(
    library: Library, armature: bpy.types.Object, keep: Iterable[int], parts: str | None = None, seed: int = 0
) -> Work[Take]:
    """Keeps these frames of the armature's action, and all before and after them, and makes the frames between.

    `parts` makes only "upper", "arms", "arm.L", "arm.R", "head" or "legs". The result is a new action.
    """
    frames_kept, seed = _check_kept_frames(keep), values.check_whole(seed, "seed")
    if parts is not None and not (isinstance(parts, str) and parts in PARTS):
        raise StridepathError(f"`parts` must be None or one of {', '.join(PARTS)}, not {parts!r}")
    require(armature, "ARMATURE", "character")
    _list_frames(_find_action_to_fill(armature, frames_kept), armature, frames_kept)  # refused before any training
    character = yield from load_character(library, armature)
    remade = find_remade_joints(character.retargeter, parts)
    performer = yield from character.performer(DIFFUSION.name)
    assert isinstance(performer.model, GenerativeModel)

    began, action = time.perf_counter(), _find_action_to_fill(character.present(), frames_kept)
    frames = _list_frames(action, armature, frames_kept)
    kept = np.isin(frames, frames_kept) | (frames < frames_kept[0]) | (frames > frames_kept[-1])
    character = yield from character.at(int(frames[0]))
    rig, clock = character.rig, Clock(int(frames[0]), scene_fps())
    played = yield from playback.play(armature, rig.bones, action, frames * 1.0, riding=True)
    filling = Inbetweening(performer.model, character.retargeter, rig.body.from_rest(played), kept, clock, parts)
    result = (yield from filling.result(seed)).noting(performer.notes)
    ranges = gaps.kept_keys(action, frames, kept)
    job = Keying(character.present(), rig, remade, result, clock.frame_start, Output("hips"), ranges, action)
    return (yield from commit_alone(replace(job, mends=played), "in-betweens", character.library.labels, began))


def _find_action_to_fill(armature: bpy.types.Object, frames: list[int]) -> bpy.types.Action:
    return find_posing_action(armature, frames[0], frames[-1], "make in-betweens for. Key some poses first")


def _check_kept_frames(keep: object) -> list[int]:
    """The frames to keep, in order. Whole floats are accepted, since Blender gives the frames of keys so."""
    given = [
        int(each) if isinstance(each, float | np.floating) and each % 1 == 0 else each for each in values.as_list(keep)
    ]
    frames = sorted({values.check_frame(each, "keep") for each in given})
    if len(frames) < 2:
        raise StridepathError("In-betweens need at least two frames to keep, one on each side of them")
    first, last = max(pairwise(frames), key=lambda pair: pair[1] - pair[0])
    if last - first < 2:
        raise StridepathError(f"Every frame from {frames[0]} to {frames[-1]} is kept, so there is nothing to make")
    if last - first > LONGEST_GAP * scene_fps():
        raise StridepathError(
            f"Frames {first} and {last} are more than {LONGEST_GAP} s apart. Keep a pose between them"
        )
    return frames


def _list_frames(action: bpy.types.Action, armature: bpy.types.Object, kept: list[int]) -> Array:
    """Every frame from the first to the last that has keys or is kept."""
    keyed = [end for curve in actions.curves(action, armature) for end in curve.range()]
    start, end = math.floor(min(keyed)), math.ceil(max(keyed))
    if kept[-1] <= start or kept[0] >= end:
        raise StridepathError(
            f"Frames {kept[0]} to {kept[-1]} are outside the action {action.name!r}, which runs from {start} to {end}"
        )
    first, last = min(start, kept[0]), max(end, kept[-1])
    if last - first > LONGEST_ACTION * scene_fps():
        raise StridepathError(f"The action {action.name!r} is longer than {LONGEST_ACTION // 60} minutes. Split it")
    layers.check_plays_as_keyed(armature, action, max(kept[0], start), min(kept[-1], end))
    return np.arange(first, last + 1, dtype=np.int64)
