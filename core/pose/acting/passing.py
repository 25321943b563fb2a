"""Joins the tracks that several takes have for one thing, so that each goes on from where another left it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import smoothstep
from ...motion import quat
from .carried import PropTrack

SETTLING = 0.4  # seconds in which a thing that is taken a little off its place comes to sit in the hand


class JoinedTrack(NamedTuple):
    track: PropTrack  # whose turns are from how the thing stood before anyone took it
    spells: list[int]  # the scene frames on which the take has it, first or from another


def join_tracks(tracks: Sequence[PropTrack], frame_starts: Sequence[int], fps: float) -> list[JoinedTrack]:
    """Has each grip begin with the thing just as the grip before has it, in whichever take that is."""
    grips = sorted((grip.first, grip.last, n) for n, track in enumerate(tracks) for grip in track.grips)
    home, holder = tracks[grips[0][2]].home, None
    joined = [JoinedTrack(t._replace(home=home, middles=t.middles.copy(), turns=t.turns.copy()), []) for t in tracks]
    for first, last, n in grips:
        own, (track, spells) = tracks[n], joined[n]
        rows = np.minimum(np.arange(first, frame_starts[n] + len(own.middles)), last) - frame_starts[n]
        if holder is not None:
            before = joined[holder].track
            row = min(first - frame_starts[holder], len(before.middles) - 1)
            fading = 1 - smoothstep((rows - rows[0]) / (SETTLING * fps))
            middles = own.middles[rows] + (before.middles[row] - own.middles[rows[0]]) * fading[:, None]
            turns = quat.multiply(quat.delta(own.turns[rows[0]], own.turns[rows]), before.turns[row])
            track.middles[rows[0] :], track.turns[rows[0] :] = middles, turns
        spells += [first] * (holder != n)
        holder = n
    return joined
