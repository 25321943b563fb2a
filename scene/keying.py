"""From finished motion to an action that is known to play it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.finish.result import Result
from ..core.motion import quat
from ..core.work import Progress, Work
from . import actions, additions, bearing, handover, keyframes, keys, layers, moments, proof, walkers
from .actions import Channel
from .carriage import Carriage, carriage, thinned
from .handover import Handover
from .keys import Output
from .linkage import linkage_of, values_of
from .rig import Rig
from .scratch import require, scene_fps
from .thinning import STILL, Thinning

PIECE = 1500  # frames posed at a time
PROVEN_PER_SLICE = 60  # frames
FOOTSTEP = re.compile(r"(foot|hand)\.[LR] (down|up)")  # the name of a marker that a take makes


class KeptKeys(NamedTuple):
    """An action whose keys through these frames stay as they are."""

    action: bpy.types.Action
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class Keying:
    armature: bpy.types.Object
    rig: Rig
    driven: Array  # which joints the motion moves
    result: Result
    frame_start: int
    output: Output
    kept: KeptKeys | None = None
    replaces: bpy.types.Action | None = None
    is_walker: bool = False  # seen only during its take, so that it needs no home
    proven: bool = False  # a character just like it has been checked

    @property
    def frames(self) -> Array:
        return self.frame_start + np.arange(len(self.result.motion), dtype=np.int64)

    @property
    def is_new(self) -> Array:
        """For each frame, whether it is not kept."""
        frames, kept = self.frames, self.kept
        return (frames < kept.first) | (frames > kept.last) if kept else np.ones(len(frames), bool)

    @property
    def seams(self) -> Array:
        """The rows at the ends of the kept frames, and those beside them."""
        edges = [self.kept.first - 1, self.kept.first, self.kept.last, self.kept.last + 1] if self.kept else []
        return np.flatnonzero(np.isin(self.frames, edges))

    @property
    def travel(self) -> str:
        return self.output.travel_on(self.rig, self.armature.name)


class Prepared(NamedTuple):
    """A take that is ready to go into the scene."""

    handover: Handover
    hips: Array  # (frames, 3): where its keys put them

    @property
    def action(self) -> bpy.types.Action:
        return self.handover.action


def prepared(keying: Keying, name: str, made: list[bpy.types.ID]) -> Work[Prepared]:
    """A new action, added to `made`, and how to put it in play. Raises unless Blender would then play the motion."""
    armature, frames, kept = keying.armature, keying.frames, keying.kept
    carried = keys.carrying(keying.rig, keying.result.motion, keying.result.floor, scene_fps())
    old = actions.curves(kept.action, armature) if kept else ()
    old_keys = {(curve.data_path, curve.array_index) for curve in old}
    ride = yield from carriage(armature, keying.rig, frames, keying.travel, carried, old_keys)
    if keying.output.tolerance and keying.travel == "object":
        ride = yield from thinned(ride, armature, keying.rig, frames, keying.output.tolerance, keying.seams)
    poses = yield from _poses(keying, carried, ride)
    channels, strayed = yield from (_fewer_keys if keying.output.tolerance else _every_key)(keying, poses)
    strayed = strayed * keying.is_new[:, None]
    hips = keying.rig.body.hips(keying.result.motion.positions) + quat.rotate(ride.turns, strayed)
    channels += ride.channels
    channels += bearing.held_channels(armature, keying.rig, keying.driven, channels, frames[:1], old_keys)
    if keying.is_walker:
        channels += walkers.visibility(frames[0], frames[-1])
    elif any(walkers.ROUTE in action for action in layers.playing_actions(armature)):
        channels += [Channel(path, 0, "Visibility", frames[:1], np.zeros(1)) for path in walkers.HIDDEN]
    action = yield from _written(name, keying, channels, made)
    *earlier, last = _rows_to_prove(keying)
    for rows in earlier:  # planned anew for each, since the artist may change the scene in between
        planned = _planned(keying, action, made)
        _prove(keying, planned, ride, rows)
        if planned.home:
            bpy.data.actions.remove(planned.home)
        yield Progress("Checking the take", rows[-1] / len(frames))
    planned = _planned(keying, action, made)
    _prove(keying, planned, ride, last)
    return Prepared(planned, hips)


def _planned(keying: Keying, action: bpy.types.Action, made: list[bpy.types.ID]) -> Handover:
    armature, frames, kept = keying.armature, keying.frames, keying.kept
    handover.check_playable(require(armature, "ARMATURE", "character") if not keying.is_walker else armature)
    replaces = keying.replaces
    if kept and armature.animation_data and armature.animation_data.action == kept.action:
        replaces = kept.action
    planned = handover.plan(armature, action, int(frames[0]), int(frames[-1]), keying.output.nla, replaces)
    return planned if keying.is_walker else handover.with_home(planned, armature, made)


def _poses(keying: Keying, carried: keys.Carried, ride: Carriage) -> Work[keys.Poses]:
    armature, rig, frames = keying.armature, keying.rig, keying.frames
    parts = []
    for first in range(0, len(frames), PIECE):
        span = slice(first, first + PIECE)
        root = keys.Carried(carried.turn[span], carried.shift[span])
        moved = keys.Moved(ride.turns[span], ride.origins[span])
        motion = keys.placed(rig, keying.result.motion[span], keying.travel, root, moved)
        parts.append(keys.solve_poses(armature, rig, motion, keying.driven))
        yield Progress("Posing the rig", first / len(frames))
    return keys.Poses.joined(parts)


def _every_key(keying: Keying, poses: keys.Poses) -> Work[tuple[list[Channel], Array]]:
    """The bones' channels, and how far they move the hips from the poses."""
    channels: list[Channel] = []
    for channel in keyframes.pose_channels(keying.armature, keying.rig, poses, keying.frames):
        if len(channels) % 20 == 0:
            yield Progress("Choosing keys", 0)
        channels.append(channel)
    return channels, np.zeros(3)


def _fewer_keys(keying: Keying, poses: keys.Poses) -> Work[tuple[list[Channel], Array]]:
    armature, frames = keying.armature, keying.frames
    modes = [armature.pose.bones[name].rotation_mode for name in poses.bones]
    linkage, tolerance = linkage_of(armature, keying.rig, poses), keying.output.tolerance
    thinning = Thinning(linkage, values_of(poses), modes, keying.result.motion, scene_fps(), tolerance, keying.seams)
    curves = yield from thinning.curves()
    channels: list[Channel] = []
    for n, name in enumerate(poses.bones):
        channels += keyframes.fitted_channels(name, modes[n], curves[n], frames)
    return channels, linkage.hips(thinning.fitted) - linkage.hips(thinning.true)


def _rows_to_prove(keying: Keying) -> list[Array]:
    """Rows of the motion for Blender to play, in one slice or more."""
    new = np.flatnonzero(keying.is_new)
    if keying.proven and not proof.is_swayed(keying.armature):
        return [new[:0]]
    count = proof.frames_to_check(keying.armature, keying.rig, len(new))
    rows = new[np.linspace(0, len(new) - 1, count).round().astype(np.int64)]
    return np.array_split(rows, 1 + count // PROVEN_PER_SLICE)


def _prove(keying: Keying, planned: Handover, ride: Carriage, rows: Array) -> None:
    if not len(rows):
        return
    frames = keying.frames
    motion, in_place = keying.result.motion[rows], keying.travel == "none"
    if in_place:
        motion = keys.Moved(ride.turns[rows], ride.origins[rows]).undone(motion, keying.rig.place.origin)
    with moments.stand_in(keying.armature) as (copy, scene):
        handover.carry_out(planned, copy)
        shown = proof.shown_ends(copy, scene, keying.rig, frames[rows], in_place)
    proof.check_plays(keying.armature, keying.rig, shown, motion, keying.output.tolerance)


def _written(name: str, keying: Keying, channels: list[Channel], made: list[bpy.types.ID]) -> Work[bpy.types.Action]:
    armature, kept = keying.armature, keying.kept
    if kept is None:
        made.append(action := _begun(name, keying, {channel.key for channel in channels}))
        yield from actions.write(action, channels)
        return action
    made.append(action := actions.copy_for(kept.action, armature))
    _renew(action, name)
    old = {(curve.data_path, curve.array_index): curve for curve in actions.curves(action)}
    channels = _resting_through(kept, channels, set(old), armature)
    yield from actions.write_around(action, _in_step_with(channels, old, kept), kept.first, kept.last, armature)
    return action


def _begun(name: str, keying: Keying, taken: set[actions.Key]) -> bpy.types.Action:
    """Empty, but for what the artist has added to the take that it replaces."""
    armature, frames = keying.armature, keying.frames
    earlier = keying.replaces or handover.displaced_take(armature, int(frames[0]), int(frames[-1]))
    added = additions.added_to(earlier, armature, taken) if earlier else None
    if not added:
        return actions.new_action(name, armature)
    action = additions.copy_of(earlier, armature, added)
    _renew(action, name)
    return action


def _renew(copy: bpy.types.Action, name: str) -> None:
    """Clears what was true only of the action that it is a copy of."""
    copy.name, copy.use_frame_range, copy.use_fake_user = name, False, False
    for marker in list(copy.pose_markers):
        if FOOTSTEP.fullmatch(marker.name):
            copy.pose_markers.remove(marker)


def _resting_through(
    kept: KeptKeys, channels: Sequence[Channel], old: set[actions.Key], armature: bpy.types.Object
) -> list[Channel]:
    """Where the kept action has no curve, its frames were read with that channel at rest, so they must play so."""
    absent = [channel.key for channel in channels if channel.key not in old]
    on_object = [key for key in absent if key[0] in moments.TRANSFORM]
    resting = {key: actions.rest_value(key) for key in absent if moments.is_pose(key[0])}
    resting |= moments.read_values(armature, on_object)
    found = moments.before_take(armature, kept.first).values if on_object else {}
    resting |= {key: found[key] for key in on_object if key in found}
    start, end = min(c.frames[0] for c in channels), max(c.frames[-1] for c in channels)
    frames = np.arange(start, end + 1)
    inside = (frames >= kept.first) & (frames <= kept.last)
    matched = []
    for channel in channels:
        if channel.key in resting and np.abs(channel.values - resting[channel.key]).max() > STILL:
            values = np.where(inside, resting[channel.key], channel.at(frames))
            channel = channel._replace(frames=frames, values=values, slopes=None)
        matched.append(channel)
    return matched


def _in_step_with(channels: list[Channel], old: dict[actions.Key, bpy.types.FCurve], kept: KeptKeys) -> list[Channel]:
    """The same rotations, wound and signed on each side of the kept frames as the old keys are there."""
    groups: dict[str, list[Channel]] = {}
    for channel in channels:
        groups.setdefault(channel.path, []).append(channel)
    matched = []
    for path, group in groups.items():
        is_rotation = path.rpartition(".")[2] in moments.ROTATIONS
        if is_rotation and len(group) >= 3 and all(channel.key in old for channel in group):
            for edge, side in ((kept.first, -1), (kept.last, 1)):
                was = np.array([old[channel.key].evaluate(edge) for channel in group])
                now = np.array([channel.at(np.array([edge]))[0] for channel in group])
                signs, turns = _nearest_spelling(path, now, was)
                group = [_respelt(*each, edge, side) for each in zip(group, signs, turns, strict=True)]
        matched += group
    return matched


def _nearest_spelling(path: str, now: Array, was: Array) -> tuple[Array, Array]:
    """Of the ways to write the rotation `now`, the one nearest to `was`, as factors and then terms."""
    options = [(np.ones(len(now)), np.zeros(len(now)))]
    if len(now) == 4:
        options.append((-np.ones(4), np.zeros(4)))
    else:
        options += [(np.where(np.arange(3) == middle, -1, 1), np.full(3, np.pi)) for middle in range(3)]
    if not path.endswith("quaternion"):
        options = [(sign, add + 2 * np.pi * np.round((was - now * sign - add) / (2 * np.pi))) for sign, add in options]
    return min(options, key=lambda option: np.abs(now * option[0] + option[1] - was).sum())


def _respelt(channel: Channel, sign: float, add: float, edge: int, side: int) -> Channel:
    beyond = ((channel.frames - edge) * side > 0) | (len(channel.frames) == 1)
    slopes = None if channel.slopes is None else np.where(beyond, channel.slopes * sign, channel.slopes)
    return channel._replace(values=np.where(beyond, channel.values * sign + add, channel.values), slopes=slopes)
