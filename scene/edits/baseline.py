"""What a take's keys were when it was made, which is stored with it so that hand edits can be told from them."""

import json
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.keys.edits import EditTarget, HandEdit
from ...core.keys.time_mapping import DistanceTrack, WaitSpan
from ...core.work import Progress, Work
from ..keys import actions
from ..keys.actions import CurveIndex, Key, sample_channels
from ..keys.layers import RECORD
from ..keys.rotation_modes import rotation_property

QUANTUM = 2e-5  # metres, or of a rotation's or a scale's values: how finely they are stored
TRACKS_PER_SLICE = 20


class BaselineTrack(NamedTuple):
    """A location, rotation or scale through a take."""

    part: EditTarget
    mode: str  # of the rotation of its bone
    quantum: float
    gap: float  # the most frames between two of its keys
    values: Array  # (frames, n), or one row if it is still


class Baseline(NamedTuple):
    line: Array  # of its curve
    tracks: list[BaselineTrack]
    held: dict[Key, int]  # a checksum of each other channel that it was given
    edits: list[HandEdit]  # from earlier takes


def list_part_keys(part: EditTarget, mode: str) -> list[Key]:
    return actions.transform_keys(part.bone, rotation_property(mode) if part.kind == "rotation" else part.kind)


def find_owner(armature: bpy.types.Object, part: EditTarget) -> bpy.types.Object | bpy.types.PoseBone | None:
    return armature.pose.bones.get(part.bone) if part.bone else armature


def list_key_frames(curves: CurveIndex, keys: list[Key]) -> Array:
    """The frames on which any of these channels has a key, leaving out channels that have only one."""
    each = [actions.read_key_field(curves[key], "co")[:, 0] for key in keys if key in curves]
    return np.unique(np.concatenate([np.zeros(0), *(frames for frames in each if len(frames) > 1)]))


def read_tracks(
    curves: CurveIndex, armature: bpy.types.Object, parts: Iterable[EditTarget], frames: Array, scale: float
) -> Work[list[BaselineTrack]]:
    """The keyed values of each part on these frames. `scale` is metres to one unit of the bones."""
    tracks: list[BaselineTrack] = []
    for part in parts:
        mode = (armature.pose.bones[part.bone] if part.bone else armature).rotation_mode
        keys = list_part_keys(part, mode)
        is_still = all(key not in curves or len(curves[key].keyframe_points) == 1 for key in keys)
        values = sample_channels(curves, keys, frames[:1] if is_still else frames)
        quantum = QUANTUM / scale if part.bone and part.kind == "location" else QUANTUM
        moves = np.ptp(values, axis=0).any()
        gap = float(np.diff(list_key_frames(curves, keys)).max(initial=1)) if moves else len(frames)
        tracks.append(BaselineTrack(part, mode, quantum, gap, values if moves else values[:1]))
        if len(tracks) % TRACKS_PER_SLICE == 0:
            yield Progress("Noting the keys", 0)
    return tracks


def pack_baseline(baseline: Baseline) -> Work[dict[str, str | bytes]]:
    """Entries for a take's record: an outline, and the arrays that it points into."""
    data = bytearray()

    def put(array: Array) -> list[Any]:
        """Appends an array byte by byte of its numbers, which is the order in which they repeat most."""
        start = len(data)
        planes = np.ascontiguousarray(array).view(np.uint8).reshape(-1, array.itemsize).T
        data.extend(zlib.compress(planes.tobytes(), 1))
        return [start, len(data), array.dtype.str, array.shape]

    tracks = []
    for track in baseline.tracks:
        steps = np.round(track.values.T / track.quantum).astype(np.int64)
        if len(track.values) == 1:
            tracks.append([*track[:-1], steps[:, 0].tolist(), None])
        else:
            tracks.append([*track[:-1], None, put(_zigzag_encode(np.diff(np.diff(steps, prepend=0), prepend=0)))])
        if len(tracks) % TRACKS_PER_SLICE == 0:
            yield Progress("Noting the keys", 0)
    edits = [
        [part, put(trail.distance), trail.waits, put(change), None if redrawn is None else put(redrawn), lasts]
        for part, trail, change, redrawn, lasts in baseline.edits
    ]
    outline = {"line": put(baseline.line), "tracks": tracks, "held": list(baseline.held.items()), "edits": edits}
    return {"baseline": json.dumps(outline, separators=(",", ":")), "baseline_data": bytes(data)}


def read_baseline(action: bpy.types.Action) -> Baseline | None:
    """A take's baseline. None for a take with no path, or one that was made before takes had a baseline."""
    record = action[RECORD]
    if "baseline" not in record:
        return None
    outline, data = json.loads(record["baseline"]), record["baseline_data"]

    def get(start: int, end: int, kind: str, shape: list[int]) -> Array:
        planes = np.frombuffer(zlib.decompress(data[start:end]), np.uint8).reshape(np.dtype(kind).itemsize, -1)
        return planes.T.copy().view(kind).reshape(shape)

    tracks = []
    for part, mode, quantum, gap, still, moving in outline["tracks"]:
        steps = np.array([still]) if still else _zigzag_decode(get(*moving)).cumsum(axis=1).cumsum(axis=1).T
        tracks.append(BaselineTrack(EditTarget(*part), mode, quantum, gap, steps * quantum))
    edits = []
    for part, along, waits, change, own, lasts in outline["edits"]:
        trail = DistanceTrack(get(*along), [WaitSpan(*wait) for wait in waits])
        edits.append(HandEdit(EditTarget(*part), trail, get(*change), own and get(*own), lasts))
    held = {(path, index): value for (path, index), value in outline["held"]}
    return Baseline(get(*outline["line"]), tracks, held, edits)


def _zigzag_encode(numbers: Array) -> Array:
    """0, -1, 1, -2 as 0, 1, 2, 3, so that the high bytes of small numbers are all zero."""
    return 2 * np.abs(numbers) - (numbers < 0)


def _zigzag_decode(numbers: Array) -> Array:
    return np.where(numbers % 2, -(numbers + 1) // 2, numbers // 2)
