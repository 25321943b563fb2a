"""From finished motion to an action that is known to play it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.bulk import batches
from ...core.keys.edits import EditTarget
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.pose.result import Result
from ...core.work import Progress, Work
from ..crowd import walkers
from ..edits import additions, baseline, splice
from ..edits.hand_edits import Heritage
from ..edits.polish import Polishing
from ..edits.splice import KeptKeys
from ..rig import extremities, held_controls, keys
from ..rig.keys import Output
from ..rig.linkage import make_linkage, split_poses
from ..rig.rig import Rig
from ..scratch import require, scene_fps
from . import actions, handover, keyframes, layers, proof
from .actions import Channel
from .carriage import Carriage, plan_carriage, thin_carriage
from .handover import Handover
from .thinning import Thinning

PIECE = 1500  # frames posed at a time
PROVEN_PER_SLICE = 60  # frames
FOOTSTEP = re.compile(r"(foot|hand)\.[LR] (down|up)")  # the name of a marker that a take makes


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
    heritage: Heritage | None = None
    rewound: int = 0  # frames before its start at which it finds its props, since its last go began then
    props_frame: int | None = None  # on which its plan finds all that it moves, if not as each is first taken
    mends: Motion | None = None  # for in-betweens: the kept action as it plays on these frames, from the rest pose

    @property
    def frames(self) -> Array:
        return self.frame_start + np.arange(len(self.result.motion), dtype=np.int64)

    @property
    def is_new(self) -> Array:
        """For each frame, whether it is not kept."""
        return ~self.kept.holds(self.frames) if self.kept else np.ones(len(self.frames), bool)

    @property
    def seams(self) -> Array:
        """The rows at the ends of the kept frames, and those beside them."""
        return np.flatnonzero(np.isin(self.frames, self.kept.seams if self.kept else []))

    def parts(self, bones: Sequence[str]) -> list[EditTarget]:
        """What its motion is keyed on, if these bones are posed."""
        owners = [*bones, ""] if self.travel == "object" else bones
        return [EditTarget(bone, kind) for bone in owners for kind in ("location", "rotation", "scale")]

    @property
    def travel(self) -> str:
        return self.output.resolve_travel(self.rig, self.armature.name)


class WrittenKeys(NamedTuple):
    """A take that is ready to go into the scene."""

    handover: Handover
    hips: Array  # (frames, 3): where its keys put them
    notes: list[str]
    record: dict[str, str | bytes]  # entries by which a later take finds its hand edits

    @property
    def action(self) -> bpy.types.Action:
        return self.handover.action


def write_keys(keying: Keying, name: str, made: list[bpy.types.ID]) -> Work[WrittenKeys]:
    """A new action, added to `made`, and how to put it in play. Raises unless Blender would then play the motion."""
    armature, frames, kept = keying.armature, keying.frames, keying.kept
    carried = keys.extract_root_motion(keying.rig, keying.result.motion, keying.result.floor, scene_fps())
    old_keys = set(actions.index_curves(kept.action, armature)) if kept else set()
    ride = yield from plan_carriage(armature, keying.rig, frames, keying.travel, carried, old_keys)
    if keying.output.tolerance and keying.travel == "object":
        ride = yield from thin_carriage(ride, armature, keying.rig, frames, keying.output.tolerance, keying.seams)
    poses = yield from _solve_poses(keying, carried, ride)
    parts, found = keying.parts(poses.bones), keying.heritage.carried if keying.heritage else None
    polishing = Polishing(found, armature, frames, parts, kept) if found else None
    channels, strayed = yield from _pose_channels(keying, poses, polishing)
    channels += ride.channels
    if polishing:
        channels = polishing.channels(channels)
    channels += held_controls.make_held_channels(armature, keying.rig, keying.driven, channels, frames[:1], old_keys)
    if keying.is_walker:
        channels += walkers.make_visibility_channels(frames[0], frames[-1])
    elif any(walkers.is_hidden_by(action, armature) for action in layers.playing_actions(armature)):
        channels += [Channel(path, 0, "Visibility", frames[:1], np.zeros(1)) for path in walkers.HIDDEN]
    action = yield from _write_action(name, keying, poses.bones, channels, made)
    record = yield from _record_baseline(keying, action, parts, channels)
    record["still"] = json.dumps(sorted(additions.find_still_paths(channels)))
    planned = yield from _prove_and_plan(keying, action, ride, polishing, made)
    hips = keying.rig.body.hips(keying.result.motion.positions)
    hips = hips + quat.rotate(ride.turns, strayed * keying.is_new[:, None])
    return WrittenKeys(planned, hips, polishing.notes() if polishing else [], record)


def _prove_and_plan(
    keying: Keying, action: bpy.types.Action, ride: Carriage, polishing: Polishing | None, made: list[bpy.types.ID]
) -> Work[Handover]:
    """Has Blender play the take, and returns its handover. Frames that hand edits may have moved are left out."""
    *earlier, last = _choose_rows_to_prove(keying, keying.is_new & ~polishing.reached if polishing else keying.is_new)
    if polishing and polishing.added:
        earlier, last = [*earlier, last], last[:0]
    for rows in filter(len, earlier):  # planned anew for each, since the artist may change the scene in between
        planned = plan_handover(keying, action, made)
        _prove(keying, planned, ride, rows)
        if planned.home:
            bpy.data.actions.remove(planned.home)
        yield Progress("Checking the take", rows[-1] / len(keying.frames))
    if polishing:
        polishing.add_curves(action)
    planned = plan_handover(keying, action, made)
    _prove(keying, planned, ride, last)
    return planned


def _record_baseline(
    keying: Keying, action: bpy.types.Action, parts: list[EditTarget], channels: list[Channel]
) -> Work[dict[str, str | bytes]]:
    heritage = keying.heritage
    if heritage is None:
        return {}
    curves = actions.index_heard(action, keying.armature)
    tracks = yield from baseline.read_tracks(curves, keying.armature, parts, keying.frames, keying.rig.place.scale)
    tracked = {key for track in tracks for key in baseline.list_part_keys(track.part, track.mode)}
    theirs = heritage.carried.added if heritage.carried else set()
    held = {key: actions.checksum(curves[key]) for key in {c.key for c in channels} - tracked - theirs if key in curves}
    edits = heritage.locked + [placed.edit for placed in (heritage.carried.edits if heritage.carried else ())]
    record = yield from baseline.pack_baseline(baseline.Baseline(heritage.line, tracks, held, edits))
    return record | {"stops": json.dumps(heritage.stops), "cue_spans": json.dumps(heritage.asked)}


def plan_handover(keying: Keying, action: bpy.types.Action, made: list[bpy.types.ID]) -> Handover:
    armature, frames, kept = keying.armature, keying.frames, keying.kept
    handover.check_playable(require(armature, "ARMATURE", "character") if not keying.is_walker else armature)
    replaces = keying.replaces
    if kept and armature.animation_data and armature.animation_data.action == kept.action:
        replaces = kept.action
    planned = handover.plan(armature, action, int(frames[0]), int(frames[-1]), keying.output.nla, replaces)
    return planned if keying.is_walker else handover.add_home(planned, armature, made)


def _solve_poses(keying: Keying, carried: keys.RootTransform, ride: Carriage) -> Work[keys.BonePoses]:
    armature, rig, frames = keying.armature, keying.rig, keying.frames
    parts = []
    for span in batches(len(frames), PIECE):
        root = keys.RootTransform(carried.turn[span], carried.shift[span])
        moved = keys.ObjectMotion(ride.turns[span], ride.origins[span])
        motion = keys.place_root(rig, keying.result.motion[span], keying.travel, root, moved)
        parts.append(keys.solve_poses(armature, rig, motion, keying.driven))
        yield Progress("Posing the rig", span.start / len(frames))
    return keys.BonePoses.concatenate(parts)


def _pose_channels(
    keying: Keying, poses: keys.BonePoses, polishing: Polishing | None
) -> Work[tuple[list[Channel], Array]]:
    """The bones' channels, and how far from the poses they put the hips."""
    armature, frames, tolerance = keying.armature, keying.frames, keying.output.tolerance
    if not (tolerance or (polishing and polishing.edits)):
        return (yield from _key_every_frame(keying, poses)), np.zeros(3)
    linkage = make_linkage(armature, keying.rig, poses)
    hips = linkage.hips(linkage.world(split_poses(poses)))
    if polishing:
        poses = polishing.poses(poses, linkage, keying.result.contacts)
    if not tolerance:
        return (yield from _key_every_frame(keying, poses)), linkage.hips(linkage.world(split_poses(poses))) - hips
    modes = [armature.pose.bones[name].rotation_mode for name in poses.bones]
    thinning = Thinning(linkage, split_poses(poses), modes, keying.result.motion, scene_fps(), tolerance, keying.seams)
    curves = yield from thinning.curves()
    channels: list[Channel] = []
    for n, name in enumerate(poses.bones):
        channels += keyframes.channels_of_curves(name, modes[n], curves[n], frames)
    return channels, linkage.hips(thinning.fitted) - hips


def _key_every_frame(keying: Keying, poses: keys.BonePoses) -> Work[list[Channel]]:
    channels: list[Channel] = []
    for channel in keyframes.pose_channels(keying.armature, keying.rig, poses, keying.frames):
        if len(channels) % 20 == 0:
            yield Progress("Choosing keys", 0)
        channels.append(channel)
    return channels


def _choose_rows_to_prove(keying: Keying, generated: Array) -> list[Array]:
    """Rows of the motion for Blender to play, in one slice or more."""
    new = np.flatnonzero(generated)
    if keying.proven and not proof.is_swayed(keying.armature):
        return [new[:0]]
    rows = proof.choose_rows(keying.armature, keying.rig, new)
    return np.array_split(rows, 1 + len(rows) // PROVEN_PER_SLICE)


def _prove(keying: Keying, planned: Handover, ride: Carriage, rows: Array) -> None:
    if not len(rows):
        return
    frames, motion, in_place = keying.frames[rows], keying.result.motion[rows], keying.travel == "none"
    if in_place:
        motion = keys.ObjectMotion(ride.turns[rows], ride.origins[rows]).compensate(motion, keying.rig.place.origin)
    proof.check_plays(keying.armature, keying.rig, planned, frames, motion, keying.output.tolerance, in_place)


def _write_action(
    name: str, keying: Keying, bones: list[str], channels: list[Channel], made: list[bpy.types.ID]
) -> Work[bpy.types.Action]:
    armature, kept = keying.armature, keying.kept
    if kept is None:
        made.append(action := _begin_action(name, keying, channels))
        theirs = set(actions.index_curves(action))
        for beneath in layers.playing_actions(armature):
            theirs |= additions.find_animated_by_hand(beneath, armature, channels)
        yield from actions.write(action, [channel for channel in channels if channel.key not in theirs])
        return action
    beside = yield from extremities.read_underlying_pose(armature, keying.rig, kept, bones, channels)
    made.append(action := actions.copy_for(kept.action, armature))
    _renew(action, name)
    yield from splice.write_around(action, channels, kept, armature, beside)
    return action


def _begin_action(name: str, keying: Keying, channels: list[Channel]) -> bpy.types.Action:
    """A new action that is empty, but for what the artist has added to the take that it replaces."""
    armature, frames = keying.armature, keying.frames
    earlier = keying.replaces or handover.find_displaced_take(armature, int(frames[0]), int(frames[-1]))
    added: set[actions.Key] = set()
    if earlier:
        added = additions.find_added_channels(earlier, armature, {channel.key for channel in channels})
        added |= additions.find_animated_by_hand(earlier, armature, channels)
    if not added:
        return actions.new_action(name, armature)
    action = additions.copy_channels(earlier, armature, added)
    _renew(action, name)
    return action


def _renew(copy: bpy.types.Action, name: str) -> None:
    """Clears what was true only of the action that it is a copy of."""
    copy.name, copy.use_frame_range, copy.use_fake_user = name, False, False
    for marker in list(copy.pose_markers):
        if FOOTSTEP.fullmatch(marker.name):
            copy.pose_markers.remove(marker)
