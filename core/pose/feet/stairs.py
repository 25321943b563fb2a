"""Steps on stairs. A level walk has none like them, so the foot's roll and swing and the hips' rise are made here."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, cross, envelope, interpolate, norm, smooth, smoothstep, to_xy, to_xyz
from ...body import ik
from ...body.body import Body
from ...motion import quat
from ...motion.skeleton import Motion
from ...path.ground import SAMPLE
from ...path.stairs import LOWEST_RISER, find_risers
from ...request.jumps import list_jump_plans
from ..performance import Performance
from .clearance import LONGEST_SWING, measure_depth
from .climbing_clips import PHASES, ClimbingCycle, SwingShape, count_steps
from .foot import FootTrack
from .footsteps import Footstep

FULL_RISE = 0.17  # metres that a swing climbs or drops, for a body of adult size, from which it has its whole roll
LONG_FOOT = 0.33  # metres
FLAT_SECONDS = 0.3  # in a briefer plant, as in a run, the heel does not come right down
IN_STRIDE = 0.11  # metres: a lower stone or kerb is taken with a level walk's swing
FULL_STRIDE = 0.8  # if the stride keeps this share of its length
STAIR_CLEARANCE = 0.03  # metres over the edge of a tread
SOLE_POINTS = 5  # from heel to toe, that are kept clear of it
TOES_HANG = 0.4  # the furthest that they hang below the ball, as a share of the foot ahead of the ankle
LIFT_SECONDS = 0.3  # at most, for a heel to lift before the foot leaves
SETTLE_SECONDS = 0.18  # and to come down after it lands
SOFT_TOUCH = 2.0  # how much more an acceleration counts as the foot lands
ROLL_SMOOTHING = 0.03  # seconds
TRANSFER_SECONDS = 0.15  # a longer time on both feet than twice this is a stand
HEEL_LIFT = 0.52  # of a riser that the lower leg makes up by standing on its ball, in lengths from ankle to ball
HEEL_LIFT_SHARE = 0.5  # of the riser, at most
HIPS_SMOOTHING = 0.09  # seconds
STEP_SMOOTHING = 0.3  # seconds; takes out the rise and fall of each step
EASY_KNEES = 0.05  # of a leg's length, by which a walk carries its hips lower than a stand
FORWARD = 0.8  # the cosine between the pelvis and the way, from which a climbing clip's legs serve
GROUNDED = 0.9  # and likewise the share of the time with a foot down
HIGH_RISERS = (0.25, 0.45)  # shares of a leg's length, between which the foot comes to swing aside
SWING_ASIDE = 0.4  # likewise, at most
GOING_ASIDE = 0.35  # the share of the swing that this takes, each way
STRAIGHT_KNEE = 0.02  # radians by which a straight knee is taken to be bent, so that it points somewhere
TAKE_OVER = 0.15  # seconds over which the hips change between the level walk's height and the stairs'


# Up, it lifts clear of the riser first, and lands nearly flat. Down, it gets out over the edge, and lands on its ball.
UP = SwingShape(tuple(np.radians([44, 44, 10, 4])), (0.08, 1.0))
DOWN = SwingShape(tuple(np.radians([42, 32, 32, 28])), (0.0, 0.75))


class StairSwing(NamedTuple):
    lift: int  # the last frame of one plant
    land: int  # the first frame of the next
    rise: float  # metres
    shape: SwingShape
    outward: complex  # metres by which the foot swings aside, in the middle

    @property
    def rows(self) -> slice:
        return slice(self.lift, self.land + 1)


def find_stair_swings(performance: Performance, steps: Sequence[Footstep]) -> list[StairSwing]:
    """The swings between one leg's footsteps that cross a riser."""
    scale, swings = performance.body.scale, []
    if performance.ground.probe is None or performance.body.legs[0].paw:
        return []
    for before, after in pairwise(steps):
        rows, rise = slice(before.lift + 1, after.land), after.place[2] - before.place[2]
        if rows.stop - rows.start > LONGEST_SWING * performance.fps or abs(rise) < LOWEST_RISER * scale:
            continue
        if any(plan.is_in_air(performance.distance[rows]).any() for plan in list_jump_plans(performance.cues)):
            continue
        if abs(rise) < IN_STRIDE * scale and performance.stride[rows].min() > FULL_STRIDE:
            continue  # a stair's roll has no push off the toes, so with so long a step it would be a lunge
        length = abs(to_xy(after.place - before.place))
        count = 2 + int(length / (SAMPLE * scale))
        floor = performance.ground.heights(np.linspace(before.place, after.place, count))
        if risers := len(find_risers(np.linspace(0, length, count), floor, scale)[0]):
            shape, riser = UP if rise > 0 else DOWN, abs(rise) / risers
            if cycle := _find_captured_cycle(performance, rise, rows):
                shape = shape.blend(cycle.swing, cycle.measure_likeness(riser / scale))
            aside = _swing_aside(performance, before.place, before.lift, riser)
            swings.append(StairSwing(before.lift, after.land, rise, shape, aside))
    return swings


def _swing_aside(performance: Performance, foothold: Array, lift: int, riser: float) -> complex:
    """How far a foot swings aside. A leg that is short for the steps goes round them, and so folds less."""
    body, left = performance.body, 1j * performance.travel[lift]
    side = np.sign((to_xy(foothold - performance.hips[lift]) * left.conjugate()).real)
    share = smoothstep(np.interp(riser / body.leg_length, HIGH_RISERS, (0, 1)))
    return complex(side * left * share * SWING_ASIDE * body.leg_length)


def _find_captured_cycle(performance: Performance, rise: float, frames: slice) -> ClimbingCycle | None:
    """The library's own way of climbing, if these frames walk forward as it does."""
    forward = to_xy(quat.rotate(performance.motion.rotations[frames, performance.body.pelvis], X))
    faces_the_way = (forward * performance.travel[frames].conj()).real.mean() > FORWARD
    if not faces_the_way or performance.contacts[frames].any(axis=1).mean() < GROUNDED:
        return None
    return performance.climbing.up if rise > 0 else performance.climbing.down


def pitch_on_stairs(
    performance: Performance, swings: list[StairSwing], steps: Sequence[Footstep], level: Array
) -> Array:
    """The foot's pitch on each frame: `level`, but for these swings and the roll into and out of each."""
    frames, pitch, fps = np.arange(len(level)), level.copy(), performance.fps
    pitches = {swing: _scale_pitches(performance.body, swing) for swing in swings}
    lands = {swing.land: keys[-1] for swing, keys in pitches.items()}
    lifts = {swing.lift: keys[0] for swing, keys in pitches.items()}
    longest = np.zeros(len(level))  # frames that a roll may take, in each plant
    for step in steps:
        longest[step.rows] = (step.lift - step.land) / 2
        if step.land in lands and step.lift in lifts:
            on_ball = 1 - smoothstep((step.lift - step.land) / (FLAT_SECONDS * fps))
            pitch[step.rows] = on_ball * (lands[step.land] + lifts[step.lift]) / 2
    flat = pitch.copy()
    for swing, keys in pitches.items():
        start = swing.lift - min(longest[swing.lift], LIFT_SECONDS * fps)
        end = swing.land + min(longest[swing.land], SETTLE_SECONDS * fps)
        before, after = interpolate(flat, np.array([start, end]))
        near = (frames >= start) & (frames <= end)
        times = [start, (start + swing.lift) / 2, *np.linspace(swing.lift, swing.land, len(keys)), end]
        halfway = before + (keys[0] - before) / 4  # a heel gathers speed as it lifts
        pitch[near] = np.interp(frames[near], times, [before, halfway, *keys, after])
    rounded = smooth(pitch, ROLL_SMOOTHING * fps, keep_slope=True)
    return pitch + (rounded - pitch) * weigh_stairs(performance, swings)


def _scale_pitches(body: Body, swing: StairSwing) -> Array:
    """A swing's pitches. A low step rolls less, and an outsize foot climbs flatter to spare lifting its toes."""
    leg = body.legs[0]
    pitches = np.array(swing.shape.pitches) * min(abs(swing.rise) / (FULL_RISE * body.scale), 1)
    if swing.rise > 0:
        pitches[1:] *= min(LONG_FOOT * body.scale / (leg.tip[0] - leg.heel[0]), 1)
    return pitches


def swing_over_treads(performance: Performance, foot: FootTrack, swings: list[StairSwing], pitch: Array) -> FootTrack:
    """The foot, with each of these swings made anew: at this pitch, and over every edge."""
    leg, ankle, rotation = foot.leg, foot.ankle.copy(), foot.rotation.copy()
    outline = np.linspace(leg.heel, leg.tip, SOLE_POINTS) - leg.ball
    for swing in swings:
        rows, own = swing.rows, foot[swing.rows]
        share, change = np.linspace(0, 1, len(own.ankle)), pitch[rows] - foot.pitch[rows]
        change -= np.interp(share, [0, 1], change[[0, -1]])
        rotation[rows] = quat.multiply(quat.about(to_xyz(1j * np.exp(1j * foot.yaw[rows])), change), own.rotation)
        balls = to_xyz(_advance_ball(swing, to_xy(own.balls)), np.interp(share, [0, 1], own.balls[[0, -1], 2]))
        sole = balls[:, None] + quat.rotate(rotation[rows, None], outline)
        arc = np.sin(np.pi * share)
        hang = leg.ball_height + TOES_HANG * leg.tip[0] * arc**2  # near a tread, toes bend to lie flat on it
        sole[..., 2] = np.maximum(sole[..., 2], (balls[:, 2] - hang)[:, None])
        lift = measure_depth(performance, own, sole, arc) + STAIR_CLEARANCE * performance.body.scale * arc
        lift[[0, -1]] = 0
        balls[:, 2] = find_smoothest_over(balls[:, 2] + lift)
        ankle[rows] = balls - quat.rotate(rotation[rows], own.ball)
    return replace(foot, ankle=ankle, rotation=rotation)


def _advance_ball(swing: StairSwing, balls: Array) -> Array:
    """The track of the ball over the floor plan, complex, through the swing. It keeps the bow that `balls` has."""
    start, end = swing.shape.advance
    time = np.linspace(0, 1, len(balls))
    share = smoothstep((time - start) / (end - start))
    chord = balls[-1] - balls[0]
    direction = np.exp(1j * np.angle(chord))
    aside = ((balls - balls[0]) * direction.conjugate()).imag
    outward = swing.outward * smoothstep(np.minimum(time, 1 - time) / GOING_ASIDE)
    return balls[0] + chord * share + 1j * direction * aside + outward


def find_smoothest_over(lowest: Array) -> Array:
    """The curve of least acceleration that starts and ends at rest on the ends of `lowest`, and is nowhere under it."""
    count = len(lowest)
    bending = np.diff(np.eye(count)[np.r_[0, :count, count - 1]], 2, axis=0)
    bending[-1] *= SOFT_TOUCH
    stiffness = bending.T @ bending
    touches = np.zeros(count, bool)
    touches[[0, -1]] = True
    curve = lowest.copy()
    for _ in range(2 * count):
        free = ~touches
        curve[touches] = lowest[touches]
        curve[free] = np.linalg.solve(stiffness[free][:, free], -stiffness[free][:, touches] @ lowest[touches])
        support = np.where(touches, stiffness @ curve, 0)[1:-1]
        if support.min(initial=0) < -1e-9:  # a touch that holds the curve down
            touches[1 + support.argmin()] = False
        elif (lowest - curve).max() > 1e-9:
            touches[(lowest - curve).argmax()] = True
        else:
            break
    return np.maximum(curve, lowest)


def find_floor_of_hips(performance: Performance, footsteps: Sequence[Footstep]) -> Array:
    """The floor that the hips ride over, from the heights of the footsteps of both legs.

    As weight passes from foot to foot, the lower leg is at full stretch. So going up the leading leg lifts the body
    after it has landed, and going down the standing leg lowers it before the other lands.
    """
    body, fps = performance.body, performance.fps
    steps = [
        (slice(before.land, after.land + 1), after.place[2] - before.place[2])
        for before, after in pairwise(footsteps)
        if abs(after.place[2] - before.place[2]) > LOWEST_RISER * body.scale
    ]
    keys, latest = [], {}  # each leg's latest footstep
    for step in footsteps:
        latest[step.leg], land = step, step.land
        feet, passed = [each.place[2] for each in latest.values()], min(each.lift for each in latest.values())
        height = min(feet) + min(HEEL_LIFT * body.legs[step.leg].ball[0], HEEL_LIFT_SHARE * np.ptp(feet))
        if passed - land > 2 * TRANSFER_SECONDS * fps:
            keys += [(land + TRANSFER_SECONDS * fps, height), (passed - TRANSFER_SECONDS * fps, height)]
        elif passed < land:  # a run, which is in the air meanwhile
            keys.append(((land + passed) / 2, height))
        else:
            keys.append((passed if step.place[2] > min(feet) else land, height))
    times, floors = np.transpose(sorted(keys))
    floor = smooth(np.interp(np.arange(len(performance.motion)), times, floors), HIPS_SMOOTHING * fps, keep_slope=True)
    height = performance.hips[:, 2] - performance.smooth_floor
    return floor + _straighten_legs(performance, height, steps) + _time_as_captured(performance, floor + height, steps)


def _straighten_legs(performance: Performance, height: Array, steps: list[tuple[slice, float]]) -> Array:
    """How far to raise the hips of a walk on bent legs: by up to a riser, to give the swinging knee room."""
    body, sigma = performance.body, STEP_SMOOTHING * performance.fps
    risers = np.zeros(len(height))
    for frames, rise in steps:
        risers[frames] = abs(rise)
    slack = body.hip_height - EASY_KNEES * body.leg_length - smooth(height, sigma)
    return np.clip(slack, 0, envelope(risers, sigma))


def _time_as_captured(performance: Performance, hips: Array, steps: list[tuple[slice, float]]) -> Array:
    """What to add to the hips' heights, for them to rise and fall within each step as the climbing clips' do."""
    if not any(performance.climbing):
        return np.zeros(len(hips))
    fps, phase = performance.fps, count_steps(performance.contacts)
    steady, change = smooth(hips, STEP_SMOOTHING * fps, keep_slope=True), np.zeros(len(hips))
    for frames, rise in steps:
        cycle = _find_captured_cycle(performance, rise, frames)
        if cycle and frames.stop - frames.start < LONGEST_SWING * fps:
            surge = abs(rise) * np.interp(phase[frames], np.arange(PHASES) / PHASES, cycle.surge, period=1)
            likeness = cycle.measure_likeness(abs(rise) / performance.body.scale)
            change[frames] = likeness * (steady[frames] + surge - hips[frames])
    return smooth(change, ROLL_SMOOTHING * fps)


def swivel_over_toes(body: Body, motion: Motion, foot: FootTrack) -> Array:
    """The turn about the leg's line that points its knee between where the foot and the pelvis point.

    A straight leg's twist is mostly noise, which would swing the knee aside once it is bent for a step.
    """
    limb = body.limb(foot.leg)
    hip, knee, _ = limb.locate(motion)
    left = quat.rotate(foot.rotation, Y) + quat.rotate(motion.rotations[:, body.pelvis], Y)
    slack = STRAIGHT_KNEE * norm(knee - hip)[:, None]
    return ik.find_swivel(limb, motion, foot.ankle, cross(foot.ankle - hip, left), slack)


def weigh_stairs(performance: Performance, swings: list[StairSwing]) -> Array:
    """1 through these swings and the steps between them, and 0 away from them."""
    during = np.zeros(len(performance.motion))
    reach = round(2 * TAKE_OVER * performance.fps)
    for swing in swings:
        during[max(swing.lift - reach, 0) : swing.land + reach] = 1
    return smooth(during, TAKE_OVER * performance.fps)
