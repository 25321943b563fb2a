"""What the values of a take's bones do in the world, worked out without Blender, so that they can be changed.

It is exact on a plain rig. On any other, each control follows only the one that carries it most.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.body import ik
from ...core.body.anatomy import joint_pair
from ...core.body.body import Limb
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from .bones import read_rest
from .keys import BonePoses
from .rig import Rig


class Link(NamedTuple):
    """A keyed bone. Others are named by their place among the links, and None is the armature itself."""

    joint: int
    is_joint: bool  # or else a control beside the joint's own bone, such as an IK target
    is_target: bool  # that a limb's end follows
    parent: int | None  # which moves its head
    follows: int | None  # which turns it
    head: Array  # at rest, in the world
    rest: Array  # its rotation, likewise
    axes: Array  # the rotation of the axes of its location, likewise


class Local(NamedTuple):
    """A bone's own values on each frame."""

    rotation: Array
    location: Array


class Placed(NamedTuple):
    """A bone in the world on each frame."""

    turn: Array  # from its rest pose
    head: Array

    def carrying(self, was: "Placed", points: Array) -> Array:
        """Where it takes (frames, 3) points that it held when it was elsewhere."""
        return self.head + quat.rotate(quat.delta(was.turn, self.turn), points - was.head)


World = dict[int, Placed]  # by link


@dataclass(frozen=True, eq=False)
class Linkage:
    rig: Rig
    links: list[Link]

    @cached_property
    def of_joint(self) -> dict[int, int]:
        """The link that is each keyed joint's own bone."""
        return {link.joint: n for n, link in enumerate(self.links) if link.is_joint}

    @cached_property
    def order(self) -> list[int]:
        """Each link after those that carry it, and the joints' own bones as early as that allows."""
        ordered: dict[int, None] = {}

        def add(n: int | None, seen: tuple[int, ...]) -> None:
            if n is not None and n not in ordered and n not in seen:
                add(self.links[n].parent, (*seen, n))
                add(self.links[n].follows, (*seen, n))
                ordered[n] = None

        for n in range(len(self.links)):
            add(n, ())
        return list(ordered)

    def leg_links(self, limb: Limb) -> list[int]:
        """The joints' own bones from the hip down."""
        return [self.of_joint[joint] for joint in self.rig.bones.skeleton.subtree(limb.top) if joint in self.of_joint]

    def _carrier(self, n: int, world: World) -> tuple[Array, Array, Array]:
        """The turn that a link inherits, the turn of its location's axes, and where its head is with no location."""
        link = self.links[n]
        inherited = world[link.follows].turn if link.follows in world else quat.IDENTITY
        if link.parent not in world:
            return inherited, link.axes, link.head
        parent = world[link.parent]
        home = parent.head + quat.rotate(parent.turn, link.head - self.links[link.parent].head)
        return inherited, quat.multiply(parent.turn, link.axes), home

    def place_link(self, n: int, local: Local, world: World) -> Placed:
        """Puts a link in the world, given its own values. `world` has the links that carry it."""
        rest = self.links[n].rest
        inherited, axes, home = self._carrier(n, world)
        turn = np.concatenate([local.rotation[:, :1], quat.rotate(rest, local.rotation[:, 1:])], axis=1)
        if local.location.any():
            home = home + quat.rotate(axes, local.location) * self.rig.place.scale
        return Placed(quat.multiply(inherited, turn), np.broadcast_to(home, local.location.shape))

    def local(self, n: int, placed: Placed, world: World) -> Local:
        """The own values that put a link at `placed`."""
        rest = self.links[n].rest
        inherited, axes, home = self._carrier(n, world)
        rotation = quat.multiply(quat.inverse(quat.multiply(inherited, rest)), quat.multiply(placed.turn, rest))
        return Local(rotation, quat.rotate(quat.inverse(axes), placed.head - home) / self.rig.place.scale)

    def world(self, values: list[Local]) -> World:
        world: World = {}
        for n in self.order:
            world[n] = self.place_link(n, values[n], world)
        return world

    def motion(self, world: World) -> Motion:
        """The motion of every joint, from the rest pose."""
        skeleton, placed = self.rig.bones.skeleton, []
        for joint in range(len(skeleton)):
            held_by = [self.of_joint[above] for above in skeleton.chain_to(joint) if above in self.of_joint] or [0]
            turn, head = world[held_by[-1]]
            placed.append((head + quat.rotate(turn, skeleton.rest[joint] - self.links[held_by[-1]].head), turn))
        return Motion(*(np.stack(each, axis=1) for each in zip(*placed, strict=True)))

    def hips(self, world: World) -> Array:
        """The midpoint of the hip joints."""
        left, right = (world[self.of_joint[leg.hip]].head for leg in self.rig.body.legs[:2])
        return (left + right) / 2

    def bends(self, limb: Limb, world: World) -> Array:
        """The way that the limb's middle joint goes when it bends."""
        at_rest = quat.rotate(quat.inverse(self.rig.body.stance[limb.top]), limb.bends)
        return quat.rotate(world[self.of_joint[limb.top]].turn, at_rest)

    def replant(self, limb: Limb, values: list[Local], world: World, foot: Placed, share: Array) -> list[Local]:
        """`values`, with the leg bent so that its foot comes this share of the way back to `foot`.

        `world` has the links that carry the leg.
        """
        values, world, links = list(values), dict(world), self.leg_links(limb)
        for n in links:
            world[n] = self.place_link(n, values[n], world)
        thigh, shin, ankle = (self.of_joint[joint] for joint in (limb.top, limb.middle, limb.end))
        was = dict(world)
        top, middle, end = (was[n].head for n in (thigh, shin, ankle))
        goal = end + (foot.head - end) * share[:, None]
        if self.links[ankle].parent not in links:  # a loose foot stays where it is, and the leg must come to it
            goal, end = end, middle + quat.rotate(was[shin].turn, self.links[ankle].head - self.links[shin].head)
            share = np.zeros_like(share)
        upper, lower = ik.solve(top, middle, end, goal, self.bends(limb, was), hinged=False)
        turns = {
            thigh: quat.multiply(upper, was[thigh].turn),
            shin: quat.multiply(lower, was[shin].turn),
            ankle: quat.slerp(was[ankle].turn, foot.turn, share),
        }
        for n in links:
            if n in turns:
                rotation = self.local(n, was[n]._replace(turn=turns[n]), world).rotation
                values[n] = values[n]._replace(rotation=rotation)
            world[n] = self.place_link(n, values[n], world)
        return values


def make_linkage(armature: bpy.types.Object, rig: Rig, poses: BonePoses) -> Linkage:
    skeleton, controls, bones = rig.bones.skeleton, rig.bones.controls, armature.data.bones
    index = {name: n for n, name in enumerate(poses.bones)}
    heads, rests, axes = read_rest(armature, rig.place, poses.bones)
    ends = {leg.ankle for leg in rig.body.legs} | set(joint_pair(rig.body.roles, "hand"))
    ends |= {leg.toe for leg in rig.body.legs if leg.paw and leg.toe is not None}  # a paw's control holds its toes
    links = {}
    for control, weights in zip(controls, rig.carriers, strict=True):
        if (n := index.get(control.bone)) is None:
            continue
        carrier = index.get(controls[weights.argmax()].bone) if weights.sum() >= 0.5 else None
        is_joint = control.bone == skeleton.names[control.joint]
        above = skeleton.parents[control.joint]
        rides = above >= 0 and not control.moves and (is_joint or control.aim is not None)
        parent = index.get(skeleton.names[above]) if rides else carrier
        follows = carrier if bones[control.bone].use_inherit_rotation else None
        is_target = control.moves and not is_joint and control.joint in ends
        links[n] = Link(control.joint, is_joint, is_target, parent, follows, heads[n], rests[n], axes[n])
    return Linkage(rig, [links[n] for n in range(len(links))])


def split_poses(poses: BonePoses) -> list[Local]:
    return [Local(poses.rotations[:, n], poses.locations[:, n]) for n in range(len(poses.bones))]
