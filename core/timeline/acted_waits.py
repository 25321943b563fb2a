"""Waits that only keep time for a pass, which replaces them with a move of its own, such as a sit.

Such a wait lasts from the last landing of the walk before it to the first lift of the walk after it.
"""

from dataclasses import replace

import numpy as np

from ..arrays import runs, smoothstep, wrap
from .moves import Moves
from .resolve import ResolvedCue
from .timeline import Timeline

SETTLING = 4  # frames after a stop's last landing, in which the body still moves
HASTENED = 0.25  # the share of their time that the frames after those keep
LEAST_SHARE = 0.35  # of its seconds, that such a wait keeps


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


def find_last_landing(timeline: Timeline) -> int:
    """The frame from which all feet stay down until the timeline's end."""
    lifted = np.flatnonzero(~timeline.frames.contacts.all(axis=1))
    return min(int(lifted[-1]) + 1, len(timeline) - 1) if len(lifted) else len(timeline) - 1


def hasten_settling(timeline: Timeline) -> Timeline:
    """Plays quickly through the stillness that a stop ends in, for a body that has something to do at once."""
    frames = np.arange(len(timeline))
    is_still = (frames > find_last_landing(timeline) + SETTLING) & (frames > max(timeline.marks, default=0))
    if timeline.rigid[is_still].any():  # a wait that was asked for
        return timeline
    return replace(timeline, seconds=timeline.seconds * np.where(is_still, HASTENED, 1))


def shorten_acted_waits(timeline: Timeline, since: int) -> Timeline:
    """Takes from each such wait after frame `since` the time for which the stop before and the start after stand."""
    contacts, seconds = timeline.frames.contacts, timeline.seconds.copy()
    stands = runs(contacts.all(axis=1) | timeline.rigid)
    for first, end in runs(timeline.rigid):
        if end > since + 1 and not contacts[first:end].any(axis=1).all():
            begin, last = next(stand for stand in stands if stand[0] <= first < stand[1])
            beside = seconds[begin:last][~timeline.rigid[begin:last]].sum()
            seconds[first:end] *= max(1 - beside / seconds[first:end].sum(), LEAST_SHARE)
    return replace(timeline, seconds=seconds)
