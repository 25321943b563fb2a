"""The way from a walk into some stances, in a wait that a pass replaces. The way out is one of these, backward.

The walk's last two steps are moved and turned, more are added if those are not enough, and the body follows the feet.
"""

from collections.abc import Sequence
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, runs, smooth, smoothstep, to_xy, to_xyz, wrap
from ...body import ik
from ...body.body import Body
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.waypoints import SAME_PLACE
from ..feet.foot import FootTrack, read_foot
from ..performance import Performance
from .footwork import FootPlace, Footwork, TimedStep
from .sit_feet import Swing, keep_feet_apart, step_foot, swing_round_furniture, toe_out

# Seconds.
SHORTEST_WAIT = 0.3  # that can be replaced
LONGEST_APPROACH = 3.0  # of walking, in which its last steps are looked for
LEAD_IN = 0.4  # before the first step that is changed
AT_REST = 0.2  # into the wait, from where the walk's motion is held
SHORTEST_SWING = 0.36
FOLLOWING = 0.13  # over which the body's move is smoothed
LOOKS_AHEAD = 0.25  # into a turn
SMOOTHING = 0.1
LONG_AGO = 100.0

SWAY = 0.022  # metres, for a body of adult size, that the hips go over the standing foot
WALKED_STEPS = 2
HEEL_UP = np.radians(16)  # in an added step
FURTHEST_LOOK = np.radians(30)


class Stepping(NamedTuple):
    """A body that follows its steps, with a row for each frame."""

    heading: Array
    hips: Array
    contacts: Array
    weight: Array  # how far the walk has been left


def find_wait(performance: Performance, stop: float) -> tuple[int, int] | None:
    """The half-open rows of the wait at so many metres. None if these frames do not have it."""
    waits = runs((np.abs(performance.distance - stop) < SAME_PLACE) & performance.waiting)
    first, end = max(waits, key=lambda wait: wait[1] - wait[0], default=(0, 0))  # a loop has parts of other laps too
    return (first, end) if end - first > SHORTEST_WAIT * performance.fps else None


def find_free_rows(performance: Performance, first: int, end: int) -> tuple[int, int]:
    """The half-open rows of a wait, and of the walks beside it as far as nothing else has a claim on them."""
    rows, reach = np.arange(len(performance.motion)), LONGEST_APPROACH * performance.fps
    is_taken = (performance.freedom < 1) | performance.waiting | (rows < first - reach) | (rows >= end + reach)
    is_taken |= np.diff(performance.frame, prepend=performance.frame[0] - 1) != 1  # a loop's seam
    for sit in performance.sits:
        is_taken[sit.rows] = True
    return rows[:first][is_taken[:first]].max(initial=-1) + 1, rows[end:][is_taken[end:]].min(initial=len(rows))


def join_feet(one: FootTrack, other: FootTrack) -> FootTrack:
    names = [field.name for field in fields(FootTrack)[1:]]
    return FootTrack(one.leg, *(np.concatenate([getattr(one, name), getattr(other, name)]) for name in names))


def face_headings(body: Body, rotations: Array, hips: Array, heading: Array, weight: Array, fps: float) -> Motion:
    """The body in the world, from rotations that face +X. Its chest and its head lead it into each turn."""
    rows, rotations = np.arange(len(heading)), quat.rotate_about_z(rotations, heading[:, None])
    coming = np.interp(rows + LOOKS_AHEAD * fps, rows, heading) - heading
    look = FURTHEST_LOOK * np.tanh(smooth(coming, SMOOTHING * fps) / FURTHEST_LOOK) * weight
    ik.turn_chain(body.skeleton, [*body.spine[-1:], *body.neck], Z * look[:, None], rotations)
    return body.pose(rotations, hips)


def ramp(at: Array, start: float, end: float) -> Array:
    return smoothstep((at - start) / (end - start))


class StanceApproach:
    """One approach. Its rows run from the walk into the wait, whichever way that is in time."""

    heel_up = HEEL_UP

    def __init__(self, performance: Performance, rows: Array, rest: int, is_cut: bool = False) -> None:
        """`rows` are the performance's, and the wait begins at index `rest`. One that `is_cut` was over before them."""
        self.performance, self.body, self.fps = performance, performance.body, performance.fps
        self.is_cut, self.footwork = is_cut, Footwork.of(self.body)
        is_down = performance.contacts[rows[rest:]].all(axis=1)
        held = min(round(AT_REST * self.fps), len(is_down) // 4)
        self.rest = rest + held + int(is_down[held:].argmax())
        self.walk = rows[np.minimum(np.arange(len(rows)), self.rest)]
        self.feet = [read_foot(performance, leg)[self.walk] for leg in self.body.legs]
        self.swings = [] if is_cut else self._find_last_swings()
        lead = round(LEAD_IN * self.fps)
        self.first = 0 if is_cut else max((self.swings[0][1] if self.swings else rest) - lead, 0)
        self.origin = float(self.swings[-1][2] if self.swings else max(rest, lead // 2))
        self.origin -= is_cut * LONG_AGO * self.fps
        self.heading = float(np.angle(sum(np.exp(1j * foot.yaw[-1]) for foot in self.feet)))  # of the walk, at rest
        self.stand = quat.rotate_about_z(performance.motion.rotations[self.walk[-1]], -self.heading)

    def _find_last_swings(self) -> list[tuple[int, int, int]]:
        """The leg of each of the walk's last swings, the last row on which it is down before, and the first after."""
        contacts = self.performance.contacts[self.walk[: self.rest + 1]]
        swings = [(leg, first - 1, end) for leg in (0, 1) for first, end in runs(~contacts[:, leg])]
        whole = [swing for swing in swings if swing[1] >= LEAD_IN * self.fps / 2 and swing[2] <= self.rest]
        last, delay = [], 0
        for leg, lift, land in sorted(whole, key=lambda swing: swing[2])[-WALKED_STEPS:]:
            lift += min(delay, land - lift)  # a shuffle is drawn out, since it may now have far to go
            delay = max(lift + round(SHORTEST_SWING * self.fps) - land, 0)
            last.append((leg, lift, land + delay))
        return last

    def _read_place(self, leg: int, row: int) -> FootPlace:
        """Where the walk has a foot on a row."""
        foot = self.feet[leg]
        facing = self.heading + wrap(foot.yaw[-1] - self.heading) + foot.yaw[row] - foot.yaw[-1]
        return FootPlace(leg, complex(to_xy(foot.ankle[row])), float(facing - toe_out(leg)))

    @property
    def walking(self) -> Array:
        """The walk's rotations, turned so that it comes to rest facing +X."""
        return quat.rotate_about_z(self.performance.motion.rotations[self.walk], -self.heading)

    def read_start(self) -> tuple[list[FootPlace], complex, list[int]]:
        """Where the feet are before the walk's last steps, where it stops, and the legs that make those steps."""
        lifts = [min([lift for own, lift, _ in self.swings if own == leg], default=self.rest) for leg in (0, 1)]
        plants = [runs(self.performance.contacts[self.walk[: lift + 1], leg]) for leg, lift in enumerate(lifts)]
        middles = [sum(own[-1]) // 2 if own else 0 for own in plants]
        feet = [self._read_place(leg, row) for leg, row in enumerate(middles)]
        stop = complex(to_xy(self.feet[0].ankle[-1] + self.feet[1].ankle[-1])) / 2
        return feet, stop, [leg for leg, _, _ in self.swings]

    def time_step(self, step: TimedStep, tempo: float, delay: float = 0.0) -> Swing:
        lift, land = (round(self.origin + (time * tempo + delay) * self.fps) for time in (step.lift, step.land))
        return Swing(step.foot, lift, max(land, lift + 2), is_walked=False, heel_up=self.heel_up)

    def time_swings(self, walked: Sequence[FootPlace], steps: Sequence[TimedStep], tempo: float) -> list[Swing]:
        """The walk's last swings, which land on the `walked` places, and those of the steps that are added."""
        own = [Swing(foot, lift, land, True) for foot, (_, lift, land) in zip(walked, self.swings, strict=True)]
        return own + [self.time_step(step, tempo) for step in steps]

    def step(
        self, swings: list[Swing], furniture: Array, seated: Sequence[Swing] = ()
    ) -> tuple[Stepping, list[FootTrack]]:
        """The body and the feet that make these swings, and then any that are made `seated`."""
        rows = np.arange(len(self.walk))
        weight = smoothstep((rows - self.first) / (LEAD_IN * self.fps) + self.is_cut)
        heading, hips, turns = self._follow_feet(swings, weight)
        feet, contacts = self._step_feet([*swings, *seated], turns)
        feet = keep_feet_apart(feet, swings, heading, self.footwork.half_width)
        feet = swing_round_furniture(feet, swings, hips, furniture, self.body.scale)
        support = smooth((contacts[:, 0] * 1.0 - contacts[:, 1]) * (rows > self.origin), FOLLOWING * self.fps)
        hips += to_xyz(1j * np.exp(1j * heading) * SWAY * self.body.scale * support * weight)
        return Stepping(heading, hips, contacts, weight), feet

    def _follow_feet(self, swings: list[Swing], weight: Array) -> tuple[Array, Array, Array]:
        """The heading and the hips that go with these swings, and (frames, legs) radians that each foot is turned."""
        rows, changes = np.arange(len(self.walk)), np.zeros((len(self.walk), 2, 3))  # of x, y and the facing
        for swing in swings:
            leg = swing.foot.leg
            is_last = not any(later.is_walked and later.foot.leg == leg and later.land > swing.land for later in swings)
            was = self._read_place(leg, self.rest if is_last else swing.land)
            move = swing.foot.place - was.place
            change = np.array([move.real, move.imag, swing.foot.facing - was.facing])
            changes[:, leg] += (change - changes[:, leg]) * ramp(rows, swing.lift, swing.land)[:, None]
        x, y, turn = smooth(changes.mean(axis=1), FOLLOWING * self.fps).T * weight
        hips = self.performance.hips[self.walk]
        middle = (self.feet[0].ankle[-1] + self.feet[1].ankle[-1]) / 2
        swung = to_xy(hips[-1] - middle) * (np.exp(1j * turn) - 1)
        return self.heading + turn, hips + to_xyz(x + 1j * y + swung), changes[..., 2]

    def _step_feet(self, swings: list[Swing], turns: Array) -> tuple[list[FootTrack], Array]:
        walked = self.performance.contacts[self.walk]
        stepped = [
            step_foot(self.performance, foot, walked[:, leg], [s for s in swings if s.foot.leg == leg], turns[:, leg])
            for leg, foot in enumerate(self.feet)
        ]
        return [foot for foot, _ in stepped], np.stack([contact for _, contact in stepped], axis=1)
