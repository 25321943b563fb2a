"""Finds what an animator has done to a take, and where that belongs in a new one."""

from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, runs
from ...core.keys.edits import HandEdit, find_edits
from ...core.keys.time_mapping import DistanceTrack, EditedCurve, TakeMapping, make_distance_track, sample_curve
from ...core.motion import quat
from ...core.path.path import Path
from ...core.work import Progress, Work
from .. import object_state
from ..crowd import walkers
from ..keys import actions
from ..keys.actions import CurveIndex, Key, index_heard, sample_channels
from ..keys.layers import RECORD
from ..keys.rotation_modes import to_quaternions
from ..scratch import scene_fps
from . import additions
from .baseline import (
    TRACKS_PER_SLICE,
    Baseline,
    BaselineTrack,
    find_owner,
    list_key_frames,
    list_part_keys,
    read_baseline,
)

RETIMED = 0.9  # the share of all that moves which, if it is changed on a frame, shows that the take was retimed there
SAME_TURN = 1e-3  # radians, between rotations that have been written in another mode


class PlacedEdit(NamedTuple):
    edit: HandEdit
    frames: Array | None  # of the new take, from 0, for each of its rows; None if its wait is gone


class HandEdits(NamedTuple):
    action: bpy.types.Action
    edits: list[PlacedEdit]
    added: set[Key]  # curves that are all the animator's own
    frames: tuple[Array, Array]  # each of the take's frames, and the new take's frame for it, from 0
    notes: list[str]


class Heritage(NamedTuple):
    """What a take along a path takes over from earlier ones, and needs in order to hand on its own edits."""

    line: Array  # of its curve
    carried: HandEdits | None
    locked: list[HandEdit]  # that come along in kept keys
    stops: tuple[tuple[float, str], ...] = ()  # that its cues ask for: the metres, and what is done there
    asked: tuple[tuple[float, float, int], ...] = ()  # each cue's span in metres, and a digest of it


def curve_since(action: bpy.types.Action, path: Path, size: float) -> EditedCurve:
    """The curve that a take followed, beside `path`."""
    if baseline := read_baseline(action):
        return EditedCurve(baseline.line, path, size)
    record = action[RECORD]
    distance = make_distance_track(np.array(record["distance"]), scene_fps(), size).distance
    return EditedCurve(sample_curve(np.array(record["track"]).reshape(-1, 3), distance, size), path, size)


def find_hand_edits(
    action: bpy.types.Action, armature: bpy.types.Object, curve: EditedCurve, new: DistanceTrack
) -> Work[HandEdits]:
    """The edits made to this take, and those that it took over from earlier ones, placed in a new take."""
    record, baseline, curves = action[RECORD], read_baseline(action), index_heard(action, armature)
    trail = make_distance_track(np.array(record["distance"]), scene_fps(), curve.size)
    retake, frames = TakeMapping(curve, trail, new), record["frame_start"] + np.arange(len(trail.distance))
    if baseline is None:
        note = (
            f"{action.name!r} has no record of its keys as they were made, so changes to them cannot be carried. "
            "To keep any, lock their frames"
        )
        hiding = {(path, 0) for path in walkers.HIDDEN if walkers.ROUTE in action}
        added = additions.find_added_channels(action, armature, hiding)
        return HandEdits(action, [], added, (frames, retake.map_track(trail)[1]), [note])
    frames = frames + _measure_slide(baseline, curves, frames)
    found, retimed = yield from _find_key_edits(baseline, action, armature, frames, trail)
    edits = []
    for edit in baseline.edits + found:
        carried, rows = retake.map_track(edit.trail)
        placed = None if retake.has_lost(carried) else edit.snap_peak(rows)
        edits.append(PlacedEdit(edit._replace(trail=carried), placed))
    notes = [
        f"Every bone of {action.name!r} was changed on frames {frames[first]:g} to {frames[last - 1]:g}, as by "
        "retiming, which cannot be carried. To keep it, lock those frames"
        for first, last in runs(retimed)[:1]
    ]
    added = _find_added_curves(baseline, index_heard(action, armature), armature)
    return HandEdits(action, edits, added, (frames, retake.map_track(trail)[1]), notes)


def _measure_slide(baseline: Baseline, curves: CurveIndex, frames: Array) -> float:
    """By how many frames the whole take's keys have been moved."""
    moving = [list_part_keys(track.part, track.mode) for track in baseline.tracks if len(track.values) > 1]
    ends = [keyed[[0, -1]] - frames[[0, -1]] for keys in moving if len(keyed := list_key_frames(curves, keys))]
    first, last = np.median(ends, axis=0) if ends else (0, 0)
    return float(first) if abs(first - last) < 1e-3 else 0


def _find_key_edits(
    baseline: Baseline, action: bpy.types.Action, armature: bpy.types.Object, frames: Array, trail: DistanceTrack
) -> Work[tuple[list[HandEdit], Array]]:
    """The edits, and the frames that are left out for being retimed."""
    compared, moving = [], []
    for n, track in enumerate(baseline.tracks):
        if n % TRACKS_PER_SLICE == 0:
            yield Progress("Finding hand edits", n / len(baseline.tracks))
            curves = index_heard(action, armature)
        if owner := find_owner(armature, track.part):
            made, played, differs, bare = _compare_track(track, owner.rotation_mode, curves, frames)
            if len(track.values) > 1:
                moving.append(differs)
            if differs.any():
                compared.append((track.part, made, played, differs, bare))
    retimed = np.sum([np.zeros(len(frames)), *moving], axis=0) > RETIMED * len(moving)
    edits = []
    for part, made, played, differs, bare in compared:
        edits += find_edits(part, made, played, differs & ~retimed, bare, trail, scene_fps())
    return edits, retimed


def _compare_track(
    track: BaselineTrack, mode: str, curves: CurveIndex, frames: Array
) -> tuple[Array, Array, Array, Array]:
    """The values as made and as played, the frames on which they differ, and those around which keys were deleted."""
    keys, now = list_part_keys(track.part, track.mode), list_part_keys(track.part, mode)
    is_converted = keys[0] not in curves and now[0] in curves
    if is_converted:
        keys = now
    played = sample_channels(curves, keys, frames)
    made = np.broadcast_to(track.values, (len(frames), track.values.shape[1]))
    if is_converted:
        made, played = to_quaternions(made, track.mode), to_quaternions(played, mode)
        differs = quat.angle(made, played) > SAME_TURN
    else:
        differs = (np.abs(played - made) > track.quantum).any(axis=1)
        if differs.any() and track.part.kind == "rotation":
            made, played = to_quaternions(made, track.mode), to_quaternions(played, track.mode)
    if not differs.any():
        return made, played, differs, differs
    keyed = np.unique(np.r_[frames[0], list_key_frames(curves, keys), frames[-1]])
    gaps = np.diff(keyed)[np.clip(np.searchsorted(keyed, frames, "right") - 1, 0, len(keyed) - 2)]
    return made, played, differs, gaps > track.gap + 1


def _find_added_curves(baseline: Baseline, curves: CurveIndex, armature: bpy.types.Object) -> set[Key]:
    """The curves that the animator added. A bone that was renamed, or given another rotation mode, has none."""
    bones = {track.part.bone for track in baseline.tracks} - {""}
    if bones - set(armature.pose.bones.keys()):
        bones = set(armature.pose.bones.keys())
    own = {key for track in baseline.tracks for key in list_part_keys(track.part, track.mode)}
    own |= {key for key in curves if object_state.is_pose(key[0]) and actions.parse_bone_name(key[0]) in bones}
    own |= {key for key, total in baseline.held.items() if key in curves and actions.checksum(curves[key]) == total}
    return {key for key, curve in curves.items() if key not in own and (len(curve.keyframe_points) or curve.modifiers)}
