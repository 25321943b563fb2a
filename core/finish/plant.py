"""Plants the feet, last of all, on the body that will be keyed."""

import numpy as np

from ..arrays import Array, Z, envelope, norm, plan, rate_of, runs, smooth, smoothstep, unit
from ..body.body import Body, Leg
from ..motion import quat
from ..motion.skeleton import Motion
from . import ik
from .foot import Foot, Scene, place_foot
from .ground import Ground

EASY_REACH = 0.992  # of its length: a leg that the capture has bent is not stretched past this
LANDING_SECONDS = 0.12
HOVER = 0.008  # metres that a foot may still be above the ground as it lands, to spare the hips a dip
EASE_SECONDS = 0.35  # from a fixed pose into the new motion


def plant(
    body: Body,
    motion: Motion,
    contacts: Array,
    fps: float,
    ground: Ground,
    floor: Array,
    stride: Array,
    ends: tuple[Motion | None, Motion | None] = (None, None),
) -> tuple[Motion, Array]:
    """`motion` is on a level floor at zero; `floor` is the ground's height under each frame.

    `ends` are poses that the first and the last frame must be exactly. Returns the contacts that were held, too.
    """
    contacts = _settled(body, motion, contacts, fps)
    motion = motion.moved(Z * smooth(floor, 0.2 * fps, keep_slope=True)[:, None])
    freedom = np.ones(len(motion))
    for pose, order in zip(ends, (1, -1), strict=True):
        if pose is not None:
            weight = smoothstep(np.arange(len(motion)) / min(EASE_SECONDS * fps, max(len(motion) // 2, 1)))[::order]
            motion, freedom = _eased(body, motion, pose, min(order, 0), 1 - weight), freedom * weight
    hips = body.hips(motion.positions)
    travel = np.exp(1j * np.angle(smooth(rate_of(plan(hips), fps), 0.2 * fps)))
    scene = Scene(body, motion, floor, stride, travel, ground, fps, freedom)
    feet = [place_foot(scene, leg, contact) for leg, contact in zip(body.legs, contacts.T, strict=True)]

    # The hips ride at the height that the footholds give them, and dip where a leg would overreach.
    rises = np.array([foot.rise for foot in feet])
    held = np.flatnonzero(contacts.any(axis=1))
    rise = np.interp(np.arange(len(motion)), held, np.nanmean(rises[:, held], axis=0)) if len(held) else floor * 0
    raised = motion.moved(Z * (smooth(rise, 0.25 * fps) * freedom)[:, None])
    firms = [np.maximum(_firmness(contact, fps), 1 - freedom) for contact in contacts.T]
    dips = [
        (_dip(leg, raised, foot) - HOVER * body.scale * (1 - firm)) * down
        for leg, foot, firm, down in zip(body.legs, feet, firms, contacts.T, strict=True)
    ]
    dip = envelope(np.clip(np.max(dips, axis=0), 0, 0.3 * body.leg_length), 0.09 * fps)
    motion = raised.moved(-Z * (dip * freedom)[:, None])

    rotations = motion.rotations.copy()
    for leg, foot, firm in zip(body.legs, feet, firms, strict=True):
        ik.bend_leg(body, leg, motion, _softened(leg, motion, foot.ankle, firm, fps), -0.5 * foot.swivel, rotations)
        for joint, wanted in ((leg.ankle, foot.rotation), (leg.toe, foot.toe)):
            if joint is not None:
                branch = body.skeleton.branch(joint)
                rotations[:, branch] = quat.multiply(
                    quat.change(rotations[:, joint], wanted)[:, None], rotations[:, branch]
                )
    return body.pose(rotations, body.hips(motion.positions)), contacts


def _settled(body: Body, motion: Motion, contacts: Array, fps: float) -> Array:
    """Blending shifts a step's timing, so a foot is let go while it is plainly still on the move."""
    moves = norm(np.diff(body.soles(motion), axis=0)).min(axis=2) * fps
    pace = smooth(np.abs(np.diff(plan(body.hips(motion.positions)))) * fps, 0.2 * fps)
    slow = moves < np.maximum(0.65 * body.scale, 0.66 * pace)[:, None]
    settled, brief = contacts.copy(), round(0.1 * fps)
    for leg, held in enumerate(settled.T):
        for first, last in runs(~held):
            held[first:last] = (
                first > 0 and last < len(held) and last - first <= brief and slow[first - 1 : last, leg].all()
            )
        for first, last in runs(held):
            steady = first + np.flatnonzero(slow[first : last - 1, leg])
            if not len(steady):
                held[first:last] = last - first > brief or first == 0 or last == len(held)
            else:
                held[first : min(steady[0], first + brief)] = first == 0
                held[max(steady[-1] + 2, last - brief) : last] = last == len(held)
    return settled


def _eased(body: Body, motion: Motion, pose: Motion, frame: int, weight: Array) -> Motion:
    """With `weight` of the difference between one of its frames and `pose` added."""
    offset = quat.to_vector(quat.change(motion.rotations[frame], pose.rotations[0]))
    hips = body.hips(motion.positions)
    rotations = quat.multiply(quat.from_vector(offset * weight[:, None, None]), motion.rotations)
    return body.pose(rotations, hips + (body.hips(pose.positions) - hips[frame]) * weight[:, None])


def _longest(leg: Leg, motion: Motion) -> Array:
    """How far the ankle may be from the hip."""
    hip, knee, ankle = (motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    length = norm(knee - hip) + norm(ankle - knee)
    return np.maximum(norm(ankle - hip), EASY_REACH * length)


def _dip(leg: Leg, motion: Motion, foot: Foot) -> Array:
    """How far the hips must come down for the leg to reach its foot."""
    hip, reach = motion.positions[:, leg.hip], _longest(leg, motion)
    away = np.minimum(np.abs(plan(foot.ankle - hip)), 0.85 * reach)
    return np.maximum((hip - foot.ankle)[:, 2] - np.sqrt(reach**2 - away**2), 0)


def _firmness(contact: Array, fps: float) -> Array:
    """0 through a swing, rising to 1 as the foot takes weight and falling as it leaves."""
    firm = contact * 1.0
    for first, last in runs(contact):
        ramp = smoothstep(np.arange(last - first) / min(LANDING_SECONDS * fps, (last - first) / 4))
        firm[first:last] = (ramp if first > 0 else 1) * (ramp[::-1] if last < len(firm) else 1)
    return firm


def _softened(leg: Leg, motion: Motion, goal: Array, firm: Array, fps: float) -> Array:
    """`goal`, raised or lowered where it is not firm, so that the knee departs from the capture gradually.

    A nearly straight knee moves centimetres for a millimetre of reach.
    """
    hip, knee, ankle = (motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    length, wanted = norm(knee - hip) + norm(ankle - knee), norm(goal - hip)
    captured, bend = (
        np.arccos(np.minimum(reach / length, 1))
        for reach in (norm(ankle - hip), np.minimum(wanted, _longest(leg, motion)))
    )
    gentle = length * np.cos(captured + smooth(bend - captured, 0.05 * fps))
    reach = np.minimum(gentle, wanted + 0.003 * length)
    steepness = np.maximum(unit(hip - goal)[:, 2], 0.6)
    return goal + Z * ((wanted - reach) / steepness * (1 - firm))[:, None]
