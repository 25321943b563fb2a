"""Which of the library's styles and directions of travel plays on each part of a path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, runs, smooth, space_evenly, to_xy, wrap
from ..library.library import MotionLibrary
from ..library.stands import choose_stand
from ..library.styles import Mix, choose_label, measure_twist, parse_style_mix, pick_main_style
from ..request.cues import waypoints_of
from ..request.shot import Shot
from ..request.spans import Face, SpanCue, Style
from ..request.waypoints import Waypoint, in_order
from ..timeline.mixing import measure_mix_pace

# In seconds of travel.
SPACING = 0.1
LEAD = 0.8  # by which a change comes before its span, so as to be over by then
LETTING_GO = 0.3  # by which the change out of Keep Facing comes after its span
NEAR_STOP = 0.9  # after its span, within which that change is left to a stop
BEFORE_STOP = 1.7  # that it needs before a stop that is further
SHORTEST = 1.6  # that a manner is worth changing to
GLANCE = 0.5  # for which a target may be lost, rather than play a manner more briefly
SEAM = 4.0  # before the end of a loop, from where it is in its first manner again
COURSE_SMOOTHING = 0.4
MOST_TWIST = np.radians(100)
ASKEW = np.radians(45)  # from its own gait's bearing, beyond which a manner is only for keeping a target
BEARINGS = 24  # directions of travel that are told apart


class _Choice(NamedTuple):
    label: int
    pace: tuple[float, float]  # stride and tempo, as shares of the label's


def _find_release(end: int, stop: float) -> float:
    """The place at which a facing is given up, from those of its span's end and of the next stop."""
    if (stop - end) * SPACING < NEAR_STOP:
        return stop
    return min(end + round(LETTING_GO / SPACING) + 1, stop - round(BEFORE_STOP / SPACING))


@dataclass(frozen=True, eq=False)
class MannerPlan:
    library: MotionLibrary
    ratio: float
    shot: Shot
    timing: Array | None = None  # metres along the path on each of the take's frames, as last directed

    @cached_property
    def mixes(self) -> list[tuple[Style, Mix]]:
        return [(cue, parse_style_mix(self.library, cue.shares)) for cue in self.shot.cues if isinstance(cue, Style)]

    @cached_property
    def faces(self) -> list[Face]:
        return [cue for cue in self.shot.cues if isinstance(cue, Face)]

    @property
    def depends_on_timing(self) -> bool:
        by_frames = any(isinstance(cue, Style | Face) and cue.frames for cue in self.shot.cues)
        tracks = [cue.places(self.frame) for cue in self.faces if cue.places]
        return by_frames or any((track != track[0]).any() for track in tracks)

    @cached_property
    def distance(self) -> Array:
        """The places for which a manner is chosen."""
        return space_evenly(0, self.shot.path.length, SPACING * self.speed)

    @cached_property
    def speed(self) -> float:
        return self.library.gaits[self.library.find_gait(self.shot.label)].speed * self.ratio

    @cached_property
    def frame(self) -> Array:
        """The scene frame on which each of those places is reached."""
        if self.timing is None:
            return self.shot.frame_start + self.distance / self.speed * self.shot.clock.fps
        return self.shot.frame_start + np.searchsorted(np.maximum.accumulate(self.timing), self.distance)

    def place(self, waypoints: Sequence[Waypoint]) -> list[Waypoint]:
        """The waypoints with a `manner` on each, and one added wherever that changes."""
        if not (self.mixes or self.faces or self.shot.loop):
            return list(waypoints)
        ordered = in_order(waypoints, self.shot.path)
        choices = self._choices(ordered)
        taken = {self._row(waypoint.at) for waypoint in ordered}
        changes = [
            Waypoint(float(self.distance[row]), bearing=self._bearings[row])
            for row in range(1, len(choices))
            if choices[row] != choices[row - 1] and row not in taken
        ]
        return [self._with_choice(waypoint, choices) for waypoint in ordered + changes]

    def notes(self, waypoints: Sequence[Waypoint]) -> list[str]:
        """Notes of where the library has no clips to keep both the facing and the gait."""
        if not self.faces:
            return []
        ordered, library = in_order(waypoints, self.shot.path), self.library
        labels = [choice.label for choice in self._choices(ordered)]
        rows = list(zip(self._gaits(ordered), labels, self._bearings, strict=True))
        slowed = [
            way is not None and library.motion_classes[got].gait != library.motion_classes[gait].gait
            for gait, got, way in rows
        ]
        lost = [self._twist(label, row) > MOST_TWIST for row, label in enumerate(labels)]
        seconds = np.array([self._seconds(label) for label in labels])
        return [
            f"From {self.distance[first]:.1f} to {self.distance[last - 1]:.1f} m {text}"
            for where, text in (
                (slowed, "no clip runs that way while facing the target, so the character walks"),
                (lost, "the target is too far behind to face. A backward clip would help"),
            )
            for first, last in runs(np.array(where))
            if seconds[first:last].sum() > GLANCE
        ]

    def _choices(self, ordered: Sequence[Waypoint]) -> list[_Choice]:
        """The manner that plays at each place."""
        wishes = list(zip(self._gaits(ordered).tolist(), self._mix_numbers.tolist(), self._bearings, strict=True))
        chosen = {wish: self._choice(*wish) for wish in dict.fromkeys(wishes)}
        choices = list(dict.fromkeys(chosen.values()))
        numbers = np.array([choices.index(chosen[wish]) for wish in wishes])
        if self.shot.loop:  # it must arrive as it set out
            numbers[-min(round(SEAM / SPACING), len(numbers) // 2) :] = numbers[0]
        labels = [choice.label for choice in choices]
        return [choices[n] for n in self._settle(numbers, labels, ordered)]

    def _choice(self, gait: int, mix_number: int, bearing: float | None) -> _Choice:
        mix = self._mix(mix_number)
        label = choose_label(self.library, gait, pick_main_style(mix), bearing)
        return _Choice(label, measure_mix_pace(self.library, label, mix))

    def _with_choice(self, waypoint: Waypoint, choices: Sequence[_Choice]) -> Waypoint:
        """The waypoint with the manner of its place. Its stand is that of the gait that arrives."""
        row = self._row(waypoint.at)
        style = pick_main_style(self._mix(self._mix_numbers[row]))
        stand = choose_stand(self.library, choices[max(row - 1, 0)].label, style)
        if (waypoint.wait is not None or waypoint.clip) and waypoint.facing is None and not waypoint.move:
            waypoint = replace(waypoint, facing=self._facing_at_stop(waypoint.at, choices))
        return replace(waypoint, manner=choices[row].label, pace=choices[row].pace, stand=stand)

    def _facing_at_stop(self, at: float, choices: Sequence[_Choice]) -> float | None:
        """The way to turn before a wait or a clip that Keep Facing makes the character reach or leave askew.

        Within the span it is the target, so that a turn between two manners goes by way of it. After, it is the way on.
        """
        row, frame = self._row(at), self.frame[[self._row(at)]]
        arriving, leaving = choices[max(row - 1, 0)].label, choices[row].label
        for cue in reversed(self.faces):
            if cue.covers(frame, np.array([at]))[0]:
                (target,) = cue.headings(frame, to_xy(self.shot.path.at(np.array([at]))))
                twists = [
                    measure_twist(self.library, label, self._course[row] - target) for label in (arriving, leaving)
                ]
                return float(target) if arriving != leaving and max(twists) > MOST_TWIST else None
        recent = choices[max(row - round(SHORTEST / SPACING), 0) : row]
        if any(self._is_askew(choice.label, leaving, row) for choice in recent):
            return float(self._course[row] - self.library.gaits[leaving].bearing)
        return None

    def _mix(self, number: int) -> Mix:
        return {} if number < 0 else self.mixes[number][1]

    @cached_property
    def _mix_numbers(self) -> Array:
        """The index of the mix of styles that holds at each place, or -1."""
        return self._owners([cue for cue, _ in self.mixes])

    def _row(self, metres: float) -> int:
        return int(np.abs(self.distance - metres).argmin())

    def _gaits(self, ordered: Sequence[Waypoint]) -> Array:
        """The gait that the cues ask for at each place."""
        gaits = np.full(len(self.distance), self.library.find_gait(self.shot.label), np.int64)
        for waypoint in ordered:
            if waypoint.label is not None:
                gaits[self._row(waypoint.at) :] = self.library.find_gait(waypoint.label)
        return gaits

    def _owners(self, cues: Sequence[SpanCue]) -> Array:
        """For each place, the last of these cues that covers it or else the nearest within the lead, or -1."""
        owner, nearest = np.full(len(self.distance), -1, np.int64), np.full(len(self.distance), LEAD / SPACING)
        rows = np.arange(len(self.distance))
        for n, cue in enumerate(cues):
            inside = rows[cue.covers(self.frame, self.distance)]
            if len(inside):
                apart = np.maximum(np.maximum(inside[0] - rows, rows - inside[-1]), 0)
                owner[apart <= nearest] = n
                nearest = np.minimum(nearest, apart)
        return owner

    @cached_property
    def _course(self) -> Array:
        """The path's direction at each place."""
        return np.angle(smooth(np.gradient(to_xy(self.shot.path.at(self.distance))), COURSE_SMOOTHING / SPACING))

    @cached_property
    def _bearings(self) -> list[float | None]:
        """The travel's angle from the way to be faced at each place, if any. Beside a span it is that of its end."""
        places, owners = to_xy(self.shot.path.at(self.distance)), self._owners(self.faces)
        bearings, step = np.zeros(len(places)), 2 * np.pi / BEARINGS
        stops = np.array([self._row(w.at) for w in waypoints_of(self.shot.cues) if w.stops or w.clip], float)
        for n, cue in enumerate(self.faces):
            rows = np.flatnonzero(owners == n)
            if len(inside := np.flatnonzero(cue.covers(self.frame, self.distance))):
                first = stops[stops <= inside[0]].max(initial=0)  # a change is made at a stop, and never beyond one
                last = _find_release(inside[-1], stops[stops >= inside[-1]].min(initial=np.inf))
                owners[rows[(rows < first) | (rows >= last)]] = -1
                wanted = wrap(self._course - cue.headings(self.frame, places))
                bearings[rows] = wanted[np.clip(rows, inside[0], inside[-1])]
        return [
            None if owner < 0 else round(bearing / step) * step for owner, bearing in zip(owners, bearings, strict=True)
        ]

    def _twist(self, label: int, row: int) -> float:
        """The radians of twist that the label needs at this place, to face what is to be faced."""
        bearing = self._bearings[row]
        return 0.0 if bearing is None else measure_twist(self.library, label, bearing)

    def _is_askew(self, label: int, own: int, row: int) -> bool:
        """Whether the label would go sideways or backward beside this place's `own`, with nothing there to face."""
        bearing = self.library.gaits[own].chest_bearing
        return self._bearings[row] is None and measure_twist(self.library, label, bearing) > ASKEW

    def _seconds(self, label: int) -> float:
        """The time from one place to the next, in this label or in the take's own gait if that is slower."""
        return max(self._seconds_across(label), SPACING)

    def _seconds_across(self, label: int) -> float:
        """The time that this label takes from one place to the next."""
        return SPACING * self.speed / (self.library.gaits[label].speed * self.ratio)

    @cached_property
    def _is_facing(self) -> Array:
        """Whether each place lies in a span of Keep Facing."""
        covered = [cue.covers(self.frame, self.distance) for cue in self.faces]
        return np.any([np.zeros(len(self.distance), bool), *covered], axis=0)

    def _settle(self, choices: Array, labels: Sequence[int], ordered: Sequence[Waypoint]) -> Array:
        """The choices with no manner too brief to play, and each change near another cue made at that cue."""
        is_busy = [each for each in ordered[1:-1] if each.stops or each.label or each.performs]
        ends = [0, *(self._row(waypoint.at) for waypoint in is_busy), len(choices)]
        for first, last in pairwise(ends):
            while (fewer := self._without_briefest(choices[first:last], labels, first)) is not None:
                choices[first:last] = fewer
        return choices

    def _without_briefest(self, part: Array, labels: Sequence[int], first_row: int) -> Array | None:
        """The part with its briefest manner given to its neighbours. None if all are long enough, or are needed."""
        spans = constant_runs(part)
        if len(spans) < 2:
            return None
        seconds = {span: (span[1] - span[0]) * self._seconds(labels[part[span[0]]]) for span in spans}
        for begin, end in sorted(spans, key=seconds.__getitem__):
            if seconds[begin, end] > SHORTEST - SPACING / 2:
                break
            before, after = part[begin - 1 if begin else end], part[end if end < len(part) else begin - 1]
            rows = range(first_row + begin, first_row + end)
            own, earlier, later = (
                np.array([self._twist(labels[choice], row) for row in rows]) for choice in (part[begin], before, after)
            )
            count = int(np.sum(earlier < later) + np.sum(earlier == later) // 2)  # that go to the one before
            lost = (np.r_[earlier[:count], later[count:]] > np.maximum(own, MOST_TWIST)) & self._is_facing[rows]
            heirs = [labels[before]] * count + [labels[after]] * (len(rows) - count)
            lost |= [self._is_askew(heir, labels[part[begin]], row) for heir, row in zip(heirs, rows, strict=True)]
            if sum(map(self._seconds_across, compress(heirs, lost))) <= GLANCE / 2:
                return np.r_[part[:begin], np.full(count, before), np.full(end - begin - count, after), part[end:]]
        return None
