"""Motion matching along a path: several chains of matches are kept alive at once, and the best one wins.

A chain gets into its gait, and out of it to a stop or another gait, by an approach that it plays whole.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows, wrap
from ...clips.frames import RATE
from ...clips.labels import pack_labels
from ...path.projection import bend_back, is_astray, project
from ...work import Progress, Work
from ..goals import IntoGait, PassThrough, Travel
from ..segment import History
from .approaches import JUMP_COST, SYNTHESIZED_COST, Approaches
from .features import FeatureDatabase

# Lengths are for a body of adult size.
PLAY = 6  # frames between matches
CHAINS = 24
BRANCHES = 5  # matches tried from each chain, besides playing on
OVERRUN = 0.5  # seconds planned past an end that is passed through, so as to leave well placed
CREEP = 0.001  # metres of progress that any match makes

OFF_PATH = 0.028  # metres that cost 1 a second
OFF_PACE = 0.25  # likewise, as a share of the wanted speed
BEND_COST = 80.0
STUCK_COST = 1000.0
NOISE = 0.15  # the most that the seed adds to a match's cost
# Chains are ranked by where they are heading too, or those that put off a turn would look best.
FUTURE_WEIGHT = 2.0
PROGRESS_WORTH = 6.0  # of a second's travel

APPROACH_OFF_PATH = 0.06  # metres that cost 1 a second. An approach cannot steer, so it is left more to fitting
APPROACH_TIME = 1.5  # the cost of each of its seconds
MISS = 0.12  # metres from a stop that cost 1
MISS_CHANGE = 0.5  # likewise from a change of gait
OFF_FACING = 0.4  # radians at the end that cost 1
IN_REACH = 0.5  # metres beyond the longest approach from which they are tried


class MatchSequence(NamedTuple):
    """The library frames that were matched, with a row for each frame."""

    frames: Array  # of the library
    along: Array
    bend: Array
    terms: Array  # (frames, terms) of the match that chose it
    place: complex  # at the end
    heading: float


class _Chains(NamedTuple):
    """The ends of some chains of matches."""

    parent: Array  # the chain that each goes on from, in the round before
    frames: Array  # (chains, PLAY) that it played since
    busy: Array  # frames of an approach that it has yet to play
    cost: Array
    along: Array
    place: Array
    heading: Array
    bend: Array
    terms: Array  # (chains, terms) of its last match

    def pick(self, which: Array | slice) -> "_Chains":
        return _Chains(*(values[which] for values in self))


class _Arrival(NamedTuple):
    cost: float
    round: int
    chain: int
    approach: int


def follow_path(
    features: FeatureDatabase,
    history: History,
    first: int,
    goal: Travel,
    departures: Approaches | None,
    arrivals: Approaches | None,
) -> Work[MatchSequence]:
    """Matches frames along the guide. `first` is the library frame that stands for the last of the history."""
    beam = _BeamSearch(features, goal)
    rounds = [_start_chain(features, history, first)]
    end = goal.end if arrivals else goal.end + OVERRUN * goal.speed
    found = []
    while len(rounds) == 1 or rounds[-1].along[0] < end:
        chains = rounds[-1]
        if arrivals and (arrival := beam.find_arrival(chains, len(rounds) - 1, arrivals)):
            found.append(arrival)
        tries = beam.depart(chains, departures) if departures and len(rounds) == 1 else beam.match(chains)
        rounds.append(beam.prune(tries))
        if len(rounds) % 10 == 0:
            yield Progress("Matching", chains.along[0] / goal.guide.length)
    if arrivals is None or not found:
        trail = _backtrack(rounds, 0)
        return _to_sequence(trail.pick(slice(max(int(np.searchsorted(trail.along, goal.end)), 1) + 1)))
    best = min(found)
    return beam.append_approach(_backtrack(rounds[: best.round + 1], best.chain), arrivals, best.approach)


def _start_chain(features: FeatureDatabase, history: History, first: int) -> _Chains:
    return _Chains(
        parent=np.zeros(1, np.int64),
        frames=np.full((1, PLAY), first, np.int64),
        busy=np.zeros(1, np.int64),
        cost=np.zeros(1),
        along=np.array([history.along]),
        place=np.array([history.place], complex),
        heading=np.array([history.heading]),
        bend=np.zeros(1),
        terms=np.zeros((1, len(features.names))),
    )


def _backtrack(rounds: list[_Chains], chain: int) -> _Chains:
    """A chain of the last round, and those that it goes on from, as one row a round."""
    trail = []
    for chains in reversed(rounds):
        trail.append(chains.pick(slice(chain, chain + 1)))
        chain = chains.parent[chain]
    return concatenate_rows(trail[::-1])


def _to_sequence(trail: _Chains) -> MatchSequence:
    """Lays out the frames of a trail of rounds, whose first row is the start."""
    frames = trail.frames[1:].ravel()
    along = np.interp(np.arange(1, len(frames) + 1), np.arange(len(trail.along)) * PLAY, trail.along)
    bend, terms = np.repeat(trail.bend[1:] / PLAY, PLAY), np.repeat(trail.terms[1:], PLAY, axis=0)
    return MatchSequence(frames, along, bend, terms, complex(trail.place[-1]), float(trail.heading[-1]))


class _BeamSearch:
    def __init__(self, features: FeatureDatabase, goal: Travel) -> None:
        self.features, self.goal, library = features, goal, features.library
        choices = features.choices(pack_labels(goal.gait))
        captured = ~library.synthesized[choices.frames]  # the others are slowed copies, and no way to take a bend
        self.choices = choices[captured] if captured.any() else choices
        self.cost_noise = NOISE * goal.rng().random(len(self.choices.frames), "f4")
        self.bearing = library.gaits[goal.gait].bearing

    def following(self, chains: _Chains) -> Array:
        return self.features.library.successor[chains.frames[:, -1]]

    def look(self, along: Array) -> tuple[Array, Array]:
        """The guide, going straight on from an end at which the travel ends too."""
        if isinstance(self.goal.ending, PassThrough | IntoGait):
            return self.goal.guide.sample_tangents(along)
        points, tangents = self.goal.guide.sample_tangents(np.minimum(along, self.goal.end))
        return points + tangents * np.maximum(along - self.goal.end, 0), tangents

    def queries(self, chains: _Chains) -> Array:
        """Each chain's pose, with the guide ahead of it as the wanted future."""
        points, tangents = self.look(chains.along[:, None] + self.goal.speed * self.features.times)
        into_root = np.exp(-1j * chains.heading)[:, None]
        places = (points - chains.place[:, None]) * into_root
        return self.features.queries(self.following(chains), places, tangents * into_root * np.exp(-1j * self.bearing))

    def match(self, chains: _Chains) -> _Chains:
        """Extends each chain by playing on, and each that is free by its best few matches too."""
        following, queries = self.following(chains), self.queries(chains)
        parent, first = _select_branches(self.choices.costs(queries) + self.cost_noise, self.choices.frames, following)
        allowed = (first == following[parent]) | (chains.busy[parent] <= 0)
        parent, first = parent[allowed], first[allowed]
        terms = self.features.terms(first, queries[parent])
        jump = np.where(first == following[parent], 0, JUMP_COST + terms[:, self.features.of_pose].sum(axis=1))
        before = chains.pick(parent)
        return self.play(before._replace(parent=parent, cost=before.cost + jump, terms=terms), first)

    def depart(self, start: _Chains, departures: Approaches) -> _Chains:
        """Extends the one chain of the start by each of the best ways into the gait."""
        (jump,) = departures.jump_costs(self.following(start))
        costs = jump + departures.price + APPROACH_TIME * departures.seconds + self.straying_costs(start, departures)[0]
        best = np.argsort(costs, kind="stable")[: CHAINS * BRANCHES]
        first, parent = departures.first[best], np.zeros(len(best), np.int64)
        terms = self.features.terms(first, self.queries(start))
        chains = start.pick(parent)._replace(busy=departures.last[best] - first + 1, cost=costs[best], terms=terms)
        return self.play(chains, first)

    def play(self, chains: _Chains, first: Array) -> _Chains:
        """Plays a round of each chain, beginning with these frames."""
        library, goal, guide = self.features.library, self.goal, self.goal.guide
        frames = _play_on(library.successor, first)
        last, is_free = frames[:, -1], chains.busy <= 0
        steps, turns = library.frames.step[frames], library.frames.turn[frames]
        headings = chains.heading[:, None] + np.cumsum(turns, axis=1)
        place = chains.place + (steps * np.exp(1j * (headings - turns))).sum(axis=1)
        travel = np.abs(steps).sum(axis=1)
        projection = project(guide, place, chains.along, travel, CREEP * guide.scale)
        askew = projection.measure_heading_error(headings[:, -1] + np.angle(steps[:, -1]))
        bent = is_free & is_astray(guide, projection, askew)
        place, bend = bend_back(projection, place, askew, bent)

        off_pace = travel * RATE / PLAY / goal.speed - 1
        rate = (projection.distance / guide.scale / OFF_PATH) ** 2 + (off_pace / OFF_PACE) ** 2
        rate += library.odd_posture[last] + np.where(library.synthesized[last], SYNTHESIZED_COST, 0)
        stuck = (last == frames[:, -2]) | (first == chains.frames[:, -1]) | (library.frames.label[last] != goal.gait)
        cost = rate * PLAY / RATE + np.where(bent, BEND_COST, 0) + np.where(stuck, STUCK_COST, 0)
        return chains._replace(
            frames=frames,
            busy=chains.busy - PLAY,
            cost=chains.cost + np.where(is_free, cost, 0),  # an approach was paid for as a whole
            along=projection.along,
            place=place,
            heading=headings[:, -1] + bend,
            bend=bend,
        )

    def prune(self, chains: _Chains) -> _Chains:
        """Keeps the most promising chains, best first, and no two on one frame."""
        future = np.where(chains.busy > 0, 0, FUTURE_WEIGHT * chains.terms[:, ~self.features.of_pose].sum(axis=1))
        order = np.argsort(chains.cost + future - PROGRESS_WORTH * chains.along / self.goal.speed, kind="stable")
        firsts = np.unique(chains.frames[order, -1], return_index=True)[1]
        return chains.pick(order[np.sort(firsts)[:CHAINS]])

    def straying_costs(self, chains: _Chains, approaches: Approaches) -> Array:
        """The (chains, approaches) cost of how far each is from the guide, halfway and at its end."""
        squares = np.zeros((len(chains.place), len(approaches)))
        for move in (approaches.middle, approaches.move):
            places = chains.place[:, None] + move * np.exp(1j * chains.heading)[:, None]
            points, tangents = self.look(chains.along[:, None] + np.abs(move))
            squares += ((places - points) * tangents.conj()).imag ** 2
        return squares / (2 * (APPROACH_OFF_PATH * self.goal.guide.scale) ** 2) * approaches.seconds

    def find_arrival(self, chains: _Chains, round_: int, approaches: Approaches) -> _Arrival | None:
        """Finds the best way for one of these chains to end, if any is near enough."""
        goal, scale, lengths = self.goal, self.goal.guide.scale, np.abs(approaches.move)
        if chains.along.max() + lengths.max() + IN_REACH * scale < goal.end:
            return None
        miss = (chains.along[:, None] + lengths - goal.end) / scale
        costs = chains.cost[:, None] + (miss / (MISS_CHANGE if isinstance(goal.ending, IntoGait) else MISS)) ** 2
        costs += approaches.jump_costs(self.following(chains)) + self.straying_costs(chains, approaches)
        costs += approaches.price + APPROACH_TIME * approaches.seconds
        costs += np.abs(wrap(chains.heading[:, None] + approaches.turn - self.last_heading())) / OFF_FACING
        chain, approach = np.unravel_index(costs.argmin(), costs.shape)
        return _Arrival(float(costs[chain, approach]), round_, int(chain), int(approach))

    def last_heading(self) -> float:
        goal = self.goal
        if goal.facing is not None:
            return goal.facing
        gait = goal.ending.gait if isinstance(goal.ending, IntoGait) else goal.gait
        return float(np.angle(goal.guide.sample_tangents(goal.end)[1])) - self.features.library.gaits[gait].bearing

    def append_approach(self, trail: _Chains, approaches: Approaches, n: int) -> MatchSequence:
        """Lays out the trail's frames, and then those of approach `n`."""
        plan, end, frames = _to_sequence(trail), trail.pick(slice(-1, None)), approaches.frames(n)
        steps = np.abs(self.features.library.frames.step[frames]) + 1e-9
        along = end.along + np.cumsum(steps) * abs(approaches.move[n]) / steps.sum()
        terms = self.features.terms(frames[:1], self.queries(end))
        return MatchSequence(
            np.r_[plan.frames, frames],
            np.r_[plan.along, along],
            np.r_[plan.bend, np.zeros(len(frames))],
            np.r_[plan.terms, np.repeat(terms, len(frames), axis=0)],
            plan.place + approaches.move[n] * np.exp(1j * plan.heading),
            plan.heading + approaches.turn[n],
        )


def _play_on(successor: Array, first: Array) -> Array:
    played = [first]
    for _ in range(PLAY - 1):
        played.append(successor[played[-1]])
    return np.stack(played, axis=1)


def _select_branches(costs: Array, frames: Array, following: Array) -> tuple[Array, Array]:
    """Selects playing on and the best few matches of each chain. Returns the chains, and the frames to play next."""
    padding = -costs.shape[1] % PLAY + PLAY * BRANCHES
    costs = np.pad(costs, [(0, 0), (0, padding)], constant_values=np.inf).reshape(len(costs), -1, PLAY)
    # One from each run of frames, since neighbours are nearly the same match.
    runs = np.sort(np.argpartition(costs.min(axis=2), BRANCHES, axis=1)[:, :BRANCHES], axis=1)
    within = np.take_along_axis(costs, runs[..., None], axis=1).argmin(axis=2)
    best = frames[np.minimum(runs * PLAY + within, len(frames) - 1)]
    return np.repeat(np.arange(len(costs)), BRANCHES + 1), np.c_[following, best].ravel()
