"""The room that a body needs, and what it can step onto. Takes in a set, companies, crowds and agents all go by it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z
from ..motion import quat
from ..motion.skeleton import Motion
from .anatomy import joint_pair
from .body import Body

STEEP_STAIR = 1.18  # times a usual stair's highest riser: what is no higher is a step wherever it leads
# Metres, for a body of adult size.
RADIUS = 0.28
HEIGHT = 1.8
GIRTH = 0.225  # from the hips to the outside of a body that has no mesh to measure
SHOULDER = 0.04  # of flesh outside the joint, where no mesh shows it
ARM = 0.1  # that a hanging arm adds beside the shoulder joint, or the trunk
CROWN = 0.2  # above the head's joint, where no mesh shows it
SPARE = 0.15  # beyond the radius, for sway and the swing of the arms
COMFORT = 0.4  # likewise, that one keeps by choice
HANDS = 0.6  # what is lower than this is in the way of the legs alone
CELL = 0.1
# Stairs are built for adults, so these shrink only for a body that is too small for them.
STAIR = 0.23  # the highest riser that is taken without a thought
HIGH_STEP = 0.36  # and where there is no other way
STAIR_PER_SIZE = 0.5
CLAMBER = 0.7  # in sizes: the highest ledge that a drawn curve may lead onto

MOST_REACH = 2.0  # times its size
LEGS = 0.6  # of the radius
LENGTH_SHARE = 0.1  # of a trunk on four legs, which swings out in a bend
SLOPE = 0.7  # how far the normal of the steepest floor rises: about 45 degrees
BANK = 0.3  # and of the steepest that a drawn curve may lead over


@dataclass(frozen=True)
class BodyBuild:
    """A body's radius and height for navigation, and the steps and slopes that it takes."""

    scale: float  # beside an adult's
    radius: float  # metres, arms included
    height: float
    strains: bool = False  # takes high steps too, though not onto furniture
    is_led: bool = False  # along a drawn curve, so that it does not mind the floor's edge

    @staticmethod
    def adult(scale: float = 1.0) -> "BodyBuild":
        return BodyBuild(scale, RADIUS * scale, HEIGHT * scale)

    @staticmethod
    def of(body: Body) -> "BodyBuild":
        rest, scale = body.skeleton.rest, body.scale
        tops = [leg.hip for leg in body.legs] + (list(joint_pair(body.roles, "upper_arm")) if body.has_arms else [])
        radius = np.abs(rest[tops, 1]).max() + ARM * scale
        height = rest[[body.chest, *tops, *body.neck], 2].max() + CROWN * scale
        for solid in body.flesh.solids if body.flesh else ():
            _, left, up, _, right, _ = solid.box
            _, y, z = rest[solid.joint]
            beside = 0 if solid.joint in body.neck else ARM * scale
            radius = max(radius, y + left + beside, right - y + beside)
            height = max(height, z + up)
        if len(body.legs) > 2:
            radius += LENGTH_SHARE * np.ptp(rest[tops, 0])
        return BodyBuild(float(scale), float(radius), float(height))

    def allow_high_steps(self) -> "BodyBuild":
        return replace(self, strains=True)

    def lead_along_curve(self) -> "BodyBuild":
        return replace(self, is_led=True)

    @property
    def stair(self) -> float:
        return min(STAIR * max(self.scale, 1), STAIR_PER_SIZE * self.scale)

    @property
    def step(self) -> float:
        """The highest step that the body takes, in metres."""
        if not self.strains:
            return self.stair
        return CLAMBER * self.scale if self.is_led else self.high_step

    @property
    def high_step(self) -> float:
        return min(HIGH_STEP * max(self.scale, 1), CLAMBER * self.scale)

    @property
    def steepest(self) -> float:
        return BANK if self.strains and self.is_led else SLOPE

    @property
    def legs(self) -> float:
        """The body's radius below the hands, in metres."""
        return LEGS * self.radius

    @property
    def hands(self) -> float:
        return HANDS * self.scale

    @property
    def spare(self) -> float:
        return SPARE * self.scale

    @property
    def comfort(self) -> float:
        """The clearance beyond which more is of no worth."""
        return self.radius + COMFORT * self.scale

    @property
    def reach(self) -> float:
        """The factor for distances across a room. It shrinks less than the body, since furniture does not shrink."""
        return min(max(self.scale, self.scale**0.5), MOST_REACH * self.scale)

    @property
    def cell(self) -> float:
        return min(CELL * self.reach, self.radius / 2)


def locate_balls(body: Body, motion: Motion) -> tuple[Array, Array]:
    """The chest and the head as two balls: their (frames, 2, 3) middles, and their radii."""
    joints = [body.chest, body.roles.get("head", body.chest)]
    boxes = {solid.joint: solid.box for solid in body.flesh.solids} if body.flesh else {}
    bare = CROWN * body.scale / 2 * np.r_[1 + Z, 1 - Z]
    high, low = np.split(np.array([boxes.get(joint, bare) for joint in joints]), 2, axis=1)
    middles = motion.positions[:, joints] + quat.rotate(motion.rotations[:, joints], (high - low) / 2)
    return middles, np.median(high + low, axis=1) / 2


class Bulk(NamedTuple):
    """The room that a body takes on the floor, in metres from its hips."""

    size: float  # beside an adult's
    radius: float  # with its arms at its sides
    left: float  # as it walks, with whatever it holds
    right: float
    front: float
    back: float
    step: float  # how far it goes in one


class Clearance(NamedTuple):
    """A body, with where its hands and its props get to as it goes along +X, in complex metres from its hips."""

    body: Body
    hands: Array = np.zeros(0, complex)
    worn: Array = np.zeros(0, complex)

    @property
    def reach(self) -> float:
        """The furthest that what is worn gets from the hips, in any direction."""
        return float(np.abs(self.worn).max(initial=0))

    @property
    def build(self) -> BodyBuild:
        """The body's build, as wide as what it wears, which is what counts at a door."""
        bare = BodyBuild.of(self.body)
        return replace(bare, radius=float(np.abs(self.worn.imag).max(initial=bare.radius)))

    @property
    def girth(self) -> float:
        """The radius of its disc in a crowd: to the outside of its head, its hanging hands and what it wears."""
        body = self.body
        rest, scale = body.skeleton.rest, body.scale
        shoulders = np.abs(rest[joint_pair(body.roles, "upper_arm" if body.has_arms else "thigh"), 1]).max()
        widths = [self.reach, GIRTH * scale, shoulders + SHOULDER * scale]
        if len(body.legs) > 2:  # its length matters more: two of these keep its nose from another's hips
            widths.append(rest[[body.chest, *body.neck], 0].max() / 2)
        if body.flesh:
            palms = [hand.deform(body.skeleton.still())[0] for hand in body.flesh.hands.values()]
            thickness = max(np.ptp(points[:, 2]) for points in palms)
            for solid in body.flesh.solids:
                _, left, _, _, right, _ = solid.box
                side = max(rest[solid.joint, 1] + left, right - rest[solid.joint, 1])
                widths.append(side + thickness if solid.joint in (body.pelvis, *body.spine) else side)
        return float(max(widths))

    def measure_bulk(self, step: float) -> Bulk:
        """Its extents in a company, when it takes steps of so many metres."""
        body, radius = self.body, BodyBuild.of(self.body).radius
        joints = body.skeleton.rest[:, 0] - body.hips(body.skeleton.rest)[0]
        soles = [joints[leg.ankle] + end[0] for leg in body.legs for end in (leg.heel, leg.tip)]
        across, ahead = np.r_[self.hands.imag, self.worn.imag, radius, -radius], np.r_[joints, soles, self.worn.real]
        return Bulk(body.scale, radius, across.max(), -across.min(), ahead.max(), -ahead.min(), step)
