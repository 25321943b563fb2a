"""Plans a shot's Sit cues: where on each seat, the way there, and the stand that the sitting is to replace."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, space_evenly, to_xy, to_xyz
from ..body.body import Body
from ..body.clearance import BodyBuild
from ..body.seat_fit import Sitter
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
from ..path.ground import Ground, resample_ground
from ..pose.acting.sit import seconds_at_seat
from ..pose.acting.sit_moves import moves_down_and_up
from ..request.cues import waypoints_of
from ..request.seats import Seating, Sit
from ..request.shot import Shot
from ..request.waypoints import SAME_PLACE
from .detours import Obstacle, SeatVisit, add_detours, place_stops
from .performer import Performer
from .surroundings import Surroundings

# Metres, for a body of adult size.
TURNING_ROOM = 0.04  # between a seat and the toes of one who turns before it
BERTH = 0.55  # that the hips keep from a seat on the way round it
ARM_SWING = 0.45  # and from a high one, when they stop before it
LEAST_STEP = 0.1  # back to the seat
BESIDE = 0.3  # from a seat, where its floor is looked for
TRACE = 0.1
STANDS_ON = 0.05  # from the foot of a seat to the floor that it stands on
# The same for a stout body, in widths of its hips.
BERTH_PER_WIDTH = 1.8
ARM_SWING_PER_WIDTH = 1.55

STANDS = 8  # the calmest, whose feet tell how much room a turn takes


def plan_seats(performer: Performer, shot: Shot) -> Shot:
    """Gives the shot's path a detour for each Sit, and fills in that cue's `seating`."""
    cues = sorted((cue for cue in shot.cues if isinstance(cue, Sit)), key=lambda cue: cue.at)
    if not cues:
        return shot
    fixed = [each.at for each in waypoints_of(shot.cues) if each.stops or each.clip or each.frame is not None]
    stops = place_stops(cues, fixed, shot.path)
    visits = [_plan_seat(performer, shot, cue, stop) for cue, stop in zip(cues, stops, strict=True)]
    path, seatings = add_detours(shot.path, visits, fixed)
    ground, seated = shot.ground, []
    edges = [distance for kept in shot.all_kept for distance in kept.distance if distance > 0]
    for visit, seating in zip(visits, seatings, strict=True):
        if any(abs(edge - seating.stop) < SAME_PLACE for edge in edges):  # new motion is joined only to one who stands
            raise StridepathError(
                f"The locked frames begin or end at the seat of the {visit.cue}. "
                "Lock all of the sit and a step more, or none of it"
            )
        ground = _add_step(ground, visit.step) if visit.step else ground
        seated.append(replace(visit.cue, seating=replace(seating, notes=visit.surroundings.notes(path, shot.path))))
    others = [cue for cue in shot.cues if not isinstance(cue, Sit)]
    return replace(shot, path=path, ground=resample_ground(path, ground, performer.size), cues=[*others, *seated])


def _add_step(ground: Ground, step: HeightField) -> Ground:
    """Makes this part of a seat floor too, wherever it is the higher."""

    def probe(points: Array) -> Array:
        under = ground.probe(points) if ground.probe else ground.heights(points)
        tops = step.at(to_xy(points))
        return np.where(np.isfinite(tops), np.fmax(under, tops), under)

    return replace(ground, probe=probe)


def _plan_seat(performer: Performer, shot: Shot, cue: Sit, stop: float) -> SeatVisit:
    body = performer.body
    spot, obstacle, step = choose_spot(shot, cue, body)
    sitter = Sitter(body)
    front = spot.edge + spot.jut * spot.forward
    ground_floor = _find_floor(shot, cue, front + BESIDE * sitter.scale * spot.forward, sitter.scale)
    floor = ground_floor if spot.footing is None else spot.footing
    surroundings = Surroundings(shot, cue, BodyBuild.of(body), ground_floor)
    top = spot.top(sitter.fit_to_seat(spot.top(0) - floor, spot.room).depth)
    if not sitter.lowest <= top - floor <= sitter.highest:
        raise _make_height_error(cue, sitter, top - floor)
    posture = sitter.fit_to_seat(top - floor, spot.room)
    ankles = max(posture.ankles, spot.jut + sitter.heel)
    turning = _measure_turning_radius(performer)
    away = max(turning, ankles - spot.jut + LEAST_STEP * sitter.scale)
    if posture.hangs:  # so high a seat is in the way of the hands too
        away = max(away, ARM_SWING * sitter.scale, ARM_SWING_PER_WIDTH * sitter.hip_width)
    aisle = surroundings.find_aisle(front, spot.forward)
    gap = aisle.width if aisle else np.inf
    place = front + min(away, max(gap - turning, gap / 2)) * spot.forward
    hips_height = top - floor + sitter.flesh
    clips = find_sitting(performer.library, hips_height / body.leg_length, posture.hangs)
    stand, drop = body.skeleton.still().rotations[0], body.hip_height - hips_height
    moves = moves_down_and_up(performer.library, performer.retargeter, clips, stand, drop, posture.hangs)
    seating = Seating(
        stop,
        seconds=seconds_at_seat(moves, cue.wait),
        facing=spot.facing,
        hips=to_xyz(spot.edge - posture.depth * spot.forward, top + sitter.flesh),
        feet=to_xyz(spot.edge + ankles * spot.forward, floor),
        hangs=posture.hangs,
        back=spot.back - posture.depth,
        clips=clips,
        aisle=aisle,
    )
    above_floor = shot.path.at(cue.at)[2] - shot.ground.along(np.array(cue.at))
    return SeatVisit(cue, stop, seating, to_xyz(place, ground_floor + above_floor), obstacle, surroundings, step)


def choose_spot(shot: Shot, cue: Sit, body: Body) -> tuple[SeatSpot, Obstacle, HeightField | None]:
    """Where to sit, the seat as an obstacle, and any part of it that is stood on."""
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
    spot = None
    if len(relief.points):
        spot = find_spot(relief, sitter, floor, wanted, _find_way_to_path(shot, cue, relief.points, scale))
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
