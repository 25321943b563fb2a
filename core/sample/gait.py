"""Walking and running worked out from a speed and a rate of turn: footsteps first, then a body over them."""

import numpy as np

from ..arrays import Array, Z, runs, smooth, to_xy, to_xyz
from ..body import ik
from ..body.body import Body
from ..clips.frames import RATE
from ..motion import quat
from ..motion.skeleton import Motion
from .footsteps import FootAnimation, animate_foot, schedule_swings
from .posture import BREATH_SECONDS, StepSignals, make_idle_wave, pose_upper_body, turn_pelvis
from .root_motion import ByGait, GaitStyle, RootMotion, integrate_root_motion

LEAD = RATE  # frames made before the first and after the last, so that the ends move as the middle does
LOADING_FRAMES = 4
FULL_WALK = 1.25  # m/s, from which a step lands with its whole weight
# Frames over which things are smoothed.
SCISSOR_SMOOTHING = 1.6
SUPPORT_SMOOTHING = 3.5
BOUNCE_SMOOTHING = 1.7
LOADING_SMOOTHING = 2.0
DIP_SMOOTHING = 1.2
HEIGHT_SMOOTHING = 10
# Metres.
SWAY = ByGait(0.03, 0.009)  # of the hips over the standing leg
STANDING_SWAY = 0.006
SOFT_KNEES = 0.008  # under full height
BOUNCE = 0.085  # of a run
LOADING = 0.06  # that a walk would sink as a leg takes the weight, if that lasted
# Shares of a leg's length.
LONGEST_REACH = 0.992
FLYING_REACH = (0.95, 0.98)  # between which a running leg stops straightening in the air
KNEE_FOLLOWS = 0.6  # the share of a foot's turn that its knee makes


def synthesize_gait(body: Body, speed: Array, turning: Array, style: GaitStyle = GaitStyle()) -> tuple[Motion, Array]:
    """Makes motion and its true contacts, from m/s and radians a second on each frame."""
    root = integrate_root_motion(np.pad(speed, LEAD, "edge"), np.pad(turning, LEAD, "edge"), body.hip_height, LEAD)
    swings = schedule_swings(root, style)
    left = animate_foot(body.legs[0], 1, swings[0], root, style)
    right = animate_foot(body.legs[1], -1, swings[1], root, style)
    feet = [left, right]
    scissor = (to_xy(left.ankle - right.ankle) * np.exp(-1j * root.heading)).real
    support = left.contact * 1.0 - right.contact
    signals = StepSignals(smooth(scissor, SCISSOR_SMOOTHING), smooth(support, SUPPORT_SMOOTHING))

    pelvis = turn_pelvis(root, signals, style)
    hips = _place_hips(body, root, signals, pelvis, feet)
    sink = smooth(hips[:, 2], HEIGHT_SMOOTHING) - smooth(hips[:, 2], BOUNCE_SMOOTHING)
    motion = body.pose(pose_upper_body(body, root, signals, style, pelvis, sink), hips)
    targets = []
    for leg, foot in zip(body.legs, feet, strict=True):
        swivel = -KNEE_FOLLOWS * quat.twist(quat.delta(pelvis, foot.rotation), Z)
        easy, most = body.leg_length * np.array(FLYING_REACH)
        ankle = ik.soften_reach(motion.positions[:, leg.hip], foot.ankle, easy, most, root.running * ~foot.contact)
        targets.append(ik.FootTarget(ankle, swivel=swivel))
        motion.rotations[:, leg.ankle], motion.rotations[:, leg.toe] = foot.rotation, foot.toe
    contacts = np.stack([left.contact, right.contact], axis=1)
    return ik.solve_legs(body, motion, targets)[LEAD:-LEAD], contacts[LEAD:-LEAD]


def _place_hips(body: Body, root: RootMotion, signals: StepSignals, pelvis: Array, feet: list[FootAnimation]) -> Array:
    """Places the hips over the standing leg, sinking as it takes the weight, and never too high for the feet."""
    sway = SWAY.at(root.running) * signals.support + STANDING_SWAY * make_idle_wave(root, 2 * BREATH_SECONDS)
    bounce = BOUNCE * root.running * smooth((feet[0].contact | feet[1].contact) * 1.0, BOUNCE_SMOOTHING)
    landed = np.zeros(len(sway))
    for foot in feet:
        for first, _ in runs(foot.contact):
            landed[max(first - 1, 0) : first + LOADING_FRAMES - 1] = first > 0
    walking = np.minimum(root.speed / FULL_WALK, 1) ** 2 * (1 - root.running)
    bounce += LOADING * walking * smooth(landed, LOADING_SMOOTHING)
    hips = to_xyz(root.places + 1j * np.exp(1j * root.heading) * sway, body.hip_height - SOFT_KNEES - bounce)
    rigid = body.pose(np.repeat(pelvis[:, None], len(body.skeleton), axis=1), hips)
    targets = [ik.FootTarget(foot.ankle) for foot in feet]
    drops = ik.measure_drops(body, rigid, targets, np.array(LONGEST_REACH * body.leg_length), ik.WIDEST_REACH)
    # A walking foot must be in reach before it lands too, or its knee locks and then snaps.
    drops *= np.transpose([np.maximum(foot.contact, 1 - root.running) for foot in feet])
    return body.hips(ik.lower_pelvis(rigid, drops, DIP_SMOOTHING).positions)
