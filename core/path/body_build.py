"""The room that a body needs, and what it can step onto."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.anatomy import joint_pair
from ..body.body import Body

STEEP_STAIR = 1.18  # times a usual stair's highest riser: what is no higher is a step wherever it leads
# Metres, for a body of adult size.
RADIUS = 0.28
HEIGHT = 1.8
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
