"""What a new take of a curve takes over from earlier ones."""

from typing import TypeAlias

import bpy
import numpy as np

from ..core.errors import StridepathError
from ..core.finish.places import line_of, trail_of
from ..core.finish.polish import Edit
from ..core.finish.result import Result
from ..core.path.path import Path
from ..core.work import Work
from ..scene import playback, stored, takes
from ..scene.hand_edits import HandEdits, Heritage, curve_since, hand_edits
from ..scene.layers import RECORD
from ..scene.scratch import exists, scene_fps
from ..scene.splice import KeptKeys
from ..scene.takes import Take
from .character import Character

Polish: TypeAlias = Take | bpy.types.Action | bool | None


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
