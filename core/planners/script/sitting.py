"""Stages sitting down and standing up."""

import numpy as np

from ...arrays import to_xyz
from ...work import Work
from .actor import Actor
from .production import BeatSlot, Production
from .seat_stands import choose_seat, find_stand_by_seat
from .travel import find_origin, make_section, travel
from .ways import WayEnd, WaySection

STRAIGHTENING = 0.8  # seconds, from halfway up


def begin_seated(production: Production, slot: BeatSlot, actor: Actor) -> Work[None]:
    actor.seat = sit = yield from choose_seat(production, actor, slot.beat.target, actor.place)
    assert sit.faces is not None and sit.spot
    actor.place, actor.heading = to_xyz(sit.spot.edge, sit.faces[..., 2].min()), sit.spot.facing
    actor.lead_in = None


def sit_down(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """The beat ends once the actor is seated, or so many seconds later."""
    stays = actor.count_frames(slot.beat.seconds or 0)
    if not (actor.seat and actor.seat.seat_name == slot.beat.target) or production.under_way:
        origin = find_origin(production, actor)
        sit = yield from choose_seat(production, actor, slot.beat.target, origin)
        stand = yield from find_stand_by_seat(production, actor, sit, origin)
        arrival = WayEnd(seat=sit, due=slot.find_due(stays))
        yield from travel(production, slot, actor, make_section(production, slot, stand), arrival)
    return max(slot.start, actor.free) + stays


def stand_up(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """One who is standing already has nothing to do."""
    if actor.seat and slot.flows_on:
        production.under_way.append(WaySection(slot, actor.place))
    elif actor.seat:
        yield from rise(production, slot, actor, slot.find_due())
        if slot.beat.frame is None:
            return max(slot.start, _find_upright_frame(actor))
    return max(slot.start, actor.free)


def _find_upright_frame(actor: Actor) -> int:
    """The frame of its last move on which it is on its feet. The others need not wait while it pushes its chair in."""
    stint = actor.stints[-1]
    heights = actor.performer.body.hips(stint.result.motion.positions)[:, 2]
    low = np.flatnonzero(heights < heights[-1] - (heights[-1] - heights[0]) / 2)
    return min(stint.first + int(low.max(initial=0)) + actor.count_frames(STRAIGHTENING), stint.last)


def rise(production: Production, slot: BeatSlot, actor: Actor, due: int | None = None) -> Work[None]:
    """Has an actor who sits stand by its seat."""
    if actor.seat:
        yield from travel(production, slot, actor, WaySection(None, actor.place), WayEnd(due=due))
