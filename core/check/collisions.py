"""Finds where the body passes through the set, as that is on each frame, through what it carries, or itself."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..arrays import Array, X, Y, Z, distance_to_mask, interpolate, norm, runs
from ..body.body import Body
from ..body.clearance import locate_balls
from ..body.skin import measure_penetration
from ..motion import quat
from ..motion.skeleton import Motion
from ..path.penetration import measure_set_penetration
from ..request.acting import Carry, name_of
from ..request.aims import Aim
from ..request.prop_moves import animate_scenery
from ..request.seats import Sit
from .evidence import Evidence, Fault, name_limb
from .stick_figure import has_free_arms

SAMPLES_A_SECOND = 15
THROUGH = 0.06  # metres, for an adult, by which a bone must be inside something
THROUGH_SEAT = 0.015  # likewise for a forearm in a seat, whose arms may be thin rails
GRAZE = 0.03  # likewise for the box round a carried thing
CORE = 0.6  # of the radius of the chest or the head: nothing may cut so deep, however thin it is
BARE_TRUNK = 0.11  # metres, for an adult: the radius of a trunk that no mesh shows
SWEEP_SECONDS = 0.25  # before and after a frame: the chest's way in that time is tried as a bone too
SAME_COLLISION = 0.3  # seconds
SWEPT = "chest"
CARRIED = "carried"
BALLS = ("upper body", "skull")


def find_collisions(take: Evidence) -> Iterator[Fault]:
    """Faults for the body in the set: a blemish for a limb, and gross for walking through what does not move."""
    body, scenery, rows = take.body, take.ground.scenery, _sample_rows(take)
    if scenery is None or not len(rows):
        return
    scenery = animate_scenery(scenery, take.prop_moves) if take.prop_moves else scenery
    names, *points = zip(*_list_segments(take), strict=True)
    starts, ends = (np.stack(each, axis=1)[rows] for each in points)
    depths, things = measure_set_penetration(scenery, starts, ends, take.frame[rows], body.scale)
    is_cage = np.array([name in BALLS or name.startswith(CARRIED) for name in names])
    is_on_arm = np.char.endswith(names, "forearm") & take.at_seat[rows, None]
    is_on_arm &= np.isin(things, [part for cue in take.cues_of(Sit) for part in (cue.seat_name, *cue.parts)])
    is_through = depths > np.where(is_on_arm, THROUGH_SEAT, THROUGH) * body.scale * ~is_cage
    is_through[:, -1] &= ~np.isin(things[:, -1], list(scenery.moving))
    for first, last in runs(distance_to_mask(is_through.any(axis=1)) <= SAME_COLLISION * SAMPLES_A_SECOND / 2):
        is_gross = is_through[first:last, -1].any()
        ranked = depths[first:last] * is_through[first:last] * (np.array(names) == SWEPT if is_gross else 1)
        row, bone = np.unravel_index(ranked.argmax(), ranked.shape)
        cause = f"the {names[bone]} passes through {str(things[first + row, bone])!r}"
        yield take.fault(rows[first + row], "collision", cause, is_gross and not take.is_posed[rows[first + row]])


def find_arms_in_trunk(take: Evidence) -> Iterator[Fault]:
    """A blemish for each forearm that is ever in the core of the trunk, but for the artist's own poses."""
    rows = _sample_rows(take)
    if not (has_free_arms(take.body) and len(rows := rows[~take.is_posed[rows]])):
        return
    motion = take.motion[rows]
    for side, name in {"L": "left", "R": "right"}.items():
        _, elbow, wrist = take.body.arm(side).locate(motion)
        if take.body.flesh:  # a stout trunk's solids take in the shoulder, and a short upper arm with it
            elbow = (elbow + wrist) / 2
        depth = _measure_core_depth(take.body, motion, np.linspace(elbow, wrist, 3, axis=1), _list_trunk(take.body))
        if depth.max() > 0:
            yield take.fault(rows[depth.argmax()], "collision", f"the {name} forearm is inside the trunk")


def find_things_in_body(take: Evidence) -> Iterator[Fault]:
    """A blemish for each thing that is in the core of the trunk or the head, as it is picked up, held or put down."""
    body, rows = take.body, _sample_rows(take)
    left_at: dict[object, tuple[Aim, float]] = {}  # what each thing was last put down on, and its middle's height
    for cue in sorted(take.cues_of(Carry), key=lambda cue: cue.along or ()):
        middles, turns, is_held = _locate_carried(take, cue)
        ends = left_at.pop(cue.target, (cue.aim, 0.0)), (cue.landing, cue.height)
        if cue.landing:
            left_at[cue.target] = cue.landing, cue.height
        for (aim, height), at in zip(ends, cue.along or (), strict=False):
            if aim and len(there := rows[take.at(at)[rows]]):
                apart = norm(aim.at(take.frame[there], middles[there]) + height * Z - middles[there])
                is_held[there[apart.argmin()]] = True
        if len(held := rows[is_held[rows] & ~take.is_posed[rows]]):
            edges = cue.hold(body).list_edges(cue.hold(body).half, 0)
            points = middles[held, None] + quat.rotate(turns[held, None], np.r_[edges[:, 0], edges.mean(axis=1)])
            depth = _measure_core_depth(body, take.motion[held], points, [*_list_trunk(body), *body.neck[-1:]])
            if depth.max() > 0:
                yield take.fault(held[depth.argmax()], "collision", f"{name_of(cue.target)!r} is inside the body")
            knees = take.motion.positions[held][:, [leg.knee for leg in body.legs]] - middles[held, None]
            is_in = (np.abs(quat.rotate(quat.inverse(turns[held, None]), knees)) < edges.max(axis=(0, 1))).all(axis=2)
            for row in held[is_in.any(axis=1) & take.in_jump[held]][:1]:
                yield take.fault(row, "collision", f"a knee is inside {name_of(cue.target)!r}")


def _sample_rows(take: Evidence) -> Array:
    return np.flatnonzero(take.is_new)[:: max(round(take.fps / SAMPLES_A_SECOND), 1)]


def _list_trunk(body: Body) -> list[int]:
    return [body.pelvis, *body.spine]


def _measure_core_depth(body: Body, motion: Motion, points: Array, joints: list[int]) -> Array:
    """Per frame: how deep any of the (frames, n, 3) points is in the core of the flesh on these joints."""
    if body.flesh is None:
        axis = np.linspace(body.hips(motion.positions), motion.positions[:, body.chest], 8, axis=1)
        return CORE * BARE_TRUNK * body.scale - norm(points[:, :, None] - axis[:, None]).min(axis=(1, 2))
    solids = [solid for solid in body.flesh.solids if solid.joint in joints]
    skin = (1 - CORE) * max((min(solid.box[:2] + solid.box[3:5]) / 2 for solid in solids), default=0)
    return measure_penetration(tuple(solids), motion, points, 0.0) - skin


def _list_segments(take: Evidence) -> Iterator[tuple[str, Array, Array]]:
    """The name and the (frames, 3) ends of each line that must stay clear. The chest's way is the last."""
    positions, rows, sweep = take.motion.positions, np.arange(len(take)), SWEEP_SECONDS * take.fps
    yield "trunk", take.body.hips(positions), positions[:, take.body.chest]  # a pelvis's bone may begin under the seat
    for name, (top, end) in _list_bones(take.body).items():
        yield name, positions[:, top], positions[:, end]
    middles, radii = locate_balls(take.body, take.motion)
    for n, pole, side in product(range(len(BALLS)), (Z, -Z), (X, Y, -X, -Y)):  # the edges of a cage round each core
        yield BALLS[n], middles[:, n] + CORE * radii[n] * pole, middles[:, n] + CORE * radii[n] * side
    for cue in take.cues_of(Carry):
        middles, turns, is_held = _locate_carried(take, cue)
        hold = cue.hold(take.body)
        edges = quat.rotate(turns[:, None, None], hold.list_edges(hold.half, -GRAZE * take.body.scale))
        for edge in (middles[:, None, None] + edges * is_held[:, None, None, None]).swapaxes(0, 1):
            yield f"{CARRIED} {name_of(cue.target)}", edge[:, 0], edge[:, 1]
    chest = positions[:, take.body.chest]
    yield SWEPT, interpolate(chest, rows - sweep), interpolate(chest, rows + sweep)


def _locate_carried(take: Evidence, cue: Carry) -> tuple[Array, Array, Array]:
    """Per frame: the middle of a thing in hand, the turn of its hold's axes, and whether it is surely in hand."""
    carriers = cue.carriers(take.body, take.cues, take.frame, take.distance)
    (middles, turns), is_held = cue.locate_in_hand(take.body, take.motion, carriers), np.zeros(len(take), bool)
    is_held[cue.held_rows(take.frame, take.distance)] = True
    ends = (cue.along or ())[: 2 if cue.landing else 1]  # a hand may be empty at a stop there
    return middles, turns, is_held & ~take.any_of(map(take.at, ends))


def _list_bones(body: Body) -> dict[str, tuple[int, int]]:
    """The joints at the ends of each bone that must stay clear, by name. Feet and hands are meant to touch things."""
    bones = {"head": (body.chest, body.head)}
    for n, leg in enumerate(body.legs):
        bones |= {name_limb(body, n, "thigh"): (leg.hip, leg.knee), name_limb(body, n, "shin"): (leg.knee, leg.ankle)}
    for side, name in {"L": "left", "R": "right"}.items() if has_free_arms(body) else ():
        arm = body.arm(side)
        bones |= {f"{name} arm": (arm.top, arm.middle), f"{name} forearm": (arm.middle, arm.end)}
    return bones
