"""The feet and legs of one who sits: two added footsteps before the seat, and a hang from a seat that is too high."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, X, Y, Z, norm, smooth, smoothstep, to_xyz
from ...body import ik
from ...body.body import Body
from ...body.seat_fit import HANGING_THIGH, Sitter
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.seats import Seating
from ..feet.clearance import clear_made_swings
from ..feet.foot import FootTrack, read_foot
from ..feet.foot_lock import relock_foot
from ..feet.footsteps import Footstep, insert_footstep, mark_contact, of_leg, put_on_ground
from ..performance import Performance

# Seconds.
SWINGS = np.array([(0.04, 0.4), (0.4, 0.88)])  # of the two steps to the seat
HANG_SMOOTHING = 0.05
FEET_APART = 1.25  # times the hips' width, for a slim body
MOST_APART = 0.02  # metres outside its hip, for a body of adult size
TOES_OUT = np.radians(7)
HANGING_FOOT = np.radians(18)  # toes down
HANGING_SHIN = np.radians(8)  # forward
REACH_IN_THE_AIR = (0.9, 0.96)  # of a leg's length: from where it is held back, and to what
# Shares of the way back between which each foot comes off the floor to hang: in a hop, and in turn for a lower seat.
FEET_HOP = ((0.12, 0.6), (0.12, 0.6))
FEET_HITCH = ((0.05, 0.55), (0.35, 0.9))


def step_to_seat(performance: Performance, seating: Seating, rows: slice) -> tuple[list[FootTrack], Array]:
    """The feet and their contacts on these rows of a stand, as they step to a seat and back, the shorter step first."""
    fps, last = performance.fps, rows.stop - rows.start - 1
    feet = [read_foot(performance, leg)[rows] for leg in performance.body.legs]
    at_seat = [_place_before_seat(performance, seating, n) for n in range(len(feet))]
    steps = [replace(step, lift=last, added=False) for step in at_seat]  # unmoved, each keeps its foot as it stands
    lengths = [norm(foot.soles[[0, -1], 1] - step.place) for foot, step in zip(feet, at_seat, strict=True)]
    for step, turns in zip(at_seat, np.argsort(lengths, axis=0), strict=True):
        (leaves, land), (returns, lift) = np.round(SWINGS[turns] * fps).astype(np.int64).tolist()
        steps = insert_footstep(steps, replace(step, land=land, lift=last - lift), leaves, last - returns)
    contacts = np.stack([mark_contact(of_leg(steps, n), last + 1) for n in range(len(feet))], axis=1)
    feet = [relock_foot(foot, of_leg(steps, n), fps) for n, foot in enumerate(feet)]
    lifts = [clear_made_swings(performance, foot, down, ~down) for foot, down in zip(feet, contacts.T, strict=True)]
    return [foot.raise_by(lift) for foot, lift in zip(feet, lifts, strict=True)], contacts


def _place_before_seat(performance: Performance, seating: Seating, number: int) -> Footstep:
    """Where one foot is while the character sits. It is not timed yet."""
    body, leg = performance.body, performance.body.legs[number]
    aside = body.skeleton.rest[leg.hip, 1]
    yaw = np.sign(aside) * TOES_OUT
    aside += np.sign(aside) * min((FEET_APART - 1) * abs(aside), MOST_APART * body.scale)
    ball = (1j * aside + complex(*leg.ball[:2]) * np.exp(1j * yaw)) * np.exp(1j * seating.facing)
    step = Footstep(number, 0, 0, seating.feet + to_xyz(ball), seating.facing + yaw, added=True)
    return put_on_ground(performance, step)


def time_hanging(back: Array, hops: bool, fps: float) -> Array:
    """(frames, legs): how far each foot is from the floor to where it hangs, as the hips go `back` onto the seat."""
    first, last = np.array(FEET_HOP if hops else FEET_HITCH).T
    return smooth(smoothstep((back[:, None] - first) / (last - first)), HANG_SMOOTHING * fps)


def hang_foot(body: Body, motion: Motion, foot: FootTrack, share: Array, hop: Array) -> FootTrack:
    """The foot, this share of the way to hanging under a thigh that lies on the seat. All faces +X.

    `hop` is how far back the hips have hopped. A knee that locked as they left it behind would snap when it bent again.
    """
    sitter, hip = Sitter(body), motion.positions[:, foot.leg.hip]
    thigh = sitter.thigh * (np.sqrt(1 - HANGING_THIGH**2) * X - HANGING_THIGH * Z)
    shin = sitter.shin * (np.sin(HANGING_SHIN) * X - np.cos(HANGING_SHIN) * Z)
    ankle = foot.ankle + (hip + thigh + shin - foot.ankle) * share[:, None]
    begins, longest = (sitter.thigh + sitter.shin) * np.array(REACH_IN_THE_AIR)
    ankle = ik.soften_reach(hip, ankle, begins, longest, smoothstep(hop / FEET_HOP[0][0]))
    rotation, toe = (quat.slerp(each, quat.about(Y, HANGING_FOOT), share) for each in (foot.rotation, foot.toe))
    return replace(foot, ankle=ankle, rotation=rotation, toe=toe)


def bend_knees_over_toes(body: Body, motion: Motion, feet: list[FootTrack], stand: Motion, weight: Array) -> Motion:
    """The motion on these feet. The knees go over the toes where `weight` is 1, and as in `stand` where it is 0."""
    rotations = motion.rotations.copy()
    for foot in feet:
        joints = body.skeleton.subtree(foot.leg.hip)
        straight = quat.about(Z, quat.twist(foot.rotation, Z))
        rotations[:, joints] = quat.slerp(stand.rotations[:, joints], straight[:, None], weight[:, None])
    return ik.solve_legs(body, body.pose(rotations, body.hips(motion.positions)), [foot.as_target() for foot in feet])
