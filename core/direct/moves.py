"""The moves that a performance is made of. Each takes the tape so far and returns a longer one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, plan, smooth, wrap
from ..errors import StridepathError
from ..graph import joins, prune, stay
from ..graph.follow import Stretch, follow
from ..graph.graph import Graph, bits, join_cost
from ..graph.search import Effort, Walks
from ..library.frames import RATE, WINDOW, Frames
from ..library.labels import IDLE
from ..work import Work
from .path import Guide
from .tape import Pin, Tape, Travel, played

FASTEST, SLOWEST = 0.82, 1.2  # the limits of time warping, as shares of a move's own time
STARTS = 48  # nodes that a free start is chosen among
LANDING = 4.0  # metres over which a missed stop is made up
PLAIN_TURN = np.radians(25)  # a start may be this far off the path's direction without a turn before it

# Steady travel by an engine other than the graph: from the tape's end, through a stretch.
Cruise = Callable[[Guide, Tape, Stretch, np.random.Generator], Work[Travel]]


def ease_frames(distance: float) -> int:
    """The larger a mismatch, the longer it takes to hide."""
    return int(np.clip(distance / 0.006, WINDOW, RATE))


@dataclass(frozen=True, eq=False)
class Moves:
    graph: Graph
    guide: Guide
    seed: int
    effort: Effort = Effort()
    cruise: Cruise | None = None

    @property
    def scale(self) -> float:
        return self.graph.library.body.scale

    def rng(self, along: float) -> np.random.Generator:
        """Keyed by the place, so that trying one stretch again changes no other."""
        return np.random.default_rng([self.seed, round(along * 10)])

    def true_point(self, along: float) -> complex:
        """On the path itself, whose corners are not rounded."""
        return complex(plan(self.guide.path.at(self.guide.metres(along)))) / self.guide.ratio

    def course(self, along: float, label: int) -> float:
        """The heading with which `label` travels along the guide here."""
        ahead = self.guide.look(along + np.array([0, 0.5 * self.scale]))[0]
        return float(np.angle(ahead[1] - ahead[0])) - self.graph.usual_bearing(label)

    def resting(self) -> Array:
        """Per node: no cost to stop there, or inf."""
        if not self.graph.calm.any():
            raise StridepathError("The library has no way to stand still. Add an idle clip, or a walk to make one from")
        return np.where(self.graph.calm, 0, np.inf)

    def meeting(self, label: int) -> Array:
        """The nodes at which outside motion may meet this gait."""
        graph = self.graph
        labels = bits(label, IDLE)
        return (
            np.isin(graph.label, [label, IDLE])
            & (graph.fate <= prune.LINK)
            & np.isfinite(graph.metres_to(graph.core(label), labels))
        )

    def begin_standing(self, heading: float) -> Tape:
        graph, place = self.graph, complex(self.guide.points[0])
        nodes = np.flatnonzero(np.isfinite(self.resting()))
        node = int(
            self.rng(0).choice(
                nodes[np.argsort(graph.library.made[graph.nodes[nodes]] + graph.library.unrest[graph.nodes[nodes]])[:8]]
            )
        )
        return Tape.starting(
            graph.library.frames[graph.nodes[[node]]],
            0,
            place,
            heading,
            node,
            Pin(0, self.true_point(0), heading, True),
        )

    def travel(self, tape: Tape | None, stretch: Stretch, pace: bool = False) -> Work[Tape]:
        """With `pace`, time is warped to make up what the clips lack of the stretch's speed."""
        since = len(tape) if tape else 1
        if self.cruise:
            tape = yield from self._cruised(tape, stretch, self.cruise)
        if tape is None or stretch.goal is not None or tape.along[-1] < stretch.end:
            tape = yield from self._followed(tape, stretch)
        if pace and len(tape) > since:
            share = smooth(np.abs(tape.frames.step[since:]), 0.3 * RATE) * RATE / stretch.speed
            steady = np.abs(share - 1) < 0.3  # starts, stops and corners keep their own change of pace
            factor = smooth(np.clip(np.where(steady, share, np.median(share)), FASTEST, SLOWEST), 0.2 * RATE)
            tape = replace(tape, seconds=np.r_[tape.seconds[:since], tape.seconds[since:] * factor])
        return tape

    def _followed(self, tape: Tape | None, stretch: Stretch) -> Work[Tape]:
        graph, rng = self.graph, self.rng(tape.along[-1] if tape else 0)
        ways = joins.ways_in(graph, tape.recent, self.meeting(stretch.label)) if tape and tape.node is None else None
        starts = self._starts(tape, ways, stretch, rng)
        route = yield from follow(graph, self.guide, starts, stretch, self.effort, rng)
        first, travel = int(route.states.node[0]), played(graph, route)
        if tape is None:
            frame, state = graph.library.frames[graph.nodes[[first]]], route.states
            tape = Tape.starting(
                frame, 0, state.place[0], state.heading[0], first, Pin(0, self.true_point(0), None, True)
            )
        elif ways:
            met, source = ways.frame[first], graph.library.frames
            lead = source[met + 1 : graph.nodes[first] + 1]
            frames = Frames.joined([lead, travel.frames]).eased_from(
                tape.recent[-1:], source[met : met + 1], ease_frames(ways.distance[first])
            )
            along = np.r_[tape.along[-1] + np.cumsum(np.abs(lead.step)), travel.along]
            travel = travel._replace(frames=frames, along=along, bend=np.r_[lead.turn * 0, travel.bend])
        return tape.travelled(travel, int(route.states.node[-1]))

    def _starts(self, tape: Tape | None, ways: joins.Joins | None, stretch: Stretch, rng: np.random.Generator) -> Walks:
        graph = self.graph
        if tape is None:
            own = (graph.label == stretch.label) & (graph.fate <= prune.LEAD_IN) & (graph.speed > 0.5 * stretch.speed)
            core = graph.captured(stretch.label)
            nodes = np.concatenate(
                [
                    rng.permutation(np.flatnonzero(some))[:count]
                    for some, count in ((core, STARTS), (own & ~core, STARTS // 4))
                ]
            )
            heading = np.angle(self.guide.tangents[0]) - graph.bearing[nodes]
            return Walks.starting(nodes, cost=3.0 * ~core[nodes], place=self.guide.points[0], heading=heading)
        if ways is None:
            return Walks.starting(np.array([tape.node]), place=tape.place, heading=tape.heading, along=tape.along[-1])
        nodes, (places, headings) = np.flatnonzero(np.isfinite(ways.distance)), graph.library.track
        met, at = ways.frame[nodes], graph.nodes[nodes]
        move, heading = (
            (places[at] - places[met]) * np.exp(1j * (tape.heading - headings[met])),
            tape.heading + headings[at] - headings[met],
        )
        return Walks.starting(
            nodes,
            cost=join_cost(ways.distance[nodes]),
            place=tape.place + move,
            heading=heading,
            along=tape.along[-1] + np.abs(move),
        )

    def _cruised(self, tape: Tape | None, stretch: Stretch, cruise: Cruise) -> Work[Tape | None]:
        """The steady middle of a stretch. The graph gets the character into its gait, and out of it to a goal."""
        graph, begin = self.graph, tape.along[-1] if tape else 0
        end = stretch.end - (0 if stretch.goal is None else 2.6 * stretch.speed)
        lead = 0 if tape is None or tape.frames.label[-1] == stretch.label else 1.3 * stretch.speed
        if end - begin - lead < stretch.speed * (1 if lead or stretch.goal is not None else 0):
            return tape
        if tape is None:
            starts = self._starts(None, None, stretch, self.rng(0))
            first = starts.pick(
                np.argsort(starts.cost + np.abs(graph.speed[starts.node] / stretch.speed - 1) // 0.15, kind="stable")[
                    :1
                ]
            )
            frame = graph.library.frames[graph.nodes[first.node]]
            tape = Tape.starting(
                frame, 0, first.place[0], first.heading[0], None, Pin(0, self.true_point(0), None, True)
            )
        elif lead:
            tape = yield from self._followed(tape, replace(stretch, end=begin + lead, goal=None, heading=None))
        if tape.along[-1] >= end:
            return tape
        travel = yield from cruise(self.guide, tape, replace(stretch, end=end, goal=None), self.rng(begin))
        return tape.travelled(travel, None)

    def stop(self, tape: Tape | None, stretch: Stretch, pace: bool) -> Work[Tape]:
        """Travels to the stretch's end and comes to rest there."""
        since = len(tape) - 1 if tape else 0
        there = tape is not None and stretch.end - tape.along[-1] < 0.05 * self.scale
        if tape is not None and there and tape.node is None and (resting := self._settled(tape)):
            tape = resting
        if not (tape and there and self.stands(tape)):
            tape = yield from self.travel(tape, replace(stretch, goal=self.resting()), pace)
        return self.land(tape, stretch.end, since).pinned(self.true_point(stretch.end), hips=True)

    def _settled(self, tape: Tape) -> Tape | None:
        """The tape eased into the nearest stand, if it ends almost still."""
        if np.abs(tape.recent.step[-3:]).mean() * RATE > 0.25 * self.scale:
            return None
        ways = joins.ways_in(self.graph, tape.recent, self.graph.calm)
        node, source = int(ways.distance.argmin()), self.graph.library.frames
        count = ease_frames(ways.distance[node])
        stand = source[np.full(count, self.graph.nodes[node])]
        return tape.stayed(replace(stand, turn=stand.turn * 0).eased_from(tape.frames[-1:], stand[:1], count), node)

    def stands(self, tape: Tape) -> bool:
        return tape.node is not None and bool(self.graph.calm[tape.node])

    def land(self, tape: Tape, along: float, since: int) -> Tape:
        return tape.landed(along, complex(self.guide.look(along)[0]), since, LANDING * self.scale)

    def face(self, tape: Tape, heading: float, slack: float = stay.FACING_SLACK) -> Work[Tape]:
        """Turns on the spot. Within `slack`, the turn is left to fitting."""
        angle = float(wrap(heading - tape.heading))
        if abs(angle) < slack:
            return replace(tape, bend=np.r_[tape.bend[:-1], tape.bend[-1] + angle], heading=heading)
        assert tape.node is not None
        edges = yield from stay.turn(self.graph, tape.node, angle, self.rng(tape.along[-1]))
        frames = self.graph.edges.plays[edges].frames(self.graph.library)
        tape = tape.stayed(frames, int(self.graph.edges.target[edges[-1]]), float(wrap(angle - frames.turn.sum())))
        return replace(tape, fresh=(*tape.fresh, Pin(len(tape) - 1, tape.place, tape.heading)))

    def set_off(self, tape: Tape, label: int) -> Work[Tape]:
        """If standing, turns the way that the path goes on."""
        course = self.course(tape.along[-1], label)
        if self.stands(tape) and abs(wrap(course - tape.heading)) > PLAIN_TURN:
            return (yield from self.face(tape, course)).pinned(self.true_point(tape.along[-1]))
        return tape

    def wait(self, tape: Tape, seconds: float) -> Work[Tape]:
        if seconds <= 0:
            return tape
        assert tape.node is not None
        edges = yield from stay.stand(self.graph, tape.node, seconds, self.rng(tape.along[-1]))
        if len(edges):
            frames, node = (
                self.graph.edges.plays[edges].frames(self.graph.library),
                int(self.graph.edges.target[edges[-1]]),
            )
        else:
            frames, node = tape.frames[np.full(1 + int(seconds * RATE), -1)], tape.node
        return tape.stayed(replace(frames, turn=frames.turn * 0), node, pace=len(frames) / RATE / seconds, rigid=True)

    def reach(self, tape: Tape | None, stretch: Stretch, frames: Frames, pace: bool) -> Work[Tape]:
        """Travels to the stretch's end so as to lead into `frames`."""
        graph, since = self.graph, len(tape) - 1 if tape else 0
        if tape and stretch.end - tape.along[-1] < 0.15 * self.scale:
            lead = tape.frames[np.full(WINDOW * self.stands(tape), -1)]
            tape = tape.stayed(replace(lead, turn=lead.turn * 0), None) if len(lead) else tape
            return self.land(self.eased(tape, frames, tape.frames[-1:], WINDOW), stretch.end, since)
        ways = joins.ways_out(graph, frames, self.meeting(stretch.label))
        tape = yield from self.travel(tape, replace(stretch, goal=join_cost(ways.distance)), pace)
        assert tape.node is not None
        met, distance = ways.frame[tape.node], ways.distance[tape.node]
        tail = graph.library.frames[graph.nodes[tape.node] + 1 : met]
        along = tape.along[-1] + np.cumsum(np.abs(tail.step))
        tape = tape.travelled(Travel(tail, along, along * 0, tape.place, tape.heading + tail.turn.sum()), None)
        return self.land(
            self.eased(tape, frames, graph.library.frames[met : met + 1], ease_frames(distance)), stretch.end, since
        )

    def eased(self, tape: Tape, frames: Frames, actual: Frames, length: int) -> Tape:
        eased = tape.frames[1:].eased_into(frames[:1], actual, length)
        return replace(tape, frames=Frames.joined([tape.frames[:1], eased]), node=None)

    def play(self, tape: Tape, frames: Frames) -> Tape:
        along = np.minimum(tape.along[-1] + advance_of(frames), self.guide.length)
        travel = Travel(
            frames, along, along * 0, complex(self.guide.look(along[-1])[0]), tape.heading + frames.turn.sum()
        )
        tape = tape.travelled(travel, None)
        return replace(tape, fresh=(*tape.fresh, Pin(len(tape) - 1, tape.place, tape.heading)))


def advance_of(frames: Frames) -> Array:
    """How far along a path each frame has got, leaving out to-and-fro on the spot."""
    places = frames.track()[0]
    return np.maximum.accumulate(np.maximum((places * np.exp(-1j * np.angle(places[-1]))).real, 0))
