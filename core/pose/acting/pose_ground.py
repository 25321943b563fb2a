"""Takes a key pose off uneven ground, and lays it on it. Only the legs give."""

import numpy as np

from ...arrays import Array, Z, to_xy, to_xyz
from ...body import ik
from ...body.body import Body
from ...body.footwork import feet_down
from ...motion import quat
from ...motion.skeleton import Motion
from ...path.ground import Ground, foothold
from ..feet.foot import pitch_and_yaw

ON_THE_GROUND = 0.06  # metres either way, for a body of adult size


def levelled(body: Body, pose: Motion, floor: float, ground: Ground) -> Motion:
    """Over a level floor at zero. It was posed on the ground if that is under its feet, and else on `floor`."""
    balls = body.soles(pose)[0, :, 1]
    if ground.probe is not None and not np.isnan(ground.probe(balls)).any():
        points, tilts = _footholds(body, pose, ground, balls[:, 2], np.zeros(len(balls), bool))
        soles = body.soles(pose)[0]
        clearance, near = (soles[..., 2] - ground.heights(soles)).min(), ON_THE_GROUND * body.scale
        if abs(clearance) < near or (clearance > 0 and points[:, 2].min() > floor):
            return _on_feet(body, pose, points, points * [1, 1, 0], quat.inverse(tilts))
    return pose.moved(-Z * floor)


def laid(body: Body, pose: Motion, floor: float, ground: Ground) -> Motion:
    """From a level floor at zero. `floor` is roughly the ground's height under it."""
    down = feet_down(body, pose)
    if ground.probe is None or not down.any():
        return pose.moved(Z * floor)
    points, tilts = _footholds(body, pose, ground, np.full(len(down), floor), down)
    return _on_feet(body, pose, body.soles(pose)[0, :, 1] * [1, 1, 0], points, tilts)


def _footholds(body: Body, pose: Motion, ground: Ground, floors: Array, may_move: Array) -> tuple[Array, Array]:
    balls = to_xyz(to_xy(body.soles(pose)[0, :, 1]), floors)
    holds = [
        foothold(ground, leg, ball, pitch_and_yaw(pose.rotations[:, leg.ankle])[1][0], body.scale, moves)
        for leg, ball, moves in zip(body.legs, balls, may_move, strict=True)
    ]
    return np.array([hold.point for hold in holds]), np.array([hold.tilt for hold in holds])


def _on_feet(body: Body, pose: Motion, old: Array, new: Array, tilts: Array) -> Motion:
    """Each foot goes with the ground under it from one point to another, and the hips as far as the legs allow."""
    feet = [
        ik.FootTarget(
            point + quat.rotate(tilt, pose.positions[:, leg.ankle] - was),
            quat.multiply(tilt, pose.rotations[:, leg.ankle]),
        )
        for leg, was, point, tilt in zip(body.legs, old, new, tilts, strict=True)
    ]
    moved = pose.moved(Z * (new - old)[:, 2].mean())
    return ik.solve_legs(
        body, ik.lower_pelvis(moved, ik.measure_drops(body, moved, feet, ik.measure_reach(body, pose))), feet
    )
