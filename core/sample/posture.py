"""The synthetic figure above its legs. The steps drive the pelvis, and each part follows the last a little late."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, derivative, interpolate, smooth, smoothstep
from ..body.anatomy import SIDES
from ..body.body import Body
from ..clips.frames import RATE
from ..motion import quat
from .root_motion import ByGait, GaitStyle, RootMotion

# Seconds by which each part lags the steps. The elbow and the wrist lag the arm.
CHEST_LAG = 0.04
HEAD_LAG = 0.11
ARM_LAG = ByGait(0.03, -0.02)
ELBOW_LAG = ByGait(0.09, 0.03)
WRIST_LAG = 0.06

# Radians, for each metre by which one foot leads the other.
PELVIS_TWIST = ByGait(0.2, 0.16)
CHEST_TWIST = ByGait(0.2, 0.3)
ARM_SWING = ByGait(0.66, 0.85)
ELBOW_SWING = ByGait(0.42, 0.36)
SHOULDER_SWING = 0.14
ARM_CROSSING = ByGait(0.2, 0.3)
# Radians, with all the weight on one leg.
HIP_DROP = ByGait(0.08, 0.09)
CHEST_TILT = ByGait(0.04, 0.06)
# Radians, for each metre that the hips sink.
SPINE_FLEX = ByGait(1.8, 1.6)
HEAD_NOD = ByGait(1.0, 0.7)
SHOULDER_DROP = 1.5

LEAN_GAIN = 0.07  # radians for each m/s
RUN_LEAN = 0.07  # radians more
SURGE_LEAN = 0.05  # radians for each m/s^2
REBOUND = 0.35  # the share of that which swings back, as the body settles
REBOUND_LAG = 0.45  # seconds
SURGE_SMOOTHING = 0.2
PELVIS_LEAN, HEAD_LEAN = 0.6, 0.3  # shares of the trunk's lean
HEAD_BANK = 0.4
LOOK_AHEAD = 0.35  # seconds
CHEST_LEADS, HEAD_LEADS = 0.25, 0.6  # shares of the turn that is that far ahead

ARM_HANG = ByGait(*np.radians([81, 74]))  # down from level
ARM_BACK = ByGait(0.0, 0.02)  # radians
ELBOW_BEND = ByGait(0.42, 1.7)
ARM_TURNED_IN = ByGait(0.12, 0.36)
WRIST_DRAG = ByGait(0.55, 0.25)  # times the angle by which the hand is behind the forearm

AT_REST = 0.3  # m/s, under which breathing shows
BREATH_SECONDS = 3.6
BREATH_LIFT = 0.014  # radians, of the chest and the shoulders
BREATH_GLANCE = 0.04  # of the head


class StepSignals(NamedTuple):
    """What the steps do to the body, on each frame."""

    scissor: Array  # metres by which the left foot leads the right
    support: Array  # 1 with the weight on the left leg, and -1 on the right


def make_idle_wave(root: RootMotion, seconds: float) -> Array:
    """A sine wave of this period, which shows only while the figure stands."""
    wave = np.sin(2 * np.pi * np.arange(len(root.speed)) / (seconds * RATE))
    return wave * (1 - smoothstep(root.speed / AT_REST))


def turn_pelvis(root: RootMotion, signals: StepSignals, style: GaitStyle) -> Array:
    """Rotates the pelvis in the world: it turns with the leading leg, and drops on the side of the swinging one."""
    run = root.running
    roll = HIP_DROP.at(run) * signals.support - root.bank
    return _orient(root, -PELVIS_TWIST.at(run) * signals.scissor, PELVIS_LEAN * _find_lean(root, style), roll)


def pose_upper_body(
    body: Body, root: RootMotion, signals: StepSignals, style: GaitStyle, pelvis: Array, sink: Array
) -> Array:
    """Every joint's rotations, with the legs as the pelvis carries them. `sink` is metres under the hips' usual."""
    run, lean, breath = root.running, _find_lean(root, style), make_idle_wave(root, BREATH_SECONDS)
    turn_ahead = _delay(root.heading, -LOOK_AHEAD) - root.heading
    chest = _orient(
        root,
        CHEST_TWIST.at(run) * _delay(signals.scissor, CHEST_LAG) + CHEST_LEADS * turn_ahead,
        lean + SPINE_FLEX.at(run) * _delay(sink, CHEST_LAG) - BREATH_LIFT * breath,
        -CHEST_TILT.at(run) * _delay(signals.support, CHEST_LAG) - root.bank,
    )
    head = _orient(
        root,
        HEAD_LEADS * turn_ahead + BREATH_GLANCE * breath,
        HEAD_LEAN * _delay(lean, HEAD_LAG) + HEAD_NOD.at(run) * _delay(sink, HEAD_LAG),
        -HEAD_BANK * root.bank,
    )
    rotations = np.repeat(pelvis[:, None], len(body.skeleton), axis=1)
    for joints, start, end in ((body.spine, pelvis, chest), (body.neck, chest, head)):
        for n, joint in enumerate(joints, 1):
            rotations[:, body.skeleton.subtree(joint)] = quat.slerp(start, end, n / len(joints))[:, None]
    shrug = BREATH_LIFT * breath - SHOULDER_DROP * _delay(sink, HEAD_LAG)
    for name, side in zip(SIDES, (1, -1), strict=True):
        arm = body.arm(name)
        joints = [body.skeleton.parents[arm.top], arm.top, arm.middle, arm.end]
        behind = side * style.swing * _delay(signals.scissor, ARM_LAG.at(run))
        for joint, turn in zip(joints, _pose_arm(side, run, behind, shrug), strict=True):
            rotations[:, joint] = quat.multiply(chest, turn)
    return rotations


def _pose_arm(side: int, run: Array, behind: Array, shrug: Array) -> tuple[Array, Array, Array, Array]:
    """Rotations of shoulder, upper arm, forearm and hand from the chest. `behind` is the lead of that side's leg."""
    shoulder = quat.rotate_about_z(quat.about(X, side * shrug), side * SHOULDER_SWING * behind)
    swing = ARM_BACK.at(run) + ARM_SWING.at(run) * behind
    inward = ARM_TURNED_IN.at(run) - ARM_CROSSING.at(run) * behind
    hanging = quat.multiply(quat.about(X, -side * ARM_HANG.at(run)), quat.about(Y, inward))
    upper = quat.multiply(quat.about(Y, swing), hanging)
    bend = ELBOW_BEND.at(run) - ELBOW_SWING.at(run) * _delay(behind, ELBOW_LAG.at(run))
    forearm = quat.multiply(upper, quat.about(Z, -side * bend))
    drag = WRIST_DRAG.at(run) * (_delay(bend - swing, WRIST_LAG) - (bend - swing))
    return shoulder, upper, forearm, quat.multiply(forearm, quat.about(Z, -side * drag))


def _find_lean(root: RootMotion, style: GaitStyle) -> Array:
    """The trunk's forward lean in radians, into speed and into a start. A stop leans back, and then rocks forward."""
    surge = smooth(derivative(root.speed, RATE), SURGE_SMOOTHING * RATE)
    settling = SURGE_LEAN * (surge - REBOUND * _delay(surge, REBOUND_LAG))
    return style.lean + LEAN_GAIN * root.speed + RUN_LEAN * root.running + settling


def _orient(root: RootMotion, yaw: Array, pitch: Array, roll: Array) -> Array:
    return quat.rotate_about_z(quat.multiply(quat.about(X, roll), quat.about(Y, pitch)), root.heading + yaw)


def _delay(values: Array, seconds: Array | float) -> Array:
    return interpolate(values, np.arange(len(values)) - seconds * RATE)
