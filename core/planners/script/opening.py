"""How the cast and its things are before anything happens."""

from collections.abc import Sequence

from ...request.acting import name_of
from ...work import Work
from . import places, sitting, things
from .beats import BeatKind, naming_line
from .production import BeatSlot, Production
from .refusals import refusing
from .slots import CARRYING


def open_scene(production: Production, slots: Sequence[BeatSlot]) -> Work[None]:
    """Measures what will be carried, and has each character begin as the script says."""
    for slot in slots:
        with naming_line(slot.beat.line):
            if slot.beat.kind in CARRYING and slot.beat.target not in production.things:
                production.things[slot.beat.target] = things.measure_thing(production, slot.beat.target)
    for actor in production.actors.values():
        for name in (name_of(carry.target) for carry in actor.holds):
            production.things.setdefault(name, things.measure_thing(production, name))
    placed = [slot for slot in slots if slot.beat.kind in (BeatKind.IS_AT, BeatKind.IS_SITTING)]
    production.leaving = {name for slot in placed for name in slot.beat.who}
    for slot in [*placed, *(slot for slot in slots if slot.beat.kind is BeatKind.IS_HOLDING)]:
        for name in slot.beat.who:
            with refusing(slots, slot, name):
                if slot.beat.kind is BeatKind.IS_HOLDING:
                    things.begin_holding(production, slot, production.actors[name])
                else:
                    begin = places.begin_at if slot.beat.kind is BeatKind.IS_AT else sitting.begin_seated
                    yield from begin(production, slot, production.actors[name])
                production.leaving.discard(name)
    for name, actor in production.actors.items():
        with refusing(slots, next(slot for slot in slots if slot.names(name)), name):
            yield from actor.enter()
