"""What a new take takes over from earlier ones."""

from collections.abc import Iterable
from typing import TypeAlias

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.errors import StridepathError
from ...core.keys.places import line_of, trail_of
from ...core.keys.polish import Edit
from ...core.path.path import Path
from ...core.pose.result import Result
from ...core.work import Work
from ...scene.edits.hand_edits import HandEdits, Heritage, curve_since, hand_edits
from ...scene.edits.splice import KeptKeys
from ...scene.keys import takes
from ...scene.keys.layers import RECORD
from ...scene.keys.takes import Take
from ...scene.library import playback
from ...scene.scratch import exists, scene_fps
from ...scene.store import stored
from .character import Character

Polish: TypeAlias = Take | bpy.types.Action | bool | None
DISPLACED = "is kept with any hand edits, but no longer plays"


def polished_action(polish: Polish, armature: bpy.types.Object, curve: bpy.types.Object) -> bpy.types.Action | None:
    """True stands for the take that the armature plays, if that follows the curve."""
    if polish is None or polish is False:
        return None
    if polish is True:
        take = takes.playing_take(armature)
        return take.action if take and stored.curve_of_take(armature, take.action) == curve else None
    action = polish.action if isinstance(polish, Take) else polish
    if not isinstance(action, bpy.types.Action):
        raise StridepathError(f"`polish` must be an earlier take, its action, or True, not {polish!r}")
    if not exists(action):
        raise StridepathError("The take to carry hand edits from has been deleted")
    if RECORD not in action:
        raise StridepathError(f"The action {action.name!r} is no take, so it has no hand edits to carry")
    if not playback.animates(action, armature):
        raise StridepathError(f"The take {action.name!r} is for other bones than those of {armature.name!r}")
    return action


def heritage(
    character: Character,
    path: Path,
    result: Result,
    frame_start: int,
    polished: bpy.types.Action | None,
    locked: KeptKeys | None,
) -> Work[Heritage]:
    trail = trail_of(result.distance, scene_fps(), character.size)

    def edits_of(action: bpy.types.Action) -> Work[HandEdits]:
        return hand_edits(action, character.armature, curve_since(action, path, character.size), trail)

    carried = (yield from edits_of(polished)) if polished else None
    inside: list[Edit] = []
    if locked and locked.action != polished and RECORD in locked.action:
        for edit, frames in (yield from edits_of(locked.action)).edits:
            if frames is not None and locked.holds(frame_start + np.round(frames[1:-1])).any():
                inside.append(edit)
    return Heritage(line_of(path.points, path.distance, character.size), carried, inside)


def walked_line(result: Result, character: Character) -> Array:
    """For a take with no curve of its own: the way that its hips go, as `line_of` keeps a curve."""
    hips = character.rig.body.hips(result.motion.positions)
    distance = trail_of(result.distance, scene_fps(), character.size).distance
    return line_of(np.c_[hips[:, :2], result.floor], distance, character.size)


def walked_heritage(character: Character, result: Result, polished: bpy.types.Action | None) -> Work[Heritage]:
    """For a walker or one of a company, whose edits are placed along the way that it walks."""
    line = walked_line(result, character)
    if polished is None:
        return Heritage(line, None, [])
    way = curve_since(polished, Path(line[:, :3], line[:, 3]), character.size)
    trail = trail_of(result.distance, scene_fps(), character.size)
    found = yield from hand_edits(polished, character.present(), way, trail)
    if found.notes:  # some cannot be carried, and such a take cannot lock them
        found = found._replace(notes=[displaced_note(polished, character.armature)])
    return Heritage(line, found, [])


def displaced_note(take: bpy.types.Action, armature: bpy.types.Object) -> str:
    return f"The last take of {armature.name!r}, {take.name!r}, {DISPLACED}"


def notes_on_edits(made: Iterable[Take]) -> list[str]:
    """What their reports say became of hand edits."""
    return [note for take in made for note in take.report.notes if "hand edits" in note.lower()]
