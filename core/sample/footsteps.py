"""Where and when the synthetic figure's feet come down, and how each rolls and swings."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Y, Z, interpolate, smooth, smoothstep, to_xyz
from ..body.body import Leg
from ..clips.frames import RATE
from ..motion import quat
from .root_motion import ByGait, GaitStyle, RootMotion

TOE_OUT = np.radians(6)
MOVING = 0.02  # m/s, from which the figure steps
TURNING = 0.05  # radians a second, likewise
FORESIGHT = 6  # frames ahead at which a step's pace is read
CADENCE = ByGait(0.74, 1.2)  # strides a second, at no speed
CADENCE_GAIN = ByGait(0.2, 0.06)  # more for each m/s
IN_AIR = ByGait(0.39, 0.66)  # the share of a stride
IN_AIR_GAIN = ByGait(0.08, 0)  # more for each m/s above one
UNDER_HIPS = ByGait(0.37, 0.4)  # the share of a stance after which the foot is under the body
WIDTH = ByGait(1, 0.7)  # shares of the style's
FULL_STRIDE = 1.3  # metres, from which a foot has its whole roll
LIFT = ByGait(0.05, 0.27)  # metres that the ball rises
LIFT_SKEW = ByGait(0.8, 0.6)  # under 1, the top of the swing comes early
HEEL_RISE = ByGait(0.76, 0.25)  # how long before it leaves, in swings
# Pitch in radians, heel up.
TOE_OFF_PITCH = 1.0
TRAILING_PITCH = 1.45
PASSING_PITCH = ByGait(0, 0.1)
LANDING_PITCH = ByGait(-0.3, -0.12)
FLAT_AFTER = ByGait(3.5, 1.5)  # frames from landing
TOES_STRAIGHT = 0.08  # metres up


class SwingTiming(NamedTuple):
    lift: float  # frames
    land: float
    middle: float  # of the stance that follows


class FootAnimation(NamedTuple):
    ankle: Array
    rotation: Array
    toe: Array  # its rotation
    contact: Array


def schedule_swings(root: RootMotion, style: GaitStyle) -> list[list[SwingTiming]]:
    """Lists each foot's swings. Stepping begins just before the body moves, and ends with the feet together."""
    count = len(root.speed)
    active = np.flatnonzero((root.speed > MOVING) | (np.abs(root.turning) > TURNING))
    swings: list[list[SwingTiming]] = [[], []]
    if not len(active):
        return swings
    time = active[0] - 1.0 if active[0] else -float(RATE)
    leg = int(root.turning[active[:RATE]].sum() < 0)
    closing_steps = 0
    while closing_steps < 2 and time < count + RATE:
        pace, run = (_value_at(values, time + FORESIGHT) for values in (root.speed, root.running))
        cycle = RATE / (style.cadence * (CADENCE.at(run) + CADENCE_GAIN.at(run) * pace))
        air = cycle * (IN_AIR.at(run) + IN_AIR_GAIN.at(run) * max(pace - 1, 0))
        swing = SwingTiming(time, time + air, time + air + (cycle - air) * UNDER_HIPS.at(run))
        swings[leg].append(swing)
        if active[-1] < min(swing.middle, count - 1):
            closing_steps += 1
        time += cycle / 2
        leg = 1 - leg
    return swings


def animate_foot(leg: Leg, side: int, swings: list[SwingTiming], root: RootMotion, style: GaitStyle) -> FootAnimation:
    """Poses one foot on every frame, in the world. `side` is 1 for the left and -1 for the right."""
    frames = np.arange(len(root.speed))
    place, yaw = _place_footprint(leg, side, root, style, swings[0].lift - RATE / 3 if swings else 0)
    places, yaws = np.full(len(frames), place), np.full(len(frames), yaw)
    lift, contact = np.zeros(len(frames)), np.ones(len(frames), bool)
    keys = [(-1e6, 0.0)]
    for swing in swings:
        goal, goal_yaw = _place_footprint(leg, side, root, style, swing.middle)
        run = _value_at(root.running, swing.lift)
        share = np.clip((frames - swing.lift) / (swing.land - swing.lift), 0, 1)
        places += (goal - place) * smoothstep(share)
        yaws += (goal_yaw - yaw) * smoothstep(share)
        lift += LIFT.at(run) * np.sin(np.pi * share ** LIFT_SKEW.at(run)) ** 2
        contact &= (share == 0) | (share == 1)
        keys += _make_pitch_keys(swing, run, min(abs(goal - place) / FULL_STRIDE, 1), keys[-1][0])
        place, yaw = goal, goal_yaw
    pitch = smooth(np.interp(frames, *np.transpose(keys)), 1)
    flat = quat.about(Z, yaws + side * TOE_OUT)
    rotation = quat.multiply(flat, quat.about(Y, pitch))
    sole = leg.ball - leg.heel
    on_heel = quat.rotate(quat.about(Y, np.minimum(pitch, 0)), sole) - sole
    ball = to_xyz(places, leg.ball_height + lift) + quat.rotate(flat, on_heel)
    toe = quat.multiply(flat, quat.about(Y, np.where(pitch < 0, pitch, pitch * smoothstep(lift / TOES_STRAIGHT))))
    return FootAnimation(ball - quat.rotate(rotation, leg.ball), rotation, toe, contact)


def _place_footprint(leg: Leg, side: int, root: RootMotion, style: GaitStyle, time: float) -> tuple[complex, float]:
    """The place of the ball and the heading, for a foot that is under the body at this time."""
    places = root.places
    inside = float(np.clip(time, 0, len(places) - 1))
    onward = (places[1] - places[0] if time < 0 else places[-1] - places[-2]) * (time - inside)
    yaw = _value_at(root.heading, inside)
    outward = np.tan(_value_at(root.bank, inside)) * root.hip_height
    left = side * style.width * WIDTH.at(_value_at(root.running, inside)) - outward
    return complex(interpolate(places, np.array(inside)) + onward + (leg.ball[0] + 1j * left) * np.exp(1j * yaw)), yaw


def _make_pitch_keys(swing: SwingTiming, run: float, size: float, flat_since: float) -> list[tuple[float, float]]:
    """Frames and pitches, from the heel's lifting to its lying flat again. A short step has `size` of the roll."""
    air = swing.land - swing.lift
    heel_lifts = max(swing.lift - air * HEEL_RISE.at(run), flat_since + 0.1)
    return [
        (heel_lifts, 0),
        (0.4 * heel_lifts + 0.6 * swing.lift, 0.4 * TOE_OFF_PITCH * size),
        (swing.lift, TOE_OFF_PITCH * size),
        (swing.lift + 0.2 * air, TRAILING_PITCH * size),
        (swing.lift + 0.7 * air, PASSING_PITCH.at(run)),
        (swing.land, LANDING_PITCH.at(run) * size),
        (swing.land + FLAT_AFTER.at(run), 0),
    ]


def _value_at(values: Array, frame: float) -> float:
    return float(interpolate(values, np.array(frame)))
