"""Measures what a door cue promises: the door is swung by hand, and no part of the body is ever in its leaf."""

from collections.abc import Iterator

import numpy as np

from ..arrays import interpolate, to_xy
from ..navigation.doors import Door
from ..request.doors import DoorCue, DoorPlan
from ..request.prop_moves import combine_moves
from .evidence import Evidence, Fault, name_limb

OFF_THE_ANGLE = np.radians(3)
UNTOUCHED = np.radians(12)  # the least of its swing for which a door has a hand on it, if it swings so far
FASTEST = np.radians(240)  # a second
ALONG_LIMB = np.linspace(0, 2, 5)  # its three joints, and the middles between them
GRAZE = 0.005  # metres, for a body of adult size, by which a joint may be in a leaf


def find_failed_doors(take: Evidence) -> Iterator[Fault]:
    cues = [(cue, cue.leaf, cue.plan) for cue in take.cues_of(DoorCue) if cue.leaf and cue.plan]
    for cue, door, plan in cues:
        if take.is_new[take.at(plan.stop)].all() and take.distance[0] <= plan.stop <= take.distance[-1] + 1e-3:
            yield from _find_missed_swing(take, cue, door, plan)
    for door in {door.name: door for _, door, _ in cues}.values():
        yield from _find_body_in_leaf(take, door)


def _find_missed_swing(take: Evidence, cue: DoorCue, door: Door, plan: DoorPlan) -> Iterator[Fault]:
    there, (start, end) = take.at(plan.stop), plan.to_yaws(door, np.array(plan.angles)) - door.yaw
    near = take.frame[(take.distance >= plan.span[0]) & (take.distance <= plan.span[1])]
    moves = [move for move in take.prop_moves if move.name == door.name and move.first in near]
    moves = [move for move in moves if np.abs(move.yaws[[0, -1]] - [start, end]).max() < OFF_THE_ANGLE]
    if not moves:
        yield take.fault(there.argmax(), "door", f"the character does not {cue.verb} {door.name!r}", True)
        return
    move, row = moves[0], moves[0].first - take.frame_start
    held = sum(np.ptp(move.yaws[hold.frames[0] - move.first : hold.frames[1] - move.first + 1]) for hold in move.holds)
    if held < min(UNTOUCHED, abs(end - start) / 2):
        yield take.fault(row, "door", f"{door.name!r} swings with no hand on it")
    if (speed := np.abs(np.diff(move.yaws)).max(initial=0) * take.fps) > FASTEST:
        yield take.fault(row, "door", f"{door.name!r} swings at {np.degrees(speed):.0f} degrees a second")


def _find_body_in_leaf(take: Evidence, door: Door) -> Iterator[Fault]:
    """Tries each joint of the trunk and the limbs, the soles, and the middle of each bone between those joints."""
    body, moves = take.body, [move for move in take.prop_moves if move.name == door.name]
    if not moves:
        return
    turns = combine_moves(moves, take.frame)[:, :2, 0]
    limbs = {name_limb(body, n, "leg"): (leg.hip, leg.knee, leg.ankle) for n, leg in enumerate(body.legs)}
    limbs |= {
        f"{name} arm": (arm.top, arm.middle, arm.end)
        for name, arm in (("left", body.arm("L")), ("right", body.arm("R")))
    }
    parts = {
        name: interpolate(take.motion.positions[:, joints].swapaxes(0, 1), ALONG_LIMB) for name, joints in limbs.items()
    }
    parts |= {
        name_limb(body, n): soles.swapaxes(0, 1) for n, soles in enumerate(body.soles(take.motion).swapaxes(0, 1))
    }
    parts["trunk"] = take.motion.positions[:, [body.pelvis, body.chest, body.head]].swapaxes(0, 1)
    yaws = door.yaw + np.angle(to_xy(turns))
    gaps = np.array([door.measure_gaps(points, yaws).min(axis=0) for points in parts.values()])
    is_known = take.is_new & ((take.frame >= moves[0].first) | (abs(moves[0].yaws[0]) < OFF_THE_ANGLE))
    for span in take.lasting((gaps.min(axis=0) < -GRAZE * body.scale) & is_known, 0):
        yield take.fault(span.start, "door", f"the {list(parts)[gaps[:, span.start].argmin()]} is in {door.name!r}")
