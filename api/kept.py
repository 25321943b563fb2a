"""The frames of an action that a new take keeps."""

from dataclasses import replace

import bpy
import numpy as np

from ..core.arrays import to_xy, to_xyz
from ..core.errors import StridepathError
from ..core.path.path import Path, make_path
from ..core.request.cues import BaseCue, PlacedCue
from ..core.request.shot import Kept
from ..core.work import Work
from ..scene import actions, layers, playback, strips, takes
from .character import Character

# Metres, for a body of adult size.
BEGINNING = 2.0  # of a path, on which an action may end
ON_PATH = 0.3
SAME_FLOOR = 0.1


def action_to_keep(
    armature: bpy.types.Object, lock: tuple[int, int] | None, after: bpy.types.Action | None
) -> bpy.types.Action | None:
    """For `lock`, the uppermost action that the armature plays on those frames."""
    if after is not None:
        if not playback.animates(after, armature):
            raise StridepathError(f"{armature.name!r} has no action to carry on from. Generate or assign one")
        return after
    if lock is None:
        return None
    playing = [action for action in layers.playing_actions(armature) if playback.animates(action, armature)]
    if not playing:
        raise StridepathError(f"{armature.name!r} has no action to lock frames of. Generate or assign one")
    for layer in reversed(layers.playing(armature)):
        if layer.action in playing and layer.first < lock[1] and layer.last > lock[0]:
            return layer.action
    return playing[0]


def kept_of(character: Character, action: bpy.types.Action, lock: tuple[int, int] | None) -> Work[Kept]:
    """The locked frames of the action, or with no `lock` all of them."""
    armature, rig = character.armature, character.rig
    start, end = (round(frame) for frame in actions.frame_range(action, armature))
    first, last, distance = start, end, (0.0, 0.0)
    if lock:
        first, last = max(lock[0], start), min(lock[1], end)
        if last <= first:
            strips.check_plays_as_keyed(armature, action, start, end)
            raise StridepathError(
                f"Frames {lock} are not a range within the action {action.name!r}, which runs from {start} to {end}"
            )
        if take := takes.read_take(armature, action):
            frames = take.frame_start + np.arange(take.report.frames)
            distance = tuple(np.interp([first, last], frames, take.record["distance"]))
    strips.check_plays_as_keyed(armature, action, first, last)
    motion = yield from playback.play(armature, rig.bones, action, np.arange(first, last + 1.0), riding=True)
    return Kept(rig.body.from_rest(motion), first, distance, led_into=first > start)


def led_onto(path: Path, cues: list[BaseCue], kept: Kept, character: Character) -> tuple[Path, list[BaseCue]]:
    """If the action ends away from the curve's start, the path with a straight line from there put before it."""
    body, size = character.rig.body, character.size
    here = to_xy(body.hips(kept.motion.positions[-1]))
    beginning = to_xy(path.at(np.linspace(0, BEGINNING * size, 20)))
    if np.abs(beginning - here).min() < ON_PATH * size:
        return path, cues
    floor = body.soles(kept.motion[-1:])[..., 2].min()
    if abs(floor - path.points[0, 2]) <= SAME_FLOOR:
        floor = path.points[0, 2]
    longer = make_path(np.r_[to_xyz(here, floor)[None], path.points], path.name)
    added = longer.length - path.length
    return longer, [replace(cue, at=cue.at + added) if isinstance(cue, PlacedCue) else cue for cue in cues]
