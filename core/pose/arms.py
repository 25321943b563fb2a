"""The passes that keep a character's hands out of its own body, as its mesh has it."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Rows, Y, cross, dot, envelope, runs, smooth, unit
from ..body import ik, skin
from ..body.anatomy import SIDES
from ..body.body import Body
from ..body.colliders import BodyColliders
from ..motion import quat
from ..motion.skeleton import Motion
from ..request.acting import Layer
from .performance import Performance

# Metres, for a body of adult size.
NEAR = 0.03  # how far from the body a hand's distance is still measured
GRAZE = 0.02  # into the solids, which are a little larger than the mesh: a character's own clips may go so deep

LOOKS_A_SECOND = 15
SKETCH_POINTS = 36  # of a hand, by which most frames are seen to be clear
STEP = np.radians(8)  # by which an arm is tried further out
WIDEST = np.radians(80)
SPARE = np.radians(3)  # the most that is added to a turn, since skin does not bend quite as the solids do
EASY_ELBOW = np.radians(45)  # one that is bent further opens as the arm goes out, since it keeps the hand in
HALF_OPEN = np.radians(25)  # the turn at which half of that further bend is gone
WAY_SMOOTHING = 0.12  # seconds
BEND_SMOOTHING = 0.05
TURN_SMOOTHING = 0.1


@dataclass(frozen=True, eq=False)
class _ArmSwing(Rows):
    """How an arm goes out from the body, on each frame."""

    axis: Array  # at the shoulder: it swings a hanging arm sideways, and a bent one round from the chest
    hinge: Array  # of the elbow
    spare_bend: Array

    def turns(self, angle: Array | float) -> tuple[Array, Array]:
        """The turns of the elbow and of the shoulder that swing the arm out by this angle."""
        opening = self.spare_bend * (1 - 0.5 ** (angle / HALF_OPEN))
        return quat.about(self.hinge, -opening), quat.about(self.axis, angle)


def clear_planted_legs(performance: Performance) -> Performance:
    """Clears the arms of the legs again, since planting may lift a long boot up to a hand."""
    legs = {joint for leg in performance.body.legs for joint in (leg.knee, leg.ankle)}
    if performance.ground.probe:  # only a climb moves the thighs much
        legs |= {leg.hip for leg in performance.body.legs}
    return clear_arms(performance, performance.freedom, legs)


def clear_acting_arms(performance: Performance) -> Performance:
    """Clears the arms of the body again, where a layer has moved them."""
    return clear_arms(performance, performance.freedom) if performance.cues_of(Layer) else performance


def clear_arms(performance: Performance, share: Array | float = 1.0, joints: set[int] | None = None) -> Performance:
    """Swings the arms out by a `share` of what takes their hands clear of the body, or of the flesh on these joints.

    An Arm Space that the artist has set stands instead.
    """
    body, motion, fps, flesh = performance.body, performance.motion, performance.fps, performance.body.flesh
    if flesh is None or performance.retargeter.arm_space:
        return performance
    if joints:
        flesh = replace(flesh, solids=tuple(solid for solid in flesh.solids if solid.joint in joints))
    source = performance.retargeter.source
    is_own = source.flesh is not None and source.skeleton.names == body.skeleton.names
    graze, rotations = GRAZE if is_own else 0, motion.rotations.copy()
    for side in SIDES:
        rows, needed = _find_near_frames(body, flesh, motion, side, fps, graze), np.zeros(len(motion))
        if not len(rows):
            continue
        arm, way = body.arm(side), _plan_swing(body, motion, side, fps)
        needed[rows] = _find_least_turn(body, flesh, motion[rows], side, way[rows], graze)
        angle = share * envelope(needed + np.minimum(needed, SPARE), TURN_SMOOTHING * fps)
        for joint, turn in zip((arm.middle, arm.top), way.turns(angle), strict=True):
            ik.turn_chain(body.skeleton, [joint], quat.to_vector(turn), rotations)
    return performance.with_rotations(rotations)


def _find_near_frames(body: Body, flesh: BodyColliders, motion: Motion, side: str, fps: float, graze: float) -> Array:
    """The frames on which a hand is near enough to the body for a close look. Smoothing serves those between."""
    rows = np.r_[np.arange(0, len(motion) - 1, max(int(fps / LOOKS_A_SECOND), 1)), len(motion) - 1]
    (sketch, gap), motion = flesh.hands[side].subsample(body.skeleton, SKETCH_POINTS), motion[rows]
    return rows[skin.measure_penetration(flesh.solids, motion, sketch.deform(motion), gap) > graze * body.scale - gap]


def _plan_swing(body: Body, motion: Motion, side: str, fps: float) -> _ArmSwing:
    shoulder, elbow, wrist = body.arm(side).locate(motion)
    outward = quat.rotate(motion.rotations[:, body.chest], Y if side == "L" else -Y)
    upper, lower = unit(elbow - shoulder), unit(wrist - elbow)
    # By the hand's way alone, a bent arm would swing its elbow into the back.
    reach = upper + unit(wrist - shoulder)
    axis = unit(smooth(cross(reach, outward), WAY_SMOOTHING * fps))
    bend = np.arccos(np.clip(dot(upper, lower), -1, 1))
    spare_bend = np.maximum(bend - EASY_ELBOW, 0) ** 2 / np.maximum(bend - EASY_ELBOW / 2, EASY_ELBOW / 2)  # eased in
    spare_bend = np.minimum(smooth(spare_bend, BEND_SMOOTHING * fps), bend)
    return _ArmSwing(axis, unit(cross(upper, lower)), spare_bend)


def _find_least_turn(
    body: Body, flesh: BodyColliders, motion: Motion, side: str, way: _ArmSwing, graze: float
) -> Array:
    """Per frame: the least turn that takes the hand clear. If none does, the one that leaves least inside."""
    shoulder, elbow, _ = body.arm(side).locate(motion)
    hand = flesh.hands[side].deform(motion)
    least = skin.measure_penetration(flesh.solids, motion, hand, 0.0)
    for first, last in runs(least > 0):
        if least[first:last].max() < graze * body.scale:
            least[first:last] = 0
    needed = np.zeros(len(motion))
    rows = np.flatnonzero(least > 0)
    before = least[rows]
    for angle in np.arange(STEP, WIDEST + STEP / 2, STEP):
        if not len(rows):
            break
        points = hand[rows]
        for pivot, turn in zip((elbow[rows, None], shoulder[rows, None]), way[rows].turns(angle), strict=True):
            points = pivot + quat.rotate(turn[:, None], points - pivot)
        now = skin.measure_penetration(flesh.solids, motion[rows], points, NEAR * body.scale)
        better, clear = now < least[rows], now <= 0
        needed[rows[better]], least[rows[better]] = angle, now[better]
        needed[rows[clear]] -= STEP * now[clear] / (now[clear] - before[clear])
        rows, before = rows[~clear], now[~clear]
    return needed
