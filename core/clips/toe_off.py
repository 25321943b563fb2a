"""Rolls a keyed walk's trailing foot onto its ball, where its keys lift it while it still bears the body.

Otherwise planting would pull the foot down flat, and the hips after it into a crouch.
"""

import numpy as np

from ..arrays import Array, X, Y, Z, direction_of, norm, runs, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.body import Body, Leg
from ..motion import quat
from ..motion.skeleton import Motion
from .contacts import DOWN, LOW, FootContacts
from .frames import RATE

HEEL_RAISES = np.radians(np.linspace(0, 60, 61))  # that are tried
STEEPEST = np.radians(75)  # that a foot stands on its ball
EASY_REACH = 0.98  # of its length, to which a bent leg is straightened first
RELEASE_SECONDS = 0.2  # in which a foot that has lifted returns to its keys


def roll_trailing_feet(body: Body, loop: Motion, footing: FootContacts, period: int) -> Motion:
    """A travelling loop of `period` frames a cycle, with each foot rolled that its leg cannot put down flat."""
    heights = body.soles(loop)[..., 2].min(axis=2) - footing.floor[:, None]
    rotations = loop.rotations.copy()
    feet: list[ik.FootTarget | None] = [None] * len(body.legs)
    cycles = np.arange(3 * period) % period  # so that the middle one has all that leads into it
    middle = period + np.arange(len(loop)) % period
    for n, leg in enumerate(body.legs):
        down = footing.contacts[cycles, n]
        gaps = _measure_floor_gaps(heights[cycles, n], heights[cycles, 1 - n], down, body.scale)
        if _measure_overreach(leg, loop[cycles], -Z * gaps[:, None, None]).max() > DOWN * body.scale:
            shift, turn = (_fade_through_swing(each, down)[middle] for each in _roll_onto_ball(leg, loop[cycles], gaps))
            feet[n] = ik.FootTarget(loop.positions[:, leg.ankle] + shift)
            rotations[:, leg.ankle] = quat.multiply(quat.from_vector(turn), loop.rotations[:, leg.ankle])
    return ik.solve_legs(body, Motion(loop.positions, rotations), feet) if any(feet) else loop


def _measure_floor_gaps(heights: Array, others: Array, down: Array, scale: float) -> Array:
    """Per frame: how far to lower a foot that ends its plant well above the other one.

    Where both are off the floor alike, as straight legs are at full stride, the hips are to come down instead.
    """
    gaps = np.zeros(len(heights))
    for first, last in runs(down):
        end = last - 1
        excess = heights[end] - max(others[end], 0)
        if excess > LOW * scale and last < len(down):
            rising = slice(first + int(heights[first:last].argmin()), last)
            gaps[rising] = np.maximum(heights[rising], 0) * excess / heights[end]
    return gaps


def _roll_onto_ball(leg: Leg, motion: Motion, gaps: Array) -> tuple[Array, Array]:
    """The ankle's shift and the foot's turn, as a vector, that lower the ball by `gaps` within the leg's reach."""
    rotation = motion.rotations[:, leg.ankle]
    foot = quat.rotate(rotation, leg.ball)
    axis = to_xyz(direction_of(to_xy(quat.rotate(rotation, Y))))
    room = np.maximum(STEEPEST - np.arcsin(np.clip(-quat.rotate(rotation, X)[:, 2], -1, 1)), 0)
    turns = axis[:, None] * np.minimum(HEEL_RAISES, room[:, None])[..., None]
    shifts = (foot - Z * gaps[:, None])[:, None] - quat.rotate(quat.from_vector(turns), foot[:, None])
    best = np.arange(len(motion)), _measure_overreach(leg, motion, shifts).argmin(axis=1)
    return shifts[best] * (gaps > 0)[:, None], turns[best] * (gaps > 0)[:, None]


def _measure_overreach(leg: Leg, motion: Motion, shifts: Array) -> Array:
    """How far out of the leg's reach each of these (frames, n, 3) shifts would take the ankle."""
    hip, knee, ankle = (motion.positions[:, joint, None] for joint in (leg.hip, leg.knee, leg.ankle))
    reach = np.maximum(norm(ankle - hip), EASY_REACH * (norm(knee - hip) + norm(ankle - knee)))
    return np.maximum(norm(ankle + shifts - hip) - reach, 0)


def _fade_through_swing(corrections: Array, down: Array) -> Array:
    """The (frames, 3) corrections of the planted frames, each plant's last fading out as the foot swings."""
    corrections = corrections.copy()
    for first, last in runs(~down):
        if first > 0:
            fade = 1 - smoothstep(np.arange(1, last - first + 1) / min(RELEASE_SECONDS * RATE, last - first))
            corrections[first:last] = corrections[first - 1] * fade[:, None]
    return corrections
