"""Plans a shot's Sit cues: where on each seat, the way there, and the stand that the sitting is to replace."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, X, space_evenly, to_xy, to_xyz
from ..body.body import Body
from ..body.clearance import BodyBuild, locate_balls
from ..body.seat_fit import SeatFit, Sitter
from ..errors import StridepathError
from ..library.sitting import find_sitting
from ..navigation.seats import (
    UNDERFOOT,
    HeightField,
    SeatSpot,
    find_nearest_point,
    find_spot,
    make_height_field,
    pick_obstructing_faces,
    sample_outline,
)
from ..navigation.tables import SeatSpace
from ..path.ground import Ground, resample_ground
from ..request.acting import Carry
from ..request.cues import BaseCue, StopAndWait, waypoints_of
from ..request.seats import Aisle, Recline, Seating, Sit
from ..request.shot import Shot
from ..request.waypoints import SAME_PLACE
from .detours import LEAD, Obstacle, SeatVisit, add_detours, place_stops
from .performer import Performer
from .seat_access import OVER_SEAT, STANDING_GAP, Access, AccessPlanner
from .seat_timing import time_sit
from .surroundings import Surroundings

# Metres, for a body of adult size.
TURNING_ROOM = 0.04  # between a seat and the toes of one who turns before it
BERTH = 0.55  # that the hips keep from a seat on the way round it
ARM_SWING = 0.45  # and from a high one, when they stop before it
LEAST_STEP = 0.1  # back to the seat
BESIDE = 0.3  # from a seat, where its floor is looked for
TRACE = 0.1
STANDS_ON = 0.05  # from the foot of a seat to the floor that it stands on
AT_TABLE = 0.52  # from the hips to its edge, within which the hands rest on one
MOST_SLIDE = 0.16  # of the hips, as a long sit settles
BACK_FLESH = 0.125  # behind the line from the hips to the shoulders
# The same for a stout body, in widths of its hips.
BERTH_PER_WIDTH = 1.8
ARM_SWING_PER_WIDTH = 1.55

BACK_PER_CHEST = 0.75  # the flesh behind the trunk, as a share of the radius of its upper body
BACK_HEIGHTS = np.linspace(0.35, 1, 8)  # shares of the trunk, at which a seat's back may bear it
LENGTHWISE = 1.5  # a seat's depth over its width, from which it would be sat on at its end
MOST_RECLINE = np.radians(35)
AT_TABLE_RECLINE = np.radians(10)
STANDS = 8  # the calmest, whose feet tell how much room a turn takes


def plan_seats(performer: Performer, shot: Shot) -> Shot:
    """Gives the shot's path a detour for each Sit, and fills in that cue's `seating`."""
    cues = sorted((cue for cue in shot.cues if isinstance(cue, Sit)), key=_place_in_take)
    if not cues:
        return shot
    others = _clear_seated_ends(shot, cues)
    fixed = [each.at for each in waypoints_of(others) if each.stops or each.clip or each.frame is not None]
    stops = place_stops(cues, fixed, shot.path)
    visits = [plan_seat(performer, shot, cue, stop) for cue, stop in zip(cues, stops, strict=True)]
    path, seatings = add_detours(shot.path, visits, fixed)
    ground, seated = shot.ground, []
    for visit, seating in zip(visits, seatings, strict=True):
        _check_locks(shot, visit.cue, seating.stop)
        ground = _add_step(ground, visit.step) if visit.step else ground
        seating = time_sit(performer, replace(shot, path=path), visit.cue, seating)
        seated.append(replace(visit.cue, seating=replace(seating, notes=visit.surroundings.notes(path, shot.path))))
    if cues[0].starts_seated and cues[0].ends_seated:
        others.append(StopAndWait(path.length, 0.0))
    return replace(shot, path=path, ground=resample_ground(path, ground, performer.size), cues=[*others, *seated])


def _place_in_take(cue: Sit) -> tuple[float, int]:
    return cue.at, cue.ends_seated - cue.starts_seated


def _clear_seated_ends(shot: Shot, sits: Sequence[Sit]) -> list[BaseCue]:
    """The cues but the Sits, less any stand at an end that is seated. Other stops beyond such a seat are refused."""
    others = [cue for cue in shot.cues if not isinstance(cue, Sit)]
    for sit in sits:
        for is_seated, end, side in ((sit.starts_seated, 0.0, -1), (sit.ends_seated, shot.path.length, 1)):
            if not is_seated:
                continue
            verb, where = ("starts", "before") if side < 0 else ("ends", "after")
            if shot.loop:
                raise StridepathError(f"The {sit} {verb} the take seated, which a seamless loop cannot do. Clear one")
            others = [cue for cue in others if not (isinstance(cue, StopAndWait) and abs(cue.at - end) < SAME_PLACE)]
            stops = [each for each in waypoints_of(others) if each.stops or each.clip or each.frame is not None]
            beyond = [str(each) for each in stops if side * (each.at - sit.at) > SAME_PLACE or each.at == end]
            beyond += [str(cue) for cue in sits if side * (sits.index(cue) - sits.index(sit)) > 0]
            if beyond:
                raise StridepathError(f"The {sit} {verb} the take seated, so the {beyond[0]} cannot come {where} it")
    return others


def _check_locks(shot: Shot, cue: Sit, stop: float) -> None:
    """Refuses kept frames that would have to be joined on the seat, but for those that the take starts seated from."""
    edges = [distance for kept in shot.all_kept for distance in kept.distance[: 2 - cue.ends_seated] if distance > 0]
    if any(abs(edge - stop) < SAME_PLACE for edge in edges):
        raise StridepathError(
            f"The locked frames begin or end at the seat of the {cue}. "
            "Lock all of the sit and a step more, or none of it"
        )


def _add_step(ground: Ground, step: HeightField) -> Ground:
    """Makes this part of a seat floor too, wherever it is the higher."""

    def probe(points: Array) -> Array:
        under = ground.probe(points) if ground.probe else ground.heights(points)
        tops = step.at(to_xy(points))
        return np.where(np.isfinite(tops), np.fmax(under, tops), under)

    return replace(ground, probe=probe)


def plan_seat(performer: Performer, shot: Shot, cue: Sit, stop: float) -> SeatVisit:
    """How one cue's seat is taken, and where the walk to it ends."""
    body = performer.body
    spot, obstacle, step = choose_spot(shot, cue, body)
    sitter = Sitter(body)
    front = spot.edge + spot.jut * spot.forward
    ground_floor = _find_floor(shot, cue, front + BESIDE * sitter.scale * spot.forward, sitter.scale)
    floor = ground_floor if spot.footing is None else spot.footing
    surroundings = Surroundings(shot, cue, BodyBuild.of(body), ground_floor)
    if spot.back == np.inf and cue.toward is None and (toward := _find_way_to_table(cue, spot, surroundings, sitter)):
        return plan_seat(performer, shot, replace(cue, toward=toward), stop)
    top = spot.top(sitter.fit_to_seat(spot.top(0) - floor, spot.room).depth)
    if not sitter.lowest <= top - floor <= sitter.highest:
        raise _make_height_error(cue, sitter, top - floor)
    posture = sitter.fit_to_seat(top - floor, spot.room)
    posture = posture._replace(ankles=max(posture.ankles, spot.jut + sitter.heel))
    nearby = SeatSpace.of(surroundings.faces_near(spot.edge), spot, floor)
    furniture = surroundings.outline_near(spot.edge)
    outline = (furniture - spot.edge) / spot.forward
    coming = complex(to_xy(shot.path.at(cue.at + (LEAD if cue.starts_seated else -LEAD) * sitter.scale / 2)))
    planner = AccessPlanner(
        cue, body, spot, posture, floor, top - floor, nearby, outline, coming, _list_full_hands(shot, cue, body)
    )
    access, aisle = planner.plan(), None
    if access is None or not (access.pull or access.perches[0].facing != spot.facing):
        aisle = surroundings.find_aisle(front, spot.forward)
        place = front + _measure_standing_distance(performer, spot, posture, aisle) * spot.forward
        access = Access(place, access.perches if access else [planner.make_perch(-posture.depth)])
    *earlier, perch = access.perches
    table = planner.table_top
    table = table if table and abs(table.edge - to_xy(perch.hips)) < AT_TABLE * sitter.bulk else None
    seating = Seating(
        stop,
        seconds=0.0,
        facing=spot.facing,
        hips=perch.hips,
        feet=perch.feet,
        hangs=posture.hangs,
        back=spot.back - posture.depth,
        clips=find_sitting(performer.library, (top - floor + sitter.flesh) / body.leg_length, posture.hangs),
        aisle=aisle,
        shift=perch.shift,
        earlier=tuple(earlier),
        furniture=furniture,
        pull=access.pull,
        half_width=planner.half_width,
        sides=planner.find_sides_to_hold() if perch.shift != access.perches[0].shift else None,
        table=table,
        recline=_plan_recline(planner, is_at_table=table is not None),
    )
    above_floor = shot.path.at(cue.at)[2] - shot.ground.along(np.array(cue.at))
    return SeatVisit(cue, stop, seating, to_xyz(access.place, ground_floor + above_floor), obstacle, surroundings, step)


def _find_way_to_table(cue: Sit, spot: SeatSpot, surroundings: Surroundings, sitter: Sitter) -> complex | None:
    """The direction of a table that a stool stands at, or that a bench with no back stands along."""
    assert cue.faces is not None
    faces, seat = surroundings.faces_near(spot.edge), to_xy(cue.faces).ravel()
    lowest, middle = spot.top(0) + 2 * sitter.flesh, complex(seat.mean())
    edges = faces[faces[..., 2].max(axis=1) > lowest]
    if not len(edges) or not (way := find_nearest_point(edges, middle) - middle):
        return None
    ways = {}  # by how far ahead the table begins
    for forward in (way / abs(way), -way / abs(way)):  # its middle may be under the table
        own = (seat - middle) / forward
        front = spot._replace(edge=middle + own.real.max() * forward, facing=float(np.angle(forward)))
        table = SeatSpace.of(faces, front, 0.0).find_table(lowest, spot.top(0) + OVER_SEAT[1])
        if table and table.edge < STANDING_GAP and np.ptp(own.real) < LENGTHWISE * np.ptp(own.imag):
            ways[table.edge] = forward
    return ways[max(ways)] if ways else None


def _measure_standing_distance(performer: Performer, spot: SeatSpot, fit: SeatFit, aisle: Aisle | None) -> float:
    """How far before a seat the walk to it ends, so that there is room to turn there."""
    sitter, turning = Sitter(performer.body), _measure_turning_radius(performer)
    away = max(turning, fit.ankles - spot.jut + LEAST_STEP * sitter.scale)
    if fit.hangs:  # so high a seat is in the way of the hands too
        away = max(away, ARM_SWING * sitter.scale, ARM_SWING_PER_WIDTH * sitter.hip_width)
    gap = aisle.width if aisle else np.inf
    return min(away, max(gap - turning, gap / 2))


def _list_full_hands(shot: Shot, sit: Sit, body: Body) -> str:
    """The sides of the hands that carry something to the seat, or away from it."""
    carries = [cue for cue in shot.cues if isinstance(cue, Carry) and cue.aim]
    spans = [(cue, cue.along or cue.rehearsed or (-np.inf, np.inf)) for cue in carries]
    near = 2 * SAME_PLACE
    held = [cue for cue, (first, last) in spans if first < sit.at + near and (last > sit.at - near or not cue.landing)]
    stays = [cue for cue in held if cue.along and cue.landing and np.abs(np.array(cue.along) - sit.at).max() < near]
    return "".join(cue.sides(body) for cue in held if cue not in stays)


def _plan_recline(planner: AccessPlanner, is_at_table: bool) -> Recline | None:
    """How far the hips can slide back, and the trunk lean, to rest on the seat's back. None if that is out of reach."""
    sitter, depth = planner.sitter, planner.fit.depth
    slide = min(sitter.find_deepest_fit(planner.top, planner.spot.room) - depth, MOST_SLIDE * sitter.scale)
    slide *= not is_at_table
    heights = sitter.trunk * BACK_HEIGHTS
    hips = to_xyz(np.full(len(heights), -depth - slide + 0j), planner.top + sitter.flesh + heights)
    back = planner.seat.cast(hips, -X)
    if not np.isfinite(back[0]):
        return None
    back[np.isinf(back)] = back[np.isfinite(back)][-1]  # the shoulders do not hang over its top
    chest, _ = locate_balls(planner.body, planner.body.skeleton.still())[1]
    flesh = max(BACK_FLESH * sitter.bulk, BACK_PER_CHEST * chest)
    angle = float(np.arctan2(back - flesh, heights).min())
    return Recline(slide, angle) if angle < (AT_TABLE_RECLINE if is_at_table else MOST_RECLINE) else None


def choose_spot(shot: Shot, cue: Sit, body: Body) -> tuple[SeatSpot, Obstacle, HeightField | None]:
    """Where to sit, the seat as an obstacle, and any part of it that bears the feet."""
    if len(body.legs) != 2:
        raise StridepathError(f"The {cue} is to sit on a seat, which takes a character on two legs. Remove it")
    assert cue.faces is not None
    sitter = Sitter(body)
    scale, here = sitter.scale, complex(to_xy(shot.path.at(cue.at)))
    nearest = find_nearest_point(cue.faces, here)
    beside = nearest + min(BESIDE * scale, abs(here - nearest)) * np.exp(1j * np.angle(here - nearest))
    floor = _find_floor(shot, cue, beside, scale)
    faces = pick_obstructing_faces(cue.faces, floor, scale)
    if not len(faces):
        raise _make_height_error(cue, sitter, cue.faces[..., 2].max() - floor)
    wanted = here if cue.near is None else cue.near
    relief = make_height_field(faces, find_nearest_point(faces, wanted), floor, scale)
    spot = cue.spot
    if spot is None and len(relief.points):
        toward = cue.toward or _find_way_to_path(shot, cue, relief.points, scale)
        spot = find_spot(relief, sitter, floor, wanted, toward)
    if spot is None:
        raise StridepathError(
            f"The {cue} is to sit on {cue.seat_name!r}, which has no level place that is wide and deep enough "
            "for this character. Pick another seat, or check the scales of both"
        )
    berth = max(BERTH * scale, BERTH_PER_WIDTH * sitter.hip_width)
    step = None
    if spot.footing is not None:
        higher = spot.footing + UNDERFOOT * scale
        step = replace(relief, heights=np.where(relief.heights <= higher, relief.heights, -np.inf))
        relief, faces = relief.above(higher), pick_obstructing_faces(faces, spot.footing, scale)
    if spot.footrest:
        higher = floor + spot.footrest[1] + UNDERFOOT * scale
        step = replace(relief, heights=np.where(relief.heights <= higher, relief.heights, -np.inf))
    filling = np.r_[relief.points, sample_outline(faces, scale)]
    return spot, Obstacle(np.unique(to_xy(faces)), filling, spot.forward, scale, berth), step


def _find_way_to_path(shot: Shot, cue: Sit, seat: Array, scale: float) -> complex:
    """The way to the path from the middle of a seat's complex points, or back along a path that runs into it."""
    path, middle = shot.path, complex(seat.mean())
    distance = path.nearest(to_xyz(middle, path.at(cue.at)[2]), cue.at)
    passing = complex(to_xy(path.at(distance)))
    if np.abs(seat - passing).min() > TRACE * scale:
        return passing - middle
    away = distance - scale if distance > scale else distance + scale
    return complex(to_xy(path.at(away))) - passing


def _find_floor(shot: Shot, cue: Sit, place: complex, scale: float) -> float:
    """The floor's height for one who walks to a place from the cue. A table or a bed there is not taken for it."""
    assert cue.faces is not None
    ground, here = shot.ground, complex(to_xy(shot.path.at(cue.at)))
    if ground.probe and ground.track:
        floor = ground.track.step_across(ground.probe, here, place, float(ground.along(np.array(cue.at))))
        if abs(floor - cue.faces[..., 2].min()) < STANDS_ON * scale:
            return floor
    line = space_evenly(here, place, TRACE * scale)
    return float(shot.ground.trace_floor(to_xyz(line, shot.ground.along(np.array(cue.at))))[-1])


def _make_height_error(cue: Sit, sitter: Sitter, height: float) -> StridepathError:
    return StridepathError(
        f"The {cue} is to sit on {cue.seat_name!r}, which is {height:.2f} m above the ground. "
        f"This character can sit at heights from {np.ceil(100 * sitter.lowest) / 100:.2f} "
        f"to {np.floor(100 * sitter.highest) / 100:.2f} m"
    )


def _measure_turning_radius(performer: Performer) -> float:
    """How far the feet of the library's stands reach from their root, with a little to spare."""
    library, retargeter = performer.library, performer.retargeter
    body, stands = retargeter.target, library.frames[library.require_stands()[:STANDS]]
    positions = body.pose(retargeter.rotations(stands.rotations), retargeter.hips(stands.hips)).positions
    reach = max(np.abs(to_xy(positions[:, leg.ankle]) + leg.tip[0]).max() for leg in body.legs)
    return max(float(reach), Sitter(body).girth) + TURNING_ROOM * body.scale
