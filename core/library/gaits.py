"""What is usual for each way of moving."""

from dataclasses import dataclass

import numpy as np

from ..clips.frames import RATE
from ..transitions.graph import Graph

SPEED_PERCENTILES = (20, 60, 97)  # slow, usual and fast; starts and stops fill the lowest
USUAL_WITHIN = 0.25  # a speed within this share of the usual one counts as usual


@dataclass(frozen=True)
class Gait:
    """At the library's size."""

    slow: float  # m/s
    speed: float
    fast: float
    bearing: float  # of travel, from the way the body faces
    turn_rate: float  # the quickest, in radians a second
    step_length: float  # metres, at the usual speed


def measure_gait(graph: Graph, label: int) -> Gait:
    """From the label's captured frames that can go on."""
    nodes = graph.captured(label)
    slow, speed, fast = np.percentile(graph.speed[nodes], SPEED_PERCENTILES).tolist()
    direction = np.exp(1j * graph.bearing[nodes]).mean()
    goes_both_ways = abs(direction) <= 0.5  # as side steps do
    bearing = np.pi / 2 if goes_both_ways else float(np.angle(direction))
    turns = np.abs(graph.corpus.frames.turn[graph.nodes[nodes]])
    turn_rate = float(np.percentile(turns, 99)) * RATE
    return Gait(slow, speed, fast, bearing, turn_rate, _step_length(graph, label, speed))


def _step_length(graph: Graph, label: int, speed: float) -> float:
    frames = graph.corpus.frames
    usual = (frames.label[1:] == label) & (np.abs(graph.corpus.speed[1:] - speed) < USUAL_WITHIN * speed)
    lands = frames.contacts[1:, :2] & ~frames.contacts[:-1, :2]
    return float(np.abs(frames.step[1:][usual]).sum() / max(lands[usual].sum(), 1))
