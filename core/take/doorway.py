"""Where one body stands to swing one door, and the lines on which it passes.

It reckons in the doorway's own plan: from the hinge, with the shut leaf along +X, and mirrored if need be so that the
door opens towards +Y. That side is the inside.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, norm, space_evenly, to_xy
from ..body.body import Body
from ..body.clearance import BodyBuild
from ..body.hands import find_hands
from ..errors import StridepathError
from ..navigation.doors import Door
from ..navigation.seats import sample_outline
from ..request.doors import EITHER, DoorCue, DoorPlan
from ..request.seats import Stance

# Metres, for a body of adult size.
SHOULDER_AHEAD = 0.08  # of the hips, as a hand reaches out
BEFORE_TOES = 0.12  # that a leaf keeps as it passes them
BY_JAMB = 0.1  # beyond the body's radius
TO_LATCH = 0.1  # from the middle of the way through, where one stands to push
GATE = 0.35  # either side of the doorway, between which the way is square to it

EASY_ARM = 0.87  # of its length
SQUEEZED = 0.8  # of the body's radius, that it needs at least
TRAILING = 1.1  # of its reach, by which the body stands short of the wide open leaf's edge
TO_HINGE = np.radians(18)  # from the way that one goes who pushes a door shut
# From the handle to one who pulls it, and from the best place to stand clear of the swing. The best are first.
PULLING_BEARINGS = np.radians([76, 90, 105, 120])
CLEARING_TURNS = np.radians([0, 8, 16, 24, 32])


@dataclass(frozen=True, eq=False)
class Doorway:
    door: Door
    body: Body
    way: int  # 1 if the door opens counter-clockwise, and -1 if clockwise

    def to_plan(self, places: Array | complex) -> Array:
        local = self.door.to_doorway(np.asarray(places))
        return local.real + 1j * self.way * local.imag

    def to_world(self, places: Array | complex) -> Array:
        local = np.asarray(places) if self.way > 0 else np.conj(places)
        return to_xy(self.door.hinge) + local * np.exp(1j * self.door.shut)

    def make_stance(self, place: complex, degrees: float) -> Stance:
        return Stance(complex(self.to_world(place)), self.door.shut + self.way * float(np.radians(degrees)))

    @cached_property
    def build(self) -> BodyBuild:
        return BodyBuild.of(self.body)

    @property
    def room(self) -> float:
        """The least metres from the hips to a leaf that swings past."""
        return max(self.build.radius, float(self.body.legs[0].tip[0]) + BEFORE_TOES * self.body.scale)

    @cached_property
    def reach(self) -> float:
        """Metres over the floor from the hips to a handle that is taken with ease."""
        hand = find_hands(self.body)["R"]
        arm = EASY_ARM * hand.arm_length + float(norm(hand.palm))
        drop = self.body.skeleton.rest[hand.arm.top, 2] - self.door.handle[1]
        level = np.sqrt(max(arm**2 - drop**2, 0)) + SHOULDER_AHEAD * self.body.scale
        return float(max(level, self.room + BEFORE_TOES * self.body.scale))

    @property
    def lane(self) -> float:
        """Metres from the hinge at which the doorway is passed."""
        width = self.door.width
        return max((width + np.ptp(self.door.sides)) / 2, width - self.build.radius - BY_JAMB * self.body.scale)

    @cached_property
    def outline(self) -> Array:
        """Points along the edges of what stands about the door."""
        near, floor = self.door.surroundings.firm(self.body.scale), self.door.hinge[2]
        is_in_way = (near.high[:, 2] > floor + self.build.stair) & (near.low[:, 2] < floor + self.build.height)
        return self.to_plan(sample_outline(near.faces[is_in_way], self.body.scale / 2))

    def locate_handle(self, angle: float, face: int) -> complex:
        """Where a palm is on the handle of one face, with the door open by so many radians."""
        across = self.way * self.door.sides[self.way * face > 0] + face * self.door.palm_off
        return complex((self.door.handle[0] + 1j * across) * np.exp(1j * angle))

    def measure_clearance(self, places: Array, angle: float | None = None) -> Array:
        """Metres from each place to the set, and to the leaf too if that is given an angle."""
        leaf = () if angle is None else space_evenly(0j, self.door.width * np.exp(1j * angle), self.build.cell / 2)
        return np.abs(places[:, None] - np.r_[self.outline, leaf]).min(axis=1, initial=np.inf)

    def plan_swing(self, cue: DoorCue, angles: tuple[float, float], face: int, comes: int, full: str) -> DoorPlan:
        """The stances and the hand for a swing. `comes` is 1 from the inside, and `full` names the busy hands."""
        opens, narrow, wide = angles[1] > angles[0], min(angles), max(angles)
        best = "R" if self.way > 0 else "L"  # at the hinge from the inside, and at the handle from the outside
        hand = self._choose_hand(cue, best, full)
        if face > 0:
            stances = [self._stand_to_pull(cue, narrow), self._stand_clear(cue, wide)]
            stances = stances if opens else self._face_onward(stances[::-1])
        elif opens:
            stances = [self.make_stance(self._stand_to_push(narrow), 90)]
        else:
            stances = self._back_out(wide, is_side_on=comes > 0 and hand == best)
        return DoorPlan(self.way, angles, face, hand, tuple(stances))

    def step_in(self, angle: float) -> Stance:
        """Where one who pushes the door open to this angle, and goes no further, follows it to."""
        return self.make_stance(self.lane + 1j * self.door.width / 2 * (np.sin(min(angle, np.pi / 2)) - 0.85), 100)

    def list_gates(self, start: complex, end: complex, angle: float) -> list[complex]:
        """The corners that lead a way between two places through the doorway, and past the leaf at this angle."""
        low, high = sorted((start, end), key=np.imag)
        gate = GATE * self.body.scale
        if low.imag > gate or high.imag < -gate:
            return []
        edge, berth = self.door.width * np.exp(1j * angle), self.build.radius + self.build.spare
        past_edge = max(self.lane, edge.real + berth) + 1j * edge.imag
        gates = [self.lane - 1j * gate, self.lane + 1j * gate]
        gates += [past_edge] if angle > np.pi / 4 and (high.real < past_edge.real or edge.real > 0.1 * berth) else []
        gates = [place for place in gates if low.imag + gate / 2 < place.imag < high.imag - gate / 2]
        return gates[:: 1 if low is start else -1]

    def _choose_hand(self, cue: DoorCue, best: str, full: str) -> str:
        asked = [best, "LR".replace(best, "")] if cue.with_hand == EITHER else [cue.with_hand]
        if free := [side for side in asked if side not in full]:
            return free[0]
        lacking = "no hand is free" if cue.with_hand == EITHER else f"hand {cue.with_hand} is full"
        raise StridepathError(f"The {cue} is to {cue.verb} {cue.door_name!r}, and {lacking}. Put something down first")

    def _stand_to_push(self, angle: float) -> complex:
        handle = self.locate_handle(angle, -1)
        aside = min(self.lane + TO_LATCH * self.body.scale, self.door.handle[0])
        back = np.sqrt(max(self.reach**2 - (handle.real - aside) ** 2, self.room**2))
        return complex(aside, handle.imag - back)

    def _stand_to_pull(self, cue: DoorCue, angle: float) -> Stance:
        places = self.locate_handle(angle, 1) + self.reach * np.exp(1j * (angle + PULLING_BEARINGS))
        return self.make_stance(self._pick_free(cue, places), np.degrees(angle) - 95)

    def _stand_clear(self, cue: DoorCue, angle: float) -> Stance:
        """Just outside the swing, with the edge of the leaf in reach when that is at this angle."""
        radius = self.door.width + self.room
        bearing = max(angle - TRAILING * self.reach / radius, angle / 2)
        place = self._pick_free(cue, radius * np.exp(1j * (bearing + CLEARING_TURNS)))
        return self.make_stance(place, np.degrees(np.angle(place)) - 165)

    def _face_onward(self, stances: list[Stance]) -> list[Stance]:
        """The stances, turned so that the steps between them go straight on and keep out of the swing."""
        facing = float(np.angle(stances[-1].place - stances[0].place)) - self.way * TO_HINGE
        return [stance._replace(facing=facing) for stance in stances]

    def _back_out(self, angle: float, is_side_on: bool) -> list[Stance]:
        """The stances of one who draws the door shut from the outside: side on in passing, or else backward."""
        first = self.locate_handle(angle, -1) + self.reach * np.exp(1j * (angle - np.radians(130)))
        is_round_jamb = first.real < self.lane - self.build.radius / 2
        first = first if is_round_jamb else max(first.real, self.lane) + 1j * first.imag
        facings = (180, 185, 180) if is_side_on else (np.degrees(angle) + 35, 115, 100)
        places = [first, self.lane + 1j * GATE * self.body.scale, self._stand_to_push(0)]
        stances = [self.make_stance(*each) for each in zip(places, facings, strict=True)]
        return stances if is_round_jamb else stances[::2]

    def _pick_free(self, cue: DoorCue, places: Iterable[complex]) -> complex:
        """The first of these places with room for the body, or else the one with the most."""
        tried = np.array(places)
        clearance = np.minimum(self.measure_clearance(tried), self.build.radius + self.build.spare / 2)
        if clearance.max() < self.build.legs:
            raise StridepathError(
                f"The {cue} has no room to stand and {cue.verb} {cue.door_name!r}. Clear the floor where it swings"
            )
        return complex(tried[clearance.argmax()])
