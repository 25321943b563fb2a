"""Waits that only keep time for a pass, which replaces them with a move of its own, such as a sit."""

from dataclasses import replace

import numpy as np

from ..arrays import smoothstep, wrap
from .moves import Moves
from .resolve import ResolvedCue
from .timeline import Timeline


def swivel_to_way_on(moves: Moves, timeline: Timeline, first: int, cue: ResolvedCue) -> Timeline:
    """Turns the middle third of the wait from frame `first`, with no steps, so that setting off needs no turn.

    The feet count as up meanwhile, so the stop before and the start after are planted apart. At the path's end the
    wait turns to its facing.
    """
    played, facing = timeline.played, cue.waypoint.facing
    is_end = facing is not None and moves.is_at(timeline, moves.guide.length)
    heading = facing if facing is not None and is_end else moves.heading(timeline.along, cue.next_gait)
    angle = float(wrap(heading - played.heading))
    share = smoothstep(3 * (np.arange(len(timeline)) + 1 - first) / (len(timeline) - first) - 1)
    turned = np.diff(share, prepend=0)
    contacts = played.frames.contacts & (turned == 0)[:, None]
    frames = replace(played.frames, turn=played.frames.turn + angle * turned, contacts=contacts)
    return replace(timeline, played=replace(played, frames=frames, heading=played.heading + angle)).anchor()
