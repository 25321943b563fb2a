"""The passes for a body that is down on the floor: kneeling, crawling, sitting or lying."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, Z, cross, dot, envelope, norm, smooth, unit
from ..body import ik
from ..body.anatomy import SIDES, joint_pair
from ..body.body import Body, Limb
from ..body.colliders import FOREARM_POINTS, LONGEST_HAND
from ..body.skin import DIRECTIONS, ConvexCollider
from ..motion import quat
from ..motion.skeleton import Motion
from .feet.plant import CAPTURED, Planting, plant_feet
from .performance import Performance

# A foot that is turned further than these is lying on the floor, not standing on it.
MOST_ROLL = np.radians(40)
MOST_TOES_UP = np.radians(50)
MOST_HEEL_UP = np.radians(100)
KNEELING = 0.15  # metres from the floor to the knee, for a body of adult size
# Likewise, the least that lies between each joint and the floor.
FLESH = {"thigh": 0.06, "shin": 0.03, "upper_arm": 0.04}
TRUNK_FLESH = 0.07
HAND_FLESH = 0.02
GIVE = 0.02  # metres by which a mesh may be in the floor
MOST_HEAD_TILT = np.radians(45)
HEAD_TILTS = 16  # that are tried
HAND_TILTS = np.radians(np.arange(0, 91, 6))
BACK_OF_HAND = 0.5  # its weight in the way that a hand tilts, so that one that points straight down lands on its palm
RISE_SMOOTHING = 0.07  # seconds
HOLD_SMOOTHING = 0.08


def plant_standing_feet(performance: Performance, planting: Planting = CAPTURED) -> Performance:
    """Plants only feet that are stood on.

    Planting would stand up a foot that rests on its side or its instep, and push a kneeling knee into the floor.
    """
    body, motion = performance.body, performance.motion
    if body.legs[0].paw:
        return plant_feet(performance, planting)
    feet = motion.rotations[:, [leg.ankle for leg in body.legs]]
    ahead, aside, above = np.moveaxis(quat.rotate(quat.inverse(feet), Z), -1, 0)  # where up is, seen from the foot
    heel_up = np.arctan2(-ahead, above)
    stands = (np.abs(aside) < np.sin(MOST_ROLL)) & (heel_up > -MOST_TOES_UP) & (heel_up < MOST_HEEL_UP)
    knees = motion.positions[:, [leg.knee for leg in body.legs], 2] - performance.smooth_floor[:, None]
    contacts = performance.contacts & stands & (knees > KNEELING * body.scale)
    planted = plant_feet(replace(performance, contacts=contacts), planting)
    if stands.all():
        return planted
    # Planting carries its last turn of a foot on for ever, so one that has come to lie is given back its own.
    rotations, sigma = planted.motion.rotations.copy(), HOLD_SMOOTHING * performance.fps
    for n, leg in enumerate(body.legs):
        share = np.minimum(smooth(~stands[:, n] * 1.0, sigma), 1 - envelope(contacts[:, n] * 1.0, sigma))
        turned = quat.slerp(rotations[:, leg.ankle], feet[:, n], share * performance.freedom)
        ik.turn_branch(body.skeleton, leg.ankle, turned, rotations)
    return replace(planted, motion=body.pose(rotations, body.hips(planted.motion.positions)))


def keep_above_floor(performance: Performance) -> Performance:
    """Raises a body that would sink in, as one of other proportions does. Its planted feet stay where they are."""
    body, motion, fps = performance.body, performance.motion, performance.fps
    if body.legs[0].paw:
        return performance
    joints, flesh = _list_bearing_joints(body)
    depth = (flesh - motion.positions[:, joints, 2]).max(axis=1) + performance.smooth_floor
    solids = [solid for solid in body.flesh.solids if solid.joint in _list_trunk_joints(body)] if body.flesh else []
    for solid in solids:
        if solid.joint != body.roles.get("head"):
            depth = np.maximum(
                depth, _measure_sinking(performance, solid, motion.positions, motion.rotations[:, solid.joint])
            )
    rise = _ease_correction(performance, depth)
    if rise.any():
        raised = motion.translate(Z * rise[:, None])
        feet = []
        for leg, down in zip(body.legs, performance.contacts.T, strict=True):
            held = envelope(down * 1.0, HOLD_SMOOTHING * fps)
            feet.append(ik.FootTarget(raised.positions[:, leg.ankle] - Z * (rise * held)[:, None]))
        motion = _replace_frames(body, raised, ik.solve_legs(body, raised, feet).rotations, rise > 0)
    for solid in solids:
        if solid.joint == body.roles.get("head"):
            motion = _raise_head(performance, motion, solid)
    return replace(performance, motion=_raise_hands(performance, motion))


def _list_trunk_joints(body: Body) -> list[int]:
    return [body.pelvis, *body.spine, *body.neck]


def _measure_sinking(performance: Performance, solid: ConvexCollider, positions: Array, rotations: Array) -> Array:
    """How far a part of the mesh is in the floor, beyond what flesh and cloth give."""
    centre = (solid.box[:3] - solid.box[3:]) / 2
    room = solid.extents - dot(DIRECTIONS, centre)
    radii = (room / np.maximum(dot(DIRECTIONS[:, None], DIRECTIONS), TINY)).min(axis=1)
    surface = centre + DIRECTIONS * radii[:, None]
    lowest = dot(quat.rotate(quat.inverse(rotations), Z)[:, None], surface).min(axis=1) + positions[:, solid.joint, 2]
    return performance.smooth_floor - lowest - GIVE * performance.body.scale


def _raise_head(performance: Performance, motion: Motion, head: ConvexCollider) -> Motion:
    """Tilts a large head up out of the floor. Raising the body for it would leave the rest in the air."""
    own = motion.rotations[:, head.joint]
    axis = unit(cross(quat.rotate(own, Z), Z))
    tilts = np.linspace(0, MOST_HEAD_TILT, HEAD_TILTS)
    depths = [
        _measure_sinking(performance, head, motion.positions, quat.multiply(quat.about(axis, tilt), own))
        for tilt in tilts
    ]
    tilt = _ease_correction(performance, tilts[np.maximum(depths, 0).argmin(axis=0)])
    if not tilt.any():
        return motion
    rotations = motion.rotations.copy()
    ik.turn_branch(performance.body.skeleton, head.joint, quat.multiply(quat.about(axis, tilt), own), rotations)
    return _replace_frames(performance.body, motion, rotations, tilt > 0)


def _list_bearing_joints(body: Body) -> tuple[list[int], Array]:
    flesh = dict.fromkeys([*body.spine, *body.neck], TRUNK_FLESH)
    for part, least in FLESH.items():
        if f"{part}.L" in body.roles:
            flesh |= dict.fromkeys(joint_pair(body.roles, part), least)
    return list(flesh), body.scale * np.array(list(flesh.values()))


def _raise_hands(performance: Performance, motion: Motion) -> Motion:
    """Each wrist is raised out of the floor and its hand tilted up. If that is not enough, it is raised further."""
    body, floor = performance.body, performance.smooth_floor
    for side in SIDES if body.has_arms else ():
        arm = body.arm(side)
        depth = floor + HAND_FLESH * body.scale - motion.positions[:, arm.end, 2]
        motion = _tilt_hand(performance, _raise_wrist(performance, motion, arm, depth), side)
        depth = floor - _find_hand_points(body, motion, side)[..., 2].min(axis=1)
        motion = _raise_wrist(performance, motion, arm, depth)
    return motion


def _raise_wrist(performance: Performance, motion: Motion, arm: Limb, depth: Array) -> Motion:
    body, rise = performance.body, _ease_correction(performance, depth)
    if not rise.any():
        return motion
    rotations, wrist = motion.rotations.copy(), motion.positions[:, arm.end] + Z * rise[:, None]
    ik.bend_limb(body.skeleton, arm, motion, wrist, np.zeros(len(rise)), rotations)
    return _replace_frames(body, motion, rotations, rise > 0)


def _tilt_hand(performance: Performance, motion: Motion, side: str) -> Motion:
    body, wrist = performance.body, performance.body.arm(side).end
    points = _find_hand_points(body, motion, side) - motion.positions[:, wrist, None]
    room = motion.positions[:, wrist, 2] - performance.smooth_floor
    rows = np.flatnonzero(points[..., 2].min(axis=1) < -room)
    if not len(rows):
        return motion
    own = motion.rotations[:, wrist]
    along = unit(points.mean(axis=1))
    way = along + BACK_OF_HAND * quat.rotate(own, Z)
    axis = unit(smooth(cross(way, Z), RISE_SMOOTHING * performance.fps))
    tried = (quat.rotate(quat.about(axis[rows], tilt)[:, None], points[rows]) for tilt in HAND_TILTS)
    depths = np.array([-room[rows] - each[..., 2].min(axis=1) for each in tried])
    needed = np.zeros(len(motion))
    needed[rows] = HAND_TILTS[np.maximum(depths, GIVE * body.scale).argmin(axis=0)]
    droop = np.maximum(smooth(-np.arcsin(along[:, 2]), HOLD_SMOOTHING * performance.fps / 2), 0)
    tilt, rotations = (
        np.minimum(_ease_correction(performance, needed), droop),
        motion.rotations.copy(),
    )  # no further than level
    ik.turn_branch(body.skeleton, wrist, quat.multiply(quat.about(axis, tilt), own), rotations)
    return _replace_frames(body, motion, rotations, tilt > 0)


def _find_hand_points(body: Body, motion: Motion, side: str) -> Array:
    """(frames, points, 3): the skin of one hand, or with no mesh the ends of its bones."""
    skeleton, arm = body.skeleton, body.arm(side)
    if body.flesh and (points := body.flesh.hands[side].deform(motion)[:, FOREARM_POINTS:]).size:
        return points
    joints = np.array(skeleton.subtree(arm.end))
    bones = skeleton.tips[joints] - skeleton.rest[joints]
    tips = motion.positions[:, joints] + quat.rotate(motion.rotations[:, joints], bones)
    # Importers invent tips, and what is far from the wrist is something that the hand holds.
    reach = LONGEST_HAND * norm(skeleton.rest[arm.end] - skeleton.rest[arm.middle])
    near_heads, near_tips = (
        norm(ends[joints] - skeleton.rest[arm.end]) < reach for ends in (skeleton.rest, skeleton.tips)
    )
    return np.concatenate([motion.positions[:, joints[near_heads]], tips[:, near_tips]], axis=1)


def _ease_correction(performance: Performance, depth: Array) -> Array:
    return envelope(np.maximum(depth, 0), RISE_SMOOTHING * performance.fps) * performance.freedom


def _replace_frames(body: Body, motion: Motion, rotations: Array, frames: Array) -> Motion:
    """The motion, with these rotations on these frames only."""
    return body.pose(np.where(frames[:, None, None], rotations, motion.rotations), body.hips(motion.positions))
