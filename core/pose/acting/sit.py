"""The pass that sits the character down, in the time for which it was directed to wait by a seat.

It takes over the last steps of the walk there and the first of the walk on, so that each is one move with the sit.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Array, concatenate_rows, ease_around, envelope, runs, smooth, smoothstep, to_xy, to_xyz, wrap
from ...body import ik
from ...body.hands import find_hands
from ...body.seat_fit import Sitter
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.acting import Carry, HandCue
from ...request.prop_moves import PropMove
from ...request.seats import Seating, Sit
from ...request.waypoints import SAME_PLACE
from ..feet.foot import FootTrack
from ..performance import Performance, PlayedSit
from . import sit_moves
from .approach import SMOOTHING, face_headings, find_free_rows, find_wait, join_feet
from .sit_approach import ApproachRows, SeatApproach
from .sit_feet import bend_knees_over_toes, hang_foot, time_hanging, turn_knees_from_table

# Seconds.
BLEND = 0.5  # between a move and the sit
LONG_SIT = 4.5  # from which it settles against the back
SETTLING = (0.5, 1.7)  # after the hips have come to rest, in which it does
FROM_KEPT = 1.0  # in which it leaves the seated pose of the take before

TEMPOS = (0.3, 1.1)  # times their own length, that the ways onto a seat and off it may take
TIMED_TEMPOS = (0.6, 1.25)  # and one that must meet a frame
TURNED = np.radians(40)  # on the seat
TURNED_LEAN = np.radians(10)
TABLE_LEAN = np.radians(24)  # at most
PULLING_LEAN = np.radians(30)  # likewise, to draw a seat in by the table
TO_EDGE = 0.72  # of an arm's length, from the shoulder to the edge of a table that the hand rests on
ON_THE_SEAT = 0.97  # of the way back


def take_seats(performance: Performance) -> Performance:
    """Replaces the wait by each seat with sitting on it."""
    for cue in performance.cues_of(Sit):
        if cue.seating and (wait := find_wait(performance, cue.seating.stop)):
            performance = _SeatedStretch(performance, cue, cue.seating, wait).play()
    return performance


class _SeatedStretch:
    """The frames of one sit, with the way onto the seat and the way off it."""

    def __init__(self, performance: Performance, cue: Sit, seating: Seating, wait: tuple[int, int]) -> None:
        self.performance, self.body, self.fps = performance, performance.body, performance.fps
        self.cue, self.seating = cue, seating
        start, stop = find_free_rows(performance, *wait)
        self.rows = rows = np.arange(
            start * (not cue.starts_seated), len(performance.motion) if cue.ends_seated else stop
        )
        self.ways = (
            SeatApproach(performance, seating, rows, wait[0] - rows[0], cue.starts_seated),
            SeatApproach(performance, seating, rows[::-1], rows[-1] + 1 - wait[1], cue.ends_seated),
        )
        self.stand = self.ways[cue.starts_seated].stand  # a pose that the made moves begin from
        perch = seating.perches[0]
        self.drop = float(self.body.hip_height - perch.hips[2] + perch.feet[2])  # metres by which the hips come down
        library, retargeter, stand = performance.library, performance.retargeter, self.stand
        self.moves = sit_moves.moves_down_and_up(library, retargeter, seating.clips, stand, self.drop, seating.hangs)
        self.scripts = [way.write_script(move) for way, move in zip(self.ways, self.moves, strict=True)]
        self.timings = self.time_ways()
        # Per row: seconds since the hips came to rest, and until they leave it.
        since, until = (np.arange(len(rows)) / self.fps - self.measure_way(n, self.timings[n]) for n in (0, 1))
        self.since, self.until = since, until[::-1]

    def measure_way(self, n: int, timing: tuple[float, float]) -> float:
        """Seconds from its end of the rows until the way on (0) or off (1) is settled, at this tempo and delay."""
        tempo, delay = timing
        return self.ways[n].origin / self.fps + self.scripts[n].settled * tempo + delay

    def time_ways(self) -> list[tuple[float, float]]:
        """The tempo and the delay of the way on and of the way off: for their frames, or else for the cue's wait."""
        cue, frames = self.cue, self.performance.frame[self.rows]
        timings: dict[int, tuple[float, float]] = {n: (1.0, 0.0) for n in (0, 1) if self.ways[n].is_cut}
        for n, (frame, edge) in enumerate(((cue.frame, frames[0]), (cue.rise_frame, frames[-1]))):
            if frame is not None:
                row = (frame - edge) * (1 - 2 * n)
                seconds, touch = (row - self.ways[n].origin) / self.fps, self.scripts[n].touch
                tempo = float(np.clip(seconds / touch, *TIMED_TEMPOS))
                timings[n] = tempo, max(seconds - tempo * touch, 0)
        free = [n for n in (0, 1) if n not in timings]
        room = (len(frames) - 1) / self.fps - sum(max(self.measure_way(n, each), 0) for n, each in timings.items())
        if room < 0 and not free:  # frames that leave no time to sit give way
            timings, free = {n: each for n, each in timings.items() if self.ways[n].is_cut}, [0, 1]
            free, room = [n for n in free if n not in timings], (len(frames) - 1) / self.fps
        room -= sum(self.ways[n].origin for n in free) / self.fps + cue.least_seconds
        tempo = float(np.clip(room / max(sum(self.scripts[n].settled for n in free), 1e-9), *TEMPOS))
        return [timings.get(n, (tempo, 0.0)) for n in (0, 1)]

    def join_ways(self) -> tuple[ApproachRows, list[FootTrack]]:
        """The way on until the middle of the sit, and the way off from there, with the sit's own pose between."""
        clips = self.seating.clips
        clips = clips._replace(up=None if clips.up is None else clips.up[::-1])
        (on, on_feet), (off, off_feet) = (
            way.play(script, move, clip, *timing)
            for way, script, move, clip, timing in zip(
                self.ways, self.scripts, self.moves, (clips.down, clips.up), self.timings, strict=True
            )
        )
        off = ApproachRows(*(rows[::-1] for rows in off))
        middle = int(np.count_nonzero(self.since < self.until))
        whole = concatenate_rows([ApproachRows(*(a[:middle] for a in on)), ApproachRows(*(a[middle:] for a in off))])
        feet = [join_feet(one[:middle], other[::-1][middle:]) for one, other in zip(on_feet, off_feet, strict=True)]
        rotations, source = self.play_idle(self.since if self.cue.starts_seated else on.past_move)
        for way in (on, off):
            rotations = quat.slerp(way.rotations, rotations, smoothstep(way.past_move / BLEND + 0.3)[:, None])
        is_idle = np.minimum(on.past_move, off.past_move) > 0
        return whole._replace(
            rotations=rotations,
            heading=np.unwrap(whole.heading),
            on_table=np.minimum(on.on_table, off.on_table),
            on_seat=np.maximum(on.on_seat, off.on_seat),
            lean=on.lean + off.lean,
            source=np.where(is_idle, source, whole.source),
        ), feet

    def play_idle(self, seconds: Array) -> tuple[Array, Array]:
        """The rotations of sitting at these times, and the library's frame for each, or -1 where they are made."""
        performance, idle = self.performance, self.seating.clips.idle
        if idle is None:
            return sit_moves.make_seated_pose(self.body, self.stand, len(seconds)), np.full(len(seconds), -1, np.int64)
        rotations = sit_moves.play_captured_idle(performance.retargeter, performance.library.frames[idle], seconds)
        rotations = quat.slerp(rotations[:1], rotations, min(performance.liveliness, 1))
        return rotations, idle[sit_moves.to_and_fro(len(idle), seconds).astype(np.int64)]

    def lean_off_backrest(self, whole: ApproachRows) -> Array:
        """The rotations with the trunk clear of the seat's back. Turned from the front, it keeps an elbow clear too."""
        sitter, rotations = Sitter(self.body), whole.rotations
        furthest = -np.arcsin(np.clip((self.seating.back - sitter.girth) / sitter.trunk, 0, 1))
        furthest += (TURNED_LEAN - furthest) * self.measure_turn(whole)
        excess = np.maximum(furthest - sit_moves.measure_lean(self.body, rotations), 0) * whole.back
        return sit_moves.lean_forward(self.body, rotations, envelope(excess, SMOOTHING * self.fps))

    def measure_turn(self, whole: ApproachRows) -> Array:
        """Per row: how far the body is turned from the seat's front, from 0 to 1, if it sits down so."""
        is_sideways = self.seating.perches[0].facing != self.seating.facing
        return is_sideways * smoothstep(np.abs(wrap(whole.heading - self.seating.facing)) / TURNED)

    def settle_back(self, whole: ApproachRows) -> ApproachRows:
        """Has a long sit slide back and lean on the seat's back. It sits up again for whatever its hands must do."""
        recline, performance = self.seating.recline, self.performance
        at_rest = np.minimum(self.since, self.until)
        if recline is None or np.count_nonzero(at_rest > 0) < LONG_SIT * self.fps:
            return whole
        is_busy = np.zeros(len(performance.motion), bool)
        for cue in performance.cues_of(HandCue):
            is_busy |= performance.mark_span(cue)
        for carry in performance.cues_of(Carry):
            is_busy |= np.isin(performance.frame, carry.frames or ())
            is_busy |= any(abs(at - self.seating.stop) < 2 * SAME_PLACE for at in carry.along or ())
        start, end = SETTLING
        share = smoothstep((at_rest - start) / (end - start))
        share *= 1 - ease_around(is_busy[self.rows], (end - start) * self.fps)
        if not share.any():
            return whole
        positions = self.body.pose(whole.rotations, whole.hips).positions
        ahead, _, up = np.average(self.body.shoulders(positions) - whole.hips, axis=0, weights=share)
        lean = max(recline.angle + np.arctan2(ahead, up), 0)
        slide = recline.slide * smoothstep(1.5 * share) * np.exp(1j * self.seating.facing)
        return whole._replace(lean=whole.lean - lean * share, hips=whole.hips - to_xyz(slide))

    def lean_to_table(self, whole: ApproachRows) -> ApproachRows:
        """Leans the trunk forward as far as the hands need, to rest on the table with the elbows bent."""
        table, hands = self.seating.table, find_hands(self.body)
        if table is None or not (hands and whole.on_table.any()):
            return whole
        rotations = sit_moves.lean_forward(self.body, whole.rotations, whole.lean)
        ahead, _, up = self.body.shoulders(self.body.pose(rotations, 0 * whole.hips).positions).T
        above = np.minimum(np.abs(self.seating.hips[2] + up - table.height), reach := TO_EDGE * hands["R"].arm_length)
        short = abs(table.edge - to_xy(self.seating.hips)) - ahead - np.sqrt(reach**2 - above**2)
        pulled = np.abs(whole.shift - self.seating.shift) * self.seating.hangs
        short, trunk = smooth(short, BLEND * self.fps), Sitter(self.body).trunk
        lean = np.clip((short + pulled) / trunk, 0, np.minimum(TABLE_LEAN + pulled / trunk, PULLING_LEAN))
        return whole._replace(lean=whole.lean + lean * whole.on_table)

    def pose_body(self, whole: ApproachRows) -> Motion:
        """The body in the world, but for its legs. Its chest and its head lead it into each turn."""
        rotations = sit_moves.lean_forward(self.body, whole.rotations, whole.lean)
        return face_headings(self.body, rotations, whole.hips, whole.heading, whole.weight, self.fps)

    def leave_kept_pose(self, motion: Motion, feet: list[FootTrack]) -> tuple[Motion, list[FootTrack]]:
        """Eases out of the last pose of the take before, if that left the character on the seat."""
        kept, body = self.performance.first_pose, self.body
        if kept is None or not self.cue.starts_seated:
            return motion, feet
        left = 1 - smoothstep(np.arange(len(motion)) / (FROM_KEPT * self.fps))[:, None]
        turn = quat.to_vector(quat.delta(motion.rotations[0], kept.rotations[-1])) * left[:, None]
        hips = body.hips(motion.positions)
        hips = hips + (body.hips(kept.positions)[-1] - hips[0]) * left
        if not self.seating.hangs:
            feet = [replace(f, ankle=f.ankle + (kept.positions[-1, f.leg.ankle] - f.ankle[0]) * left) for f in feet]
        return body.pose(quat.multiply(quat.from_vector(turn), motion.rotations), hips), feet

    def put_on_feet(self, motion: Motion, feet: list[FootTrack], whole: ApproachRows) -> tuple[Motion, Array]:
        """The motion with its legs solved, and its contacts. The hips are lowered where a leg would overreach."""
        body, contacts = self.body, whole.contacts
        walk = self.performance.motion[self.rows]
        drops = ik.measure_drops(body, motion, [foot.as_target() for foot in feet], ik.measure_reach(body, walk))
        drops *= (whole.back <= 0 if self.seating.hangs else whole.back < ON_THE_SEAT)[:, None]
        motion = ik.lower_pelvis(motion, drops, SMOOTHING * self.fps, whole.weight, drops.max(axis=1))
        if self.seating.hangs:
            hops = self.drop < 0
            hanging = time_hanging(whole.back, hops, self.fps)
            pairs = zip(feet, hanging.T, strict=True)
            feet = [hang_foot(body, motion, whole.heading, *each, whole.back * hops) for each in pairs]
            contacts = contacts & (hanging == 0)
        motion = bend_knees_over_toes(body, motion, feet, whole.weight)
        if aisle := self.seating.aisle:
            on_foot = whole.weight * (1 - smoothstep(whole.back) ** 4)
            motion = turn_knees_from_table(body, motion, aisle, self.seating.facing, on_foot, self.fps)
        return motion, contacts

    def play(self) -> Performance:
        """The performance with these frames replaced by the sit."""
        performance, (whole, feet) = self.performance, self.join_ways()
        whole = self.settle_back(whole._replace(rotations=self.lean_off_backrest(whole)))
        whole = self.lean_to_table(whole)
        motion, down = self.put_on_feet(*self.leave_kept_pose(self.pose_body(whole), feet), whole)
        own = slice(self.ways[0].first, len(self.rows) - self.ways[1].first)
        rows = self.rows[own]
        contacts, source = performance.contacts.copy(), performance.source.copy()
        seated = np.zeros(len(source)) + performance.seated
        contacts[rows], source[rows], seated[rows] = down[own], whole.source[own], whole.back[own].clip(0, 1)
        played = PlayedSit(
            self.seating,
            rows,
            *(each[own] for each in (whole.shift, self.measure_turn(whole), whole.on_seat, whole.on_table)),
        )
        return replace(
            performance.with_rows(rows, motion[own]),
            contacts=contacts,
            source=source,
            seated=seated,
            sits=(*performance.sits, played),
            prop_moves=(*performance.prop_moves, *self.move_seat(whole)),
            notes=self.notes(),
        )

    def move_seat(self, whole: ApproachRows) -> list[PropMove]:
        """The seat's move, if it makes one."""
        moved, pull, frames = np.flatnonzero(whole.shift), self.seating.pull, self.performance.frame[self.rows]
        if not len(moved):
            return []
        rows = slice(max(moved[0] - 1, 0), moved[-1] + 2)
        spans = [(int(frames[first]), int(frames[end - 1])) for first, end in runs(whole.pulls)]
        holds = tuple(replace(pull.hold, frames=span) for span in spans) if pull else ()
        shifts, name = to_xyz(whole.shift[rows]), self.cue.seat_name
        parts = tuple(sorted({name, *self.cue.parts}))
        return [PropMove(name, parts, int(frames[rows][0]), self.seating.hips, shifts, np.zeros(len(shifts)), holds)]

    def notes(self) -> tuple[str, ...]:
        """The performance's notes, and one that names the moves that had to be made."""
        names = ("sitting down", "sitting", "standing up")
        shown = (not self.cue.starts_seated, True, not self.cue.ends_seated)
        made = [
            name for name, clip, shows in zip(names, self.seating.clips, shown, strict=True) if clip is None and shows
        ]
        frame = self.performance.frame[self.rows[self.ways[0].first]]
        own = [f"No clip fitted the seat at frame {frame}, so this was made: {', '.join(made)}"] if made else []
        return (*self.performance.notes, *self.seating.notes, *own)
