"""Performances that follow no path."""

import numpy as np

from ..errors import StridepathError
from ..graph import joins, prune, stay
from ..graph.distance import distances
from ..graph.graph import JUMP_COST, Graph, join_cost
from ..library.frames import RATE, WINDOW, Frames
from ..library.labels import BANNED, JUMP, OTHER
from ..work import Work
from .moves import ease_frames


def joined(graph: Graph, first: str, second: str) -> Frames:
    """One whole clip, the quickest good way from it, and another whole clip."""
    library, source = graph.library, graph.library.frames
    before, after = source[library.clip(first)], source[library.clip(second)]
    usable = (graph.fate != prune.CUT_OFF) & ~np.isin(graph.label, [JUMP, OTHER, BANNED])
    leaving, arriving = (
        joins.ways_in(graph, before, usable & (graph.fate != prune.LEAD_OUT)),
        joins.ways_out(graph, after, usable & (graph.fate != prune.LEAD_IN)),
    )
    route = stay.quickest(graph, join_cost(leaving.distance), join_cost(arriving.distance))
    ends = [
        joins.clouds_of(graph, frames, np.array([start]))
        for frames, start in ((before, max(len(before) - WINDOW, 0)), (after, 0))
    ]
    direct = distances(*ends)
    if len(after) > WINDOW and (direct[0] < graph.threshold or (route and join_cost(direct)[0] + JUMP_COST < route[2])):
        return Frames.joined(
            [before, after[WINDOW:].eased_from(before[-1:], after[WINDOW - 1 : WINDOW], ease_frames(direct[0]))]
        )
    if route is None:
        raise StridepathError(
            f"No clips lead from the end of {first!r} to the start of {second!r}. Add some, "
            "or raise the transition threshold"
        )
    start, edges, _ = route
    end = graph.edges.target[edges[-1]] if edges else start
    met, left = leaving.frame[start], arriving.frame[end]
    middle = [graph.edges.plays[np.array(edges)].frames(library)] if edges else []
    way = Frames.joined([source[met + 1 : graph.nodes[start] + 1], *middle, source[graph.nodes[end] + 1 : left + 1]])
    way = way.eased_from(before[-1:], source[met : met + 1], ease_frames(leaving.distance[start]))
    return Frames.joined([before, way, after[1:].eased_from(way[-1:], after[:1], ease_frames(arriving.distance[end]))])


def wandering(graph: Graph, label: str | None, seconds: float, radius: float, rng: np.random.Generator) -> Work[Frames]:
    route = yield from stay.wander(graph, graph.gait(label), seconds + 0.1, radius, rng)
    return graph.edges.plays[route.edges].frames(graph.library)[: round(seconds * RATE) + 1]
