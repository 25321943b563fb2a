"""The way from a walk onto a seat, as one move. The way off it and into the next walk is one of these, backward.

The walk's last two steps are moved and turned, more are added if those are not enough, and the body follows the feet.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, ease_around, runs, smooth, smoothstep, to_xy, to_xyz, wrap
from ...clips.frames import RATE
from ...motion import quat
from ...request.seats import Seating
from ..feet.foot import FootTrack, read_foot
from ..performance import Performance
from .footwork import FootPlace, Footwork
from .sit_feet import Swing, keep_feet_apart, step_foot, swing_round_furniture, toe_out
from .sit_moves import Move
from .sit_script import SitScript, TimedStep, write_script

# Seconds.
LEAD_IN = 0.4  # before the first step that is changed
AT_REST = 0.2  # into the wait, from where the walk's motion is held
SHORTEST_SWING = 0.36
FOLLOWING = 0.13  # over which the body's move is smoothed
INTO_THE_MOVE = (-0.2, 0.45)  # from the start of the move down, in which its pose takes over from the walk's
LEANING = 0.6  # towards a chair that is pulled, and back
HANDS_TO_SEAT = 0.45
HANDS_TO_TABLE = 0.75
HANDS_SOONER = 0.45  # than the end of a last scoot, while there is still room before the table
LONG_AGO = 100.0
# Metres, for a body of adult size.
SWAY = 0.022  # of the hips, over the standing foot
SCOOT_LIFT = 0.014

WALKED_STEPS = 2
WITH_THE_PULL = 0.17  # the share of the way to the hand's hold that the hips go
SCOOT_HIPS = (0.06, 1.0)  # the part of a scoot in which the hips move
LEANS_AHEAD = 0.15  # of a scoot, by which its lean begins sooner and ends later
HEEL_UP = np.radians(16)  # in an added step
SCOOT_LEAN = np.radians(11)


class ApproachRows(NamedTuple):
    """An approach, with a row for each frame."""

    rotations: Array  # facing +X
    heading: Array
    hips: Array
    contacts: Array
    weight: Array  # how far the walk has been left
    back: Array  # the share of their way onto the seat that the hips have gone
    past_move: Array  # seconds since the move down ended
    lean: Array  # radians forward, to shift on the seat
    shift: Array  # of the seat, complex
    pulls: Array  # whether a hand is moving it
    on_seat: Array  # how far the hands are on the seat's sides
    on_table: Array  # and on the table
    source: Array


class SeatApproach:
    """One approach. Its rows run from the walk towards the seat, whichever way that is in time."""

    def __init__(self, performance: Performance, seating: Seating, rows: Array, rest: int, is_cut: bool) -> None:
        """`rows` are the performance's, and the wait begins at index `rest`. One that `is_cut` was over before them."""
        self.performance, self.body, self.seating, self.fps = performance, performance.body, seating, performance.fps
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

    def write_script(self, move: Move) -> SitScript:
        lifts = [min([lift for own, lift, _ in self.swings if own == leg], default=self.rest) for leg in (0, 1)]
        plants = [runs(self.performance.contacts[self.walk[: lift + 1], leg]) for leg, lift in enumerate(lifts)]
        middles = [sum(own[-1]) // 2 if own else 0 for own in plants]
        feet = [self._read_place(leg, row) for leg, row in enumerate(middles)]
        stop = complex(to_xy(self.feet[0].ankle[-1] + self.feet[1].ankle[-1])) / 2
        return write_script(self.footwork, self.seating, move, feet, stop, [leg for leg, _, _ in self.swings])

    def play(
        self, script: SitScript, move: Move, clip: Array | None, tempo: float, delay: float
    ) -> tuple[ApproachRows, list[FootTrack]]:
        """The approach and its feet. It takes `tempo` times as long, and stands for `delay` seconds more to go down.

        `clip` has the library's frames of the move, if it is captured.
        """
        rows, seating = np.arange(len(self.walk)), self.seating
        standing = (rows - self.origin) / self.fps / tempo
        seconds = standing - delay / tempo
        swings = self._time_swings(script, tempo)
        seated = [self._time(step, tempo, delay) for step in ([] if seating.hangs else script.seated_steps)]
        weight = smoothstep((rows - self.first) / (LEAD_IN * self.fps) + self.is_cut)
        heading, hips, turns = self._follow_feet(swings, weight)
        feet, contacts = self._step_feet([*swings, *seated], turns)
        feet = keep_feet_apart(feet, swings, heading, self.footwork.half_width)
        feet = swing_round_furniture(feet, swings, hips, seating.furniture, self.body.scale)
        support = smooth((contacts[:, 0] * 1.0 - contacts[:, 1]) * (rows > self.origin), FOLLOWING * self.fps)
        hips += to_xyz(1j * np.exp(1j * heading) * SWAY * self.body.scale * support * weight)

        perch, pulled = seating.perches[0], np.ones(len(rows))
        pulls = np.zeros(len(rows), bool)
        if script.pull and seating.pull:
            pulled, pulls = _ramp(standing, *script.pull), (standing >= script.pull[0]) & (standing <= script.pull[1])
            to_hold = to_xy(seating.pull.hold.point) + perch.shift * pulled - seating.pull.stance.place
            hips += to_xyz(WITH_THE_PULL * to_hold * ease_around(pulls, LEANING * self.fps))
        since = seconds - script.descent
        going = move.at(since)
        hips += (perch.hips - hips) * np.c_[going.back, going.back, going.down] + Z * going.bounce[:, None]
        walking = quat.rotate_about_z(self.performance.motion.rotations[self.walk], -self.heading)
        taken_over = _ramp(since, *INTO_THE_MOVE) * weight
        source = (
            np.full(len(rows), -1) if clip is None else clip[np.clip(since * RATE, 0, len(clip) - 1).astype(np.int64)]
        )
        done = ApproachRows(
            quat.slerp(walking, going.rotations, taken_over[:, None]),
            heading,
            hips,
            contacts,
            weight,
            going.back,
            since - move.seconds,
            lean=np.zeros(len(rows)),
            shift=perch.shift * pulled,
            pulls=pulls,
            on_seat=np.zeros(len(rows)),
            on_table=smoothstep((seconds - script.settled + bool(script.scoots) * HANDS_SOONER) / HANDS_TO_TABLE),
            source=np.where(since < 0, self.performance.source[self.walk], source).astype(np.int64),
        )
        return self._scoot(done, script, seconds), feet

    def _time(self, step: TimedStep, tempo: float, delay: float) -> Swing:
        lift, land = (round(self.origin + (time * tempo + delay) * self.fps) for time in (step.lift, step.land))
        heel_up = 0.0 if self.seating.aisle else HEEL_UP  # which would take the knee into the table
        return Swing(step.foot, lift, max(land, lift + 2), is_walked=False, heel_up=heel_up)

    def _time_swings(self, script: SitScript, tempo: float) -> list[Swing]:
        """The swings that are made on foot."""
        walked = zip(script.walked, self.swings, strict=True)
        own = [Swing(foot, lift, land, is_walked=True) for foot, (_, lift, land) in walked]
        return own + [self._time(step, tempo, 0.0) for step in script.steps]

    def _follow_feet(self, swings: list[Swing], weight: Array) -> tuple[Array, Array, Array]:
        """The heading and the hips that go with these swings, and (frames, legs) radians that each foot is turned."""
        rows, changes = np.arange(len(self.walk)), np.zeros((len(self.walk), 2, 3))  # of x, y and the facing
        for swing in swings:
            leg = swing.foot.leg
            is_last = not any(later.is_walked and later.foot.leg == leg and later.land > swing.land for later in swings)
            was = self._read_place(leg, self.rest if is_last else swing.land)
            move = swing.foot.place - was.place
            change = np.array([move.real, move.imag, swing.foot.facing - was.facing])
            changes[:, leg] += (change - changes[:, leg]) * _ramp(rows, swing.lift, swing.land)[:, None]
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

    def _scoot(self, done: ApproachRows, script: SitScript, seconds: Array) -> ApproachRows:
        """Shifts the body from each perch to the next, with its weight forward and off the seat."""
        perches = self.seating.perches
        for before, after, (start, end) in zip(perches, perches[1:], script.scoots, strict=False):
            part = (seconds - start) / (end - start)
            share = _ramp(part, *SCOOT_HIPS)
            lift = SCOOT_LIFT * self.body.scale * np.sin(np.pi * share) ** 2
            done = done._replace(
                hips=done.hips + (after.hips - before.hips) * share[:, None] + Z * lift[:, None],
                heading=done.heading + wrap(after.facing - before.facing) * share,
                lean=done.lean
                + SCOOT_LEAN * np.sin(np.pi * np.clip((part + LEANS_AHEAD) / (1 + 2 * LEANS_AHEAD), 0, 1)) ** 2,
                shift=done.shift + (after.shift - before.shift) * share,
            )
        if not script.scoots or perches[0].shift == perches[-1].shift:
            return done
        is_drawing = (seconds >= script.scoots[0][0]) & (seconds <= script.settled - HANDS_SOONER)
        return done._replace(on_seat=ease_around(is_drawing, HANDS_TO_SEAT * self.fps))


def _ramp(at: Array, start: float, end: float) -> Array:
    return smoothstep((at - start) / (end - start))
