"""The pass that swings each door as the body lets it, and puts a hand on it.

The door's angle on each frame is the cheapest path over time and angle. That keeps the leaf clear of the body, and the
handle in reach while it is held, at the pace of a door that is moved by hand.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, Z, cross, find_viterbi_path, norm, smooth, smoothstep, to_xy, to_xyz, unit
from ...body.clearance import locate_balls
from ...body.hands import Hand, find_hands
from ...motion import quat
from ...navigation.doors import Door
from ...request.doors import DoorCue, DoorPlan
from ...request.prop_moves import Handhold, PropMove
from ..performance import Performance

RATE = 15  # stages of the search in a second
GRID = np.radians(1.5)
# Radians a second.
EASY_SPEED = np.radians(70)
TOP_SPEED = np.radians(190)
# Seconds.
UNLATCHING = 0.18  # for which the handle is held before the door moves, or after it has shut
EASING = 0.11  # over which the angle is smoothed
ARRIVING = 0.6  # in which the body may come nearer before it takes hold
ROUND_EDGE = 0.3  # more, so that a hand does not set out for the far face through the leaf
LONGEST_SWING = 8.0
# Metres, for a body of adult size.
ARRIVED = 0.16  # from its first stance, within which the body takes hold
FLESH = 0.08  # that the leaf keeps from a joint
TRUNK_FLESH = 0.16
BY_SOLE = 0.045  # and from the outside of the body
HARDLY = 0.01  # of crowding, which costs as much as a moment's delay
OVERREACH = 0.025  # likewise, beyond an easy reach
LEANING = 0.1  # that the trunk adds to that
PUSHING = 0.05  # likewise, for one who is about to walk on
PUSHED_AWAY = 0.09  # beyond an easy reach, from where a pushed door swings on alone
ON_EDGE = 0.025  # from the leaf's face, of a palm that holds its edge

PAST_EDGE = 0.03  # metres, of the middle of that palm, whose fingers go round the edge
EASY_ARM = 0.88  # of its length
SHOVE = 0.62  # of the arm's length, that it is pushed first
MOST_STRAIN = 5  # overreaches, past which their cost grows evenly, so that no reach is worth going through the body for
RUNS_OUT = np.radians(3)  # the last of any opening, for which the hand has let go
COASTING = 1.5  # the cost of that, beside a delay
TO_EDGE = np.radians([-16, 8])  # of the leaf past the shoulder, between which the hand slides from handle to edge
ELBOW_SAG = 0.45  # of the arm's length: the forearm points at the handle from about so far under the shoulder


def swing_doors(performance: Performance) -> Performance:
    """Adds a move with a hold for each door cue whose stop is in these frames."""
    free = 0  # the row from which no earlier swing is under way
    for cue in performance.cues_of(DoorCue):
        assert cue.leaf
        if cue.plan is None:
            state = "open" if cue.verb == "open" else "shut"
            performance = performance.noting(f"{cue.door_name!r} is {state} already at the {cue}")
        elif len(rows := _find_rows(performance, cue.plan, free)):
            move = _DoorSwing(performance, cue.leaf, cue.plan, rows).make_move()
            performance = replace(performance, prop_moves=(*performance.prop_moves, move))
            free = move.last - performance.frame[0] - round(UNLATCHING * performance.fps)
    return performance


def _find_rows(performance: Performance, plan: DoorPlan, free: int) -> Array:
    """The rows in which the door may move: from when the body is at its first stance. None, if it never is."""
    rows, size = np.arange(len(performance.motion)), performance.body.scale
    is_near = (rows >= free) & (performance.distance >= plan.span[0]) & (performance.distance <= plan.span[1])
    if not (is_near.any() and performance.distance[0] <= plan.stop <= performance.distance[-1] + 1e-3):
        return rows[:0]
    apart = np.where(is_near, np.abs(to_xy(performance.hips) - plan.stances[0].place), np.inf)
    is_facing = np.cos(performance.facing - plan.stances[0].facing) > 0.5
    apart += size * ~is_facing
    first = int(np.argmax(apart <= max(ARRIVED * size, apart.min() + ARRIVED * size / 4)))
    return rows[first : first + round(LONGEST_SWING * performance.fps)]


@dataclass(frozen=True, eq=False)
class _DoorSwing:
    performance: Performance
    door: Door
    plan: DoorPlan
    rows: Array

    @cached_property
    def hand(self) -> Hand:
        return find_hands(self.performance.body)[self.plan.hand]

    @cached_property
    def shoulders(self) -> Array:
        return self.performance.motion.positions[self.rows, self.hand.arm.top]

    @property
    def easy_reach(self) -> float:
        return EASY_ARM * self.hand.arm_length + float(norm(self.hand.palm))

    @property
    def is_pushed_open(self) -> bool:
        return self.plan.face < 0 and self.plan.angles[1] > self.plan.angles[0]

    @property
    def shoved(self) -> float:
        """The angle from which a pushed door may swing on alone."""
        start, end = self.plan.angles
        return start + min(SHOVE * self.hand.arm_length / self.door.handle[0], 0.6 * (end - start))

    @property
    def has_set_off(self) -> Array:
        """Per row: whether the body has left its first stance, on its way into the doorway."""
        stance = self.plan.stances[0]
        ahead = ((to_xy(self.performance.hips[self.rows]) - stance.place) * np.exp(-1j * stance.facing)).real
        return np.maximum.accumulate(ahead > ARRIVED * self.performance.body.scale / 2)

    def measure_slide(self, angles: Array, shoulders: Array) -> Array:
        """How far the hand has gone from the handle to the edge, since the leaf has turned its face away."""
        door, plan = self.door, self.plan
        bearing = plan.way * np.angle(door.to_doorway(to_xy(shoulders)) * np.exp(-1j * plan.way * angles))
        return (plan.face > 0) * smoothstep((-bearing - TO_EDGE[0]) / np.ptp(TO_EDGE))

    def locate_palm(self, angles: Array, shoulders: Array) -> Array:
        """Where the palm is in the world, with the door open by these angles."""
        door, side, slide = self.door, self.plan.way * self.plan.face, self.measure_slide(angles, shoulders)
        along = door.handle[0] + (door.width + PAST_EDGE - door.handle[0]) * slide
        off = door.palm_off + (ON_EDGE * self.performance.body.scale - door.palm_off) * slide
        place = (along + 1j * (door.sides[side > 0] + side * off)) * np.exp(1j * self.plan.to_yaws(door, angles))
        return door.hinge + to_xyz(place, door.handle[1])

    def list_flesh(self, rows: Array) -> tuple[Array, Array]:
        """(rows, n, 3) points that cover the body but for the working arm, and the metres that each needs."""
        body, motion = self.performance.body, self.performance.motion[rows]
        other = body.arm("LR".replace(self.plan.hand, ""))
        joints = [self.hand.arm.top, other.top, other.middle, other.end]
        joints += [joint for leg in body.legs for joint in (leg.hip, leg.knee, leg.ankle)]
        balls, radii = locate_balls(body, motion)
        parts = (
            (motion.positions[:, joints], FLESH * body.scale),
            (body.soles(motion).reshape(len(rows), -1, 3), BY_SOLE * body.scale),
            (body.hips(motion.positions)[:, None], TRUNK_FLESH * body.scale),
            (balls, radii + BY_SOLE * body.scale),
        )
        needs = [np.broadcast_to(need, points.shape[1]) for points, need in parts]
        return np.concatenate([points for points, _ in parts], axis=1), np.concatenate(needs)

    def search_angles(self) -> Array:
        """The door's angle on each row."""
        (start, end), fps, size = self.plan.angles, self.performance.fps, self.performance.body.scale
        angles = np.linspace(start, end, 2 + int(abs(end - start) / GRID))
        stages = np.arange(0, len(self.rows), max(round(fps / RATE), 1))
        seconds, shoulders = max(round(fps / RATE), 1) / fps, self.shoulders[stages, None]
        points, needs = self.list_flesh(self.rows[stages])
        gaps = self.door.measure_gaps(points[:, None], self.plan.to_yaws(self.door, angles)[:, None])
        crowding = np.maximum(needs - gaps, 0).max(axis=-1) / (HARDLY * size)
        far = norm(self.locate_palm(angles, shoulders) - shoulders) - self.easy_reach
        beyond = np.maximum(far - (PUSHING if self.is_pushed_open else LEANING) * size, 0)
        strain, delay = beyond / (OVERREACH * size), np.ones(len(angles))
        strain = strain * np.minimum(strain, MOST_STRAIN)
        if self.is_pushed_open:  # it goes as far as a lean takes it, and from there at the walk's pace
            strain = np.where(
                (angles > self.shoved) & self.has_set_off[stages, None], np.minimum(strain, COASTING), strain
            )
            delay = np.interp(angles, [start, self.shoved], [1.5, 0.6])
        costs = crowding**2 + (strain + delay) * (angles != end)
        soon = np.maximum(far[stages <= ARRIVING * fps, 0] - LEANING * size / 2, 0)
        taken = stages[np.argmax(soon <= soon.min() + OVERREACH * size)]
        taken += ROUND_EDGE * fps * (self.plan.face > 0 and end < start)
        costs[stages <= taken + (UNLATCHING + EASING) * fps, 1:] = 1e7
        costs[stages >= stages[-1] - 3 * EASING * fps, :-1] = 1e9
        speeds = (angles[:, None] - angles) * np.sign(end - start) / seconds
        moves = np.where((speeds >= 0) & (speeds <= TOP_SPEED), (speeds / EASY_SPEED) ** 2, 1e6)
        moves = np.tile(moves, (len(stages) - 1, 1, 1))
        if not self.is_pushed_open:  # the hand is still on it as it arrives
            moves[:, -1, :-1] += 4 * strain[1:, -1:]
        found = np.interp(np.arange(len(self.rows)), stages, angles[find_viterbi_path(costs, moves)])
        return smooth(found, EASING * fps)

    def make_move(self) -> PropMove:
        door, plan, fps = self.door, self.plan, self.performance.fps
        angles, (start, end) = self.search_angles(), plan.angles
        lead = round(UNLATCHING * fps)
        first = max(int(np.argmax(np.abs(angles - start) > GRID / 4)) - lead, 0)
        rests = min(int(np.count_nonzero(np.abs(angles - end) >= GRID / 4)), len(angles) - 1)
        last = min(rests + lead, len(angles) - 1)
        held = last if end == 0 else int(np.count_nonzero(end - angles > RUNS_OUT))
        if self.is_pushed_open:  # the hand is on the handle all through the halt
            first = min(first, max(first - round(ARRIVING * fps), 2 * lead))
            reach = norm(self.locate_palm(angles, self.shoulders) - self.shoulders)
            is_lost = (reach > self.easy_reach + PUSHED_AWAY * self.performance.body.scale) | self._is_behind(angles)
            held = min([held, *np.flatnonzero(is_lost & (angles > self.shoved))[:1].tolist()])
        angles[first], angles[last] = start, end
        frames, own = self.performance.frame[self.rows], slice(first, last + 1)
        turns = plan.to_yaws(door, angles) - door.yaw
        hold = self._make_hold(angles, turns, slice(first, held + 1), frames)
        shifts = np.zeros((last + 1 - first, 3))
        return PropMove(
            door.name, tuple(sorted(door.parts)), int(frames[first]), door.hinge, shifts, turns[own], (hold,)
        )

    def _is_behind(self, angles: Array) -> Array:
        """Whether the body has come up beside the handle."""
        ahead = to_xy(self.locate_palm(angles, self.shoulders) - self.shoulders)
        return (ahead * np.exp(-1j * self.performance.facing[self.rows])).real < self.hand.arm_length / 3

    def _make_hold(self, angles: Array, turns: Array, own: slice, frames: Array) -> Handhold:
        """The hand lies over the handle in line with its forearm, and takes the edge as it would a hand."""
        hand, angles, turns = self.hand, angles[own], turns[own]
        shoulders = smooth(self.shoulders, 2 * EASING * self.performance.fps, keep_slope=True)[own]
        palms, slide = self.locate_palm(angles, shoulders), self.measure_slide(angles, shoulders)[:, None]
        leaf = np.exp(1j * self.plan.to_yaws(self.door, angles))
        to_face = to_xyz(-1j * self.plan.way * self.plan.face * leaf)
        along = unit(palms - shoulders + hand.arm_length * ELBOW_SAG * Z)
        along = unit(along - 0.25 * to_face * np.maximum((along * to_face).sum(axis=1, keepdims=True), 0))
        along = unit(along + 2 * slide * (to_xyz(-leaf) - 0.3 * Z))
        inward = unit(hand.outward * cross(along, Z))
        normal = inward * (0.45 + slide) - Z * (1 - slide)
        back = quat.about(Z, -turns)
        point = self.door.hinge + quat.rotate(back, palms - self.door.hinge)
        span = int(frames[own][0]), int(frames[own][-1])
        return Handhold(hand.side, point, quat.rotate(back, along), quat.rotate(back, normal), span)
