"""Motion matching along a path: several chains of matches are kept alive at once, and the best one wins."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, smooth
from ...clips.frames import RATE, Frames
from ...clips.labels import label_bits
from ...path.projection import bend_back, is_astray, project
from ...work import Progress, Work
from ..goals import Travel
from ..segment import History, Readings, Segment
from .features import POSE_TERMS, TERMS, Choices, Features
from .inertia import Inertia

NAME = "matching"
PLAY = 6  # frames between matches
CHAINS = 24
BRANCHES = 5  # matches tried from each chain, besides playing on
OVERRUN = 0.5  # seconds planned past the end, so as to leave well placed
CREEP = 0.001  # metres of progress that any match makes, for a body of adult size
ROOT_SMOOTHING = 1.5  # frames

JUMP_COST = 0.7  # and 1 for each unit of mismatch in the pose
OFF_PATH = 0.028  # metres that cost 1 a second
OFF_PACE = 0.25  # likewise, as a share of the wanted speed
BEND_COST = 80.0
STUCK_COST = 1000.0
NOISE = 0.15  # the most that the seed adds to a match's cost
# Chains are ranked by where they are heading too, or those that put off a turn would look best.
FUTURE_WEIGHT = 2.0
PROGRESS_WORTH = 6.0  # of a second's travel


class _Chains(NamedTuple):
    """The ends of some chains of matches."""

    parent: Array  # the chain that each goes on from, in the round before
    frames: Array  # (chains, PLAY) that it played since
    cost: Array
    along: Array
    place: Array
    heading: Array
    bend: Array
    terms: Array  # (chains, TERMS) of its last match

    def pick(self, which: Array) -> "_Chains":
        return _Chains(*(values[which] for values in self))


def follow_path(features: Features, history: History, first: int, goal: Travel) -> Work[Segment]:
    """`first` is the library frame that stands for the last of the history."""
    follower = _Follower(features, goal)
    zero = np.zeros(1)
    chains = _Chains(
        zero, np.array([[first]]), zero, zero + history.along, zero + history.place, zero + history.heading, zero, zero
    )
    rounds = []
    while chains.along[0] < goal.end + OVERRUN * goal.speed:
        chains = follower.best(follower.extended(chains))
        rounds.append(chains)
        if len(rounds) % 10 == 0:
            yield Progress("Matching", chains.along[0] / goal.guide.length)
    trail = _traced(rounds, 0)
    trail = trail.pick(np.arange(min(int(np.searchsorted(trail.along, goal.end)) + 1, len(trail.along))))
    frames = yield from _shown(features, history, first, trail.frames.ravel())
    alongs = np.r_[history.along, trail.along]
    along = np.interp(np.arange(1, len(frames) + 1), np.arange(len(alongs)) * PLAY, alongs)
    bend = np.repeat(trail.bend / PLAY, PLAY)
    segment = Segment.made_by(NAME, frames, along, bend, complex(trail.place[-1]), float(trail.heading[-1]))
    return replace(segment, readings=Readings(TERMS, np.repeat(trail.terms, PLAY, axis=0)))


def _traced(rounds: list[_Chains], chain: int) -> _Chains:
    """A chain of the last round, and those that it goes on from, as one row a round."""
    trail = []
    for chains in reversed(rounds):
        trail.append(chains.pick(np.array([chain])))
        chain = chains.parent[chain]
    return _Chains(*map(np.concatenate, zip(*trail[::-1], strict=True)))


def _shown(features: Features, history: History, first: int, played: Array) -> Work[Frames]:
    source = features.library.frames
    inertia, shown = Inertia(source, first, history.frames[-1:]), []
    for n, frame in enumerate(played.tolist()):
        shown.append(inertia.play(frame))
        if n % 200 == 0:
            yield Progress("Matching", 1)
    # The root keeps to the track that was planned with the bare frames; smoothing hides its jumps without moving it.
    step, turn = smooth(source.step[played], ROOT_SMOOTHING), smooth(source.turn[played], ROOT_SMOOTHING)
    return replace(Frames.joined(shown), step=step, turn=turn)


@dataclass(frozen=True, eq=False)
class _Follower:
    features: Features
    goal: Travel

    @cached_property
    def choices(self) -> Choices:
        return self.features.choices(label_bits(self.goal.gait))

    @cached_property
    def cost_noise(self) -> Array:
        return NOISE * self.goal.rng().random(len(self.choices.frames), "f4")

    def queries(self, chains: _Chains, following: Array) -> Array:
        """Each chain's pose, with the guide ahead of it as the wanted future."""
        goal = self.goal
        points, tangents = goal.guide.look(chains.along[:, None] + goal.speed * self.features.times)
        into_root = np.exp(-1j * chains.heading)[:, None]
        facings = tangents * into_root * np.exp(-1j * self.features.library.gaits[goal.gait].bearing)
        return self.features.queries(following, (points - chains.place[:, None]) * into_root, facings)

    def extended(self, chains: _Chains) -> _Chains:
        """Each chain played on, and each after its best few matches."""
        library, goal, guide = self.features.library, self.goal, self.goal.guide
        source = library.frames
        following = library.successor[chains.frames[:, -1]]
        queries = self.queries(chains, following)
        parent, first = _tries(self.choices.costs(queries) + self.cost_noise, self.choices.frames, following)
        before = chains.pick(parent)
        frames = _played_on(library.successor, first)
        last = frames[:, -1]

        steps, turns = source.step[frames], source.turn[frames]
        headings = before.heading[:, None] + np.cumsum(turns, axis=1)
        place = before.place + (steps * np.exp(1j * (headings - turns))).sum(axis=1)
        travel = np.abs(steps).sum(axis=1)
        projection = project(guide, place, before.along, travel, CREEP * guide.scale)
        askew = projection.askew(headings[:, -1] + np.angle(source.step[last]))
        bent = is_astray(guide, projection, askew)
        place, bend = bend_back(projection, place, askew, bent)

        terms = self.features.terms(first, queries[parent])
        off_pace = travel * RATE / PLAY / goal.speed - 1
        rate = (projection.distance / guide.scale / OFF_PATH) ** 2 + (off_pace / OFF_PACE) ** 2
        stuck = (last == frames[:, -2]) | (first == before.frames[:, -1]) | (source.label[last] != goal.gait)
        cost = before.cost + rate * PLAY / RATE
        cost += np.where(first == following[parent], 0, JUMP_COST + terms[:, :POSE_TERMS].sum(axis=1))
        cost += np.where(bent, BEND_COST, 0) + np.where(stuck, STUCK_COST, 0)
        return _Chains(parent, frames, cost, projection.along, place, headings[:, -1] + bend, bend, terms)

    def best(self, chains: _Chains) -> _Chains:
        """The most promising, best first, and no two on one frame."""
        future = FUTURE_WEIGHT * chains.terms[:, POSE_TERMS:].sum(axis=1)
        order = np.argsort(chains.cost + future - PROGRESS_WORTH * chains.along / self.goal.speed, kind="stable")
        firsts = np.unique(chains.frames[order, -1], return_index=True)[1]
        return chains.pick(order[np.sort(firsts)[:CHAINS]])


def _played_on(successor: Array, first: Array) -> Array:
    played = [first]
    for _ in range(PLAY - 1):
        played.append(successor[played[-1]])
    return np.stack(played, axis=1)


def _tries(costs: Array, frames: Array, following: Array) -> tuple[Array, Array]:
    """For each chain, playing on and its best few matches: the chain, and the frame to play next."""
    padding = -costs.shape[1] % PLAY + PLAY * BRANCHES
    costs = np.pad(costs, [(0, 0), (0, padding)], constant_values=np.inf).reshape(len(costs), -1, PLAY)
    # One from each run of frames, since neighbours are nearly the same match.
    runs = np.argpartition(costs.min(axis=2), BRANCHES, axis=1)[:, :BRANCHES]
    within = np.take_along_axis(costs, runs[..., None], axis=1).argmin(axis=2)
    best = frames[np.minimum(runs * PLAY + within, len(frames) - 1)]
    return np.repeat(np.arange(len(costs)), BRANCHES + 1), np.c_[following, best].ravel()
