"""A character's take is solved in stints: ordinary shots from rest to rest, each of which leads on from the last."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, to_xyz, unit
from ...body.body import Body
from ...check.seams import find_jumps
from ...path.path import Path, make_path
from ...pose.result import Result
from ...request.cues import BaseCue
from ...request.prop_moves import PropMove
from ...request.route import move_cue
from ...request.shot import Clock, Kept

NO_WAY = 0.025  # metres, for a body of adult size: the length of the path of one who stays
# What a lead-in is rounded to, so that a stint does not depend on the rounding errors of the wait before it.
TURN_STEP = 2.0**-11
PLACE_STEP = 2.0**-12  # metres


class Stint(NamedTuple):
    first: int  # scene frame
    result: Result  # whose distances are along its own path
    path: Path | None = None  # None for one who stays
    cues: Sequence[BaseCue] = ()  # that have a place on that path

    @property
    def last(self) -> int:
        return self.first + len(self.result.motion) - 1

    def move_to(self, first: int) -> "Stint":
        """The same motion from another frame."""
        shift, report = first - self.first, self.result.report
        if not shift:
            return self
        sources = [
            run._replace(frame_start=run.frame_start + shift, frame_end=run.frame_end + shift) for run in report.sources
        ]
        faults = [fault._replace(frame=fault.frame + shift) for fault in report.faults]
        notes = [_shift_frames_in(note, shift) for note in report.notes]
        moves = tuple(_shift_move(move, shift) for move in self.result.prop_moves)
        report = replace(report, sources=sources, faults=faults, notes=notes)
        return self._replace(first=first, result=replace(self.result, report=report, prop_moves=moves))

    def lead_on(self, body: Body) -> Kept:
        """The kept frames that the next stint opens with. One who has only stayed is at rest on the last."""
        motion = self.result.motion[np.array([-2 if self.path and len(self.result.motion) > 1 else -1, -1], np.int64)]
        rotations = unit(_round(motion.rotations, TURN_STEP))
        ending = self.result.ending
        assert ending
        place, heading = complex(_round(ending.place, PLACE_STEP)), float(_round(ending.heading, TURN_STEP))
        ending = ending._replace(place=place, heading=heading)
        rounded = body.pose(rotations, _round(body.hips(motion.positions), PLACE_STEP))
        return Kept(rounded, self.last - 1, (0.0, 0.0), ending=ending)


def _round(values: Array | complex, step: float) -> Array:
    return np.round(np.asarray(values) / step) * step + 0.0  # with no negative zero


def _shift_move(move: PropMove, shift: int) -> PropMove:
    holds = tuple(replace(hold, frames=(hold.frames[0] + shift, hold.frames[1] + shift)) for hold in move.holds)
    return replace(move, first=move.first + shift, holds=holds)


def _shift_frames_in(note: str, shift: int) -> str:
    def move(found: re.Match[str]) -> str:
        return re.sub(r"-?\d+", lambda number: str(int(number[0]) + shift), found[0])

    return re.sub(r"\b[Ff]rames? -?\d+(?:(?:, | to )-?\d+\b)*", move, note)


def make_spot(place: Array, heading: float, size: float) -> Path:
    """The path of one who stays at a place. It ends there, and is too short to step along."""
    return make_path([place - to_xyz(NO_WAY * size * np.exp(1j * heading)), place], "the place")


def join_stints(stints: Sequence[Stint], body: Body, clock: Clock, spot: Path) -> tuple[Result, Path, list[BaseCue]]:
    """The whole take, the path that it goes along from the `spot` where it begins, and the stints' cues on that."""
    points, distance, results, cues = [spot.points], [spot.distance], [], []
    for stint in stints:
        covered, result = float(distance[-1][-1]), stint.result
        if stint.path:
            points.append(stint.path.points[1:])
            distance.append(covered + stint.path.distance[1:])
            cues += [move_cue(cue, covered.__add__) for cue in stint.cues]
        shortfalls = [
            each._replace(start=each.start + covered, end=each.end + covered) for each in result.report.shortfalls
        ]
        report = replace(result.report, shortfalls=shortfalls)
        results.append(replace(result, distance=covered + result.distance * bool(stint.path), report=report))
    whole = Result.concatenate(results, clock.fps)
    faults = [fault for result in results for fault in result.report.faults]
    for before, after in zip(stints, stints[1:], strict=False):
        if min(len(before.result.motion), len(after.result.motion)) > 1:
            faults += find_jumps(body, before.result.motion, after.result.motion, after.first, clock.fps)
    slide = np.average(
        [each.report.foot_slide_cm_s for each in results], weights=[len(each.motion) for each in results]
    )
    report = replace(whole.report, faults=sorted(faults), foot_slide_cm_s=float(slide))
    path = Path(np.concatenate(points), np.concatenate(distance), "the way")
    return replace(whole, report=report), path, cues
