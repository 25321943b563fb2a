"""Where motion from outside the graph, such as a performed clip or a locked range, can meet it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..library.frames import WINDOW, Frames
from ..library.library import landmark_points
from . import prune
from .distance import Clouds, distances, make_clouds, table
from .edges import SPACING
from .graph import Graph, join_cost

CHOICES = 40  # nodes


class Joins(NamedTuple):
    """Per node: the distance to the outside motion, inf if it is no choice, and the frame where they meet."""

    distance: Array
    frame: Array


def clouds_of(graph: Graph, frames: Frames, starts: Array) -> Clouds:
    body = graph.library.body
    return make_clouds(landmark_points(body, frames), *frames.track(), starts, body.scale)


def ways_in(graph: Graph, before: Frames, usable: Array) -> Joins:
    """`frame` stands for the last of `before`, and is at or just before its node."""
    window = before[np.maximum(np.arange(-WINDOW, 0) + len(before), 0)]
    return _closest(graph, window, usable, -np.arange(SPACING), WINDOW - 1)


def ways_out(graph: Graph, after: Frames, usable: Array) -> Joins:
    """`frame` stands for the first of `after`, and is just after its node."""
    return _closest(graph, after[np.minimum(np.arange(WINDOW), len(after) - 1)], usable, np.arange(1, SPACING + 1), 0)


def _closest(graph: Graph, window: Frames, usable: Array, offsets: Array, place_in_window: int) -> Joins:
    library, nodes = graph.library, np.flatnonzero(usable)
    starts = np.clip(graph.nodes[nodes, None] + offsets - place_in_window, 0, len(library) - 1)
    fits = library.opens[starts] & (library.clip_of[starts] == library.clip_of[graph.nodes[nodes], None])
    apart = np.where(fits, distances(graph.clouds, clouds_of(graph, window, np.zeros(1, int)))[starts], np.inf)
    distance, frame = np.full(len(graph.nodes), np.inf), graph.nodes.copy()
    distance[nodes], frame[nodes] = apart.min(axis=1), frame[nodes] + offsets[apart.argmin(axis=1)]
    worst = min(np.sort(distance)[min(CHOICES, len(distance) - 1)], 1.5 * distance.min() + 0.02)
    return Joins(np.where(distance <= worst, distance, np.inf), frame)


def performance(graph: Graph, clip: Frames, usable: Array) -> tuple[Frames, int]:
    """The part of a clip to perform, and the frame in it that is its point: where it is least like `usable` motion.

    It begins and ends where the clip is most like that motion, as near its point as is nearly as good.
    """
    if len(clip) < 3 * WINDOW:
        return clip, len(clip) // 2
    starts = np.arange(0, len(clip) - WINDOW + 1, 2)
    known = graph.nodes[usable & (graph.fate == prune.CORE) & graph.library.opens[graph.nodes]]
    strange = table(clouds_of(graph, clip, starts), graph.clouds[known[:: 1 + len(known) // 1500]]).min(axis=1)
    if strange.max() < 1.5 * graph.threshold:  # the graph holds it all, so no part is more to the point
        return clip, len(clip) // 2
    peak = int(strange.argmax())
    cost = np.sqrt(join_cost(strange)) + 0.004 * np.abs(starts - starts[peak])
    first, last = starts[cost[: peak + 1].argmin()], starts[peak + cost[peak:].argmin()] + WINDOW
    return clip[first:last], int(starts[peak] + WINDOW // 2 - first)
