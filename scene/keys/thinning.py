"""Fewer Keys: fits each bone's curves in turn from the hips outwards, judged by where the joints go in the world.

Each bone is first turned back to where it should point, so that only the shift of its head is handed down to it. Each
leg is bent to put its foot back, and is fitted as a whole, so that its bones' errors cancel under the sole.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, envelope, norm
from ...core.body import ik
from ...core.body.body import Body, Limb
from ...core.keys import bezier
from ...core.keys.bezier import Spline
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.work import Work
from ..rig.linkage import Linkage, Local, Placed, World
from .rotation_modes import from_quaternions, to_quaternions

# Metres, for a body of adult size.
GIRTH = 0.2  # a bone's turn is judged at least this far from it: three degrees for each centimetre
HIPS_LENGTH = 0.4  # the hips' own shift has as much of the tolerance as a bone this long
PLANTED = 2e-3  # that a point of a planted foot may stray, whatever the tolerance
CREEP = 0.003  # a second, that it may slide
OUT_OF_REACH = 1e-4  # that a planted foot may be, once the hips are fitted
STILL_SPEED = 0.02  # a second: a point of a foot that is slower than this is planted
# Shares of the tolerance.
TRAVEL = 0.3  # for a bone that only carries travel, since the hips must make up for it
CONSTRAINED = 0.85  # on a rig whose constraints do a little more than a linkage knows
CONSTRAINED_PAWS = 0.5  # likewise, where they bend legs of three bones
SWING = 3.0  # the least between two extremes that are keyed for their own sake
REPLANT_SECONDS = 0.07  # over which a leg is bent back before and after a plant
STILL = 1e-5  # a channel that varies less than this is not fitted


class Curves(NamedTuple):
    """A bone's rotation and location, with their keys on the same frames."""

    rotation: Spline
    location: Spline


class _WatchedPoints(NamedTuple):
    """Points that a link carries, and how far each may stray."""

    link: int
    offsets: Array  # (frames, points, 3): from its head, as they should be
    limits: Array  # (points,), or one for each frame too
    creeps: Array | None  # (frames - 1, points): how much a point's error may change, on a leg


def place_points(body: Body, tips: Array, motion: Motion) -> tuple[Array, Array]:
    """(frames, points, 3): every joint, the `tips` of the last ones, and the soles. And the joint that carries each."""
    leaves = [joint for joint, children in enumerate(body.skeleton.children) if not children]
    ends = motion.positions[:, leaves] + quat.rotate(motion.rotations[:, leaves], tips[leaves])
    ankles = [leg.ankle for leg in body.legs for _ in range(2)]
    under = np.array([point for leg in body.legs for point in (leg.heel, leg.ball)])
    soles = motion.positions[:, ankles] + quat.rotate(body.from_rest(motion).rotations[:, ankles], under)
    return np.concatenate([motion.positions, ends, soles], axis=1), np.r_[np.arange(len(tips)), leaves, ankles]


def _spread_to_frames(steps: Array) -> Array:
    """For each frame, the larger of what is given for the steps into it and out of it."""
    none = np.zeros((1, *steps.shape[1:]), steps.dtype)
    return np.maximum(np.r_[none, steps], np.r_[steps, none])


@dataclass(eq=False)
class Thinning:
    linkage: Linkage
    values: list[Local]  # changed as it goes, to make up for the links that are fitted
    modes: Sequence[str]  # of each link's rotation
    motion: Motion  # in the world, from the stance: it shows when a foot is planted
    fps: float
    tolerance: float
    exact: Array  # frames on which every bone has a key
    fitted: World = field(default_factory=dict)

    def __post_init__(self) -> None:
        rig = self.linkage.rig
        self.body, self.skeleton = rig.body, rig.bones.skeleton
        self.true = self.linkage.world(self.values)
        tips = self.skeleton.tips - self.skeleton.rest
        self.points, self.owners = place_points(self.body, tips, self.linkage.motion(self.true))
        self.steps = norm(np.diff(place_points(self.body, tips, self.body.to_rest(self.motion))[0], axis=0))
        feet = [joint for leg in self.body.legs for joint in self.skeleton.subtree(leg.ankle)]
        self.stays = (self.steps * self.fps < STILL_SPEED * self.body.scale) & np.isin(self.owners, feet)
        self.planted = _spread_to_frames(self.stays)
        self.slides = [np.ptp(local.location, axis=0).max() > STILL for local in self.values]
        self.turns = [np.ptp(local.rotation, axis=0).max() > STILL for local in self.values]
        self.legs = [self.body.limb(leg) for leg in self.body.legs]
        if not all(link.is_joint for link in self.linkage.links):
            self.tolerance *= CONSTRAINED_PAWS if self.body.legs[0].paw else CONSTRAINED

    def curves(self) -> Work[dict[int, Curves]]:
        """The fitted curves of each link."""
        found: dict[int, Curves] = {}
        for n in self.linkage.order:
            if n not in found:
                found |= yield from self._fit(self._prepare_links(n))
        return found

    def _under(self, joint: int) -> Array:
        """Which points ride on a joint."""
        return np.isin(self.owners, self.skeleton.subtree(joint))

    def _is_down(self, leg: Limb) -> Array:
        return self.planted[:, self._under(leg.end)].any(axis=1)

    @cached_property
    def _replanting(self) -> dict[Limb, Array]:
        return {leg: envelope(self._is_down(leg) * 1.0, REPLANT_SECONDS * self.fps) for leg in self.legs}

    def _prepare_links(self, n: int) -> list[int]:
        """The links that share their keys with this one, their values made up for the links above them."""
        linkage, link = self.linkage, self.linkage.links[n]
        if link.parent is not None:
            wanted = linkage.local(n, self.true[n], self.fitted)
            self.values[n] = Local(
                wanted.rotation if self._makes_up(n) else self.values[n].rotation,
                wanted.location if self.slides[n] else self.values[n].location,
            )
        for leg in self.legs:
            if link.is_joint and link.joint == leg.top:
                links = linkage.leg_links(leg)
                for loose in (k for k in links[1:] if linkage.links[k].parent not in links):
                    self.values[loose] = linkage.local(loose, self.true[loose], self.fitted)
                foot = self.true[linkage.of_joint[leg.end]]
                self.values = linkage.replant(leg, self.values, self.fitted, foot, self._replanting[leg])
                return links
            if self._leg_held_by(n) is leg:
                joints = set(self.skeleton.subtree(leg.end)) - {link.joint}
                riding = [k for k, other in enumerate(linkage.links) if other.parent == n and other.joint in joints]
                return [n, *(k for k in riding if not linkage.links[k].is_joint)]
        return [n]

    def _leg_held_by(self, n: int) -> Limb | None:
        """The leg whose IK target this link is, if there is one."""
        link = self.linkage.links[n]
        return next((leg for leg in self.legs if link.is_target and link.joint in self.skeleton.subtree(leg.end)), None)

    def _makes_up(self, n: int) -> bool:
        """Whether a link has curves in which to make up for those above it."""
        return bool(self.turns[n] or self.slides[n])

    @cached_property
    def _shares(self) -> Array:
        """Each point's share of the tolerance. It grows along a limb as a random walk does, to all at the end."""
        skeleton, top = self.skeleton, self.body.top
        lengths = np.full(len(skeleton), HIPS_LENGTH * self.body.scale)
        for joint in skeleton.subtree(top)[1:]:
            lengths[joint] = lengths[skeleton.parents[joint]] + norm(skeleton.offsets[joint])
        reached = lengths[self.owners] + norm(self.points[0] - self.points[0, self.owners])
        longest = reached.copy()
        longest[: len(skeleton)] = [reached[self._under(joint)].max() for joint in range(len(skeleton))]
        return np.sqrt(reached / longest)

    def _points_carried_by(self, joint: int) -> Array:
        """Which points go wherever a joint's own bone takes them."""
        carried = self._under(joint)
        for below in self.skeleton.subtree(joint)[1:]:
            n = self.linkage.of_joint.get(below)
            if carried[below] and n is not None and self._makes_up(n):
                carried &= ~self._under(below)
                carried[below] = not self.slides[n]
        return carried

    def _watch(self, n: int, group: list[int]) -> _WatchedPoints:
        link, true = self.linkage.links[n], self.true[n]
        is_leg = len(group) > 1 or self._leg_held_by(n) is not None
        if is_leg or link.is_target:
            shares: Array = self._under(link.joint) * 1.0
            for later in group[group.index(n) + 1 :]:
                if (joint := self.linkage.links[later].joint) in self.skeleton.subtree(link.joint):
                    shares[self._under(joint)] = 0
        else:
            shares = self._shares * self._points_carried_by(link.joint) * link.is_joint
        chosen = np.flatnonzero(shares)
        limits = shares[chosen] * self.tolerance
        creeps = None
        if is_leg:
            limits = np.where(self.planted[:, chosen], np.minimum(limits, PLANTED * self.body.scale), limits)
            creeps = np.where(self.stays[:, chosen], self.steps[:, chosen] + CREEP * self.body.scale / self.fps, np.inf)
        girth = quat.rotate(true.turn[:, None], np.eye(3) * GIRTH * self.body.scale)
        only_travels = link.is_joint and link.joint in self.skeleton.chain_to(self.body.top)[:-1]
        own = np.full((*limits.shape[:-1], 3), self.tolerance * (TRAVEL if only_travels else 1))
        offsets = np.concatenate([self.points[:, chosen] - true.head[:, None], girth], axis=1)
        return _WatchedPoints(n, offsets, np.concatenate([limits, own], axis=-1), creeps)

    def _strain(self, watch: _WatchedPoints, placed: Placed) -> Array:
        true = self.true[watch.link]
        turned = quat.to_matrix(quat.delta(true.turn, placed.turn)) - np.eye(3)
        rows = zip(turned.swapaxes(0, 1), (placed.head - true.head).T, strict=True)
        errors = np.array([np.einsum("fpj,fj->fp", watch.offsets, row) + shift[:, None] for row, shift in rows])
        strain = (np.sqrt((errors**2).sum(axis=0)) / watch.limits).max(axis=1)
        if watch.creeps is None:
            return strain
        slides = np.sqrt((np.diff(errors[..., : watch.creeps.shape[1]], axis=1) ** 2).sum(axis=0))
        return np.maximum(strain, _spread_to_frames((slides / watch.creeps).max(axis=1, initial=0)))

    def _bent_limbs(self, n: int) -> list[tuple[Limb, float]]:
        """The limbs that must bend for this link's errors, and the share of the tolerance that their middles have."""
        link, links = self.linkage.links[n], self.linkage.links
        held = {other.joint for other in links if other.is_target}
        sides = "LR" if self.body.has_arms and not self.body.legs[0].paw else ""
        limbs = self.legs + [arm for arm in map(self.body.arm, sides) if arm.end in held]
        if not link.is_joint:
            return [(limb, 1.0) for limb in limbs if link.is_target and link.joint in self.skeleton.subtree(limb.end)]
        carried = self._points_carried_by(link.joint)
        limbs = [limb for limb in limbs if carried[limb.top] and link.joint != limb.top]
        return [(limb, self._shares[limb.middle]) for limb in limbs]

    def _limb_strain(self, n: int, placed: Placed, limb: Limb, share: float) -> Array:
        """How far the middles of limbs stray. A nearly straight one moves centimetres for a millimetre of reach."""
        top, middle, end = (self.points[:, joint] for joint in (limb.top, limb.middle, limb.end))
        if self.linkage.links[n].is_joint:
            ends = placed.carrying(self.true[n], top), end
        else:
            ends = self.fitted[self.linkage.of_joint[limb.top]].head, placed.carrying(self.true[n], end)
        bends = self.linkage.bends(limb, self.true)
        upper, _, _ = ik.place_bones(top, middle, end, top + ends[1] - ends[0], bends, hinged=False)
        strain = norm(ends[0] + upper - middle) / (share * self.tolerance)
        if limb not in self.legs:
            return strain
        short = norm(ends[1] - ends[0]) - norm(middle - top) - norm(end - middle)
        return np.maximum(strain, short * self._replanting[limb] / (OUT_OF_REACH * self.body.scale))

    def _fit(self, group: list[int]) -> Work[dict[int, Curves]]:
        parts = []
        for n in group:
            parts += [from_quaternions(quat.unroll(self.values[n].rotation), self.modes[n]), self.values[n].location]
        parts = [np.where(np.ptp(part, axis=0) > STILL, part, part[0]) for part in parts]
        columns, cuts = np.concatenate(parts, axis=1), np.cumsum([part.shape[1] for part in parts])[:-1]

        def place(values: Array) -> None:
            split = np.split(values, cuts, axis=1)
            for n, rotation, location in zip(group, split[::2], split[1::2], strict=True):
                local = Local(to_quaternions(rotation, self.modes[n]), location)
                self.fitted[n] = self.linkage.place_link(n, local, self.fitted)

        if np.ptp(columns, axis=0).any():
            watches, limbs = [self._watch(n, group) for n in group], self._bent_limbs(group[0])

            def strain(values: Array) -> Array:
                place(values)
                strains = [self._strain(watch, self.fitted[watch.link]) for watch in watches]
                strains += [self._limb_strain(group[0], self.fitted[group[0]], *limb) for limb in limbs]
                return np.max(strains, axis=0)

            first = self.linkage.links[group[0]]
            leg = next((leg for leg in self.legs if first.is_joint and first.joint == leg.top), None)
            leg = leg or self._leg_held_by(group[0])
            exacting = self._is_down(leg) if leg else None
            if exacting is not None and first.is_target:
                resting = exacting.copy()
                resting[np.r_[0, self.exact, -1]] = False
                columns = bezier.flatten_holds(columns, resting, strain)
            seeds = bezier.find_key_frames(columns, np.concatenate([self._least_swings(watch) for watch in watches]))
            spline = yield from bezier.fit(columns, np.r_[seeds, self.exact], strain, exacting)
        else:
            spline = Spline(np.zeros(1, np.int64), columns[:1], np.zeros_like(columns[:1]))
        place(spline.at(np.arange(len(columns))))
        values, slopes = np.split(spline.values, cuts, axis=1), np.split(spline.slopes, cuts, axis=1)
        splines = [Spline(spline.times, *each) for each in zip(values, slopes, strict=True)]
        return {n: Curves(*splines[2 * k : 2 * k + 2]) for k, n in enumerate(group)}

    def _least_swings(self, watch: _WatchedPoints) -> Array:
        """For each of a link's channels, the swing that can be seen."""
        swing, mode = SWING * self.tolerance, self.modes[watch.link]
        angle = swing / norm(watch.offsets[0]).max()
        rotation = np.full(4, angle / 2) if mode == "QUATERNION" else np.full(4 if mode == "AXIS_ANGLE" else 3, angle)
        return np.r_[rotation, np.full(3, swing / self.linkage.rig.place.scale)]
