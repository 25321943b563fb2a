"""Small steps from a stand to a stand: a turn on the spot, or a shuffle."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Z, runs, smooth, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.body import Body
from ..motion import quat
from .frames import RATE, Frames

# Lengths are for a body of adult size.
STEP_ANGLE = np.radians(90)  # the most that a pair of steps turns
STEP_FRAMES = 10
SHIFT_FRAMES = 5  # before the first step and after the last, in which the weight shifts
IN_THE_AIR = 0.8  # the share of a step's time
LIFT = 0.045  # metres under a stepping foot
SWAY = 0.025  # metres that the hips move over the standing foot
SINK = 0.02  # metres that they come down, to give the knees room
SINK_PER_METRE = 0.08  # of a step's length, besides
SAME_FOOTHOLD = 0.12  # metres within which a foot takes no step
DRAGGED = 0.4  # m/s of a foot that is down
HEAD_LEAD = 8  # frames by which the head turns before the hips
CHEST_LEAD = 4


def step_on_the_spot(body: Body, stand: Frames, shift: complex, angle: float) -> Frames:
    """Steps that carry the one frame `stand` by `shift` in its root's space and turn it by `angle`, to that pose."""
    pairs = _count_pairs(angle)
    time = np.arange(1 - SHIFT_FRAMES, 2 * pairs * STEP_FRAMES + SHIFT_FRAMES + 1) / STEP_FRAMES  # in steps
    left_leads = angle > 0 if abs(angle) > abs(shift.imag) / body.scale else shift.imag > 0
    leads = [(n + n // 2) % 2 != left_leads for n in range(len(body.legs))]  # diagonal pairs, on four legs
    swings = [_find_swing_progress(time, pairs, lead) for lead in leads]
    progress = [swing.mean(axis=1) for swing in swings]
    carried = smooth(np.pad(np.mean(progress, axis=0), SHIFT_FRAMES, "edge"), 2.5)[SHIFT_FRAMES:-SHIFT_FRAMES]
    carried = (carried - carried[0]) / (carried[-1] - carried[0])
    lifted = np.array([np.sin(np.pi * swing).max(axis=1) for swing in swings])
    stirring = np.minimum(smoothstep((time - time[0]) * 1.5), smoothstep((time[-1] - time) * 1.5))

    frames = stand.hold(len(time))
    sway = 1j * SWAY * body.scale * smooth(lifted[1] - lifted[0], 2.5) * stirring
    sink = (SINK * body.scale + SINK_PER_METRE * abs(shift)) * stirring
    rotations = _lead_turn_with_head(body, frames.rotations, angle * carried, stirring)
    motion = body.pose(rotations, frames.hips + to_xyz(sway, -sink))
    (standing,) = stand.to_motion(body).positions
    feet = []
    for leg, own, lift in zip(body.legs, progress, lifted, strict=True):
        turn = angle * (own - carried)
        place = to_xy(standing[leg.ankle]) * np.exp(1j * turn) + shift * (own - carried) * np.exp(-1j * angle * carried)
        ankle = to_xyz(place, standing[leg.ankle, 2] + LIFT * body.scale * lift)
        feet.append(ik.FootTarget(ankle, quat.rotate_about_z(stand.rotations[:, leg.ankle], turn), swivel=-turn / 2))
    rotations = ik.solve_legs(body, motion, feet).rotations
    frames = replace(frames, hips=body.hips(motion.positions), rotations=rotations, contacts=lifted.T < 0.05)
    return frames.on(shift * carried, angle * carried)


def count_stepping_frames(angle: float) -> int:
    """The frames that small steps take to turn by this angle."""
    return 2 * (_count_pairs(angle) * STEP_FRAMES + SHIFT_FRAMES)


def _count_pairs(angle: float) -> int:
    return max(int(np.ceil(abs(angle) / STEP_ANGLE - 1e-9)), 1)


def step_into(body: Body, stand: Frames, pose: Frames, count: int) -> Frames | None:
    """At least `count` frames on the spot from the one frame `stand` to `pose`, with a step of each foot.

    None if the feet are near enough to stay where they are, or if the pose is not on them.
    """
    ankles = [leg.ankle for leg in body.legs]
    before, after = (each.to_motion(body).positions[0, ankles] for each in (stand, pose))
    is_moved = np.abs(to_xy(after - before)) > SAME_FOOTHOLD * body.scale
    if not (is_moved.any() and stand.contacts.all() and pose.contacts.all()):
        return None
    count = max(count, 2 * STEP_FRAMES)
    time = np.arange(1, count + 1) / count
    frames = stand.hold(count).blend(pose.hold(count), smoothstep(time)).remove_root_motion()
    feet, contacts = [], []
    for n in range(len(body.legs)):
        (swing,) = _find_swing_progress(2 * time, 1, (n + n // 2) % 2 == 0).T
        lift = np.sin(np.pi * swing) * is_moved[n]
        ankle = before[n] + (after[n] - before[n]) * swing[:, None] + Z * (LIFT * body.scale * lift)[:, None]
        feet.append(ik.FootTarget(ankle))
        contacts.append(lift < 0.05)
    rotations = ik.solve_legs(body, frames.to_motion(body), feet).rotations
    return replace(frames, rotations=rotations, contacts=np.stack(contacts, axis=1))


def lift_dragged_foot(body: Body, frames: Frames) -> Frames:
    """Makes a step of the longest way that a planted foot is drawn over the floor, as by easing from another pose."""
    world = body.pose(*frames.to_world(*frames.track())).positions[:, [leg.ankle for leg in body.legs]]
    moves = np.abs(np.gradient(to_xy(world), axis=0)) / body.scale
    drags = [
        (moves[first:last, n].sum(), n, first, last)
        for n, down in enumerate(frames.contacts.T)
        for first, last in runs(down & (moves[:, n] * RATE > DRAGGED))
    ]
    length, n, first, last = max(drags, default=(0, 0, 0, 0))
    if length < SAME_FOOTHOLD:
        return frames
    lift, leg = np.zeros(len(frames)), body.legs[n]
    lift[first:last] = np.sin(np.linspace(0, np.pi, last - first + 2)[1:-1])
    motion, contacts = frames.to_motion(body), frames.contacts.copy()
    lifted = ik.FootTarget(motion.positions[:, leg.ankle] + Z * (LIFT * body.scale * lift)[:, None])
    rotations = ik.solve_legs(body, motion, [lifted if each is leg else None for each in body.legs]).rotations
    contacts[first:last, n] = False
    return replace(frames, rotations=rotations, contacts=contacts)


def _find_swing_progress(time: Array, pairs: int, leads: bool) -> Array:
    """(frames, pairs): how far through each of its steps a foot is."""
    starts = 2 * np.arange(pairs) + (0 if leads else 1) + (1 - IN_THE_AIR) / 2
    return smoothstep((time[:, None] - starts) / IN_THE_AIR)


def _lead_turn_with_head(body: Body, rotations: Array, heading: Array, weight: Array) -> Array:
    """The rotations with the chest, and still more the head, already turned as the hips will be a moment later."""
    rotations, frames = rotations.copy(), np.arange(len(heading))
    chest, head = ((np.interp(frames + lead, frames, heading) - heading) * weight for lead in (CHEST_LEAD, HEAD_LEAD))
    spine = [] if body.legs[0].paw else body.spine  # on four legs the chest carries two of them
    for joints, turn in ((spine, chest), (body.neck, head - chest if spine else head)):
        for joint in joints:
            body.skeleton.turn_subtree(rotations, joint, quat.about(Z, turn / len(joints)))
    return rotations
