"""Where the frames of one take fall in another: at the same place along the curve, or in the same wait."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm, runs
from ..path.path import Path

# Metres, for a body of adult size.
STANDING = 0.05  # a second
SAME_WAIT = 0.3
SAME_LINE = 0.1  # within which a curve is where it was
SAME_LENGTH = 1e-3
LINE_STEP = 0.25  # between the points that are kept of a curve
WAIT_REACH = 0.5  # around a wait, that moves along with it at the least
PACE = 0.045  # a frame, beyond the ends of a take

LINE_POINTS = 200  # at most
SAME_DIRECTION = 0.2  # the share by which a step along a curve may differ in length from the one that it was
SHORTEST_WAIT = 0.3  # seconds
FILLS_WAIT = 0.8  # the share of a wait from which an edit is stretched with it
LOST_WAIT = 6  # frames, in which what was done during a wait that is gone is played
CREEP = 1e-7  # metres a frame, so that every distance has one frame


class WaitSpan(NamedTuple):
    at: float  # metres
    first: int  # rows of its track, which it may outlast
    last: int


class DistanceTrack(NamedTuple):
    """How far along the curve each of some frames is, in metres, and the waits among them."""

    distance: Array
    waits: list[WaitSpan]

    def part(self, first: int, last: int) -> "DistanceTrack":
        """The rows `first` to `last`. Beyond its ends the track goes on at a walk."""
        rows = np.arange(first, last + 1)
        inside = np.clip(rows, 0, len(self.distance) - 1)
        waits = [
            WaitSpan(at, start - first, end - first) for at, start, end in self.waits if start < last and end > first
        ]
        return DistanceTrack(self.distance[inside] + PACE * (rows - inside), waits)


def make_distance_track(distance: Array, fps: float, size: float) -> DistanceTrack:
    distance = np.maximum.accumulate(distance)
    stands = runs(np.diff(distance) * fps < STANDING * size)
    waits = [WaitSpan(float(distance[(a + b) // 2]), a, b) for a, b in stands if b - a >= SHORTEST_WAIT * fps]
    return DistanceTrack(distance + CREEP * np.arange(len(distance)), waits)


def sample_curve(points: Array, distance: Array, size: float) -> Array:
    """Samples a curve as (n, 4) rows: a few of its points, each with its distance along it."""
    along = np.linspace(0, distance[-1], int(np.clip(distance[-1] / (LINE_STEP * size), 2, LINE_POINTS)))
    return np.stack([np.interp(along, distance, column) for column in (*points.T, distance)], axis=1)


@dataclass(frozen=True, eq=False)
class EditedCurve:
    """A curve as it was and as it is."""

    line: Array
    path: Path
    size: float

    @cached_property
    def _shifts(self) -> tuple[Array, Array]:
        """Distances at which the curve is where it was, and how much further along it they are now."""
        points, along = self.line[:, :3], self.line[:, 3]
        if abs(along[-1] - self.path.length) > SAME_LENGTH * self.size:  # or else it has at most moved as a whole
            found = np.array([self.path.nearest(point, near) for point, near in zip(points, along, strict=True)])
            stays = norm(self.path.at(found) - points) < SAME_LINE * self.size
            runs_on = stays[1:] & stays[:-1] & (np.abs(np.diff(found - along)) < SAME_DIRECTION * np.diff(along))
            stays = np.r_[runs_on, False] | np.r_[False, runs_on]
            stays &= found >= np.maximum.accumulate(found * stays)
            if stays.any():
                return along[stays], (found - along)[stays]
        return np.zeros(1), np.zeros(1)

    def metres(self, distance: Array | float) -> Array:
        """Maps distances along the old curve to the new. Those on a redrawn part keep their share of that part."""
        return distance + np.interp(distance, *self._shifts)


@dataclass(frozen=True, eq=False)
class TakeMapping:
    """Maps the frames of an earlier take of a curve to those of a new one."""

    curve: EditedCurve
    old: DistanceTrack
    new: DistanceTrack

    @cached_property
    def _pairs(self) -> list[tuple[float, WaitSpan]]:
        """The new take's waits, each with where it was. Those that have moved are known by their order."""
        places = [float(self.curve.metres(wait.at)) for wait in self.old.waits]
        pairs = [(wait.at, wait) for wait in self.new.waits]
        reach = SAME_WAIT * self.curve.size
        gone = [n for n, at in enumerate(places) if all(abs(at - wait.at) > reach for wait in self.new.waits)]
        come = [wait for wait in self.new.waits if all(abs(at - wait.at) > reach for at in places)]
        for part in ("start", "way", "end"):
            left = [places[n] for n in gone if _locate_wait(self.old, self.old.waits[n]) == part]
            arrived = [wait for wait in come if _locate_wait(self.new, wait) == part]
            while len(left) > len(arrived):
                left.remove(max(left, key=lambda at: min((abs(at - wait.at) for wait in arrived), default=0)))
            while len(arrived) > len(left):
                arrived.remove(max(arrived, key=lambda wait: min((abs(at - wait.at) for at in left), default=0)))
            pairs += zip(left, arrived, strict=True)
        return pairs

    def _match_wait(self, at: float) -> WaitSpan | None:
        was, wait = min(self._pairs, key=lambda pair: abs(pair[0] - at), default=(np.inf, None))
        return wait if abs(was - at) <= SAME_WAIT * self.curve.size else None

    def map_track(self, track: DistanceTrack) -> tuple[DistanceTrack, Array]:
        """Moves a part of the old take's track onto the edited curve, and gives the new take's frame for each row.

        The frames count from 0, are fractional, and never go back.
        """
        before = self.curve.metres(track.distance)
        distance, waits, met = before.copy(), [], []
        for wait in track.waits:
            at = float(self.curve.metres(wait.at))
            met.append(now := self._match_wait(at))
            moved = now.at - at if now else 0
            beyond = np.abs(before - at) - WAIT_REACH * self.curve.size
            distance += moved * np.clip(1 - beyond / (2 * abs(moved) + CREEP), 0, 1)
            waits.append(wait._replace(at=at + moved))
        reached = self.new.distance
        frames = np.interp(distance, reached, np.arange(len(reached)))
        frames += (distance - np.clip(distance, reached[0], reached[-1])) / PACE
        rows = np.arange(len(frames))
        for wait, now in zip(waits, met, strict=True):
            if now is None:
                middle = frames[np.clip((wait.first + wait.last) // 2, 0, rows[-1])]
                start, end = middle - LOST_WAIT / 2, middle + LOST_WAIT / 2
            else:
                start, end = now.first, now.last
                if wait.last > rows[-1] and len(rows) < FILLS_WAIT * (wait.last - wait.first):
                    end = min(end, start + wait.last - wait.first)  # a gesture keeps its speed in a longer wait
            during = np.interp(rows, [wait.first, wait.last], [start, end])
            frames = np.where(rows < wait.first, np.minimum(frames, start), np.maximum(frames, end))
            frames = np.where((rows >= wait.first) & (rows <= wait.last), during, frames)
        return DistanceTrack(distance, waits), np.maximum.accumulate(frames) + CREEP * rows

    def has_lost(self, track: DistanceTrack) -> bool:
        """Whether a mapped track lies, but for its first and last rows, in a wait that the new take lacks."""
        last = len(track.distance) - 2
        return any(wait.first <= 1 and wait.last >= last and not self._match_wait(wait.at) for wait in track.waits)


def _locate_wait(track: DistanceTrack, wait: WaitSpan) -> str:
    return "start" if wait.first == 0 else "end" if wait.last == len(track.distance) - 1 else "way"
