"""What the graph's edges cost in quality. In these units a second spent 3 cm off the path costs about 1."""

import numpy as np

from ...arrays import Array
from ...clips.corpus import STEADY
from ...clips.labels import IDLE
from ...library.library import MotionLibrary
from .search import SearchStates

GOOD_DISTANCE = 0.04  # metres RMS: a transition this close cannot be seen
JUMP_COST = 0.7  # of any transition
SYNTHESIZED_COST = 7.0  # a second
MADE_MOVE_COST = 14.0  # a second besides, or a made move would win by being brisker than any captured one
JUMP_MEMORY = 2.0  # seconds
RESTLESS = 1.6  # recent transitions from which another costs extra: about one a second


def join_cost(distance: Array) -> Array:
    return 0.5 * (distance / GOOD_DISTANCE) ** 2


class GraphCosts:
    def __init__(self, library: MotionLibrary) -> None:
        self.library, self.graph = library, library.graph
        edges, seconds = self.graph.edges, self.graph.seconds
        reached = self.graph.nodes[edges.target]
        is_made_turn = library.synthesized & (library.frames.label == IDLE) & ~library.still
        is_made_move = is_made_turn | (library.ramp != STEADY)
        per_second = SYNTHESIZED_COST * edges.synthesized + library.odd_posture[reached]
        per_second += np.where(is_made_move[reached], MADE_MOVE_COST, 0)
        # Per edge: its fixed cost, and the share of the recent transitions that still count after it.
        self.prices = np.where(edges.plays.jumps, JUMP_COST, 0) + join_cost(edges.distance) + per_second * seconds
        self._forgetting = np.exp(-seconds / JUMP_MEMORY)

    def price(self, states: SearchStates, edges: Array) -> tuple[Array, Array]:
        """What the edges cost these states, and their `jumps` after. A transition soon after others costs more."""
        jumping = self.graph.edges.plays.jumps[edges]
        recent = states.jumps * self._forgetting[edges]
        restlessness = np.where(jumping, np.maximum(recent - RESTLESS, 0) ** 2, 0)
        return self.prices[edges] + restlessness, np.where(jumping, recent + 1, recent)

    def advance(self, states: SearchStates, edges: Array) -> SearchStates:
        """Moves the states one edge on, at the edge's own price, with time as their progress."""
        graph, seconds = self.graph, self.graph.seconds[edges]
        price, jumps = self.price(states, edges)
        return SearchStates(
            graph.edges.target[edges],
            states.cost + price,
            states.progress + seconds,
            states.seconds + seconds,
            states.place + graph.edges.places[edges, -1] * np.exp(1j * states.heading),
            states.heading + graph.edges.turn[edges],
            jumps,
            states.along,
            edges,
            states.parent,
        )
