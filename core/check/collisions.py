"""Finds where the body passes through the set, as that is on each frame."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..arrays import Array, X, Y, Z, distance_to_mask, interpolate, runs
from ..body.body import Body
from ..body.clearance import locate_balls
from ..body.hands import find_hands
from ..motion import quat
from ..path.penetration import measure_set_penetration
from ..request.acting import Carry, name_of
from ..request.prop_moves import animate_scenery
from .evidence import Evidence, Fault, name_limb
from .stick_figure import has_free_arms

SAMPLES_A_SECOND = 15
THROUGH = 0.06  # metres, for an adult, by which a bone must be inside something
CORE = 0.6  # of the radius of the chest or the head: nothing may cut so deep, however thin it is
SWEEP_SECONDS = 0.25  # before and after a frame: the chest's way in that time is tried as a bone too
SAME_COLLISION = 0.3  # seconds
SWEPT = "chest"
BALLS = ("upper body", "skull")


def find_collisions(take: Evidence) -> Iterator[Fault]:
    """Faults for the body in the set: a blemish for a limb, and gross for walking through what does not move."""
    body, scenery = take.body, take.ground.scenery
    rows = np.flatnonzero(take.is_new)[:: max(round(take.fps / SAMPLES_A_SECOND), 1)]
    if scenery is None or not len(rows):
        return
    scenery = animate_scenery(scenery, take.prop_moves) if take.prop_moves else scenery
    names, *points = zip(*_list_segments(take), strict=True)
    starts, ends = (np.stack(each, axis=1)[rows] for each in points)
    depths, things = measure_set_penetration(scenery, starts, ends, take.frame[rows], body.scale)
    is_through = depths > THROUGH * body.scale * ~np.isin(names, BALLS)
    is_through[:, -1] &= ~np.isin(things[:, -1], list(scenery.moving))
    for first, last in runs(distance_to_mask(is_through.any(axis=1)) <= SAME_COLLISION * SAMPLES_A_SECOND / 2):
        is_gross = is_through[first:last, -1].any()
        ranked = depths[first:last] * is_through[first:last] * (np.array(names) == SWEPT if is_gross else 1)
        row, bone = np.unravel_index(ranked.argmax(), ranked.shape)
        cause = f"the {names[bone]} passes through {str(things[first + row, bone])!r}"
        yield take.fault(rows[first + row], "collision", cause, is_gross and not take.is_posed[rows[first + row]])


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
        hands = [find_hands(take.body)[side] for side in cue.sides(take.body)]
        carriers = cue.carriers(take.body, take.cues, take.frame, take.distance)
        is_held = take.covered_by(cue) & ~take.any_of(map(take.at, cue.along or ()))  # a hand may be empty at a stop
        for hand in (hand for hand in hands if hand.side in carriers):
            wrists, turns = positions[:, hand.wrist], take.motion.rotations[:, hand.wrist]
            in_hand = (is_held & (carriers == hand.side))[:, None]
            middle = wrists + in_hand * quat.rotate(turns, cue.grasp(hand))
            hold = cue.hold(take.body)
            axes = quat.multiply(turns, quat.inverse(hold.hand_turn(hand)))
            corner = in_hand * quat.rotate(axes, np.array(hold.half) * [hold.square_on is not None, 1, 1])
            yield f"carried {name_of(cue.target)}", middle - corner, middle + corner
    chest = positions[:, take.body.chest]
    yield SWEPT, interpolate(chest, rows - sweep), interpolate(chest, rows + sweep)


def _list_bones(body: Body) -> dict[str, tuple[int, int]]:
    """The joints at the ends of each bone that must stay clear, by name. Feet and hands are meant to touch things."""
    bones = {"head": (body.chest, body.head)}
    for n, leg in enumerate(body.legs):
        bones |= {name_limb(body, n, "thigh"): (leg.hip, leg.knee), name_limb(body, n, "shin"): (leg.knee, leg.ankle)}
    for side, name in {"L": "left", "R": "right"}.items() if has_free_arms(body) else ():
        arm = body.arm(side)
        bones |= {f"{name} arm": (arm.top, arm.middle), f"{name} forearm": (arm.middle, arm.end)}
    return bones
