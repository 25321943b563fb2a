"""What it means to go to a thing, and stages going there."""

import numpy as np

from ...arrays import Array, Z, to_xy, to_xyz
from ...navigation.seats import sample_outline
from ...work import Work
from .actor import Actor
from .floor import Goal
from .production import BeatSlot, Production
from .travel import find_stand, make_section, travel
from .ways import WayEnd

# Metres, for a body of adult size. Of three: the least, the best and the most.
BY_PERSON = (0.7, 1.1, 2.5)
BY_THING = (0.0, 0.55, 2.5)
ON_MARK = (0.0, 0.0, 2.0)
FLAT = 0.25  # the height of what is walked onto, as a rug or a stage is
ROOMY = 2.0  # the width of a higher thing that is, if it can be
OFF_FLOOR = 0.6  # from which a mark is something to stand before
CHEST = 1.2

OUTLINE_POINTS = 200  # at most
FACED = np.radians(50)  # within which one who has come to a thing does not turn to it


def locate(production: Production, name: str) -> Array:
    """The point at which anything is looked at, once all that has been staged is over."""
    if actor := production.actors.get(name):
        return actor.trail.eyes[-1]
    if holder := production.find_holder(name):
        return holder.place + CHEST * holder.size * Z
    return production.things[name].middle if name in production.things else production.setting.locate(name).middle


def make_goal(production: Production, actor: Actor, name: str) -> Work[Goal]:
    """A mark on the floor is stood on, and so is a rug. Anything else is stood before."""
    size, floor = max(actor.size, actor.size**0.5), production.floor_of(actor)
    if other := production.actors.get(name) or production.find_holder(name):
        return Goal.at(
            other.name, (other.place + CHEST * other.size * Z)[None], np.multiply(BY_PERSON, max(size, other.size))
        )
    if thing := production.things.get(name):
        return Goal.at(name, thing.middle[None], np.multiply(BY_THING, size) + thing.reach)
    landmark = production.setting.locate(name)
    if not len(landmark.faces):
        (under,) = yield from floor.set_down(landmark.origin[None])
        is_mark = landmark.origin[2] - under[2] < OFF_FLOOR * size
        return Goal.at(name, landmark.origin[None], np.multiply(ON_MARK if is_mark else BY_THING, size))
    low, high = landmark.faces.min(axis=(0, 1)), landmark.faces.max(axis=(0, 1))
    top = to_xyz(to_xy(landmark.middle), high[2])
    (under,) = yield from floor.set_down(top[None])
    is_floor = (high[2] - low[2] < FLAT * size or (high - low)[:2].min() > ROOMY * size) and not np.isnan(under[2])
    if is_floor and (yield from floor.can_walk(actor.place, under)):
        return Goal.at(name, under[None], np.multiply(ON_MARK, size), landmark.parts)
    outline = sample_outline(landmark.faces, size)
    points = to_xyz(outline[:: 1 + len(outline) // OUTLINE_POINTS], min(landmark.middle[2], low[2] + CHEST * size))
    return Goal.at(name, points, np.multiply(BY_THING, size), landmark.parts)


def find_destination(
    production: Production, slot: BeatSlot, actor: Actor, name: str
) -> Work[tuple[Array, float | None]]:
    """Where one who goes to a thing ends, and the way to it from there, unless it is a mark."""
    goal = yield from make_goal(production, actor, name)
    stand = yield from find_stand(production, slot, actor, goal)
    if goal.best:
        return stand, float(np.angle(to_xy(goal.find_nearest(stand) - stand)))
    is_on_it = abs(to_xy(goal.points[0] - stand)) < 1.5 * actor.member.build.cell
    return (to_xyz(to_xy(goal.points[0]), stand[2]) if is_on_it else stand), None


def begin_at(production: Production, slot: BeatSlot, actor: Actor) -> Work[None]:
    actor.place, facing = yield from find_destination(production, slot, actor, slot.beat.target)
    actor.heading = actor.heading if facing is None else facing
    actor.seat = actor.lead_in = None


def go(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    if slot.beat.target:
        stand, facing = yield from find_destination(production, slot, actor, slot.beat.target)
    else:
        stand, facing = production.setting.read_curve(slot.beat.curve).points[-1], None
    section = make_section(production, slot, stand)._replace(is_loose=facing is not None)
    if slot.flows_on:
        production.under_way.append(section)
    else:
        yield from travel(production, slot, actor, section, WayEnd(facing, FACED, due=slot.find_due()))
    return max(slot.start, actor.free)
