"""The frames of an action that a new take keeps."""

import json
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import Array, interpolate, runs
from ...core.errors import StridepathError
from ...core.keys.time_mapping import SAME_WAIT, SHORTEST_WAIT, EditedCurve, make_distance_track
from ...core.path.path import Path
from ...core.pose.result import Result
from ...core.request.cues import BaseCue
from ...core.request.doors import DoorCue
from ...core.request.jumps import Jump
from ...core.request.poses import Pose
from ...core.request.seats import Sit
from ...core.request.shot import Kept, Shot
from ...core.take.directing import PAST_KEPT
from ...core.take.locks import CLEARANCES, widen_locks
from ...core.work import Work
from ...scene.crowd import walkers
from ...scene.edits.hand_edits import curve_since
from ...scene.edits.splice import KeptKeys, Range
from ...scene.keys import actions, layers
from ...scene.keys.layers import RECORD
from ...scene.library import playback
from ...scene.scratch import scene_fps
from ...scene.settings import Frames, TakeSettings
from .character import Character
from .cue_record import describe_cue, find_changed_rows, is_among, read_asked
from .retakes import Subject, find_last_go, list_goes

# Metres, for a body of adult size.
AT_WAIT = 0.05
SHORTEST_WAY = 0.8  # between two locked ranges
SHORTEST_SECONDS = 1.0  # likewise

OPENING = "opening"  # in a take's record


def find_first_frame(
    armatures: Sequence[bpy.types.Object],
    settings: TakeSettings,
    subject: Subject,
    after: bpy.types.Action | None = None,
) -> int:
    """The frame on which these characters' takes begin. One that keeps frames of an action begins where that does.

    Only a take's own last go moves to a start frame that has been set.
    """
    firsts, is_set = [], after is None and settings.frame_start != TakeSettings.frame_start
    for armature in armatures:
        if action := find_action_to_keep(armature, settings.locked_ranges, subject, after):
            last_go = find_last_go(armature, settings.frame_start, subject) if is_set else None
            moves = last_go and last_go.action == action
            firsts.append(settings.frame_start if moves else _find_frame_range(action, armature)[0])
    return min(firsts, default=settings.frame_start)


def measure_shift(action: bpy.types.Action | None, armature: bpy.types.Object, first: int) -> int:
    """How much later a take from frame `first` starts than the one that it keeps frames of. Other actions stay put."""
    return first - _find_frame_range(action, armature)[0] if action and RECORD in action else 0


def _find_frame_range(action: bpy.types.Action, armature: bpy.types.Object) -> Frames:
    """The first and last frame of its motion. A walker's has a key beyond each, which hides it."""
    first, last = (round(frame) for frame in actions.frame_range(action, armature))
    return (first + 1, last - 1) if walkers.is_hidden_by(action, armature) else (first, last)


def find_action_to_keep(
    armature: bpy.types.Object, ranges: Sequence[Frames], subject: Subject, after: bpy.types.Action | None
) -> bpy.types.Action | None:
    """The action `after`, or else the one that has the first locked range: a take of this subject, or the uppermost."""
    if after is not None:
        if not playback.animates(after, armature):
            raise StridepathError(f"{armature.name!r} has no action to carry on from. Generate or assign one")
        return after
    if not ranges:
        return None
    first, last = ranges[0]
    own = (go.action for go in list_goes(armature, subject) if go.frame_start < last and go.frame_end > first)
    return next(own, None) or find_posing_action(armature, first, last, "lock frames of. Generate or assign one")


def find_posing_action(armature: bpy.types.Object, first: int, last: int, wanted_to: str) -> bpy.types.Action:
    """The uppermost action that poses the armature between these frames, or failing that on any."""
    playing = [action for action in layers.playing_actions(armature) if playback.animates(action, armature)]
    if not playing:
        raise StridepathError(f"{armature.name!r} has no action to {wanted_to}")
    there = (layer.action for layer in reversed(layers.playing(armature)) if layer.first < last and layer.last > first)
    return next((action for action in there if action in playing), playing[0])


def read_opening(action: bpy.types.Action) -> int | None:
    """The last of the frames that a take carried on from, if it did. They are kept with any that are locked."""
    return action[RECORD].get(OPENING) if RECORD in action else None


def read_kept(character: Character, action: bpy.types.Action, lock: Frames | None) -> Work[Kept]:
    """The locked frames of the action, or with no `lock` all of them."""
    armature, rig = character.armature, character.rig
    first, last = _clip_to_action(armature, action, lock) if lock else _find_frame_range(action, armature)
    layers.check_plays_as_keyed(armature, action, first, last)
    motion = yield from playback.play(armature, rig.bones, action, np.arange(first, last + 1.0), riding=True)
    return Kept(rig.body.from_rest(motion), first, (0.0, 0.0))


def _clip_to_action(armature: bpy.types.Object, action: bpy.types.Action, lock: Frames) -> Frames:
    start, end = _find_frame_range(action, armature)
    first, last = max(lock[0], start), min(lock[1], end)
    if last <= first:
        layers.check_plays_as_keyed(armature, action, start, end)
        raise StridepathError(
            f"Frames {lock} are not a range within the action {action.name!r}, which runs from {start} to {end}"
        )
    return first, last


def list_ways_to_lock(
    character: Character, action: bpy.types.Action, ranges: Sequence[Frames], shot: Shot
) -> list[tuple[Frames, ...]]:
    """The ranges to try, narrowest first. A take's are widened to hold whole moves, where it was asked for the same."""
    path, cues = shot.path, shot.cues
    start = shot.clock.frame_start - measure_shift(action, character.armature, shot.clock.frame_start)

    def within(first: int, last: int) -> Frames:
        return _clip_to_action(character.armature, action, (max(first, start), last))

    ranges = [within(*lock) for lock in ranges]
    if RECORD not in action:
        return [tuple(ranges)]
    earlier = []
    if (opening := read_opening(action)) is not None:
        earlier = [(_find_frame_range(action, character.armature)[0], opening)]
        ranges = [lock for lock in ranges if lock[1] > opening]
    curve, zero = curve_since(action, path, character.size), action[RECORD]["frame_start"]
    if before := read_asked(action, curve):
        new = [cue for cue in cues if not is_among(describe_cue(cue), before, character.size)]
        for lock in ranges:
            _check_no_new_cue_within(lock, _measure_metres(action, lock, curve), new, character.size)
    distance = curve.metres(np.array(action[RECORD]["distance"]))
    changed = find_changed_rows(action, curve, shot)
    rows, ways = [(first - zero, last - zero) for first, last in ranges], []
    for clear in CLEARANCES:
        rows = widen_locks(rows, distance, cues, changed, scene_fps(), character.size, clear)
        widened = [within(first + zero, last + zero) for first, last in rows]
        ways.append((*earlier, *widened))
    return list(dict.fromkeys(ways))


def read_locks(
    character: Character, action: bpy.types.Action, ranges: Sequence[Frames], path: Path, cues: Sequence[BaseCue]
) -> Work[list[Kept]]:
    """The motion of each locked range. Ranges with too little between them to walk are locked as one."""
    curve = curve_since(action, path, character.size) if RECORD in action else None
    joined: list[Frames] = []
    for first, last in ranges:
        if joined and _is_near(action, curve, joined[-1][1], first):
            first, before = joined.pop()
            last = max(last, before)
        joined.append((first, last))
    locks: list[Kept] = []
    for lock in joined:
        kept = yield from read_kept(character, action, lock)
        if curve:
            start, end = _measure_metres(action, lock, curve).tolist()
            since = locks[-1].distance[1] + PAST_KEPT * character.size if locks else -np.inf
            stood = _measure_waits(action, lock, character.size)
            until = start + (-PAST_KEPT if stood[0] else AT_WAIT) * character.size
            floats = _have_waits_changed(action, curve, cues, since, until)
            kept = replace(kept, distance=(start, end), floats=floats, stood=stood)
        else:
            span = np.array([path.nearest(hips, 0) for hips in character.rig.body.hips(kept.motion.positions[[0, -1]])])
            _check_no_new_cue_within(lock, span, [cue for cue in cues if isinstance(cue, Pose)], character.size)
        locks.append(kept)
    return locks


def _check_no_new_cue_within(lock: Frames, span: Array, cues: Sequence[BaseCue], size: float) -> None:
    """Refuses a pose, stop, jump or clip among these cues that lies in the locked frames, over `span` metres."""
    (first, last), (start, end) = lock, span
    for cue in cues:
        if isinstance(cue, Pose):
            is_on_a_locked_frame = cue.frame is not None and first <= cue.frame <= last
            is_within = is_on_a_locked_frame or start - PAST_KEPT * size <= cue.at <= end + PAST_KEPT * size
        else:
            is_within = any(start + PAST_KEPT * size < at < end - PAST_KEPT * size for at, _ in list_stops([cue]))
        if is_within:
            raise StridepathError(
                f"The {cue} lies in the locked frames {first} to {last}, which were made without it. "
                "Move it, or lock other frames"
            )


def _measure_waits(take: bpy.types.Action, lock: Frames, size: float) -> tuple[float, float]:
    """Seconds for which a take has been waiting on the first of these frames, and on the last."""
    waits = make_distance_track(np.array(take[RECORD]["distance"]), scene_fps(), size).waits
    rows = [frame - take[RECORD]["frame_start"] for frame in lock]
    since = (read_opening(take) or take[RECORD]["frame_start"]) - take[RECORD]["frame_start"]
    first, last = (
        next((max(row - max(w.first, since), 0) for w in waits if w.first <= row <= w.last), 0) for row in rows
    )
    return first / scene_fps(), last / scene_fps()


def _measure_metres(take: bpy.types.Action, frames: Array | Frames, curve: EditedCurve) -> Array:
    """How far along the path these frames of an earlier take are."""
    rows = np.array(frames) - take[RECORD]["frame_start"]
    return curve.metres(interpolate(np.array(take[RECORD]["distance"]), rows))


def _is_near(action: bpy.types.Action, curve: EditedCurve | None, last: int, first: int) -> bool:
    if curve and np.diff(_measure_metres(action, (last, first), curve))[0] < SHORTEST_WAY * curve.size:
        return True
    return first - last < SHORTEST_SECONDS * scene_fps()


def list_stops(cues: Sequence[BaseCue]) -> tuple[tuple[float, str], ...]:
    """Where the cues hold the character up, and for what."""
    waypoints = [waypoint for cue in cues for waypoint in cue.waypoints() if waypoint.stops or waypoint.clip]
    stops = [(float(waypoint.at), f"{waypoint.wait or 0:.2f} {waypoint.clip}") for waypoint in waypoints]
    sits = [(float(cue.at), f"{cue.wait:.2f} seated") for cue in cues if isinstance(cue, Sit)]  # no seat is read yet
    jumps = [(float(cue.at), "jump") for cue in cues if isinstance(cue, Jump)]
    doors = [(float(cue.at), cue.caption()) for cue in cues if isinstance(cue, DoorCue)]
    return tuple(sorted(stops + sits + jumps + doors))


def _have_waits_changed(
    take: bpy.types.Action, curve: EditedCurve, cues: Sequence[BaseCue], start: float, end: float
) -> bool:
    """Whether the waits from `start` to `end` metres have changed, where no timed mark makes up for that."""
    marks = [waypoint.at for cue in cues for waypoint in cue.waypoints() if waypoint.frame is not None]
    start = max([start, *(at - AT_WAIT * curve.size for at in marks if at < end)])
    asked = [stop for stop in list_stops(cues) if start < stop[0] < end]
    if "stops" in take[RECORD]:
        before = [what for at, what in json.loads(take[RECORD]["stops"]) if start < curve.metres(at) < end]
        return before != [what for _, what in asked]
    track = make_distance_track(np.array(take[RECORD]["distance"]), scene_fps(), curve.size)
    stood = [curve.metres(wait.at) for wait in track.waits]
    waits = [w.at for cue in cues for w in cue.waypoints() if start < w.at < end and (w.wait or 0) > SHORTEST_WAIT]
    return any(all(abs(at - was) > SAME_WAIT * curve.size for was in stood) for at in waits)


def move_locks(locks: Sequence[Kept], shift: int, cues: Sequence[BaseCue]) -> list[Kept]:
    """The locks of a take that starts so much later. One after a timed mark begins whenever it is reached from that."""
    marks = [waypoint.at for cue in cues for waypoint in cue.waypoints() if waypoint.frame is not None]
    marked = min(marks, default=np.inf) if shift else np.inf
    return [
        replace(lock, frame_start=lock.frame_start + shift, floats=lock.floats or lock.distance[0] > marked)
        for lock in locks
    ]


def make_kept_keys(action: bpy.types.Action, kept: Sequence[Kept], result: Result, frame_start: int) -> KeptKeys:
    starts = [frame_start + row for row, _ in runs(result.label < 0)]
    pairs = zip(kept, starts, strict=True)
    return KeptKeys(action, tuple(Range(k.frame_start, k.frame_end, start - k.frame_start) for k, start in pairs))


def restore_distances(result: Result, frame_start: int, kept: KeptKeys, path: Path, size: float) -> Result:
    """The result with the kept frames' own distances, since the director knows only where they begin and end."""
    if RECORD not in kept.action:
        return result
    distance, curve = result.distance.copy(), curve_since(kept.action, path, size)
    for first, last, shift in kept.ranges:
        frames = np.arange(first, last + 1)
        distance[frames + shift - frame_start] = _measure_metres(kept.action, frames, curve)
    return replace(result, distance=distance)


def note_moved_ranges(kept: KeptKeys) -> list[str]:
    return [
        f"The locked frames {first} to {last} are now {first + shift} to {last + shift}, as their timing has changed"
        for first, last, shift in kept.ranges
        if shift
    ]
