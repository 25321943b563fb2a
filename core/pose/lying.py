"""The passes for a body that is down on the floor: kneeling, crawling, sitting or lying."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, Z, cross, dot, envelope, norm, smooth, unit
from ..body import ik
from ..body.anatomy import SIDES, joint_pair
from ..body.body import Body
from ..body.colliders import FOREARM_POINTS, LONGEST_HAND
from ..body.skin import DIRECTIONS, ConvexCollider
from ..motion import quat
from ..motion.skeleton import Motion
from .feet.plant import CAPTURED, Planting, plant_feet
from .performance import Performance
from .solve_arms import raise_wrist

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
HEAD_TILTS = np.radians(np.linspace(0, 45, 16))  # that are tried
HAND_TILTS = np.radians(np.arange(0, 91, 6))
BACK_OF_HAND = 0.5  # its weight in the way that a hand tilts, so that one that points straight down lands on its palm
RISE_SMOOTHING = 0.07  # seconds
HOLD_SMOOTHING = 0.08
LOW_HIPS = 0.65  # of their standing height, under which a body may be on a knee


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
    return planted.with_rotations(rotations)


def keep_above_floor(performance: Performance) -> Performance:
    """Raises a body that would sink in, as one of other proportions does. Its planted feet stay where they are."""
    body = performance.body
    if body.legs[0].paw:
        return performance
    rise = _ease_correction(performance, _measure_trunk_depth(performance))
    if len(rows := np.flatnonzero(rise)):
        held = envelope(performance.contacts * 1.0, HOLD_SMOOTHING * performance.fps)
        lifts = Z * (rise[:, None] * (1 - held))[rows, :, None]
        low = performance.motion[rows]
        feet = [ik.FootTarget(low.positions[:, leg.ankle] + lifts[:, n]) for n, leg in enumerate(body.legs)]
        performance = performance.with_rows(rows, ik.solve_legs(body, low.translate(Z * rise[rows, None]), feet))
    for solid in body.flesh.solids if body.flesh else ():
        if solid.joint == body.roles.get("head"):
            performance = _raise_head(performance, solid)
    for side in SIDES if body.has_arms else ():
        performance = _raise_hand(performance, side)
    return performance


def keep_kneeling_above_floor(performance: Performance) -> Performance:
    """Keeps a take out of the floor if it kneels, in a wait or a performed clip. One that only travels has no need."""
    body, floor = performance.body, performance.smooth_floor[:, None]
    knees = performance.motion.positions[:, [leg.knee for leg in body.legs], 2] - floor
    kneels = (knees < FLESH["shin"] * body.scale) & (performance.hips[:, 2:] - floor < LOW_HIPS * body.hip_height)
    if not kneels.any():
        return performance
    resting = replace(performance, contacts=performance.contacts | kneels)  # the foot behind a knee stays down
    return replace(performance, motion=keep_above_floor(resting).motion)


def keep_as_high_as_poses(performance: Performance) -> Performance:
    """Keeps an in-between out of the floor, but lets it lie as deep as the artist has laid it at either end."""
    first, last = np.maximum(_measure_trunk_depth(performance)[[0, -1]], 0)
    lowered = replace(performance, floor=performance.floor - np.linspace(first, last, len(performance.motion)))
    return replace(performance, motion=keep_above_floor(lowered).motion)


def _measure_trunk_depth(performance: Performance) -> Array:
    """How far the trunk, a knee or a shoulder is in the floor on each frame. It is negative where all are clear."""
    body, motion = performance.body, performance.motion
    flesh = dict.fromkeys([*body.spine, *body.neck], TRUNK_FLESH)
    for part, least in FLESH.items():
        if f"{part}.L" in body.roles:
            flesh |= dict.fromkeys(joint_pair(body.roles, part), least)
    depths = [performance.smooth_floor + body.scale * flesh[joint] - motion.positions[:, joint, 2] for joint in flesh]
    for solid in body.flesh.solids if body.flesh else ():
        if solid.joint in (body.pelvis, *body.spine, *body.neck) and solid.joint != body.roles.get("head"):
            depths.append(_measure_sinking(performance, solid, motion.rotations[:, solid.joint]))
    return np.max(depths, axis=0)


def _measure_sinking(performance: Performance, solid: ConvexCollider, rotations: Array) -> Array:
    """How far a part of the mesh is in the floor, beyond what flesh and cloth give."""
    centre = (solid.box[:3] - solid.box[3:]) / 2
    room = solid.extents - dot(DIRECTIONS, centre)
    radii = (room / np.maximum(dot(DIRECTIONS[:, None], DIRECTIONS), TINY)).min(axis=1)
    surface = centre + DIRECTIONS * radii[:, None]
    lowest = dot(quat.rotate(quat.inverse(rotations), Z)[:, None], surface).min(axis=1)
    height = performance.motion.positions[:, solid.joint, 2] + lowest
    return performance.smooth_floor - height - GIVE * performance.body.scale


def _raise_head(performance: Performance, head: ConvexCollider) -> Performance:
    """Tilts a large head up out of the floor. Raising the body for it would leave the rest in the air."""
    own = performance.motion.rotations[:, head.joint]
    axis = unit(cross(quat.rotate(own, Z), Z))
    depths = [_measure_sinking(performance, head, quat.multiply(quat.about(axis, tilt), own)) for tilt in HEAD_TILTS]
    tilt = _ease_correction(performance, HEAD_TILTS[np.maximum(depths, 0).argmin(axis=0)])
    return performance.turn_chain([head.joint], axis * tilt[:, None])


def _raise_hand(performance: Performance, side: str) -> Performance:
    """The wrist is raised out of the floor and its hand tilted up. If that is not enough, it is raised further."""
    body, floor = performance.body, performance.smooth_floor
    depth = floor + HAND_FLESH * body.scale - performance.motion.positions[:, body.arm(side).end, 2]
    performance = _tilt_hand(raise_wrist(performance, side, _ease_correction(performance, depth)), side)
    depth = floor - _find_hand_points(body, performance.motion, side)[..., 2].min(axis=1)
    return raise_wrist(performance, side, _ease_correction(performance, depth))


def _tilt_hand(performance: Performance, side: str) -> Performance:
    """Tilts a hand up out of the floor, but no further than level."""
    body, motion, wrist = performance.body, performance.motion, performance.body.arm(side).end
    points = _find_hand_points(body, motion, side) - motion.positions[:, wrist, None]
    room = motion.positions[:, wrist, 2] - performance.smooth_floor
    rows = np.flatnonzero(points[..., 2].min(axis=1) < -room)
    if not len(rows):
        return performance
    along = unit(points.mean(axis=1))
    way = along + BACK_OF_HAND * quat.rotate(motion.rotations[:, wrist], Z)
    axis = unit(smooth(cross(way, Z), RISE_SMOOTHING * performance.fps))
    tried = (quat.rotate(quat.about(axis[rows], tilt)[:, None], points[rows]) for tilt in HAND_TILTS)
    depths = np.array([-room[rows] - each[..., 2].min(axis=1) for each in tried])
    needed = np.zeros(len(motion))
    needed[rows] = HAND_TILTS[np.maximum(depths, GIVE * body.scale).argmin(axis=0)]
    droop = np.maximum(smooth(-np.arcsin(along[:, 2]), HOLD_SMOOTHING * performance.fps / 2), 0)
    return performance.turn_chain([wrist], axis * np.minimum(_ease_correction(performance, needed), droop)[:, None])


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
