"""What a new take takes over from earlier ones."""

from collections.abc import Iterable
from typing import TypeAlias

import bpy
import numpy as np

from ...core.errors import StridepathError
from ...core.keys.edits import HandEdit
from ...core.keys.time_mapping import make_distance_track, sample_curve
from ...core.path.path import Path
from ...core.pose.result import Result
from ...core.request.shot import Shot
from ...core.work import Work
from ...scene.edits.hand_edits import HandEdits, Heritage, curve_since, find_hand_edits
from ...scene.edits.splice import KeptKeys
from ...scene.keys import handover
from ...scene.keys.layers import RECORD
from ...scene.keys.takes import Take
from ...scene.library import playback
from ...scene.scratch import exists, scene_fps
from .character import Character
from .cue_record import describe_shot
from .kept_frames import list_stops

Polish: TypeAlias = Take | bpy.types.Action | bool | None
DISPLACED = "is kept with any hand edits, but no longer plays"


def check_polished(polish: object, armature: bpy.types.Object) -> bpy.types.Action:
    """The action of the earlier take that a caller has named. Raises unless its edits could go to this armature."""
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


def find_heritage(
    character: Character, shot: Shot, result: Result, polished: bpy.types.Action | None, locked: KeptKeys | None
) -> Work[Heritage]:
    """The hand edits of `polished` and those in the `locked` keys, and what a later take needs to find this one's."""
    path = shot.path
    carried = (yield from _find_edits(polished, character, path, result)) if polished else None
    inside: list[HandEdit] = []
    if locked and locked.action != polished and RECORD in locked.action:
        for edit, frames in (yield from _find_edits(locked.action, character, path, result)).edits:
            if frames is not None and locked.holds(shot.clock.frame_start + np.round(frames[1:-1])).any():
                inside.append(edit)
    line = sample_curve(path.points, path.distance, character.size)
    return Heritage(line, carried, inside, list_stops(shot.cues), describe_shot(shot))


def note_edits_left(
    character: Character, shot: Shot, result: Result, carried: HandEdits | None, replaced: bpy.types.Action | None
) -> Work[list[str]]:
    """A note, if the new take stops one from playing and does not get all of its hand edits."""
    first = shot.clock.frame_start
    if carried:
        old, is_left = carried.action, bool(carried.notes)
    else:
        old = replaced or handover.find_displaced_take(character.present(), first, first + len(result.motion) - 1)
        left = old and (yield from _find_edits(old, character, shot.path, result))
        is_left = bool(left and (left.edits or left.added or left.notes))
    if not is_left:
        return []
    return [f"The last take of {character.armature.name!r}, {old.name!r}, {DISPLACED}"]


def _find_edits(action: bpy.types.Action, character: Character, path: Path, result: Result) -> Work[HandEdits]:
    trail = make_distance_track(result.distance, scene_fps(), character.size)
    return find_hand_edits(action, character.armature, curve_since(action, path, character.size), trail)


def list_edit_notes(made: Iterable[Take]) -> list[str]:
    """What the reports of these takes say became of hand edits."""
    notes = (note for take in made for note in take.report.notes)
    return [note for note in notes if "hand edits" in note.lower()]
