"""Notices when a library's armature is no longer the one that its clips were keyed for.

Blender carries a renamed bone over only to the actions that are assigned, and an applied transform or an edited rest
pose to none. The clips then still play, but wrongly.
"""

import json

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ..keys import actions
from ..library import stance_revision
from ..object_state import TRANSFORM
from ..store import records
from ..store.records import Record

ADVICE = "Change it back, or press Accept Armature under Clips"
TOLERANCE = 1e-3  # of the armature's size: more than a visit to Edit Mode moves a bone, and less than can be seen

RestBones = dict[str, Array]  # (3, 3) in the armature's space: head, tail, and a point to one side that shows the roll


def remember(armature: bpy.types.Object, library: Record) -> None:
    bones = _read_rest_bones(armature)
    strays = _list_clip_bones(armature, library) - bones.keys()
    plain = {name: np.round(points, 6).tolist() for name, points in bones.items()}
    library.rest_pose = json.dumps({"bones": plain, "strays": sorted(strays)})


def check(armature: bpy.types.Object, library: Record) -> None:
    """Refuses if a bone that the clips key has been renamed, removed or moved."""
    before = _load_rest_pose(library)
    if before is None:
        return
    now = _read_rest_bones(armature)
    if before.keys() - now.keys():
        for clip in library.clips:
            if clip.action:
                check_keys(armature, library, clip.name, clip.action)
    tolerance = _find_tolerance(before)
    moved = [name for name in now if name in before and not _are_close(before[name], now[name], tolerance)]
    keyed = _list_clip_bones(armature, library) if moved else set()
    moved = [name for name in moved if name in keyed]
    if not moved:
        return
    if _fit_applied_transform(before, now) is not None:
        raise StridepathError(f"A transform of {armature.name!r} has been applied since its clips were keyed. {ADVICE}")
    raise StridepathError(
        f"The rest pose of the bone {moved[0]!r} of {armature.name!r} has changed since its clips were keyed. {ADVICE}"
    )


def check_keys(armature: bpy.types.Object, library: Record, clip: str, action: bpy.types.Action) -> None:
    if not library.rest_pose:
        return
    strays = json.loads(library.rest_pose)["strays"]  # bones that the armature did not have even then
    lost = _list_keyed_bones(armature, action).difference(armature.data.bones.keys(), strays)
    if lost:
        raise StridepathError(
            f"The bone {min(lost)!r} of {armature.name!r} has been renamed or removed, "
            f"but the clip {clip!r} still has keys for it. {ADVICE}"
        )


def accept(armature: bpy.types.Object, library: Record, rekey: bool) -> dict[str, str]:
    """Takes the armature as it now is. Returns the new names of renamed bones, by their old ones."""
    before, now = _load_rest_pose(library), _read_rest_bones(armature)
    if before is None:
        remember(armature, library)
        return {}
    applied = _fit_applied_transform(before, now)
    moved = np.eye(4) if applied is None else applied
    scale = float(norm(moved[:3, 0]))
    new_names = _find_renamed_bones({name: matrices.apply(moved, points) for name, points in before.items()}, now)
    if rekey:
        if applied is not None:
            _check_object_is_not_keyed(armature, library)
        for clip in library.clips:
            if clip.action:
                clip.action = _rekey_action(armature, clip.action, new_names, scale)
    if applied is not None:
        stance_revision.follow_applied(armature, quat.from_matrix(applied[:3, :3] / scale))
    # No file's skeleton is the armature's own any longer, so whatever is imported from now on is retargeted.
    library.actors = json.dumps({"": [], **json.loads(library.actors)})
    remember(armature, library)
    return new_names


def _fit_applied_transform(before: RestBones, now: RestBones) -> Array | None:
    """The (4, 4) even scale, turn and shift that moved all bones as one, by Kabsch's fit.

    None if they stayed put, or moved apart.
    """
    names = [name for name in before if name in now]
    if not names:
        return None
    old = np.concatenate([before[name] for name in names])
    new = np.concatenate([now[name] for name in names])
    if _are_close(old, new, _find_tolerance(now)):
        return None
    old_spread, new_spread = old - old.mean(axis=0), new - new.mean(axis=0)
    left, _, right = np.linalg.svd(old_spread.T @ new_spread)
    applied = np.eye(4)
    applied[:3, :3] = (left @ right).T * np.linalg.norm(new_spread) / np.linalg.norm(old_spread)
    applied[:3, 3] = new.mean(axis=0) - applied[:3, :3] @ old.mean(axis=0)
    return applied if _are_close(matrices.apply(applied, old), new, _find_tolerance(now)) else None


def _find_renamed_bones(before: RestBones, now: RestBones) -> dict[str, str]:
    """The new name of each bone that has gone, where a new one rests exactly as it did."""
    tolerance = _find_tolerance(now)
    unclaimed = [name for name in now if name not in before]
    new_names = {}
    for old in (name for name in before if name not in now):
        if new := next((name for name in unclaimed if _are_close(before[old], now[name], tolerance)), None):
            new_names[old] = new
            unclaimed.remove(new)
    return new_names


def _check_object_is_not_keyed(armature: bpy.types.Object, library: Record) -> None:
    for clip in library.clips:
        curves = actions.curves(clip.action, armature) if clip.action else ()
        if any(curve.data_path in TRANSFORM for curve in curves):
            raise StridepathError(
                f"The clip {clip.name!r} keys the transform of {armature.name!r} itself, so that cannot be applied. "
                "Undo applying it, or delete those keys"
            )


def _rekey_action(
    armature: bpy.types.Object, action: bpy.types.Action, new_names: dict[str, str], scale: float
) -> bpy.types.Action:
    """The action for renamed and scaled bones: a copy, since it may be linked or shared. The old one is kept."""
    scaled = abs(scale - 1) > TOLERANCE
    if not scaled and not _list_keyed_bones(armature, action) & new_names.keys():
        return action
    copy = action.copy()
    records.keep(action)
    records.keep(copy)
    for curve in actions.curves(copy, armature):
        bone = actions.parse_bone_name(curve.data_path)
        if scaled and curve.data_path == actions.bone_path(bone, "location"):
            _scale_values(curve, scale)
        if bone in new_names:
            new_start = actions.bone_path(new_names[bone], "").removesuffix(".")
            curve.data_path = new_start + actions.BONE_PATH.sub("", curve.data_path, count=1)
    if armature.animation_data and armature.animation_data.action == action:
        actions.assign(armature, copy)
    return copy


def _scale_values(curve: bpy.types.FCurve, scale: float) -> None:
    for name in actions.KEY_POINTS:
        points = actions.read_key_field(curve, name)
        points[:, 1] *= scale
        curve.keyframe_points.foreach_set(name, points.ravel())


def _read_rest_bones(armature: bpy.types.Object) -> RestBones:
    found = {}
    for bone in armature.data.bones:
        aside = bone.head_local + bone.matrix_local.col[0].xyz * bone.length
        found[bone.name] = np.array([bone.head_local[:], bone.tail_local[:], aside[:]])
    return found


def _load_rest_pose(library: Record) -> RestBones | None:
    """The rest pose that a library has stored. None for one in a linked file of format 1."""
    if not library.rest_pose:
        return None
    return {name: np.array(points) for name, points in json.loads(library.rest_pose)["bones"].items()}


def _find_tolerance(bones: RestBones) -> float:
    if not bones:
        return 0.0
    return TOLERANCE * float(np.ptp(np.concatenate(list(bones.values())), axis=0).max())


def _are_close(old: Array, new: Array, tolerance: float) -> bool:
    return bool(norm(old - new).max() <= tolerance)


def _list_keyed_bones(armature: bpy.types.Object, action: bpy.types.Action) -> set[str]:
    return {actions.parse_bone_name(curve.data_path) for curve in actions.curves(action, armature)} - {""}


def _list_clip_bones(armature: bpy.types.Object, library: Record) -> set[str]:
    return {bone for clip in library.clips if clip.action for bone in _list_keyed_bones(armature, clip.action)}
