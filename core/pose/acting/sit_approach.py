"""The way from a walk onto a seat, as one move. The way off it and into the next walk is one of these, backward."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, ease_around, smoothstep, to_xy, to_xyz, wrap
from ...clips.frames import RATE
from ...motion import quat
from ...request.seats import Seating
from ..feet.foot import FootTrack
from ..performance import Performance
from .approach import StanceApproach, ramp
from .sit_feet import swing_round_furniture
from .sit_moves import Move
from .sit_script import SitScript, write_script

# Seconds.
INTO_THE_MOVE = (-0.2, 0.45)  # from the start of the move down, in which its pose takes over from the walk's
LEANING = 0.6  # towards a chair that is pulled, and back
HANDS_TO_SEAT = 0.45
HANDS_TO_TABLE = 0.75
HANDS_SOONER = 0.45  # than the end of a last scoot, while there is still room before the table

SCOOT_LIFT = 0.014  # metres, for a body of adult size
WITH_THE_PULL = 0.17  # the share of the way to the hand's hold that the hips go
SCOOT_HIPS = (0.06, 1.0)  # the part of a scoot in which the hips move
LEANS_AHEAD = 0.15  # of a scoot, by which its lean begins sooner and ends later
SCOOT_LEAN = np.radians(11)
EDGE_POINTS = 60  # along the front of a seat, which swinging feet keep off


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


class SeatApproach(StanceApproach):
    """An approach that ends on a seat."""

    def __init__(self, performance: Performance, seating: Seating, rows: Array, rest: int, is_cut: bool) -> None:
        super().__init__(performance, rows, rest, is_cut)
        self.seating = seating
        if seating.aisle:  # a raised heel would take the knee into the table
            self.heel_up = 0.0

    def write_script(self, move: Move) -> SitScript:
        return write_script(self.footwork, self.seating, move, *self.read_start())

    def play(
        self, script: SitScript, move: Move, clip: Array | None, tempo: float, delay: float
    ) -> tuple[ApproachRows, list[FootTrack]]:
        """The approach and its feet. It takes `tempo` times as long, and stands for `delay` seconds more to go down.

        `clip` has the library's frames of the move, if it is captured.
        """
        rows, seating = np.arange(len(self.walk)), self.seating
        standing = (rows - self.origin) / self.fps / tempo
        seconds = standing - delay / tempo
        swings = self.time_swings(script.walked, script.steps, tempo)
        seated = [self.time_step(step, tempo, delay) for step in ([] if seating.hangs else script.seated_steps)]
        (heading, hips, contacts, weight), feet = self.step(swings, seating.furniture, seated)
        if aisle := seating.aisle:  # the feet go along the seat's own front too
            right, left = np.clip(aisle.sides, -seating.half_width, seating.half_width)
            along = np.linspace(right, left, EDGE_POINTS)
            edge = aisle.front + 1j * np.exp(1j * seating.facing) * along
            feet = swing_round_furniture(feet, swings, hips, edge, self.body.scale)

        perch, pulled = seating.perches[0], np.ones(len(rows))
        pulls = np.zeros(len(rows), bool)
        if script.pull and seating.pull:
            pulled, pulls = ramp(standing, *script.pull), (standing >= script.pull[0]) & (standing <= script.pull[1])
            to_hold = to_xy(seating.pull.hold.point) + perch.shift * pulled - seating.pull.stance.place
            hips += to_xyz(WITH_THE_PULL * to_hold * ease_around(pulls, LEANING * self.fps))
        since = seconds - script.descent
        going = move.at(since)
        hips += (perch.hips - hips) * np.c_[going.back, going.back, going.down] + Z * going.bounce[:, None]
        taken_over = ramp(since, *INTO_THE_MOVE) * weight
        source = (
            np.full(len(rows), -1) if clip is None else clip[np.clip(since * RATE, 0, len(clip) - 1).astype(np.int64)]
        )
        done = ApproachRows(
            quat.slerp(self.walking, going.rotations, taken_over[:, None]),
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

    def _scoot(self, done: ApproachRows, script: SitScript, seconds: Array) -> ApproachRows:
        """Shifts the body from each perch to the next, with its weight forward and off the seat."""
        perches = self.seating.perches
        for before, after, (start, end) in zip(perches, perches[1:], script.scoots, strict=False):
            part = (seconds - start) / (end - start)
            share = ramp(part, *SCOOT_HIPS)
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
        if self.seating.hangs:  # feet that are off the floor cannot push, so the hands pull on the table
            return done._replace(on_table=ramp(seconds, script.touch - HANDS_SOONER, script.scoots[0][0]))
        is_drawing = (seconds >= script.scoots[0][0]) & (seconds <= script.settled - HANDS_SOONER)
        return done._replace(on_seat=ease_around(is_drawing, HANDS_TO_SEAT * self.fps))
