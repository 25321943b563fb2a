"""Where the things that a character carries are, read from its hands."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Z, norm
from ...body.body import Body
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.acting import Carry
from ...request.aims import Aim, Place, Point
from ...request.cues import BaseCue
from ...request.holds import PropHold
from ...request.waypoints import SAME_PLACE


class PlayedTake(NamedTuple):
    """A take, or a part of one, with a row for each scene frame."""

    body: Body
    motion: Motion
    frame: Array
    distance: Array
    cues: Sequence[BaseCue]


class PropGrip(NamedTuple):
    """One spell of holding a thing."""

    hand: str
    first: int  # scene frames
    last: int
    metres: float  # along the curve, on the last
    left_at: Place | None  # where its middle is put down, if it is
    hold: PropHold | None = None


class PropTrack(NamedTuple):
    """Where one carried thing is, and how it is turned, on every frame of a take."""

    thing: Any
    home: Array  # where its middle was at first
    middles: Array  # (frames, 3)
    turns: Array  # (frames, 4), from how it stood at first
    first: int  # the rows through which it may move
    last: int
    grips: list[PropGrip]


def carries_in_order(played: PlayedTake) -> list[tuple[Carry, slice]]:
    """The carries that happen, with their rows, the earliest first."""
    carries = [(cue, cue.held_rows(played.frame, played.distance)) for cue in played.cues if isinstance(cue, Carry)]
    return sorted(((cue, rows) for cue, rows in carries if rows.stop), key=lambda each: each[1].start)


def locate_in_hand(played: PlayedTake, cue: Carry, rows: slice | Array) -> tuple[Array, Array]:
    """Where the thing's middle is on these rows if it is held, and how the axes of its hold are turned."""
    carriers = cue.carriers(played.body, played.cues, played.frame, played.distance)
    return cue.locate_in_hand(played.body, played.motion[rows], carriers[rows])


def time_carries_by_hands(played: PlayedTake) -> PlayedTake:
    """Has each Carry pick up and put down, at its stops, on the frames when the hand is there.

    Kept frames have no other record of when that is.
    """
    cues = list(played.cues)
    left_at: dict[object, Aim] = {}
    carries = [(n, cue) for n, cue in enumerate(cues) if isinstance(cue, Carry) and cue.along]
    for n, cue in sorted(carries, key=lambda each: each[1].along or ()):
        assert cue.aim and cue.along
        begins, ends = -np.inf, np.inf
        at_first, at_last = (np.abs(played.distance - metres) <= SAME_PLACE for metres in cue.along)
        is_own = played.frame >= (cue.not_before or -np.inf)
        if (at_first & is_own).sum() > 1 and not (cue.taken or cue.is_held_from_start(at_first)):
            begins, _ = _find_nearest_frame(played, cue, at_first & is_own, left_at.get(cue.target, cue.aim), 0)
        if cue.landing and (rows := at_last & is_own & (played.frame > begins)).sum() > 1:
            ends, left_at[cue.target] = _find_nearest_frame(played, cue, rows, cue.landing, cue.height)
        cues[n] = replace(cue, within=(begins, ends))
    return played._replace(cues=cues)


def _find_nearest_frame(played: PlayedTake, cue: Carry, rows: Array, aim: Aim, height: float) -> tuple[int, Point]:
    """The scene frame, of these rows, on which the hand has the thing nearest to `height` over an aim, and where."""
    middles, _ = locate_in_hand(played, cue, rows)
    best = norm(aim.at(played.frame[rows], middles) + height * Z - middles).argmin()
    return int(played.frame[rows][best]), Point(tuple(middles[best].tolist()))


def track_props(played: PlayedTake) -> list[PropTrack]:
    """Reads the track of each carried thing from the hands that hold it."""
    count = len(played.motion)
    found: dict[object, PropTrack] = {}
    for cue, rows in carries_in_order(played):
        assert cue.aim
        middles, turns = locate_in_hand(played, cue, rows)
        if cue.target not in found:
            home = middles[0] if cue.in_hand else cue.aim.at(played.frame[rows][:1], middles[:1])[0]
            at_rest = np.tile(home, (count, 1)), quat.identity(count)
            found[cue.target] = PropTrack(cue.target, home, *at_rest, rows.start, rows.start, [])
        thing = found[cue.target] = found[cue.target]._replace(last=rows.stop - 1)
        thing.middles[rows] = middles
        hold, stood = cue.hold(played.body), turns[0]
        if hold.square_on is not None and not rows.start and not cue.in_hand:  # it begins as if it had been picked up
            stood = quat.about(Z, hold.square_on)
        thing.turns[rows] = quat.multiply(quat.delta(stood, turns), thing.turns[rows.start])
        thing.middles[rows.stop :], thing.turns[rows.stop :] = thing.middles[thing.last], thing.turns[thing.last]
        first, last = played.frame[rows][[0, -1]].tolist()
        left_at = tuple(middles[-1].tolist()) if cue.is_let_go else None
        thing.grips.append(PropGrip(cue.hand, first, last, float(played.distance[thing.last]), left_at, hold))
    return list(found.values())
