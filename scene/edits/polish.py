"""Lays an earlier take's hand edits over a new take's poses, and keeps the feet planted under them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import bpy
import numpy as np

from ...core.arrays import Array, envelope, interpolate, norm, runs, sliding_windows, smoothstep, to_xy, to_xyz
from ...core.keys.edits import EditTarget, HandEdit, apply_edit, ease_to_value
from ...core.motion import quat
from ...core.pose.performance import EASE_SECONDS
from .. import object_state
from ..keys import keyframes
from ..keys.actions import Channel, Key, checksum, index_heard, sample_channels
from ..keys.rotation_modes import from_quaternions, to_quaternions
from ..rig.keys import BonePoses
from ..rig.linkage import Linkage, Local, Placed, World, split_poses
from ..scratch import scene_fps
from . import splice
from .baseline import find_owner, list_part_keys
from .hand_edits import HandEdits
from .splice import KeptKeys

LEG_SECONDS = 0.1  # over which a leg is given up to its own edit
STEPS_ASIDE = (0.15, 0.3)  # metres, for an adult: hips that are moved this far across the floor take the feet along
MOST_NAMED = 4  # edits in a note


@dataclass(frozen=True, eq=False)
class Polishing:
    """Lays carried hand edits over a take on these `frames`."""

    found: HandEdits
    armature: bpy.types.Object
    frames: Array
    parts: Sequence[EditTarget]  # that the take keys
    kept: KeptKeys | None

    @cached_property
    def edits(self) -> list[tuple[HandEdit, Array]]:
        """The edits that have a place in the take, each with its frames."""
        placed = [(edit, frames) for edit, frames in self.found.edits if frames is not None]
        return [(e, frames) for e, frames in placed if e.part in self.parts and len(e.reach(frames, len(self.frames)))]

    def find_touched_frames(self, bones: Sequence[str] | None = None) -> Array:
        """For each frame, whether an edit changes one of these bones, or anything."""
        touched = np.zeros(len(self.frames), bool)
        for edit, frames in self.edits:
            touched[edit.reach(frames, len(touched))] |= bones is None or edit.part.bone in bones
        return touched

    @property
    def reached(self) -> Array:
        """For each frame, whether edits may have changed it, counting their easing out of kept frames."""
        easing = round(EASE_SECONDS * scene_fps()) + 1
        return np.asarray(sliding_windows(self.find_touched_frames(), easing).any(axis=-1))

    def values(self, part: EditTarget, values: Array, may_replace: bool = False) -> Array:
        own = [(edit, frames) for edit, frames in self.edits if edit.part == part]
        for edit, frames in own:
            values = apply_edit(edit, frames, values, may_replace)
        if own and self.kept:
            values = self._meeting_kept(part, values, self.kept)
        return quat.unroll(values) if own and part.kind == "rotation" else values

    def _meeting_kept(self, part: EditTarget, values: Array, kept: KeptKeys) -> Array:
        """The edited values, eased where new motion sets out from a kept pose that has it already."""
        curves, mode = index_heard(kept.action, self.armature), self._mode(part)
        touched = self.find_touched_frames([part.bone])
        for first, last, shift in kept.ranges:
            for edge, side in ((first, -1), (last, 1)):
                row = int(edge + shift - self.frames[0])
                if touched[max(row - 1, 0) : row + 2].any() and list_part_keys(part, mode)[0] in curves:
                    played = sample_channels(curves, list_part_keys(part, mode), np.array([edge]))
                    played = to_quaternions(played, mode) if part.kind == "rotation" else played
                    values = ease_to_value(part.kind, values, row, side, played[0], scene_fps())
        return values

    def _mode(self, part: EditTarget) -> str:
        owner = find_owner(self.armature, part)
        return owner.rotation_mode if owner else "QUATERNION"

    def poses(self, poses: BonePoses, linkage: Linkage, contacts: Array) -> BonePoses:
        """The edited poses. The body's edits come first, then each leg is bent back to its footholds and edited."""
        body, made = linkage.rig.body, split_poses(poses)
        legs = [body.limb(leg) for leg in body.legs]
        in_legs = {n for leg in legs for n in linkage.leg_links(leg)}
        bearing = {linkage.of_joint[joint] for leg in legs for joint in body.skeleton.chain_to(leg.top)[:-1]}

        def apply_edits(n: int, local: Local) -> Local:
            is_free = linkage.links[n].is_joint and n not in in_legs | bearing
            rotation = self.values(EditTarget(poses.bones[n], "rotation"), local.rotation, may_replace=is_free)
            return Local(rotation, self.values(EditTarget(poses.bones[n], "location"), local.location))

        values = [local if n in in_legs else apply_edits(n, local) for n, local in enumerate(made)]
        if self.find_touched_frames([poses.bones[n] for n in bearing]).any():
            before, after = linkage.world(made), linkage.world(values)
            for leg, contact in zip(legs, contacts.T, strict=True):
                foot = _find_footholds(linkage, linkage.of_joint[leg.end], before, after, contact)
                bones = [poses.bones[linkage.of_joint[joint]] for joint in (leg.top, leg.middle)]
                share = 1 - envelope(self.find_touched_frames(bones) * 1.0, LEG_SECONDS * scene_fps())
                values = linkage.replant(leg, values, after, foot, share)
        values = [apply_edits(n, local) if n in in_legs else local for n, local in enumerate(values)]
        rotations, locations = (np.stack(each, axis=1) for each in zip(*values, strict=True))
        return replace(poses, rotations=quat.unroll(rotations), locations=locations)

    def channels(self, channels: list[Channel]) -> list[Channel]:
        """The channels, with the edits that poses do not hold: those of the object, and the bones' scales."""
        by_key = {channel.key: channel for channel in channels}
        for part in dict.fromkeys(edit.part for edit, _ in self.edits):
            mode = self._mode(part)
            keys = list_part_keys(part, mode)
            if (not part.bone or part.kind == "scale") and keys[0] in by_key:
                values = np.stack([by_key[key].at(self.frames) for key in keys], axis=1)
                if part.kind == "rotation":
                    values = from_quaternions(self.values(part, to_quaternions(values, mode)), mode)
                else:
                    values = self.values(part, values)
                edited = keyframes.channels(keys[0][0], by_key[keys[0]].group, self.frames, values)
                by_key |= {channel.key: channel for channel in edited}
        return list(by_key.values())

    @cached_property
    def added(self) -> set[Key]:
        """The animator's own curves that the take leaves room for."""
        travels = any(not part.bone for part in self.parts)
        kept = self.kept
        others = index_heard(kept.action, self.armature) if kept and kept.action != self.found.action else {}
        return {
            (path, index)
            for path, index in self.found.added
            if not (travels and path in object_state.TRANSFORM) and (path, index) not in others
        }

    def add_curves(self, action: bpy.types.Action) -> None:
        """Adds the animator's own curves to the action, each with its keys moved to their places."""
        old, new = self.found.frames
        for key, curve in index_heard(self.found.action, self.armature).items():
            if key in self.added:
                splice.move_keys(splice.copy_curve(curve, action), old, new + self.frames[0])

    def _left_out(self) -> set[Key]:
        """The animator's own curves that are neither added nor come along, just as they are, with the kept keys."""
        theirs = index_heard(self.found.action, self.armature)
        kept = index_heard(self.kept.action, self.armature) if self.kept else {}
        return {
            key
            for key in self.found.added - self.added
            if key[0] in object_state.TRANSFORM or key not in kept or checksum(kept[key]) != checksum(theirs[key])
        }

    def notes(self) -> list[str]:
        carried = [edit for edit, _ in self.edits]
        left = [edit for edit, _ in self.found.edits if not any(edit is other for other in carried)]
        named = _describe_edits(carried) + sorted({_name_curve(path) for path, _ in self.added})
        notes = [f"Hand edits carried over: {_join_names(named)}"] if named else []
        if waiting := _describe_edits(left):
            notes.append(f"Hand edits with no place in this take, kept for a later one: {_join_names(waiting)}")
        if displaced := sorted({_name_curve(path) for path, _ in self._left_out()}):
            notes.append(f"Added curves that were left out, since this take has its own: {_join_names(displaced)}")
        return notes + self.found.notes


def _find_footholds(linkage: Linkage, foot: int, before: World, after: World, contact: Array) -> Placed:
    """Where a foot was. It goes along with an edited root, or hips that are moved far, but only while it is up."""
    body, count = linkage.rig.body, len(contact)
    plants = runs(contact) or [(0, count)]
    ends = [frame for first, last in plants for frame in (first, last - 1)]
    at = np.interp(np.arange(count), ends, np.repeat([(first + last) // 2 for first, last in plants], 2))
    turn, shift, top = quat.identity(count), np.zeros((count, 3)), linkage.of_joint[body.top]
    root = linkage.links[top].parent
    if root is not None:
        turn = quat.delta(before[root].turn, after[root].turn)
        shift = after[root].head - quat.rotate(turn, before[root].head)
    aside = to_xyz(to_xy(after[top].head - quat.rotate(turn, before[top].head) - shift))
    least, most = np.array(STEPS_ASIDE) * body.scale
    shift = shift + aside * smoothstep((norm(aside) - least) / (most - least))[:, None]
    head = before[foot].head
    moves = quat.rotate(turn, head) + shift - head  # taken at the foot, which may be far from the origin
    pivots, turn = interpolate(head, at), quat.sample(turn[:, None], at)[:, 0]
    moved = pivots + interpolate(moves, at) + quat.rotate(turn, head - pivots)
    return Placed(quat.multiply(turn, before[foot].turn), moved)


def _describe_edits(edits: list[HandEdit]) -> list[str]:
    names = []
    for edit in edits:
        first, last = (f"{max(metres, 0):.1f}" for metres in edit.trail.distance[[0, -1]])
        where = "throughout" if edit.lasts else f"at {first} m" if first == last else f"from {first} to {last} m"
        names.append(f"{edit.part.bone or 'the object'} {where}")
    return list(dict.fromkeys(names))


def _name_curve(path: str) -> str:
    """The name of the bone or the property that a curve is for."""
    return bpy.utils.unescape_identifier(path.partition('["')[2].partition('"]')[0]) or path


def _join_names(names: list[str]) -> str:
    more = f", and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
