"""Motion matching along a path: several matches are kept alive at once, and the best chain wins."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, smooth, wrap
from ..direct.path import Guide
from ..direct.tape import Tape, Travel
from ..graph import joins
from ..graph.follow import ASTRAY, ASTRAY_ANGLE, BEND_COST, CREEP, OFF_PACE, OFF_PATH, Stretch
from ..graph.graph import bits
from ..library.frames import RATE, Frames
from ..work import Progress, Work
from .features import Features
from .inertia import Inertia

PLAY = 6  # frames between matches
CHAINS = 24
BRANCHES = 5  # matches tried from each chain, besides playing on
JUMP_COST = 0.7
POSE_COST = 1.0  # for each unit of mismatch in the pose at a jump


def cruise(features: Features, guide: Guide, tape: Tape, stretch: Stretch, rng: np.random.Generator) -> Work[Travel]:
    graph, source = features.graph, features.graph.library.frames
    choices, scale, bearing = (
        features.choices(bits(stretch.label)),
        graph.library.body.scale,
        graph.usual_bearing(stretch.label),
    )
    whim = 0.15 * rng.random(len(choices.frames), "f4")
    frame, place, heading = tape.frames.source[-1:], np.array([tape.place]), np.array([tape.heading])
    if frame[0] < 0:
        ways = joins.ways_in(graph, tape.recent, graph.core(stretch.label))
        frame = ways.frame[[ways.distance.argmin()]]
    start, along, cost, history = int(frame[0]), tape.along[-1:], np.zeros(1), []
    while along[0] < stretch.end + 0.5 * stretch.speed:
        points, tangents = guide.look(along[:, None] + stretch.speed * features.times)
        undo, following = np.exp(-1j * heading)[:, None], features.onward[frame]
        queries = features.queries(following, (points - place[:, None]) * undo, tangents * undo * np.exp(-1j * bearing))
        chain, first = _tries(choices.costs(queries) + whim, choices.frames, following)
        played = [first]
        for _ in range(PLAY - 1):
            played.append(features.onward[played[-1]])
        frames = np.stack(played, axis=1)
        turns = heading[chain, None] + np.cumsum(source.turn[frames], axis=1)
        places = place[chain, None] + np.cumsum(
            source.step[frames] * np.exp(1j * (turns - source.turn[frames])), axis=1
        )
        travel = np.abs(source.step[frames]).sum(axis=1)
        point, tangent = guide.look(along[chain] + travel)
        reached = (
            along[chain]
            + travel
            + np.clip(((places[:, -1] - point) * tangent.conj()).real, -0.5 * travel, 0.6 * travel)
            + CREEP * scale * 0.01
        )
        point, tangent = guide.look(reached)
        off, askew = (
            np.abs(places[:, -1] - point) / scale,
            wrap(turns[:, -1] + np.angle(source.step[frames[:, -1]]) - np.angle(tangent)),
        )
        bent = (off > ASTRAY) | (np.abs(askew) > ASTRAY_ANGLE)
        terms = features.terms(first, queries[chain])
        jump = (first != following[chain]) * (JUMP_COST + POSE_COST * terms[:, :3].sum(axis=1))
        stuck = (
            (frames[:, -1] == frames[:, -2]) | (first == frame[chain]) | (source.label[frames[:, -1]] != stretch.label)
        )
        pace = travel * RATE / PLAY / stretch.speed - 1
        cost = (
            cost[chain]
            + jump
            + ((off / OFF_PATH) ** 2 + (pace / OFF_PACE) ** 2) * PLAY / RATE
            + BEND_COST * bent
            + 1e3 * stuck
        )
        # Chains are judged by where they are heading too, or those that put off a turn would look best.
        outlook = cost + 2 * terms[:, 3:].sum(axis=1) - 6 * reached / stretch.speed
        order = np.argsort(outlook, kind="stable")
        keep = order[np.sort(np.unique(frames[order, -1], return_index=True)[1])[:CHAINS]]
        frame, cost, along = frames[keep, -1], cost[keep], reached[keep]
        place, heading = np.where(bent, point, places[:, -1])[keep], (turns[:, -1] - askew * bent)[keep]
        history.append((chain[keep], frames[keep], along, -(askew * bent)[keep], place, heading, terms[keep]))
        if len(history) % 10 == 0:
            yield Progress("Matching", along[0] / guide.length)
    trail, best = [], 0
    for chains, *values in reversed(history):
        trail.append([value[best] for value in values])
        best = chains[best]
    played_frames, alongs, bends, ends, headings, costs = map(np.array, zip(*trail[::-1], strict=True))
    count = min(int(np.searchsorted(alongs, stretch.end)) + 1, len(alongs))
    inertia, shown = Inertia(source, start, tape.recent[-1:]), []
    for n, following in enumerate(played_frames[:count].ravel().tolist()):
        shown.append(inertia.play(following))
        if n % 200 == 0:
            yield Progress("Matching", 1)
    result = Frames.joined(shown)
    progress = np.interp(
        np.arange(1, len(result) + 1), np.arange(count + 1) * PLAY, np.r_[tape.along[-1], alongs[:count]]
    )
    # The root keeps to the track that was planned with the bare frames; smoothing hides its jumps without moving it.
    result = replace(result, step=smooth(source.step[result.source], 1.5), turn=smooth(source.turn[result.source], 1.5))
    result = replace(result, costs=np.repeat(costs[:count], PLAY, axis=0))
    return Travel(
        result, progress, np.repeat(bends[:count] / PLAY, PLAY), complex(ends[count - 1]), float(headings[count - 1])
    )


def _tries(costs: Array, frames: Array, following: Array) -> tuple[Array, Array]:
    """For each chain, playing on and its best few matches: the chain, and the frame to play next."""
    costs = np.pad(costs, [(0, 0), (0, -costs.shape[1] % PLAY + PLAY * BRANCHES)], constant_values=np.inf).reshape(
        len(costs), -1, PLAY
    )
    # One from each run of frames, since neighbours are nearly the same match.
    runs = np.argpartition(costs.min(axis=2), BRANCHES, axis=1)[:, :BRANCHES]
    best = np.minimum(runs * PLAY + np.take_along_axis(costs, runs[..., None], axis=1).argmin(axis=2), len(frames) - 1)
    return np.repeat(np.arange(len(costs)), BRANCHES + 1), np.c_[following, frames[best]].ravel()
