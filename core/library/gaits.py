"""What is usual for each way of moving."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, wrap
from ..body import stance
from ..clips.corpus import Corpus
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
    corpus, frames = graph.corpus, graph.nodes[graph.captured_core(label)]
    slow, speed, fast = np.percentile(corpus.speed[frames], SPEED_PERCENTILES).tolist()
    directions = np.exp(1j * np.angle(corpus.frames.step[frames]))
    goes_both_ways = abs(directions.mean()) <= 0.5  # as side steps under a label of the artist's may
    bearing = np.pi / 2 if goes_both_ways else float(np.angle(directions.mean()))
    chosen = corpus.frames[frames[:TWIST_FRAMES]].to_motion(corpus.body)
    twist = np.angle(stance.find_chest_direction(chosen.positions, corpus.body.roles).mean())
    chest_bearing = float(wrap(bearing - twist))
    turn_rate = float(np.percentile(np.abs(corpus.frames.turn[frames]), 99)) * RATE
    step_length = _measure_step_length(corpus, label, speed)
    return GaitStats(slow, speed, fast, bearing, chest_bearing, turn_rate, step_length, _can_turn(corpus, frames))


def _can_turn(corpus: Corpus, frames: Array) -> bool:
    """Whether these frames turn. A clip's first and last half second keep the hips' swing, so they do not count."""
    is_inside = (corpus.frames_before[frames] > RATE / 2) & (corpus.frames_left[frames] > 1.5 * RATE)
    frames, headings = frames[is_inside & ~corpus.synthesized[frames]], corpus.track[1]
    return bool((np.abs(headings[frames + RATE] - headings[frames]) > CAN_TURN).any())


def _measure_step_length(corpus: Corpus, label: int, speed: float) -> float:
    frames = corpus.frames
    usual = (frames.label[1:] == label) & (np.abs(corpus.speed[1:] - speed) < USUAL_WITHIN * speed)
    lands = frames.contacts[1:, :2] & ~frames.contacts[:-1, :2]
    return float(np.abs(frames.step[1:][usual]).sum() / max(lands[usual].sum(), 1))
