"""The feet and legs of one who sits: the steps to the seat, and a hang from a seat that is too high."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Y, Z, direction_of, envelope, smooth, smoothstep, to_xy, to_xyz
from ...body import ik
from ...body.body import Body
from ...body.seat_fit import HANGING_THIGH, Sitter
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.seats import Aisle
from ..feet.clearance import clear_made_swings
from ..feet.foot import FootTrack
from ..feet.foot_lock import relock_foot
from ..feet.footsteps import Footstep, mark_contact, put_on_ground
from ..performance import Performance
from .footwork import FootPlace

# Seconds.
HANG_SMOOTHING = 0.05
KNEE_SMOOTHING = 0.12
TOES_FLATTEN = 0.4

LEDGE = 0.08  # metres, for a body of adult size, from which a rise between two footsteps has an edge
KNEE_FLESH = 0.06  # likewise
SHIN_ROOM = 0.09  # likewise, from a swinging ankle to furniture
RISING = 0.55  # the share of such a swing in which the foot comes up
PASSING = 1.4  # half widths of a stance, by which a swinging ankle keeps to its own side of the other
TOES_OUT = np.radians(7)
WIDEST_KNEE = np.radians(60)  # that one turns out to keep off a table
HANGING_FOOT = np.radians(18)  # toes down
HANGING_SHIN = np.radians(8)  # forward
REACH_IN_THE_AIR = (0.9, 0.96)  # of a leg's length: from where it is held back, and to what
# Shares of the way back between which each foot comes off the floor to hang: in a hop, and in turn for a lower seat.
FEET_HOP = ((0.12, 0.6), (0.12, 0.6))
FEET_HITCH = ((0.05, 0.55), (0.35, 0.9))


class Swing(NamedTuple):
    """One foot's way to a place."""

    foot: FootPlace
    lift: int  # the last row on which it is down before
    land: int  # and the first after
    is_walked: bool  # whether the walk has this swing, to another place
    heel_up: float = 0.0  # radians that are added to the foot's pitch in the middle of it

    def arch(self, rows: Array) -> Array:
        """On each of these rows: 1 in the middle of the swing, easing to 0 at its ends."""
        return np.sin(np.pi * np.clip((rows - self.lift) / (self.land - self.lift), 0, 1)) ** 2


def toe_out(leg: int) -> float:
    """Radians by which a standing foot is turned from the body's facing."""
    return (1 - 2 * leg) * TOES_OUT


def step_foot(
    performance: Performance, foot: FootTrack, walked: Array, swings: Sequence[Swing], turn: Array
) -> tuple[FootTrack, Array]:
    """A foot that makes these swings, and its contact. It comes from a walk, in which it is down where `walked` says.

    The walk is at rest on the last row. `turn` is about how far the foot is turned from that on each row, in radians.
    """
    if not swings:
        return foot, walked
    rows, fps = np.arange(len(walked)), performance.fps
    foot = _turn_on_ball(foot, quat.about(Z, turn))
    last_walked = max((swing.land for swing in swings if swing.is_walked), default=None)
    steps = []
    for swing, lift in zip(swings, [*(later.lift for later in swings[1:]), rows[-1]], strict=True):
        if lift >= 0 and swing.land < len(rows):
            step = _make_footstep(performance, foot, swing.foot, max(swing.land, 0), lift)
            steps.append(_keep_roll(step, foot) if swing.is_walked and swing.land == last_walked else step)
    is_before = rows <= swings[0].lift
    held = mark_contact(steps, len(rows)) | is_before
    foot = relock_foot(foot, steps, fps, is_before)
    flat = smoothstep((rows - swings[0].land) / (TOES_FLATTEN * fps))
    foot, pitch = replace(foot, toe=quat.slerp(foot.toe, foot.rotation, flat)), np.zeros(len(rows))
    for swing in swings:
        part = np.clip((rows - swing.lift) / (swing.land - swing.lift), 0, 1)
        foot = _rise_before_edge(foot, swing, part, performance.body.scale)
        pitch += swing.heel_up * swing.arch(rows)
    foot = _turn_on_ball(foot, quat.about(quat.rotate(foot.rotation, Y), pitch))
    foot = foot.raise_by(clear_made_swings(performance, foot, held, walked & ~held))
    return foot, np.where(is_before, walked, held)


def _rise_before_edge(foot: FootTrack, swing: Swing, part: Array, scale: float) -> FootTrack:
    """Has a swing onto something higher go up first, and over after. `part` is how much of it is done on each row."""
    start, end = foot.ankle[np.clip([swing.lift, swing.land], 0, len(part) - 1)]
    if swing.is_walked or end[2] - start[2] < LEDGE * scale:
        return foot
    over, up = smoothstep((part - RISING / 2) / (1 - RISING / 2)), smoothstep(part / RISING)
    return replace(foot, ankle=foot.ankle + (end - start) * (np.c_[over, over, up] - smoothstep(part)[:, None]))


def _turn_on_ball(foot: FootTrack, turn: Array) -> FootTrack:
    rotation, toe = quat.multiply(turn, foot.rotation), quat.multiply(turn, foot.toe)
    return replace(foot, ankle=foot.balls - quat.rotate(rotation, foot.ball), rotation=rotation, toe=toe)


def _make_footstep(performance: Performance, foot: FootTrack, place: FootPlace, land: int, lift: int) -> Footstep:
    yaw = place.facing + toe_out(place.leg)
    ball = to_xyz(place.place + complex(*foot.leg.ball[:2]) * np.exp(1j * yaw), foot.floor[-1])
    return put_on_ground(performance, Footstep(place.leg, land, lift, ball, yaw, added=True))


def _keep_roll(step: Footstep, foot: FootTrack) -> Footstep:
    """The step, with the roll by which the walk comes to rest on it. At rest it lies flat."""
    rotation, leg = foot.rotation[step.lift], foot.leg
    place = foot.ankle[step.lift] - quat.rotate(rotation, leg.ball_height * Z - leg.ball)
    tilt = quat.multiply(rotation, quat.about(Z, -step.yaw))
    return replace(step, added=False, was=replace(step, place=place, tilt=tilt))


def keep_feet_apart(
    feet: Sequence[FootTrack], swings: Sequence[Swing], heading: Array, half_width: float
) -> list[FootTrack]:
    """Bows each swing outward as far as its foot would pass through the other."""
    feet, rows, left = list(feet), np.arange(len(heading)), 1j * np.exp(1j * heading)
    for swing in swings:
        leg, apart = swing.foot.leg, to_xy(feet[0].ankle - feet[1].ankle) / left
        is_beside = 1 - smoothstep(np.abs(apart.imag) / half_width - 1)
        bow = swing.arch(rows)
        lack = (np.clip(PASSING * half_width - apart.real, 0, PASSING * half_width) * is_beside * np.sqrt(bow)).max()
        feet[leg] = replace(feet[leg], ankle=feet[leg].ankle + to_xyz((1 - 2 * leg) * left * lack * bow))
    return feet


def swing_round_furniture(
    feet: Sequence[FootTrack], swings: Sequence[Swing], hips: Array, furniture: Array, scale: float
) -> list[FootTrack]:
    """Bows each swing in towards the hips' way, as far as it would brush any of these complex points."""
    feet, rows = list(feet), np.arange(len(hips))
    for swing in swings if len(furniture) else ():
        foot, bow = feet[swing.foot.leg], swing.arch(rows)
        if not len(own := np.flatnonzero(bow > 1e-6)):
            continue
        apart = np.abs(to_xy(foot.ankle[own])[:, None] - furniture)
        lack = np.maximum(SHIN_ROOM * scale - apart.min(axis=1), 0) * np.sqrt(bow[own])
        worst = int(lack.argmax())
        away = direction_of(to_xy(hips[own]).mean() - furniture[apart[worst].argmin()])
        feet[swing.foot.leg] = replace(foot, ankle=foot.ankle + to_xyz(away * lack[worst] * bow))
    return feet


def time_hanging(back: Array, hops: bool, fps: float) -> Array:
    """(frames, legs): how far each foot is from the floor to where it hangs, as the hips go `back` onto the seat."""
    first, last = np.array(FEET_HOP if hops else FEET_HITCH).T
    return smooth(smoothstep((back[:, None] - first) / (last - first)), HANG_SMOOTHING * fps)


def hang_foot(body: Body, motion: Motion, heading: Array, foot: FootTrack, share: Array, hop: Array) -> FootTrack:
    """The foot, this share of the way to hanging under a thigh that lies on the seat.

    `hop` is how far back the hips have hopped. A knee that locked as they left it behind would snap when it bent again.
    """
    sitter, hip = Sitter(body), motion.positions[:, foot.leg.hip]
    ahead = sitter.thigh * np.sqrt(1 - HANGING_THIGH**2) + sitter.shin * np.sin(HANGING_SHIN)
    below = sitter.thigh * HANGING_THIGH + sitter.shin * np.cos(HANGING_SHIN)
    ankle = foot.ankle + (hip + to_xyz(ahead * np.exp(1j * heading), -below) - foot.ankle) * share[:, None]
    begins, longest = (sitter.thigh + sitter.shin) * np.array(REACH_IN_THE_AIR)
    ankle = ik.soften_reach(hip, ankle, begins, longest, smoothstep(hop / FEET_HOP[0][0]))
    hanging = quat.multiply(quat.about(Z, heading), quat.about(Y, HANGING_FOOT))
    rotation, toe = (quat.slerp(each, hanging, share) for each in (foot.rotation, foot.toe))
    return replace(foot, ankle=ankle, rotation=rotation, toe=toe)


def bend_knees_over_toes(body: Body, motion: Motion, feet: list[FootTrack], weight: Array) -> Motion:
    """The motion on these feet. The knees go over the toes where `weight` is 1, and as they are where it is 0."""
    rotations = motion.rotations.copy()
    for foot in feet:
        joints = body.skeleton.subtree(foot.leg.hip)
        rotations[:, joints] = quat.slerp(rotations[:, joints], quat.about(Z, foot.yaw)[:, None], weight[:, None])
    return ik.solve_legs(body, body.pose(rotations, body.hips(motion.positions)), [foot.as_target() for foot in feet])


def turn_knees_from_table(body: Body, motion: Motion, aisle: Aisle, facing: float, weight: Array, fps: float) -> Motion:
    """Turns each knee aside as far as it would go into the furniture before a seat with this facing."""
    targets = []
    for leg, side in zip(body.legs, (1, -1), strict=True):
        hip, knee, ankle = (
            (to_xy(motion.positions[:, joint]) - aisle.front) * np.exp(-1j * facing)
            for joint in (leg.hip, leg.knee, leg.ankle)
        )
        bulge = knee - (hip + ankle) / 2
        is_at_it = (knee.imag > aisle.sides[0]) & (knee.imag < aisle.sides[1])
        over = np.maximum(knee.real + KNEE_FLESH * body.scale - aisle.width, 0) * is_at_it
        needed = np.arccos(np.clip((bulge.real - over) / np.maximum(np.abs(bulge), 1e-6), -1, 1))
        turn = np.minimum(needed - np.abs(np.angle(bulge)), WIDEST_KNEE) * (over > 0)
        ways = np.tanh(smooth(np.angle(bulge) + side * TOES_OUT, KNEE_SMOOTHING * fps) / TOES_OUT)
        swivel = -ways * envelope(turn, KNEE_SMOOTHING * fps) * weight  # about the line down the leg
        targets.append(ik.FootTarget(motion.positions[:, leg.ankle], swivel=swivel))
    return ik.solve_legs(body, motion, targets)
