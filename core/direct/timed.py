"""Makes a character be where a timed route says, when it says.

The route's stands become waits and its speeds choose the gait. What is left of a difference in speed is
shared between the length of the stride and its tempo, as people share it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, between, plan, rate_of, runs, smooth, stretches
from ..body.retarget import Retarget
from ..crowd.route import Route
from ..errors import StridepathError
from ..finish.ground import Ground, strides
from ..finish.pipeline import Finisher, Result
from ..graph import stay
from ..graph.graph import Graph
from ..graph.search import Effort
from ..library.frames import RATE
from ..library.labels import IDLE, RUN, WALK
from ..work import Work
from .cues import Cue, in_order
from .director import Clock, Director, make_beats
from .moves import Cruise, Moves
from .path import Guide, Path, make_guide, make_path
from .shot import step_length
from .tape import Tape

STANDING = 0.15  # m/s, for a body of adult size
SHORTEST_STAND = 0.8  # seconds; a shorter halt is only a slowing
SHORTEST_WAY = 0.5  # metres between two stands
SHORTEST_GAIT = 1.5  # seconds
RAMP = 0.3  # metres next to a stand in which starts and stops keep their own timing
TOO_FAST = 1.6  # times the library's fastest


class _Course(NamedTuple):
    """A route at the library's rate."""

    points: Array
    speed: Array
    stands: Array
    gaits: Array


def follow_route(
    graph: Graph,
    onto: Retarget,
    route: Route,
    ground_under: Callable[[Path], Ground],
    fps: float,
    frame_start: int,
    seed: int,
    engine: str,
    cruise: Cruise | None,
) -> Work[tuple[Result, int]]:
    """Returns the scene frame that it starts on too, where `frame_start` is the route's time zero."""
    first, last = round(route.times[0] * fps), max(round(route.times[-1] * fps), round(route.times[0] * fps) + 1)
    times = np.linspace(first / fps, last / fps, max(round((last - first) / fps * RATE), 1) + 1)
    course, size, clock = _course(graph, onto, route, times), onto.target.scale, Clock(frame_start + first, fps)
    distance = np.r_[0, np.cumsum(np.linalg.norm(np.diff(course.points, axis=0), axis=1))]
    if course.stands.all() or np.abs(np.diff(plan(course.points))).sum() < 0.1 * size:
        ground = ground_under(make_path(course.points[0] + [[0, 0, 0], [0.1 * size, 0, 0]], route.name))
        node, rng = stay.calmest(graph, graph.gait(None)), np.random.default_rng(seed)
        frames = graph.edges.plays[(yield from stay.stand(graph, node, times[-1] - times[0] + 0.5, rng))].frames(
            graph.library
        )
        frames = replace(frames, step=frames.step * 0, turn=frames.turn * 0)[
            np.minimum(np.arange(len(times) + 1), len(frames) - 1)
        ]
        result = yield from Finisher(graph.library, onto, ground, fps, engine).freely(
            frames, complex(plan(course.points[0])), -np.pi / 2, course.points[0, 2], clock.frame_start
        )
        return result[: last - first + 1], clock.frame_start

    path = make_path(course.points, f"the route of {route.name!r}")
    ground, distance = ground_under(path), distance * path.length / distance[-1]
    usual = (
        np.array([graph.usual_speed(gait) if gait in graph.lasting else 0 for gait in range(course.gaits.max() + 1)])[
            course.gaits
        ]
        * onto.ratio
    )
    kept = np.clip(np.sqrt(smooth(np.where(course.stands, 1, course.speed / usual), 0.4 * RATE)), 0.5, 1.12)
    if slopes := strides(path, ground, size, step_length(graph, course.gaits[0]) * onto.ratio):
        kept = np.minimum(kept, np.interp(distance, *slopes))
    guide = make_guide(path, graph.library.body.scale, onto.ratio, (distance, kept))
    names = graph.library.labels
    cues = [
        Cue(float(distance[a]), wait=max((b - a) / RATE - (0.4 if a == 0 or b == len(times) else 1), 0.2))
        for a, b in runs(course.stands)
    ]
    cues += [Cue(float(distance[a]), label=names[course.gaits[a]]) for a, _ in stretches(course.gaits)]
    moves = Moves(graph, guide, seed, Effort(width=40, hard=25, variety=0.3), cruise)
    tape = yield from Director(moves, make_beats(moves, in_order(cues, path), None, None, clock), clock).perform()
    tape = replace(
        tape, seconds=np.diff(_times(tape, guide, distance, times - times[0], course.stands, size), prepend=0), marks=()
    )
    return (
        yield from Finisher(graph.library, onto, ground, fps, engine).on_path(tape, guide, clock.frame_start)
    ), clock.frame_start


def _course(graph: Graph, onto: Retarget, route: Route, times: Array) -> _Course:
    size = onto.target.scale
    at = np.interp(times, route.times, np.arange(len(route.times)))
    points = smooth(between(route.points, at), 0.1 * RATE, keep_slope=True)
    speed = np.abs(rate_of(smooth(plan(points), 0.2 * RATE, keep_slope=True), RATE))
    stands = (speed < STANDING * size) & graph.calm.any()
    for first, last in runs(stands):
        stands[first:last] = last - first >= (0.1 if first == 0 or last == len(stands) else SHORTEST_STAND) * RATE
    for first, last in runs(~stands):
        stands[first:last] = (
            stands.any() and np.abs(np.diff(plan(points[max(first - 1, 0) : last + 1]))).sum() < SHORTEST_WAY * size
        )
    for first, last in runs(stands):  # one place for each stand, whatever jitter the route has
        points[first:last] = np.median(points[first:last], axis=0)

    usual = graph.gait(None)
    gaits = np.full(len(times), usual)
    if usual == WALK and RUN in graph.lasting:
        divide = np.sqrt(
            graph.speed_range(WALK)[1] * 1.2 * min(graph.speed_range(RUN)[0], 2.5 * graph.library.body.scale)
        )
        gaits[smooth(speed, 0.4 * RATE) / onto.ratio > divide] = RUN
    for name in set(route.labels) - {"", "idle", "stand", "standing"}:
        gaits[np.array(route.labels)[at.astype(int)] == name] = graph.gait(name)
    for start, stop in runs(~stands):  # a brief gait is part of its neighbour, and a brief move is no run
        span = gaits[start:stop]
        for first, last in stretches(span):
            if last - first < SHORTEST_GAIT * RATE:
                span[first:last] = span[first - 1] if first else span[last] if last < len(span) else usual
    if len(moving := np.flatnonzero(~stands)):  # a stand has the gait that follows it
        gaits = gaits[moving[np.minimum(np.searchsorted(moving, np.arange(len(gaits))), len(moving) - 1)]]
    limits = np.array([graph.speed_range(gait)[1] for gait in gaits]) * onto.ratio * TOO_FAST
    if (over := smooth(speed, 0.5 * RATE) / limits).max() > 1:
        n = int(over.argmax())
        raise StridepathError(
            f"{route.name!r} moves at {speed[n]:.1f} m/s at {times[n]:.1f} s, "
            f"and the {graph.library.labels[gaits[n]]!r} clips reach "
            f"{limits[n]:.1f} at most. Slow it down, add faster clips, or check that it is in metres and seconds"
        )
    return _Course(points, speed, stands, gaits)


def _times(tape: Tape, guide: Guide, distance: Array, times: Array, stands: Array, size: float) -> Array:
    """When each frame of the tape plays: when the route gets that far, except in and beside stands."""
    reached = guide.sample(guide.distance, tape.along)
    trusted = (tape.frames.label != IDLE) & (np.diff(reached, prepend=-1) > 0)
    for first, _ in runs(stands):
        trusted &= np.abs(reached - distance[first]) > RAMP * size
    wanted = np.interp(reached, distance[~stands], times[~stands])
    trusted[[0, -1]], wanted[[0, -1]] = True, (0, times[-1])
    natural = np.cumsum(tape.seconds)
    return smooth(
        np.interp(natural, natural[trusted], np.maximum.accumulate(wanted[trusted])), 0.1 * RATE, keep_slope=True
    )
