"""Takes a key pose off uneven ground, and lays it on it. Only the legs give."""

import numpy as np

from ...arrays import Array, Z, to_xy, to_xyz
from ...body import ik
from ...body.body import Body
from ...body.single_pose import find_feet_down
from ...motion import quat
from ...motion.skeleton import Motion
from ...path.ground import Ground, find_foothold
from ...path.stairs import LOWEST_RISER, find_risers
from ...request.poses import KeyPose
from ..feet.foot import pitch_and_yaw
from ..feet.stairs import IN_STRIDE

# Metres, for a body of adult size.
ON_THE_GROUND = 0.06  # either way
HALF_STRIDE = 0.5
HIGHEST_STRIDE = 0.4  # a foot that is lifted further kicks


def level_key_pose(body: Body, key_pose: KeyPose, ground: Ground) -> KeyPose:
    """The pose over a level floor at zero. It was posed on the ground if that is under its feet, else on its floor."""
    pose = key_pose.motion
    soles = body.soles(pose)[0]
    if ground.probe is not None and not np.isnan(ground.probe(soles[:, 1])).any():
        points, tilts = _find_footholds(body, pose, ground, soles[:, 1, 2], np.zeros(len(soles), bool))
        clearance, near = (soles[..., 2] - ground.heights(soles)).min(), ON_THE_GROUND * body.scale
        if abs(clearance) < near or (clearance > 0 and points[:, 2].min() > key_pose.floor):
            pose = _move_with_ground(body, pose, points, points * [1, 1, 0], quat.inverse(tilts))
            return KeyPose(pose, key_pose.posed, 0.0, bool(np.ptp(points[:, 2]) > LOWEST_RISER * body.scale))
    return KeyPose(pose.translate(-Z * key_pose.floor), key_pose.posed, 0.0)


def is_on_stairs(ground: Ground, distance: float, scale: float) -> bool:
    """Whether a riser that takes a climbing step is within a stride of this distance along the path."""
    near = np.abs(ground.distance - distance) < HALF_STRIDE * scale
    _, rises = find_risers(ground.distance[near], ground.floor[near], scale)
    return bool((np.abs(rises) > IN_STRIDE * scale).any())


def find_low_feet(body: Body, pose: Motion) -> Array:
    """For each leg of a pose over a floor at zero, whether its foot is no higher than strides lift one."""
    return body.soles(pose)[0, :, :, 2].min(axis=1) < HIGHEST_STRIDE * body.scale


def take_legs_of_travel(body: Body, pose: Motion, travel: Motion, which: Array) -> Motion:
    """The pose at the height of one frame of travel, with these legs on that frame's feet."""
    hips = to_xyz(to_xy(body.hips(pose.positions)), body.hips(travel.positions)[:, 2])
    moved, feet = ik.graft_legs(body, pose.rotations, hips, travel, which), ik.find_feet(body, travel)
    drops = ik.measure_drops(body, moved, feet, ik.measure_reach(body, travel), ik.WIDEST_REACH) * which
    taken = [each if own else None for each, own in zip(feet, which, strict=True)]
    return ik.solve_legs(body, ik.lower_pelvis(moved, drops), taken)


def lay_on_ground(body: Body, pose: Motion, floor: float, ground: Ground) -> Motion:
    """Takes a pose from a level floor at zero onto the ground, whose height under it is roughly `floor`."""
    down = find_feet_down(body, pose)
    if ground.probe is None or not down.any():
        return pose.translate(Z * floor)
    points, tilts = _find_footholds(body, pose, ground, np.full(len(down), floor), down)
    return _move_with_ground(body, pose, body.soles(pose)[0, :, 1] * [1, 1, 0], points, tilts)


def _find_footholds(body: Body, pose: Motion, ground: Ground, floors: Array, may_move: Array) -> tuple[Array, Array]:
    balls = to_xyz(to_xy(body.soles(pose)[0, :, 1]), floors)
    holds = [
        find_foothold(ground, leg, ball, pitch_and_yaw(pose.rotations[:, leg.ankle])[1][0], body.scale, moves)
        for leg, ball, moves in zip(body.legs, balls, may_move, strict=True)
    ]
    return np.array([hold.point for hold in holds]), np.array([hold.tilt for hold in holds])


def _move_with_ground(body: Body, pose: Motion, old: Array, new: Array, tilts: Array) -> Motion:
    """Each foot goes with the ground under it from one point to another, and the hips as far as the legs allow."""
    ankles = [leg.ankle for leg in body.legs]
    places = new + quat.rotate(tilts, pose.positions[:, ankles] - old)
    rotations = quat.multiply(tilts, pose.rotations[:, ankles])
    feet = [ik.FootTarget(places[:, n], rotations[:, n]) for n in range(len(ankles))]
    moved = pose.translate(Z * (new - old)[:, 2].mean())
    drops = ik.measure_drops(body, moved, feet, ik.measure_reach(body, pose))
    return ik.solve_legs(body, ik.lower_pelvis(moved, drops), feet)
