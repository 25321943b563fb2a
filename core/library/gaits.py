"""What is usual for each way of moving."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, wrap
from ..body import stance
from ..clips.frames import RATE
from ..transitions.graph import MotionGraph

SPEED_PERCENTILES = (20, 60, 97)  # slow, usual and fast; starts and stops fill the lowest
CAN_TURN = np.radians(15)  # within a second
TWIST_FRAMES = 200
USUAL_WITHIN = 0.25  # a speed within this share of the usual one counts as usual


@dataclass(frozen=True)
class GaitStats:
    """The usual speeds, bearing and step of one label, at the library's size."""

    slow: float  # m/s
    speed: float
    fast: float
    bearing: float  # of travel, from the way the body faces
    chest_bearing: float  # and from the way that its chest does
    turn_rate: float  # the quickest, in radians a second
    step_length: float  # metres, at the usual speed
    can_turn: bool  # or else it only goes straight on, as a loop does


def measure_gait(graph: MotionGraph, label: int) -> GaitStats:
    """A label's statistics, from its captured frames that can go on for ever."""
    nodes = graph.captured_core(label)
    slow, speed, fast = np.percentile(graph.speed[nodes], SPEED_PERCENTILES).tolist()
    directions = np.exp(1j * graph.bearing[nodes])
    goes_both_ways = abs(directions.mean()) <= 0.5  # as side steps under a label of the artist's may
    bearing = np.pi / 2 if goes_both_ways else float(np.angle(directions.mean()))
    chest_bearing = float(wrap(bearing - _measure_chest_twist(graph, graph.nodes[nodes][:TWIST_FRAMES])))
    turns = np.abs(graph.corpus.frames.turn[graph.nodes[nodes]])
    turn_rate = float(np.percentile(turns, 99)) * RATE
    return GaitStats(
        slow,
        speed,
        fast,
        bearing,
        chest_bearing,
        turn_rate,
        _measure_step_length(graph, label, speed),
        _can_turn(graph, graph.nodes[nodes]),
    )


def _can_turn(graph: MotionGraph, frames: Array) -> bool:
    """Whether these frames turn. A clip's first and last half second keep the hips' swing, so they do not count."""
    corpus = graph.corpus
    frames = frames[
        (corpus.frames_left[frames] > 1.5 * RATE) & (frames - corpus.bounds[corpus.clip_of[frames]] > RATE / 2)
    ]
    frames, headings = frames[~corpus.synthesized[frames]], corpus.track[1]
    return bool((np.abs(headings[frames + RATE] - headings[frames]) > CAN_TURN).any())


def _measure_chest_twist(graph: MotionGraph, frames: Array) -> float:
    body, chosen = graph.corpus.body, graph.corpus.frames[frames]
    return float(
        np.angle(stance.find_chest_direction(body.pose(chosen.rotations, chosen.hips).positions, body.roles).mean())
    )


def _measure_step_length(graph: MotionGraph, label: int, speed: float) -> float:
    frames = graph.corpus.frames
    usual = (frames.label[1:] == label) & (np.abs(graph.corpus.speed[1:] - speed) < USUAL_WITHIN * speed)
    lands = frames.contacts[1:, :2] & ~frames.contacts[:-1, :2]
    return float(np.abs(frames.step[1:][usual]).sum() / max(lands[usual].sum(), 1))
