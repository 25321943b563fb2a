"""What every paired act has: two partners, the places that it wants them in, and a part for each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, to_xy, to_xyz, wrap
from ...body.body import Body
from ...body.clearance import BodyBuild
from ...body.hands import Hand, find_hands
from ...body.parts import find_eyes
from ...body.seat_fit import Sitter
from ...errors import StridepathError
from ...request.acting import Carry, Look
from ...request.aims import Place, Point
from ...request.cues import BaseCue
from ...request.shot import Clock
from ...take.glances import EYES_OVER_HEAD
from ...take.performer import Performer

SEATED_TURN = np.radians(70)  # from the way that a seat faces, within which one deals with another from it
CLOSEST = 0.85  # of their two radii, between the hips of two who face each other
NODDING = 0.17  # metres that an adult keeps free before its face
EYES_ON_HEAD = 0.36  # of the way from the head's joint to its crown


@dataclass(frozen=True, eq=False)
class Partner:
    name: str
    performer: Performer
    feet: Array  # the point of the floor under the hips
    facing: float = 0.0  # of the seat, for one who sits
    seat_height: float | None = None  # metres over the floor, for one who sits
    holds: tuple[Carry, ...] = ()  # the aimed cues of what is in hand, which have no end yet
    at: float = 0.0  # metres along its own path, which only `direct` needs

    @property
    def body(self) -> Body:
        return self.performer.body

    @property
    def place(self) -> complex:
        return complex(to_xy(self.feet))

    @property
    def is_seated(self) -> bool:
        return self.seat_height is not None

    def hand(self, side: str) -> Hand:
        if side not in (hands := find_hands(self.body)):
            raise StridepathError(f"This needs hands, and {self.name!r} has none that are free")
        return hands[side]

    def locate_joint(self, joint: int) -> Array:
        """Roughly where a joint of the trunk or the head is in the world."""
        body, rest = self.body, self.body.skeleton.rest
        hips = body.hip_height if self.seat_height is None else self.seat_height + Sitter(body).flesh
        offset = rest[joint] - body.hips(rest)
        return self.feet + to_xyz(to_xy(offset) * np.exp(1j * self.facing), hips + offset[2])

    def bearing_of(self, other: "Partner") -> float:
        return float(np.angle(other.place - self.place))

    def look_at(self, other: "Partner", frames: tuple[int, int], aside: Array = 0 * Z) -> list[Look]:
        """A look into the other's eyes, or `aside` from them. With no eyes of its own, it looks from its head joint."""
        if not self.body.neck:
            return []
        over = _measure_eye_level(other.body) - _measure_eye_level(self.body) * (not find_eyes(self.body))
        eyes = as_place(other.locate_joint(other.body.head) + over * Z + aside)
        return [Look(eyes, frames=frames, aim=Point(eyes))]


class ActPlace(NamedTuple):
    """Where one partner begins an act and where that leaves it, as complex metres."""

    place: complex
    facing: float
    end: complex


class Part(NamedTuple):
    """What one partner does in an act."""

    cues: list[BaseCue]  # with any Carry of the partner's `holds` that ends in the act
    holds: tuple[Carry, ...]  # what is in hand afterwards, in place of the partner's `holds`


@dataclass(frozen=True, eq=False)
class PairedAct:
    seconds: float
    gap: float  # metres between their hips, for those who walk up to each other
    farthest: float  # likewise, from where they need not

    may_sit = True  # whether it can be done from a seat
    moves_them = False  # whether its own cues take them from their stands to the ends, in place of a wait

    def can_stay(self, first: Partner, second: Partner) -> bool:
        """Whether they can do it from where they are, once whoever is standing has turned."""
        for one, other in ((first, second), (second, first)):
            if one.is_seated and not (self.may_sit and abs(wrap(one.bearing_of(other) - one.facing)) < SEATED_TURN):
                return False
        return measure_least_gap(first, second) <= abs(second.place - first.place) <= self.farthest

    def arrange(self, middle: complex, toward: float) -> tuple[ActPlace, ActPlace]:
        """Their stands on either side of a place. The second's lies in the direction `toward` from the first's."""
        first, second = (middle + side * self.gap / 2 * complex(np.exp(1j * toward)) for side in (-1, 1))
        return ActPlace(first, self.face(first, second), first), ActPlace(second, self.face(second, first), second)

    def face(self, place: complex, other: complex) -> float:
        """The way that a partner faces who stands at `place`, with the other at `other`."""
        return float(np.angle(other - place))

    def direct(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        """Their parts, for partners who are in their places and have turned by the clock's first frame."""
        raise NotImplementedError


def measure_least_gap(first: Partner, second: Partner) -> float:
    """The metres between the hips of two who face each other, that keep their bodies and their heads apart."""
    bodies = first.body, second.body
    fronts = sum(_measure_front(body) + NODDING * body.scale for body in bodies)
    return max(CLOSEST * sum(BodyBuild.of(body).radius for body in bodies), fronts)


def _measure_front(body: Body) -> float:
    """Metres by which the mesh of the trunk or the head stands out before the hips."""
    rest, solids = body.skeleton.rest, body.flesh.solids if body.flesh else ()
    fronts = [rest[solid.joint, 0] + solid.box[0] for solid in solids if solid.joint in (*body.spine, *body.neck)]
    return float(max(fronts, default=0) - body.hips(rest)[0])


def _measure_eye_level(body: Body) -> float:
    """Metres from the head's joint up to the eyes, which a large head has far higher."""
    if eyes := find_eyes(body):
        return float(body.skeleton.rest[eyes[0], 2] - body.skeleton.rest[body.head, 2])
    crowns = [solid.box[2] for solid in (body.flesh.solids if body.flesh else ()) if solid.joint == body.head]
    return float(max([EYES_OVER_HEAD * body.scale, *(EYES_ON_HEAD * crown for crown in crowns)]))


def as_place(point: Array) -> Place:
    x, y, z = point.tolist()
    return x, y, z
