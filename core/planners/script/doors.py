"""Stages opening and closing doors."""

from collections.abc import Sequence

from ...arrays import norm, to_xy, to_xyz
from ...navigation.doors import AJAR
from ...path.path import make_path
from ...request.doors import CloseDoor, DoorCue, OpenDoor
from ...take.doorway import Doorway
from ...work import Work
from .actor import Actor
from .beats import BeatKind
from .places import find_destination
from .production import BeatSlot, Production
from .travel import find_origin, make_section, travel
from .ways import THERE, WaySection

BEFORE_DOOR = (0.6, 1.0)  # metres, for a body of adult size: where the way to a door leads. The first is the better


def swing(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """Opens or closes a door from the side that the actor is on. One that is so already needs nothing."""
    door, opens = production.doors[slot.beat.target], slot.beat.kind is BeatKind.OPENS
    is_done = not door.bars_way and abs(door.ajar) > AJAR if opens else abs(door.ajar) <= AJAR
    section = make_section(production, slot, find_origin(production, actor))
    if not is_done:
        section = _lead_to_door(production, actor, section, slot.beat.target, OpenDoor if opens else CloseDoor)
    if slot.flows_on:
        production.under_way.append(section)
    elif production.under_way or not is_done:
        yield from travel(
            production, slot, actor, section, after=None if production.under_way else max(slot.start, door.since)
        )
    return max(slot.start, actor.free)


def open_for_company(production: Production, slot: BeatSlot, actors: Sequence[Actor]) -> Work[None]:
    """Has the nearest of those who are to go somewhere together open each shut door on their way there."""
    if not any(door.bars_way for door in production.doors.values()):
        return
    if slot.beat.target:
        stops = [(yield from find_destination(production, slot, actors[0], slot.beat.target))[0]]
    else:
        stops = list(production.setting.read_curve(slot.beat.curve).points[[0, -1]])
    for actor in actors:
        if norm(stops[-1] - actor.place) < THERE * actor.size:
            continue
        way = make_path((yield from production.floor_of(actor).find_way([actor.place, *stops])))
        for _, name in production.list_barring_doors(way):
            opener = min(actors, key=lambda each: norm(each.place - production.doors[name].leaf.hinge))
            aside = BeatSlot(slot.beat, slot.seed, slot.start, has_travelled=True)
            section = _lead_to_door(production, opener, WaySection(None, opener.place), name, OpenDoor)
            yield from travel(production, aside, opener, section)


def _lead_to_door(
    production: Production, actor: Actor, section: WaySection, name: str, kind: type[DoorCue]
) -> WaySection:
    """The section, bound for the actor's side of a door. The cue takes over from there."""
    leaf, origin = production.doors[name].leaf, find_origin(production, actor)
    origin = origin if section.drawn is None else section.drawn[-1]
    doorway = Doorway(leaf, actor.performer.body, 1 if leaf.to_doorway(to_xy(origin)).imag > 0 else -1)
    goals = [to_xyz(doorway.to_world(doorway.lane + 1j * actor.size * depth), leaf.hinge[2]) for depth in BEFORE_DOOR]
    goal = goals[0] if abs(to_xy(goals[0] - origin)) > 1.3 * THERE * actor.size else goals[1]
    return section._replace(goal=goal, swing=production.make_door_cue(kind, name))
