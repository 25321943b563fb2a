"""Plans how a seat is got onto when there is no room to stand before it: it is pulled out, or entered from the side."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, space_evenly, to_xy, to_xyz
from ..body.body import Body
from ..body.hands import find_hands
from ..body.seat_fit import SeatFit, Sitter
from ..errors import StridepathError
from ..navigation.seats import SeatSpot
from ..navigation.tables import MeasuredTable, SeatSpace
from ..request.prop_moves import Handhold
from ..request.seats import ALWAYS, NEVER, ON_ARMREST, ChairPull, Perch, SeatSides, Sit, Stance, TableTop

# Metres, for a body of adult size. Those that keep the trunk clear grow with its bulk.
STANDING_GAP = 0.33  # between a seat and a table, in which one can stand
PULLED_GAP = 0.26  # beyond the body's girth, that a chair is pulled out to
BELLY_ROOM = 0.07  # likewise, from the hips to the table
KNEES_UNDER = 0.08  # the table's edge, at least
KNEE = 0.06  # of flesh, over its joint and before it
BESIDE_CHAIR = 0.3  # where one stands to pull it
PULLING_PLACES = np.array([-0.1, -0.25, -0.4])  # ahead of its front edge, once it is out
ROUND_CORNER = (0.17, (0.07, 0.0, 0.2))  # ahead of that corner, and the places outside it, that are stepped through
LEG_ROOM = 0.17  # from the middle of the body to other furniture
BODY_ROOM = 0.24  # likewise, where it stands and turns
ELBOW_ROOM = 0.27  # from the hips to the back of a seat that is sat on sideways
FROM_CORNER = 0.07  # of the hand, on the chair's back
LONGEST_SCOOT = 0.36
STEP_UP = 0.2  # from the end of the walk to where the feet are for sitting down sideways
OFF_FOOTREST = (0.04, 0.2, 0.48)  # the hips behind the seat's edge and inside the footrest's, and the feet before them
LEGS_OUT = 0.6  # from the hips to ankles that lie on a footrest
# Metres, whatever the body's size, since furniture is built for adults.
OVER_SEAT = (-0.12, 0.55)  # the heights of a table
LARGEST_CHAIR = 0.85  # each way
FURTHER_PULLS = np.arange(0, 0.65, 0.1)  # that get a chair clear of its neighbours
TOP_RAIL = 0.05
ARMREST = 0.08  # over the seat

HOLD_BELOW_SHOULDER = 0.5  # of the arm's length, at least, which is about where the elbow hangs
ARM_SAMPLES = 40  # across half of a seat
# From facing the table, while pulling with the hand that is then nearer the chair's back, and with the other.
TO_THE_CHAIR = np.radians([60, 150])
PULLING_HANDS = {1: "RL", -1: "LR"}  # in that order, for one who stands at its left and at its right
PULLING_SLACK = np.radians(25)
SIDEWAYS = np.radians(90)
OVER_FOOTREST = np.radians(50)
WIDEST_SWIVEL = np.radians(50)  # in one scoot


class Access(NamedTuple):
    """A way onto a seat, in the world."""

    place: complex  # where the walk ends
    perches: list[Perch]
    pull: ChairPull | None = None


@dataclass(frozen=True, eq=False)
class AccessPlanner:
    """One seat and what stands about it. It reckons in the seat's space, and gives its plans in the world."""

    cue: Sit
    body: Body
    spot: SeatSpot
    fit: SeatFit
    floor: float
    top: float  # of the seat, over the floor
    others: SeatSpace  # the furniture about it
    outline: Array  # complex points along the edges of that
    comes_from: complex  # in the world
    full_hands: str

    @cached_property
    def sitter(self) -> Sitter:
        return Sitter(self.body)

    @cached_property
    def seat(self) -> SeatSpace:
        assert self.cue.faces is not None
        return SeatSpace.of(self.cue.faces, self.spot, self.floor)

    @cached_property
    def table(self) -> MeasuredTable | None:
        return self.others.find_table(self.top + OVER_SEAT[0], self.top + OVER_SEAT[1])

    @property
    def table_top(self) -> TableTop | None:
        """The table, if it is high enough to rest the hands on."""
        if self.table is None or self.table.height < self.top + 2 * self.sitter.flesh:
            return None
        return TableTop(self.to_world(self.table.edge), self.floor + self.table.height)

    @property
    def half_width(self) -> float:
        low, high = self.seat.bound()
        return (high - low).imag / 2

    def find_sides_to_hold(self) -> SeatSides:
        """Where the hands of one who draws the seat in hold it: on its arms, or else at its sides."""
        across = np.linspace(0, self.half_width, ARM_SAMPLES)
        ahead = ON_ARMREST * self.sitter.scale - self.fit.depth
        tops = self.seat.measure_tops(ahead + 1j * across, self.top + OVER_SEAT[1])
        if tops.max() < self.top + ARMREST:
            return SeatSides(self.half_width)
        nearest = across[tops > tops.max() - TOP_RAIL][0]
        return SeatSides(min(nearest + FROM_CORNER / 2, (nearest + self.half_width) / 2), self.floor + tops.max())

    @property
    def sides(self) -> list[int]:
        """1 for the seat's left and -1 for its right, with the one that is nearer the way there first."""
        coming = (self.comes_from - self.spot.edge) / self.spot.forward
        return sorted((1, -1), key=lambda side: abs(coming - 1j * self.find_side(side)) + abs(self.find_side(side)))

    def find_side(self, side: int) -> float:
        return self.seat.bound()[side > 0].imag

    def to_world(self, place: complex) -> complex:
        return complex(self.spot.edge + place * self.spot.forward)

    def make_perch(self, hips: complex, facing: float = 0.0, shift: float = 0.0, ahead: float | None = None) -> Perch:
        """The perch with its hips at this place on a seat that is `shift` ahead, and its feet so far before those."""
        ahead = self.fit.depth + self.fit.ankles if ahead is None else ahead
        feet = to_xyz(self.to_world(hips + shift + ahead * np.exp(1j * facing)), self.floor)
        seated = to_xyz(self.to_world(hips + shift), self.floor + self.top + self.sitter.flesh)
        return Perch(seated, feet, self.spot.facing + facing, shift * self.spot.forward)

    def plan(self) -> Access | None:
        """The way onto a seat at a table, or with a footrest. None if it is simply sat on from the front."""
        if self.spot.footrest:
            return self.enter_past_footrest(self.spot.footrest)
        table, sitter, cue = self.table, self.sitter, self.cue
        low, high = self.seat.bound()
        is_chair = max((high - low).real, (high - low).imag) < LARGEST_CHAIR * max(sitter.scale, 1)
        may_move = cue.is_movable and cue.pull != NEVER and is_chair and self.spot.footing is None
        if table is None:
            return None
        has_room = table.edge - self.spot.jut >= STANDING_GAP * sitter.bulk
        if has_room and not (may_move and cue.pull == ALWAYS):
            return None
        nearest, apart = self.measure_nearest(table), table.edge + self.fit.depth
        drawn = apart - float(np.clip(apart, nearest, max(nearest, sitter.thigh - KNEES_UNDER * sitter.scale)))
        if cue.starts_seated and apart > nearest - KNEE * sitter.scale:  # it is on the seat already
            drawn = 0.0
        if has_room:
            return Access(self.to_world(self.spot.jut + STANDING_GAP * sitter.scale / 2), self.draw_in(0.0, drawn))
        fits = apart > nearest - BELLY_ROOM * sitter.scale
        from_side = self.enter_from_side() if fits else None
        if may_move and not (self.fit.hangs and from_side) and (pulled := self.pull_out(table, drawn)):
            return pulled
        if from_side is None and table.edge < sitter.girth:
            raise self.explain_refusal(may_move, is_chair)
        return from_side

    def measure_nearest(self, table: MeasuredTable) -> float:
        """The least metres from the hips to the table's edge, for the belly, the knees and the toes."""
        sitter, scale = self.sitter, self.sitter.scale
        knees = max(sitter.knee_height, self.top + sitter.flesh * (self.fit.hangs or 0.5)) + KNEE * scale
        start, aside = min(table.edge, 0) - KNEE, sitter.hip_width / 2
        knee_room, toe_room = (
            self.others.measure_room(start, aside, heights) - table.edge
            for heights in (np.linspace(knees / 2, knees, 12), np.linspace(KNEE * scale, knees / 2, 4))
        )
        knee_room = knee_room if table.height > knees else 0.0
        toes = self.fit.depth + self.fit.ankles + sitter.toes
        return max(sitter.girth + BELLY_ROOM * sitter.bulk, sitter.thigh + KNEE * scale - knee_room, toes - toe_room)

    def draw_in(self, out: float, drawn: float) -> list[Perch]:
        """The perches by which a chair goes from one shift to another, with its sitter."""
        count = int(np.ceil(abs(drawn - out) / (LONGEST_SCOOT * self.sitter.scale) - 0.1))
        return [self.make_perch(-self.fit.depth, shift=shift) for shift in np.linspace(out, drawn, count + 1).tolist()]

    def measure_clearance(self, *corners: complex) -> float:
        """The least metres from other furniture to a line through these places."""
        spacing = LEG_ROOM * self.sitter.scale / 3
        lines = [space_evenly(*ends, spacing) for ends in zip(corners, corners[1:], strict=False)]
        return float(np.abs(np.concatenate([corners, *lines])[:, None] - self.outline).min(initial=np.inf))

    def pull_out(self, table: MeasuredTable, drawn: float) -> Access | None:
        """The shortest pull that leaves a way round the chair's corner, past any neighbours. None if there is none."""
        sitter, scale, (low, high) = self.sitter, self.sitter.scale, self.seat.bound()
        least = min(table.edge - self.spot.jut - sitter.girth - PULLED_GAP * sitter.bulk, drawn)
        behind = self.outline[(self.outline.real < low.real) & (np.abs(self.outline.imag) < self.half_width)]
        furthest = behind.real.max(initial=-np.inf) - low.real
        if not (free := [hand for hand in find_hands(self.body) if hand not in self.full_hands]):
            return None
        sides = sorted(self.sides, key=lambda side: PULLING_HANDS[side][0] not in free)
        for out, side in product((least - FURTHER_PULLS).tolist(), sides):
            front, edge = high.real + out, self.find_side(side)
            for ahead, outside in product(PULLING_PLACES * scale, np.array(ROUND_CORNER[1]) * sitter.bulk):
                stand = complex(front + ahead, edge + side * BESIDE_CHAIR * sitter.bulk)
                via = complex(front + ROUND_CORNER[0] * sitter.bulk, edge + side * outside)
                has_room = out > furthest and self.measure_clearance(stand) > BODY_ROOM * sitter.bulk
                if has_room and self.measure_clearance(stand, via, via.real) > LEG_ROOM * scale:
                    hand = next(hand for hand in PULLING_HANDS[side] if hand in free)
                    turn = side * TO_THE_CHAIR[PULLING_HANDS[side].index(hand)]
                    stance = Stance(self.to_world(stand), self.spot.facing - turn, PULLING_SLACK)
                    passing, hold = Stance(self.to_world(via), self.spot.facing), self.find_hold(side, hand)
                    return Access(stance.place, self.draw_in(out, drawn), ChairPull(stance, hold, passing))
        return None

    def find_hold(self, side: int, hand: str) -> Handhold:
        """Where one who stands at this side takes the chair with this hand: by the top of its back, if it can."""
        corners, is_nearer = self.seat.faces.reshape(-1, 3), hand == PULLING_HANDS[side][0]
        top = corners[:, 2].max()
        rail = to_xy(corners[corners[:, 2] > top - TOP_RAIL])
        shoulder, arm = self.body.hip_height + self.sitter.trunk, find_hands(self.body)[hand].arm_length
        edge, height = (side * rail.imag).max(), min(top, shoulder - HOLD_BELOW_SHOULDER * arm)
        rear = min(rail.real.mean(), rail.real.min() + FROM_CORNER)
        place, inward = complex(rear, side * (edge - FROM_CORNER * (height == top))), -1j * side * self.spot.forward
        along, normal = to_xyz(inward + self.spot.forward * is_nearer, -0.3), -Z
        if height < top and (sides := self.find_sides_to_hold()).armrests is not None:  # by an arm, which is in the way
            place, height = complex(rear / 2, side * sides.aside), sides.armrests - self.floor
        elif height < top:  # by the side of a back that is too high
            along, normal = to_xyz(inward, 0.3), to_xyz(self.spot.forward * (1 if is_nearer else -1))
        return Handhold(hand, to_xyz(self.to_world(place), self.floor + height), along, normal)

    def enter_from_side(self) -> Access | None:
        """Sits down on an open side of the seat, swings the knees under the table, and slides along to the spot."""
        sitter, scale, depth = self.sitter, self.sitter.scale, self.fit.depth
        for side in self.sides:
            edge = self.find_side(side)
            behind = float(np.clip(self.spot.back - ELBOW_ROOM * sitter.bulk, sitter.half_width, depth))
            hips = complex(-behind, side * max(side * edge - depth, 0))
            first = self.make_perch(hips, side * SIDEWAYS, ahead=abs(edge - hips.imag) + self.fit.ankles)
            feet = complex(to_xy(first.feet) - self.spot.edge) / self.spot.forward
            stand = feet + side * 1j * STEP_UP * scale
            lap = np.linspace(hips.imag, edge - side * 1e-3, 12)[:, None] * 1j + np.array([-depth, -depth / 3])
            is_open = self.seat.measure_tops(lap, self.top + OVER_SEAT[1]).max() < self.top + ARMREST
            if is_open and self.measure_clearance(feet, stand) > LEG_ROOM * scale:
                turns = np.linspace(side * SIDEWAYS, 0, 1 + int(np.ceil(SIDEWAYS / WIDEST_SWIVEL)))[1:-1]
                turning = [self.make_perch(hips, turn, ahead=self.clear_corner(hips, edge)) for turn in turns.tolist()]
                return Access(self.to_world(stand), [first, *turning, *self.slide_along(hips.imag)])
        return None

    def clear_corner(self, hips: complex, edge: float) -> float:
        """The metres from these hips at which feet stand clear of the seat's front corner."""
        return max(abs(complex(self.spot.jut, edge) - hips) + 2 * self.sitter.heel, self.fit.depth + self.fit.ankles)

    def slide_along(self, aside: float, ahead: float | None = None) -> list[Perch]:
        """The perches from so far to the left of the spot to the spot itself. A short way is not worth a scoot."""
        count = int(np.ceil(abs(aside) / (LONGEST_SCOOT * self.sitter.scale) - 0.5))
        places = np.linspace(aside, 0, count + 1).tolist() if count > 0 else [0.0]
        return [self.make_perch(complex(-self.fit.depth, place), ahead=ahead) for place in places]

    def enter_past_footrest(self, footrest: tuple[float, float]) -> Access:
        """Sits down on a front corner of the seat, with the feet beside the footrest, and swings the legs up on it."""
        scale, (length, height) = self.sitter.scale, footrest
        behind, inside, ahead = np.array(OFF_FOOTREST) * scale
        ends = to_xy(self.seat.faces[self.seat.faces[..., 0].max(axis=1) > length / 2]).imag
        choices = []
        for side in self.sides:
            hips = complex(-behind, side * max((side * ends).max() - inside, 0))
            reach = max(ahead, ((side * ends).max() - abs(hips.imag) + LEG_ROOM * scale) / np.sin(OVER_FOOTREST))
            stand = hips + reach * np.exp(1j * side * OVER_FOOTREST) + side * 1j * STEP_UP * scale
            choices.append((self.measure_clearance(stand) < BODY_ROOM * scale, side, hips, reach, stand))
        _, side, hips, reach, stand = min(choices, key=lambda choice: choice[0])
        out = min(LEGS_OUT * scale, self.fit.depth + length - self.sitter.toes / 2)
        raised = [perch._replace(feet=perch.feet + Z * height) for perch in self.slide_along(hips.imag, out)]
        first = self.make_perch(hips, side * OVER_FOOTREST, ahead=reach)._replace(outward=side * 1j * self.spot.forward)
        return Access(self.to_world(stand), [first, *raised])

    def explain_refusal(self, may_move: bool, is_chair: bool) -> StridepathError:
        cue = self.cue
        if may_move and all(hand in self.full_hands for hand in find_hands(self.body)):
            why = "no hand is free to pull it out. Put something down first"
        elif may_move:
            why = "there is no room to pull it out. Clear the floor behind it, or beside it"
        elif is_chair and cue.pull == NEVER:
            why = "it may not be moved. Let the cue move it, or move it back"
        else:
            why = "it cannot be moved. Move it back from the table"
        return StridepathError(f"The {cue} is to sit on {cue.seat_name!r}, which is too near its table, and {why}")
