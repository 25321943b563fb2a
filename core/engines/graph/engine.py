"""The motion graph as an engine: from recent poses onto the graph, and from its walks back to frames."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ...arrays import Array
from ...clips.frames import RATE, Frames, choose_blend_length
from ...clips.labels import IDLE, WALK, pack_labels
from ...library import joins
from ...library.joins import JoinCosts
from ...library.library import MotionLibrary
from ...transitions import prune
from ...work import Work, ready
from ..contract import Controller, Engine, Model, NoSettings
from ..goals import Goal, IntoFrames, IntoGait, Stand, Stop, Travel, Turn
from ..segment import History, Segment
from .controller import GraphController, learn_steering_table
from .costs import GraphCosts, join_cost
from .follow import follow_path, measure_bends
from .free import find_stand, find_turn
from .search import GraphWalk, SearchStates

NAME = "graph"
OPENINGS = 48  # nodes of the gait's core that a free start is chosen among
OTHER_OPENINGS = 12  # and nodes that only lead into it
OTHER_OPENING_COST = 3.0
SAME_POSE = 1e-6  # the most by which the quaternions of a pose that was played as it is differ from the library's
# Steering tables by gait. They are slow to learn, and serve every engine that falls back on the graph.
_TABLES: WeakKeyDictionary[MotionLibrary, dict[int, Array]] = WeakKeyDictionary()


class GraphModel(Model):
    def __init__(self, library: MotionLibrary) -> None:
        self.library, self.graph = library, library.graph
        self.graph_costs = GraphCosts(library)
        self.tables = _TABLES.setdefault(library, {})

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if isinstance(goal, Travel):
            return self._travel(history, goal)
        assert history is not None
        return self._stay(history, goal)

    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        for gait in (*gaits, IDLE):
            if gait not in self.tables:
                self.tables[gait] = yield from learn_steering_table(self.graph_costs, gait)
        tables = {gait: self.tables[gait] for gait in (*gaits, IDLE)}
        return GraphController(self.library, tables, history, self._node_shown(history))

    def opening(self, goal: Travel) -> History:
        """Chooses a frame to start from, for another engine to go on from."""
        starts = self._choose_starts(goal, goal.rng())
        off_pace = np.abs(self.graph.speed[starts.node] / goal.speed - 1) // 0.15
        return self._history_at(starts, int(np.argmin(starts.cost + off_pace)))

    def _node_shown(self, frames: Frames) -> int | None:
        """The node whose very pose the last of these frames is."""
        frame = frames.source[-1]
        node = int(self.graph.node_of[frame])
        if frame < 0 or self.graph.nodes[node] != frame:
            return None
        shown, own = frames.rotations[-1], self.library.frames.rotations[frame]
        return node if np.minimum(np.abs(shown - own), np.abs(shown + own)).max() < SAME_POSE else None

    def _node_to_go_on_from(self, history: History, gait: int) -> int | None:
        graph = self.graph
        if history.standing:
            return self._standing_node(history)
        node = self._node_shown(history.frames)
        if node is None or graph.connectivity[node] > prune.LEAD_IN:
            return None
        label = graph.label[node]
        if label in (gait, IDLE):
            return node
        reaches_gait = np.isfinite(graph.metres_to(graph.core(gait), pack_labels(label, gait, WALK, IDLE))[node])
        return node if label in graph.lasting and reaches_gait else None

    def _standing_node(self, history: History) -> int:
        frame = history.frames.source[-1]
        if frame not in self.library.stands:
            frame, _ = joins.find_nearest_stand(self.library, history.frames)
        return int(self.graph.node_of[frame])

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        node = self._standing_node(history)
        if isinstance(goal, Turn):
            edges = yield from find_turn(self.graph_costs, node, goal)
        elif not len(edges := (yield from find_stand(self.graph_costs, node, goal))):
            return Segment.for_stay(NAME, history, history.frames[np.full(1 + int(goal.seconds * RATE), -1)], goal)
        return Segment.for_stay(NAME, history, self.graph.edges.plays[edges].frames(self.library), goal)

    def _travel(self, history: History | None, goal: Travel) -> Work[Segment]:
        graph, rng, ending = self.graph, goal.rng(), goal.ending
        ways_in = ways_out = end_costs = None
        if isinstance(ending, Stop):
            end_costs = np.where(graph.can_idle, 0, np.inf)
        elif isinstance(ending, IntoGait):
            leads_on = np.isfinite(graph.metres_to(graph.core(ending.gait), pack_labels(ending.gait)))
            end_costs = np.where(leads_on & (graph.label == ending.gait), 0, np.inf)
        elif isinstance(ending, IntoFrames):
            ways_out = joins.find_exits(self.library, ending.frames, joins.find_meeting_nodes(self.library, goal.gait))
            end_costs = join_cost(ways_out.distance)

        if history is None:
            starts = self._choose_starts(goal, rng)
        elif (node := self._node_to_go_on_from(history, goal.gait)) is not None:
            at = np.array([node])
            starts = SearchStates.starting(at, place=history.place, heading=history.heading, along=history.along)
        else:
            meeting = joins.find_meeting_nodes(self.library, goal.gait)
            ways_in = joins.find_entries(self.library, history.frames, meeting)
            starts = self._joining_states(history, ways_in)

        walk = yield from follow_path(self.graph_costs, goal, starts, end_costs, rng)
        segment = self._play(walk)
        if history is None:
            segment = replace(segment, opening=self._history_at(walk.states, 0))
        elif ways_in:
            segment = self._blend_in(segment, history, ways_in, walk.states.node[0])
        if ways_out and isinstance(ending, IntoFrames):
            segment = self._blend_out(segment, ending.frames, ways_out, walk.states.node[-1])
        return segment

    def _choose_starts(self, goal: Travel, rng: np.random.Generator) -> SearchStates:
        graph = self.graph
        core = graph.captured_core(goal.gait)
        leads_in = (graph.label == goal.gait) & (graph.connectivity <= prune.LEAD_IN) & (graph.speed > goal.speed / 2)
        usual = rng.permutation(np.flatnonzero(core))[:OPENINGS]
        others = rng.permutation(np.flatnonzero(leads_in & ~core))[:OTHER_OPENINGS]
        nodes = np.concatenate([usual, others])
        place, tangent = goal.guide.sample_tangents(goal.start)
        cost = np.where(core[nodes], 0, OTHER_OPENING_COST)
        heading = np.angle(tangent) - graph.bearing[nodes]
        return SearchStates.starting(nodes, cost=cost, place=place, heading=heading, along=goal.start)

    def _history_at(self, states: SearchStates, n: int) -> History:
        frame = self.library.frames[self.graph.nodes[states.node[n : n + 1]]].remove_root_motion()
        return History(frame, float(states.along[n]), complex(states.place[n]), float(states.heading[n]))

    def _joining_states(self, history: History, ways: JoinCosts) -> SearchStates:
        """Search states at the first node after each place where the history can meet the graph."""
        nodes = np.flatnonzero(np.isfinite(ways.distance))
        met, reached = ways.frame[nodes], self.graph.nodes[nodes]
        places, headings = self.library.track
        move = (places[reached] - places[met]) * np.exp(1j * (history.heading - headings[met]))
        return SearchStates.starting(
            nodes,
            cost=join_cost(ways.distance[nodes]),
            place=history.place + move,
            heading=history.heading + headings[reached] - headings[met],
            along=history.along + np.abs(move),
        )

    def _play(self, walk: GraphWalk) -> Segment:
        """Plays a walk's frames, with its progress and its bends shared out among them."""
        plays, states = self.graph.edges.plays[walk.edges], walk.states
        frames = plays.frames(self.library)
        travel = np.r_[0, np.cumsum(np.abs(frames.step) + 1e-9)]
        along = np.interp(travel[1:], travel[np.r_[0, np.cumsum(plays.length)]], states.along)
        bend = np.repeat(measure_bends(self.graph, walk) / plays.length, plays.length)
        stands = bool(self.graph.can_idle[states.node[-1]])
        place, heading = complex(states.place[-1]), float(states.heading[-1])
        return Segment.from_engine(NAME, frames, along, bend, place, heading, stands)

    def _blend_in(self, segment: Segment, history: History, ways: JoinCosts, node: int) -> Segment:
        source, met, length = self.library.frames, ways.frame[node], choose_blend_length(ways.distance[node])
        lead = _make_lead(source[met + 1 : self.graph.nodes[node] + 1], history.along, history.place, history.heading)
        whole = Segment.concatenate([lead, segment])
        return replace(whole, frames=whole.frames.inertialize_from(history.frames[-1:], source[met : met + 1], length))

    def _blend_out(self, segment: Segment, following: Frames, ways: JoinCosts, node: int) -> Segment:
        source, met, length = self.library.frames, ways.frame[node], choose_blend_length(ways.distance[node])
        tail = _make_lead(source[self.graph.nodes[node] + 1 : met], segment.along[-1], segment.place, segment.heading)
        whole = Segment.concatenate([segment, tail])
        return replace(whole, frames=whole.frames.inertialize_into(following[:1], source[met : met + 1], length))


def _make_lead(frames: Frames, along: float, place: complex, heading: float) -> Segment:
    """Makes a segment of the few frames between a node and outside motion."""
    alongs = along + np.cumsum(np.abs(frames.step))
    return Segment.from_engine(NAME, frames, alongs, np.zeros(len(frames)), place, heading + frames.turn.sum())


GRAPH = Engine(
    NAME,
    "Motion Graph",
    "Plans ahead through your clips. Follows a curve best, and keeps closest to the capture",
    NoSettings,
    lambda library, _settings, _store: ready(GraphModel(library)),
    wanders=True,
)
