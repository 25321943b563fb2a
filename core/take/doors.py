"""Plans a shot's door cues: which way each door swings, the detour by it, and the stops that the swings take.

As at a seat, a detour takes the place of a stretch of the path, and shares out that stretch's metres.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, direction_of, running_length, smooth, space_evenly, to_xy, to_xyz, wrap
from ..body.body import Body
from ..body.hands import find_hands
from ..errors import StridepathError
from ..navigation.doors import AJAR, Door
from ..navigation.wayfinding import find_way
from ..path.ground import Ground, resample_ground
from ..path.path import Path
from ..path.scenery import Scenery
from ..pose.acting.door_steps import estimate_footwork
from ..pose.acting.footwork import Footwork
from ..request.acting import Carry
from ..request.cues import BaseCue, waypoints_of
from ..request.doors import CloseDoor, DoorCue, DoorPlan, OpenDoor, list_door_parts
from ..request.jumps import Jump
from ..request.seats import Sit
from ..request.shot import Shot
from ..request.waypoints import SAME_PLACE
from ..work import run
from .detours import APART, ROUNDING, SPACING
from .doorway import SQUEEZED, Doorway
from .performer import Performer

# Metres, for a body of adult size.
NEAR = 3.0  # from a cue to its door, at most
BESIDE = 0.3  # a doorway, within which a curve is taken to go through it
LEAD = 1.0  # along the path beyond the door's own width, in which the path is left or rejoined
TIMED_LEAD = 0.7  # likewise beyond the stances, on a timed route
SHORT_WALK = 0.3  # between two stops, which are made one if they are nearer
STAYS = 0.7  # beyond the door's swing, within which a path that does not go through it ends there
SQUARING = 0.6  # before a door that is pushed, from where it is come to square on
AROUND = 3.0  # a detour, in which a way is looked for
LOCK_ROOM = (0.8, 1.3)  # before and after a stop, in which kept frames cannot be joined
THRESHOLD = 0.06  # either side of a shut leaf, where the floor is read

SHORTENING = 3.0  # the cost of cutting the walk's last steps short, beside that of drawing them out
SQUARE_ON = np.radians(45)  # within which one who walks up to a door needs no steps to face it
ROOMY = np.radians(70)  # a swing that a door has on its own side
WIDE_ENOUGH = np.radians(20)  # short of what is asked, within which a door is open already
LEAST_SWING = np.radians(8)


class _Visit(NamedTuple):
    """The cues for one door on one passing."""

    cues: list[DoorCue]
    door: Door
    at: float  # metres along the path: at the doorway, if the path goes through that
    is_through: bool


def find_doorway(path: Path, cue: DoorCue, size: float) -> float | None:
    """The metres at which the path goes through a cue's doorway, if it does so near the cue."""
    assert cue.leaf
    near = [at for at in cue.leaf.find_crossings(path, BESIDE * size) if abs(at - cue.at) <= NEAR * size]
    return min(near, key=lambda at: abs(at - cue.at), default=None)


def find_side(door: Door, path: Path, at: float, is_through: bool) -> int:
    """1 if one who is so far along the path comes from the counter-clockwise side of the shut leaf, or else -1."""
    return 1 if door.to_doorway(to_xy(path.at(at - SAME_PLACE * is_through))).imag > 0 else -1


def choose_way(door: Door, ajar: float, side: int) -> int:
    """1 if a door opens counter-clockwise. A shut one opens away from that `side`, unless it can hardly go that way."""
    if abs(ajar) > AJAR:
        return int(np.sign(ajar))
    return -side if door.swings[side < 0] >= min(ROOMY, door.swings[side > 0]) else side


def predict_opening(path: Path, cue: OpenDoor, size: float) -> float:
    """The radians counter-clockwise from shut at which one who takes this path and this cue leaves the door."""
    door, doorway = cue.leaf, find_doorway(path, cue, size)
    assert door
    ajar = door.ajar if cue.left_ajar is None else cue.left_ajar
    way = choose_way(door, ajar, find_side(door, path, cue.at if doorway is None else doorway, doorway is not None))
    wanted = min(cue.angle, door.swings[way > 0])
    return ajar if _is_open(abs(ajar), wanted) else way * wanted


def _is_open(angle: float, wanted: float) -> bool:
    return angle >= max(wanted - WIDE_ENOUGH, wanted / 2)


def plan_doors(performer: Performer, shot: Shot) -> Shot:
    """Gives the path a detour by each door, and fills in each cue's `plan`. The set has each door as it is found."""
    if not (cues := [cue for cue in shot.cues if isinstance(cue, DoorCue)]):
        return shot
    body, others = performer.body, [cue for cue in shot.cues if not isinstance(cue, DoorCue)]
    if len(body.legs) != 2 or not find_hands(body):
        raise StridepathError(f"The {cues[0]} needs a character with two legs and a hand. Remove it")
    if shot.loop:
        raise StridepathError(f"The {cues[0]} moves a door, which a seamless loop cannot do. Clear one")
    visits = _list_visits(shot.path, cues, body.scale)
    fixed = [each.at for each in waypoints_of(others) if each.stops or each.clip or each.frame is not None]
    fixed += [cue.at for cue in others if isinstance(cue, Sit | Jump)]
    fixed += [(one.at + other.at) / 2 for one, other in pairwise(visits)]
    doors = {visit.door.name: visit.door for visit in reversed(visits)}
    left = {cue.leaf.name: cue.left_ajar for cue in cues if cue.leaf and cue.left_ajar is not None}
    ajar = {name: door.ajar for name, door in doors.items()} | left
    ground = _stand_doors(shot.ground, list(doors.values()), left)
    path, planned = shot.path, []
    for visit in visits:
        door = doors[visit.door.name]
        visit = visit._replace(door=door, cues=[replace(cue, leaf=door) for cue in visit.cues])
        path, own = _VisitPlanner(body, shot, visit, ajar[door.name], *_bound(visit, fixed, path, body)).plan(path)
        for cue in own:
            if cue.plan:
                _check_locks(shot, cue, cue.plan.stop, body.scale)
                ajar[door.name] = cue.plan.way * cue.plan.angles[1]
        planned += own
    return replace(shot, path=path, ground=resample_ground(path, ground, body.scale), cues=[*others, *planned])


def _list_visits(path: Path, cues: Sequence[DoorCue], size: float) -> list[_Visit]:
    """In the order of the path. A door that is gone through is opened before it is closed, wherever the cues are."""
    visits: list[_Visit] = []
    for cue in sorted(cues, key=lambda cue: cue.at):
        door, doorway = cue.leaf, find_doorway(path, cue, size)
        assert door
        apart = abs(door.to_doorway(to_xy(path.at(cue.at))) - door.width / 2)
        if doorway is None and max(apart, 2 * abs(path.at(cue.at)[2] - door.hinge[2])) > NEAR * size + door.width:
            raise StridepathError(
                f"The {cue} is too far from {door.name!r} to {cue.verb} it. Put the cue where the curve passes it"
            )
        at = cue.at if doorway is None else doorway
        if same := [each for each in visits if each.door.name == door.name and abs(each.at - at) < APART]:
            same[0].cues.append(cue)
            same[0].cues.sort(key=lambda cue: doorway is not None and isinstance(cue, CloseDoor))
        else:
            visits.append(_Visit([cue], door, at, doorway is not None))
    return sorted(visits, key=lambda visit: visit.at)


def _bound(visit: _Visit, fixed: Sequence[float], path: Path, body: Body) -> tuple[float, float]:
    """The first and the last metre of the stretch that a visit's detour replaces. It keeps the `fixed` places."""
    at, lead = float(np.clip(visit.at, APART, path.length - APART)), visit.door.width + LEAD * body.scale
    first = max([0.0, at - lead, *(each for each in fixed if each < at)])
    last = min([path.length, at + lead, *(each for each in fixed if each >= at)])
    if last - first < 3 * APART:
        raise StridepathError(f"There is no room on {path.name} for the {visit.cues[0]}. Move the cues beside it apart")
    return first, last


def _stand_doors(ground: Ground, doors: Sequence[Door], moved: Container[str]) -> Ground:
    """The ground with these doors still, where the take finds them, and with no leaf taken for a floor.

    Those that others have `moved` since are left out of its set.
    """
    scenery, probe = ground.scenery, ground.probe
    if scenery:
        parts = frozenset().union(*(door.parts for door in doors))
        leaves = Scenery.of({door.name: door.faces for door in doors if door.name not in moved})
        scenery = replace(scenery.without(parts) + leaves, moving=scenery.moving - parts)

    def probe_beside(points: Array) -> Array:
        assert probe
        for door in doors:
            room, across = np.ptp(door.sides) + THRESHOLD * door.size, to_xyz(1j * np.exp(1j * door.yaw))
            is_under = door.measure_gaps(to_xyz(to_xy(points), door.hinge[2]), np.array(door.yaw)) < room / 3
            points = points + is_under[:, None] * across * 2 * room
        return probe(points)

    return replace(ground, scenery=scenery, probe=probe and probe_beside)


def _check_locks(shot: Shot, cue: DoorCue, stop: float, size: float) -> None:
    edges = [distance for kept in shot.all_kept for distance in kept.distance if distance > 0]
    if any(stop - LOCK_ROOM[0] * size < edge < stop + LOCK_ROOM[1] * size for edge in edges):
        raise StridepathError(
            f"The locked frames begin or end at the door of the {cue}. "
            "Lock all of its swing and two steps more, or none of it"
        )


@dataclass(frozen=True, eq=False)
class _VisitPlanner:
    body: Body
    shot: Shot
    visit: _Visit
    ajar: float  # radians counter-clockwise, as the character comes to the door
    first: float  # metres along the path, of the stretch that is replaced
    last: float

    def plan(self, path: Path) -> tuple[Path, list[DoorCue]]:
        """The path with the detour, and the visit's cues with their plans."""
        side = find_side(self.visit.door, path, self.visit.at, self.visit.is_through)
        doorway = Doorway(self.visit.door, self.body, choose_way(self.visit.door, self.ajar, side))
        cues = self.plan_swings(doorway, side * doorway.way)
        plans = [cue.plan for cue in cues if cue.plan]
        if not (plans or self.visit.is_through):
            return path, cues
        planner = self.shorten(doorway, plans, side * doorway.way) if self.shot.schedule else self
        return planner.add_detour(doorway, path, cues, plans)

    def shorten(self, doorway: Doorway, plans: Sequence[DoorPlan], comes: int) -> "_VisitPlanner":
        """The planner of as short a detour as will do, since a timed route does not keep its times on one."""
        if not self.visit.is_through:
            return self
        depths = [0.0, *(comes * doorway.to_plan(stance.place).imag for plan in plans for stance in plan.stances)]
        at, lead = self.visit.at, TIMED_LEAD * self.body.scale
        return replace(
            self, first=max(self.first, at - max(depths) - lead), last=min(self.last, at - min(depths) + lead)
        )

    def add_detour(
        self, doorway: Doorway, path: Path, cues: list[DoorCue], plans: Sequence[DoorPlan]
    ) -> tuple[Path, list[DoorCue]]:
        start, end = (complex(doorway.to_plan(to_xy(path.at(at)))) for at in (self.first, self.last))
        is_at_door = abs(end) < doorway.door.width + STAYS * self.body.scale and not self.visit.is_through
        ends_here = self.last == path.length and is_at_door and not path.closed
        groups = self.group_by_stop(plans)
        stops = self.place_stops(doorway, groups, start, None if ends_here else end)
        angles = [abs(self.ajar), *(group[-1].angles[1] for group in groups)]
        corners = [start, *stops, *([] if ends_here else [end])]
        legs = [self.find_leg(doorway, *ends, angle) for ends, angle in zip(pairwise(corners), angles, strict=False)]
        metres = self.share_metres(legs)
        for n, group in enumerate(groups):
            timed = self.time_stop(doorway, group, legs[n], legs[n + 1] if n + 1 < len(legs) else None)
            if ends_here and group is groups[-1] and not self.is_turned_at_end():
                timed["facing"] = wrap(group[-1].stances[-1].facing)
            for plan in group:
                whole = replace(plan, stop=metres[n + 1], span=(self.first, self.last), **timed)
                cues = [replace(cue, plan=whole) if cue.plan is plan else cue for cue in cues]
        return self.splice(path, [doorway.to_world(leg) for leg in legs], metres), cues

    def is_turned_at_end(self) -> bool:
        """Whether another cue says which way to face where the detour ends."""
        return any(
            each.facing is not None and each.at > self.last - SAME_PLACE for each in waypoints_of(self.shot.cues)
        )

    def plan_swings(self, doorway: Doorway, comes: int) -> list[DoorCue]:
        """The cues with their stances. A door is opened from where the character comes, and closed where it goes."""
        door, angle, cues = doorway.door, abs(self.ajar), []
        goes = -comes if self.visit.is_through else comes
        for cue in self.visit.cues:
            wanted = min(cue.angle, door.swings[doorway.way > 0]) if isinstance(cue, OpenDoor) else 0.0
            if isinstance(cue, OpenDoor):
                self.check_opening(doorway, cue, max(wanted, angle))
                is_done = _is_open(angle, wanted) and self.fits(doorway, angle)
            else:
                is_done = angle <= AJAR
            if is_done:
                cues.append(cue)
                continue
            full = self.list_full_hands()
            plan = doorway.plan_swing(cue, (angle, wanted), comes if wanted else goes, comes, full)
            if wanted and plan.face < 0 and not self.visit.is_through:
                plan = replace(plan, stances=(*plan.stances, doorway.step_in(wanted)))
            cues.append(replace(cue, plan=plan))
            angle = wanted
        if not (any(isinstance(cue, OpenDoor) for cue in cues) or self.fits(doorway, abs(self.ajar))):
            raise StridepathError(f"The {cues[0]} is to go through {door.name!r}, which is not open. Open it first")
        return cues

    def list_full_hands(self) -> str:
        """The sides of the hands that carry something by the door."""
        carries = [cue for cue in self.shot.cues if isinstance(cue, Carry) and cue.aim]
        spans = [(cue, cue.ends or (-np.inf, np.inf)) for cue in carries]
        held = [
            cue for cue, (first, last) in spans if first < self.visit.at and (last > self.visit.at or not cue.landing)
        ]
        return "".join(cue.sides(self.body) for cue in held)

    def fits(self, doorway: Doorway, angle: float) -> bool:
        """Whether the body gets past the leaf at this angle, if it has to."""
        gap = doorway.door.width * np.sin(min(angle, np.pi / 2)) - np.ptp(doorway.door.sides)
        return not self.visit.is_through or (gap >= 2 * SQUEEZED * doorway.build.radius and angle > np.pi / 4)

    def check_opening(self, doorway: Doorway, cue: OpenDoor, angle: float) -> None:
        door, told = doorway.door, f"The {cue} is to open {cue.door_name!r}"
        if not self.fits(doorway, np.pi / 2):
            needed = 2 * SQUEEZED * doorway.build.radius + np.ptp(door.sides)
            raise StridepathError(f"{told}, which is {door.width:.2f} m wide, and this character needs {needed:.2f} m")
        if angle < LEAST_SWING or not self.fits(doorway, angle):
            advice = "Raise its Angle" if angle >= cue.angle else "Move what is in its swing, or widen its limits"
            raise StridepathError(f"{told}, and {np.degrees(angle):.0f} degrees leave no room to pass. {advice}")

    def group_by_stop(self, plans: Sequence[DoorPlan]) -> list[list[DoorPlan]]:
        """Swings with no step between them are made at one stop."""
        walks = [abs(one.stances[-1].place - other.stances[0].place) for one, other in pairwise(plans)]
        stops = np.cumsum([0, *(walk > SHORT_WALK * self.body.scale for walk in walks)])
        return [[plan for _, plan in own] for _, own in groupby(zip(stops, plans, strict=False), lambda each: each[0])]

    def place_stops(
        self, doorway: Doorway, groups: Sequence[list[DoorPlan]], start: complex, end: complex | None
    ) -> list[complex]:
        """Where the walk stops for each group: between its first stance and its last, and as near to both as can be."""
        ends = [doorway.to_plan(np.array([own[0].stances[0].place, own[-1].stances[-1].place])) for own in groups]
        before, after = [start, *(last for _, last in ends)], [*(first for first, _ in ends[1:]), end]
        stops = []
        for own, (first, last), coming, going in zip(groups, ends, before, after, strict=False):
            places = np.linspace(first, last, 11)
            cost = np.abs(places - last) ** 2
            is_fetched = own[0].face < 0 and own[0].angles[1] == 0 and coming.imag < 0  # from where it then leaves
            if going is not None and not is_fetched:
                cost += np.abs(places - first) ** 2
                cost += SHORTENING * np.maximum(((places - first) / direction_of(first - coming)).real, 0) ** 2
                cost += SHORTENING * np.maximum(((last - places) / direction_of(going - last)).real, 0) ** 2
            stops.append(complex(places[cost.argmin()]))
        return stops

    def find_leg(self, doorway: Doorway, start: complex, end: complex, angle: float) -> Array:
        """Evenly spaced places from one to another, round the set, and round the leaf at this angle if both are."""
        scale, least = self.body.scale, SQUEEZED * doorway.build.radius
        corners = np.array([start, *doorway.list_gates(start, end, angle), end])
        if (
            angle < SQUARE_ON and start.imag < end.imag - SQUARING * scale / 2 < 0 and not self.shot.schedule
        ):  # it comes round to face the leaf
            corners = np.array([start, end - 1j * min(SQUARING * scale, end.imag - start.imag), end])
        covered = running_length(corners)
        even = np.linspace(0, covered[-1], 3 + int(covered[-1] / (SPACING * scale)))
        line = smooth(np.interp(even, covered, corners), min(ROUNDING / SPACING, len(even) / 4), keep_slope=True)
        is_leaf_passed = doorway.measure_clearance(line[[0, -1]], angle).min() > least
        clearance = doorway.measure_clearance(line, angle if is_leaf_passed else None)
        if clearance.min() >= min(least, 0.9 * clearance[0], 0.9 * clearance[-1]):
            return line
        try:
            return self.find_way_round(doorway, line, angle if is_leaf_passed else None)
        except StridepathError as error:
            cue = self.visit.cues[0]
            raise StridepathError(f"The {cue} has no way to {cue.door_name!r}, or on from it. {error}") from None

    def find_way_round(self, doorway: Doorway, line: Array, angle: float | None) -> Array:
        door, ground = doorway.door, self.shot.ground
        ends = to_xyz(doorway.to_world(line[[0, -1]]), door.hinge[2])
        if ground.obstacles:
            reach = AROUND * doorway.build.reach
            near = ground.obstacles.without(door.parts).crop(ends.min(axis=0) - reach, ends.max(axis=0) + reach)
        else:
            near = door.surroundings.add_endless_floor(door.hinge[2])
        near += Scenery.of({} if angle is None else {door.name: door.turn_faces(doorway.way * angle)})
        way = to_xy(run(find_way(near, doorway.build, ends, exactly=True)))
        covered = running_length(way)
        return doorway.to_plan(np.interp(space_evenly(0, covered[-1], SPACING * self.body.scale), covered, way))

    def share_metres(self, legs: Sequence[Array]) -> list[float]:
        """The metres along the path at the start of each leg, and at the end of the last."""
        lengths = np.array([running_length(leg)[-1] for leg in legs]) + 1e-9
        spare = self.last - self.first - APART * len(legs)
        inner = self.first + np.cumsum(APART + spare * lengths / lengths.sum())[:-1]
        return [self.first, *inner.tolist(), self.last]

    def time_stop(self, doorway: Doorway, plans: Sequence[DoorPlan], there: Array, on: Array | None) -> dict:
        """The wait at a stop, and whether it has footwork, given the legs that lead there and on."""
        there, on = doorway.to_world(there), None if on is None else doorway.to_world(on[::-1])
        stances, stride = [stance for plan in plans for stance in plan.stances], round(0.5 / SPACING)
        heading = float(np.angle(there[-1] - there[-stride:][0]))
        walks_up = len(there) > stride / 2 and abs(wrap(heading - stances[0].facing)) < SQUARE_ON
        if len(stances) == 1 and walks_up:
            return {}
        behind = [None if leg is None else complex(leg[-stride:][0]) for leg in (there, on)]
        seconds = estimate_footwork(Footwork.of(self.body), plans, complex(there[-1]), *behind)
        return {"seconds": seconds, "has_footwork": True}

    def splice(self, path: Path, legs: Sequence[Array], metres: Sequence[float]) -> Path:
        """The path with these legs of complex places between these metres."""
        places = np.concatenate([legs[0][:1], *(leg[1:] for leg in legs)])
        spans = zip(pairwise(metres), legs, strict=True)
        distance = np.concatenate([metres[:1], *(np.linspace(*ends, len(leg))[1:] for ends, leg in spans)])
        before, after = path.distance < self.first - 1e-9, path.distance > self.last + 1e-9
        points = np.r_[path.points[before], to_xyz(places, path.at(distance)[:, 2]), path.points[after]]
        return replace(path, points=points, distance=np.r_[path.distance[before], distance, path.distance[after]])


def spare_doorways(path: Path, cues: Sequence[BaseCue], size: float) -> list[tuple[float, float]]:
    """The stretches of a path that door cues will lead through a doorway, and that need no steering."""
    doorways = [find_doorway(path, cue, size) for cue in cues if isinstance(cue, DoorCue) and cue.leaf]
    return [(at - LEAD * size, at + LEAD * size) for at in doorways if at is not None]


def without_doors(scenery: Scenery, cues: Sequence[BaseCue]) -> Scenery:
    """The scenery less the doors that these cues swing, which are in nobody's way."""
    return scenery.without({*list_door_parts(cues), *(cue.door_name for cue in cues if isinstance(cue, DoorCue))})


def share_door_cues(path: Path, cues: Sequence[BaseCue], size: float, opens: bool, closes: bool) -> list[BaseCue]:
    """The aimed door cues of one of several who pass: those that open if it `opens`, and those that close likewise."""
    opened = {cue.door: predict_opening(path, cue, size) for cue in cues if isinstance(cue, OpenDoor) and not opens}
    closing = [replace(cue, left_ajar=opened.get(cue.door)) for cue in cues if isinstance(cue, CloseDoor) and closes]
    return [*(cue for cue in cues if isinstance(cue, OpenDoor) and opens), *closing]
