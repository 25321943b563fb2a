"""One request to follow a path, from its cues to its finished motion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import plan, runs
from ..body.retarget import Retarget, retarget
from ..errors import StridepathError
from ..finish.ground import Ground, strides
from ..finish.pipeline import Finisher, Result
from ..finish.report import Report
from ..graph.graph import Graph
from ..graph.search import Effort
from ..library.contacts import find_footing
from ..library.frames import COST_TERMS, RATE, from_motion, root_track
from ..library.labels import IDLE
from ..motion.skeleton import Motion
from ..work import Work
from .cues import Cue, check, in_order, is_number
from .director import Beat, Clock, Director, Fixed, make_beats
from .moves import Cruise, Moves
from .path import Path, make_guide

LOCK_REACH = 0.6  # metres that a curve may have moved from a locked range's end


@dataclass(frozen=True, eq=False)
class Kept:
    """Existing motion of the target that stays as it is."""

    motion: Motion  # at the scene's rate
    frame_start: int
    distance: tuple[float, float]  # roughly where on the path it begins and ends
    led_into: bool = False  # whether the take goes on before it, too


@dataclass(frozen=True, eq=False)
class Shot:
    path: Path
    ground: Ground
    clock: Clock
    cues: Sequence[Cue] = ()
    label: str | None = None
    speed: float | None = None
    seed: int = 0
    loop: bool = False
    kept: Kept | None = None
    effort: Effort = Effort(variety=0.3)


def solve(
    graph: Graph, onto: Retarget, shot: Shot, engine: str = "graph", cruise: Cruise | None = None
) -> Work[Result]:
    for cue in shot.cues:
        check(cue, shot.path)
    if shot.speed is not None and not (is_number(shot.speed) and shot.speed > 0):
        raise StridepathError(f"The speed must be a number above zero, not {shot.speed!r}")
    if shot.loop and (not shot.path.closed or shot.kept):
        raise StridepathError(
            f"A seamless loop needs a cyclic curve and no locked frames. Make {shot.path.name} cyclic, or unlock them"
        )
    stride = step_length(graph, graph.gait(shot.label)) * onto.ratio
    guide = make_guide(
        shot.path, graph.library.body.scale, onto.ratio, strides(shot.path, shot.ground, onto.target.scale, stride)
    )
    solver = _Solver(
        Moves(graph, guide, shot.seed, shot.effort, cruise),
        Finisher(graph.library, onto, shot.ground, shot.clock.fps, engine),
        shot,
    )
    result = yield from solver.with_ranges()
    notes = [
        f"No ground was found from {shot.ground.distance[a]:.1f} to {shot.ground.distance[b - 1]:.1f} m, "
        "so the curve's own rise was used"
        for a, b in runs(shot.ground.missing)
        if b - a > 2
    ]
    return replace(result, report=replace(result.report, notes=result.report.notes + notes[:5]))


def step_length(graph: Graph, label: int) -> float:
    frames = graph.library.frames
    own = (frames.label[1:] == label) & (np.abs(graph.library.speed[1:] / graph.usual_speed(label) - 1) < 0.25)
    landings = (frames.contacts[1:, :2] & ~frames.contacts[:-1, :2])[own].sum()
    return float(np.abs(frames.step[1:][own]).sum() / max(landings, 1))


@dataclass(frozen=True, eq=False)
class _Solver:
    moves: Moves
    finisher: Finisher
    shot: Shot

    def with_ranges(self) -> Work[Result]:
        """A label wanted for a range of frames becomes cues on the path, moved until the range has it."""
        shot, graph = self.shot, self.moves.graph
        placed = [cue for cue in shot.cues if cue.frames is None]
        result = yield from self.with_cues(placed)
        for cue in sorted((cue for cue in shot.cues if cue.frames), key=lambda cue: cue.frames or ()):
            assert cue.frames is not None
            label, (first, last) = graph.gait(cue.label), (int(frame) - self.first_frame() for frame in cue.frames)
            if first < 0 or first >= len(result.label):
                raise StridepathError(
                    f"The {cue} lies outside the take, which runs from frame {self.first_frame()} "
                    f"to {self.first_frame() + len(result.label) - 1}"
                )
            speed = graph.usual_speed(label) * self.moves.guide.ratio
            pace = graph.usual_speed(graph.gait(shot.label)) * self.moves.guide.ratio / shot.clock.fps
            start, extent = float(result.distance[first]), (last - first) / shot.clock.fps + 0.3
            for _ in range(8):
                extra = self._range_cues(placed, cue, label, start, extent, speed)
                result = yield from self.with_cues([*placed, *extra])
                if (result.label[first : last + 1] == label).all():
                    break
                begins, ends = max(
                    runs(result.label == label) or [(last, last)],
                    key=lambda run: min(run[1], last) - max(run[0], first),
                )
                early = max(begins - first + 4, 0) if begins > first else 0
                start = max(start - early * pace, 0)
                extent += (early + max(last + 4 - ends, 0)) / shot.clock.fps
            else:
                raise StridepathError(
                    f"The {cue} cannot be met: {cue.label!r} held only from frame {begins + self.first_frame()} "
                    f"to {ends + self.first_frame() - 1}. Move the range or the cues near it"
                )
            placed += extra
        return result

    def _range_cues(
        self, placed: list[Cue], cue: Cue, label: int, start: float, seconds: float, speed: float
    ) -> list[Cue]:
        if label == IDLE:
            return [Cue(start, wait=seconds)]
        end = start + seconds * speed
        earlier = sorted((c for c in placed if c.label and (c.at or 0) <= end), key=lambda c: c.at or 0)
        usual = (
            earlier[-1].label if earlier else self.moves.graph.library.labels[self.moves.graph.gait(self.shot.label)]
        )
        return [Cue(start, label=cue.label), *[Cue(end, label=usual)] * (end < self.shot.path.length - speed)]

    def first_frame(self) -> int:
        kept = self.shot.kept
        return kept.frame_start if kept and not kept.led_into else self.shot.clock.frame_start

    def with_cues(self, cues: Sequence[Cue]) -> Work[Result]:
        shot, kept = self.shot, self.shot.kept
        ordered = in_order(cues, shot.path)

        def beats(clock: Clock) -> list[Beat]:
            return make_beats(self.moves, ordered, shot.label, shot.speed, clock)

        if kept is None:
            every = beats(shot.clock)
            if shot.loop and (every[0].cue.stops or every[-1].cue.stops):  # both ends are one place
                every = [
                    replace(b, cue=replace(b.cue, wait=b.cue.wait or 0)) if b in (every[0], every[-1]) else b
                    for b in every
                ]
            return (yield from self.part([*every[:-1], replace(every[-1], loops=shot.loop)], shot.clock))
        parts = [self.as_result(kept)]
        if kept.led_into:
            after = self.fixed(kept, 0)
            earlier = [beat for beat in beats(shot.clock) if beat.along < after.along or beat.along == 0]
            into = beats(shot.clock)[len(earlier)]
            cue = Cue(self.moves.guide.metres(after.along), frame=kept.frame_start)
            end = replace(into, cue=cue, along=after.along, due=shot.clock.seconds(kept.frame_start), fixed=after)
            lead = yield from self.part([*earlier, end], shot.clock, ends=(None, kept.motion[:1]))
            parts.insert(0, lead[:-1])
        before, clock = self.fixed(kept, -1), Clock(kept.frame_start + len(kept.motion) - 1, shot.clock.fps)
        later = [beat for beat in beats(clock) if beat.along > before.along + 0.1 * self.moves.scale]
        if later:
            rest = yield from self.part(later, clock, before, (kept.motion[-1:], None))
            parts.append(rest[1:])
        return Result.joined(parts, shot.clock.fps)

    def part(
        self,
        beats: Sequence[Beat],
        clock: Clock,
        before: Fixed | None = None,
        ends: tuple[Motion | None, Motion | None] = (None, None),
    ) -> Work[Result]:
        tape = yield from Director(self.moves, beats, clock).perform(before)
        return (yield from self.finisher.on_path(tape, self.moves.guide, clock.frame_start, ends, self.shot.loop))

    def fixed(self, kept: Kept, end: int) -> Fixed:
        """The second of kept motion at its start (0) or end (-1), as the library's body would do it."""
        onto, fps, path = self.finisher.retarget, self.shot.clock.fps, self.shot.path
        times = np.arange(max(2, min(RATE, int((len(kept.motion) - 1) * RATE / fps) + 1))) * fps / RATE
        motion = kept.motion.at(len(kept.motion) - 1 - times[::-1] if end else times)
        hips = onto.target.hips(motion.positions)
        footing = find_footing(onto.target, motion)
        floor = footing.floor if not footing.climbs else hips[:, 2] - 0.96 * onto.target.hip_height
        distance = path.nearest(np.r_[hips[end, :2], floor[end]], kept.distance[end])
        if (off := abs(plan(path.at(distance) - hips[end]))) > LOCK_REACH * onto.target.scale:
            raise StridepathError(
                f"The locked frames are {off:.1f} m away from {path.name} where they "
                f"{'end' if end else 'begin'}. Bring the curve back there, or lock fewer frames"
            )
        motion = retarget(onto.target, onto.source)(motion.moved(np.outer(floor, [0, 0, -1])))
        places, headings = root_track(onto.source, motion)
        frames = from_motion(onto.source, motion, footing.contacts)
        label = np.where(
            np.abs(frames.step) * RATE < 0.17 * onto.source.scale, IDLE, self.moves.graph.gait(self.shot.label)
        )
        return Fixed(
            replace(frames, label=label), complex(places[end]), float(headings[end]), self.moves.guide.along(distance)
        )

    def as_result(self, kept: Kept) -> Result:
        count, target = len(kept.motion), self.finisher.retarget.target
        none = np.full(count, -1)
        samples = np.arange(count) * RATE / self.shot.clock.fps
        contacts = find_footing(
            target, kept.motion.at(np.arange(samples[-1] + 2) * self.shot.clock.fps / RATE)
        ).contacts[np.round(samples).astype(int)]
        distance = np.linspace(*kept.distance, count)
        return Result(
            kept.motion,
            contacts,
            none,
            none,
            np.zeros((count, COST_TERMS)),
            distance,
            none * 0.0,
            self.shot.ground.along(distance),
            Report(self.finisher.engine, count, 0, 0, 0),
        )
