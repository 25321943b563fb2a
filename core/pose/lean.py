"""The passes that carry the body as its way demands: leaning into climbs and speed, and banking into bends."""

import numpy as np

from ..arrays import Array, X, Z, derivative, dot, smooth, smoothstep, to_xy, to_xyz, unit
from ..body.anatomy import joint_pair
from ..body.body import Body
from ..body.speeds import UNDER_WAY
from ..clips.ramps import HARDEST, LEAN
from ..motion import quat
from ..motion.springs import GRAVITY
from .feet.climbing_clips import play_in_step
from .performance import FLOOR_SMOOTHING, Performance

STRIDE_SMOOTHING = 0.35  # seconds; takes out the sway of each step
SURGE_SMOOTHING = 0.2  # and this a run's surge in each

STAIR_GRADE = 0.55  # the gradient of ordinary stairs, at which the next four are reached
CLIMB_LEAN = np.radians(9)
DESCENT_LEAN = np.radians(1)
LOOK_DOWN = np.radians(12)  # of the head, going down
CALMING = 0.4  # the share of the arms' swing that is lost
PELVIS_LEAN = 0.5  # the share of the trunk's lean that the pelvis takes
HEAD_LEAN = 0.5  # and the head
# Between these a climbing clip takes over.
CAPTURED_STEEPNESS = (0.25, 0.75)  # shares of the gradient of ordinary stairs
CAPTURED_FACING = (0.6, 0.9)  # cosines between the pelvis and the way
CAPTURED_GROUNDED = (0.85, 0.95)  # shares of the time with a foot down; a run keeps its own arms

UNSEEN = np.radians(1)  # a bank or a curve of the spine this small is left out
STEEPEST_BANK = np.radians(35)
HEAD_BANK = 0.5  # the share of the bank that the head takes, as it keeps the horizon level
PELVIS_BANK = 0.6  # and the pelvis, or the outer leg would be too short and the inner too long
TIGHTEST_SPINE = np.radians(50)  # from the hips to the shoulders
SPINE_REACH = (-0.6, 1.5)  # how far behind and ahead of the hips the curve goes on, in lengths of the back


def lean_into_climbs(performance: Performance) -> Performance:
    """Going up, the trunk leans in. Going down, the head looks at the way. The arms swing less on either."""
    body, motion, fps = performance.body, performance.motion, performance.fps
    if performance.ground.probe is None or body.legs[0].paw:
        return performance
    speed = np.abs(performance.measure_velocity(STRIDE_SMOOTHING))
    climb = smooth(derivative(performance.walked_floor, fps), STRIDE_SMOOTHING * fps)
    grade = np.clip(climb / np.maximum(speed, UNDER_WAY * body.scale) / STAIR_GRADE, -1, 1)
    if np.abs(grade).max() * CLIMB_LEAN < UNSEEN / 10:
        return performance
    up, down = np.maximum(grade, 0), np.maximum(-grade, 0)
    angles = (CLIMB_LEAN * up + DESCENT_LEAN * down)[:, None] * share_out_lean(body)
    if body.neck:
        angles[:, body.skeleton.subtree(body.neck[0])] += LOOK_DOWN * down[:, None]
    rotations = motion.rotations.copy()
    arms = _list_branches(body, joint_pair(body.roles, "upper_arm"))
    hanging = unit(smooth(quat.unroll(rotations[:, arms]), STRIDE_SMOOTHING * fps))
    rotations[:, arms] = quat.slerp(rotations[:, arms], hanging, CALMING * np.abs(grade)[:, None])
    rotations = quat.multiply(quat.about(to_xyz(1j * performance.travel)[:, None], angles), rotations)
    for cycle, share in zip(performance.climbing, (up, down), strict=True):
        if cycle is not None and share.any():
            rotations = _blend_in_climbing_cycle(performance, rotations, cycle.rotations, share)
    return performance.with_rotations(rotations)


def _blend_in_climbing_cycle(performance: Performance, rotations: Array, cycle: Array, steepness: Array) -> Array:
    """The rotations, with a climbing cycle's upper body wherever the take walks forward on so steep a way.

    The trunk leans as the cycle does, or as it did if that is more.
    """
    body, sigma = performance.body, STRIDE_SMOOTHING * performance.fps
    forward = to_xyz(performance.travel)
    captured = quat.rotate_about_z(play_in_step(cycle, performance.contacts), np.angle(performance.travel)[:, None])
    upper = _list_branches(body, body.spine[:1])
    wanted = rotations.copy()
    wanted[:, upper] = captured[:, upper]
    own, theirs = (smooth(dot(find_trunk_line(body, each), forward), sigma) for each in (rotations, wanted))
    lacking = quat.about(to_xyz(1j * performance.travel), np.maximum(own - theirs, 0))
    wanted[:, upper] = quat.multiply(lacking[:, None], wanted[:, upper])
    facing = smooth(dot(quat.rotate(rotations[:, body.pelvis], X), forward), sigma)
    grounded = smooth(performance.contacts.any(axis=1) * 1.0, sigma)
    share = np.ones(len(rotations))
    for values, limits in ((steepness, CAPTURED_STEEPNESS), (facing, CAPTURED_FACING), (grounded, CAPTURED_GROUNDED)):
        share *= smoothstep(np.interp(values, limits, (0, 1)))
    return quat.slerp(rotations, wanted, share[:, None])


def find_trunk_line(body: Body, rotations: Array) -> Array:
    """The direction from the hips to the shoulders."""
    positions = body.skeleton.positions(rotations)
    return unit(body.shoulders(positions) - body.hips(positions))


def share_out_lean(body: Body) -> Array:
    """Each joint's share of a lean. The legs stay under the body, and the arms hang as they did."""
    shares = np.zeros(len(body.skeleton))
    shares[body.skeleton.subtree(body.top)] = PELVIS_LEAN
    shares[_list_branches(body, body.spine[:1])] = 1
    shares[_list_branches(body, body.neck[-1:])] = HEAD_LEAN
    shares[_list_branches(body, [*joint_pair(body.roles, "upper_arm"), *joint_pair(body.roles, "thigh")])] = 0
    return shares


def pitch_to_slope(performance: Performance) -> Performance:
    """A four-legged back lies along the ground between its hind and its front feet. The legs stay upright."""
    body, motion = performance.body, performance.motion
    if performance.ground.probe is None or not body.legs[0].paw:
        return performance
    shoulders = to_xy(body.shoulders(motion.positions))
    back = shoulders - to_xy(performance.hips)
    rise = smooth(performance.floor_under(shoulders) - performance.floor, FLOOR_SMOOTHING * performance.fps)
    pitch = np.arctan2(rise, np.abs(back))
    shares = np.ones(len(body.skeleton))
    shares[_list_branches(body, [leg.hip for leg in body.legs])] = 0
    shares[_list_branches(body, body.neck[-1:])] = HEAD_LEAN
    tilts = quat.about(unit(to_xyz(-1j * back))[:, None], pitch[:, None] * shares)
    return performance.with_rotations(quat.multiply(tilts, motion.rotations))


def bank_into_bends(performance: Performance) -> Performance:
    """The body tilts as far as a bend at that speed demands, less what the clips tilt already.

    The hips keep to the path, so the feet go to the outside of it.
    """
    body, motion, fps = performance.body, performance.motion, performance.fps
    velocity = performance.measure_velocity(STRIDE_SMOOTHING)
    forward = np.exp(1j * np.angle(velocity))
    leftward = (derivative(velocity, fps) * forward.conj()).imag
    under_way = smoothstep(np.abs(velocity) / (UNDER_WAY * body.scale) - 1)
    needed = np.clip(np.arctan(leftward / GRAVITY), -STEEPEST_BANK, STEEPEST_BANK) * under_way
    if np.abs(needed).max() < UNSEEN:
        return performance
    tops = motion.positions[:, [leg.hip for leg in body.legs]].mean(axis=1)
    feet = motion.positions[:, [leg.ankle for leg in body.legs]].mean(axis=1)
    inward = smooth((to_xy(tops - feet) * forward.conj()).imag, STRIDE_SMOOTHING * fps)
    bank = _measure_lack(needed, np.arctan2(inward, smooth((tops - feet)[:, 2], STRIDE_SMOOTHING * fps)), fps)
    banked = np.flatnonzero(bank)
    if not len(banked):
        return performance
    axis, pivots = to_xyz(-forward[banked]), performance.hips[banked]
    shares = np.ones(len(body.skeleton))
    shares[_list_branches(body, body.neck[-1:])] = HEAD_BANK
    shares[body.pelvis] = PELVIS_BANK
    tilts = quat.about(axis[:, None], bank[banked, None] * shares)
    pivots[:, 2] *= np.cos(bank[banked])
    return performance.with_rows(banked, body.pose(quat.multiply(tilts, motion.rotations[banked]), pivots))


def lean_into_warps(performance: Performance) -> Performance:
    """Where its strides are cut to brake, the trunk leans back, and where they grow again it leans forward.

    A start, a stop or a change of gait has a lean of its own, and so has a capture.
    """
    body, fps = performance.body, performance.fps
    if body.legs[0].paw or not np.ptp(performance.stride):
        return performance
    speed = np.abs(performance.measure_velocity(SURGE_SMOOTHING))
    speeding = derivative(speed, fps)
    warped = speed * derivative(smooth(np.log(performance.stride), SURGE_SMOOTHING * fps), fps)
    shared = np.clip(warped, np.minimum(speeding, 0), np.maximum(speeding, 0)) / body.scale
    lean = _measure_lack(LEAN * np.clip(shared, -HARDEST, HARDEST) / GRAVITY, np.zeros(len(speed)), fps)
    if not lean.any():
        return performance
    tilts = quat.about(to_xyz(1j * performance.travel)[:, None], lean[:, None] * share_out_lean(body))
    return performance.with_rotations(quat.multiply(tilts, performance.motion.rotations))


def curve_spine(performance: Performance) -> Performance:
    """A four-legged body bends from tail to head along its way, so that its shoulders go where its hips will."""
    body, motion, fps = performance.body, performance.motion, performance.fps
    if not body.legs[0].paw:
        return performance
    skeleton, shoulders = body.skeleton, joint_pair(body.roles, "upper_arm")
    back = float(skeleton.rest[shoulders, 0].mean())
    velocity = performance.measure_velocity(STRIDE_SMOOTHING)
    hips, slowest = to_xy(performance.hips), UNDER_WAY * body.scale
    turn_rate = (derivative(velocity, fps) * velocity.conj()).imag / np.maximum(np.abs(velocity), slowest) ** 2
    speed = np.maximum(smooth(np.abs(derivative(hips, fps)), STRIDE_SMOOTHING * fps), slowest)
    needed = np.clip(back * turn_rate / speed, -TIGHTEST_SPINE, TIGHTEST_SPINE)
    front, hind = (to_xy(motion.positions[:, tops]) for tops in (shoulders, joint_pair(body.roles, "thigh")))
    curved = np.angle((front[:, 0] - front[:, 1]) * (hind[:, 0] - hind[:, 1]).conj())
    # A curve turns the line from hips to shoulders half as far. Where that points into the bend already, less is added.
    pointed = 2 * np.angle((front.mean(axis=1) - hips) * velocity.conj())
    curved, pointed = (smooth(angles, STRIDE_SMOOTHING * fps) for angles in (curved, pointed))
    curve = _measure_lack(needed, np.where(needed * (curved - pointed) > 0, curved, pointed), fps)
    if not curve.any():
        return performance
    shares = np.clip((skeleton.rest + skeleton.tips)[:, 0] / (2 * back), *SPINE_REACH)
    for tops, share in ((joint_pair(body.roles, "thigh"), 0), (shoulders, 1)):
        shares[_list_branches(body, tops)] = share
        shares[skeleton.common_ancestor(*tops)] = share
    return performance.with_rotations(quat.multiply(quat.about(Z, curve[:, None] * shares), motion.rotations))


def _measure_lack(needed: Array, present: Array, fps: float) -> Array:
    """What must be added to an angle. None is taken away, and on a straight way a limp or a stoop is left alone."""
    side = np.sign(needed)
    lack = np.clip(side * (needed - present), 0, np.abs(needed))
    return smooth(side * np.maximum(lack - UNSEEN, 0), STRIDE_SMOOTHING / 3 * fps)


def _list_branches(body: Body, tops: list[int]) -> list[int]:
    return [joint for top in tops for joint in body.skeleton.subtree(top)]
