"""Finds free space on which to put a thing down."""

import numpy as np

from ...arrays import Array, Z, cross, norm, to_xy, to_xyz
from ...errors import StridepathError
from ...request.acting import name_of
from ...request.aims import FINGER_ROOM
from ...request.holds import BOTH_HANDS
from .actor import Actor
from .handwork import LAP
from .production import Production, Thing
from .travel import find_origin

# Metres, for a body of adult size.
TOPS = (0.55, 1.3)  # over the floor: the heights of what a thing is put on unasked, which a seat is under
NEARBY = 3.0  # that a thing is taken to such a top
NEARBY_LADEN = 1.0  # and one that takes both hands
ON_FLOOR = 0.5  # before the feet

TOP_POINTS = 300  # at most, that a stand is sought for


def find_free_places(production: Production, actor: Actor, thing: Thing, onto: str) -> tuple[str, Array]:
    """What a thing is put on, and the (n, 3) places of that on which it can stand clear of all else.

    With no name it is the nearest top that has room, or else the floor before the actor.
    """
    here = find_origin(production, actor)
    if onto in production.actors or onto == name_of(thing.carry.target):
        raise StridepathError(f"{name_of(thing.carry.target)!r} cannot be put on {onto!r}. Choose a table or a mark")
    if under := production.things.get(onto):
        return onto, (under.middle + under.carry.height * Z)[None]
    is_wide = thing.carry.hold(actor.performer.body).kind == BOTH_HANDS
    for name in [onto] if onto else _list_tops(production, actor, here, NEARBY_LADEN if is_wide else NEARBY):
        try:
            places = _list_free_places(production, actor, thing, name)
        except StridepathError:
            if onto:
                raise
            continue
        if len(places):
            places = places[np.argsort(norm(places - here), kind="stable")]
            return name, np.r_[places[: TOP_POINTS // 2], places[TOP_POINTS // 2 :: 1 + 2 * len(places) // TOP_POINTS]]
    if onto:
        raise StridepathError(f"{onto!r} has no free space left for {name_of(thing.carry.target)!r}")
    around = (thing.reach + ON_FLOOR * actor.size) * np.exp(
        1j * (actor.heading + np.radians([0, 45, -45, 90, -90, 180]))
    )
    places = here + to_xyz(around)
    return "the floor", places[
        production.floor_of(actor).can_see(np.tile(here + LAP * Z, (len(places), 1)), places + LAP * Z)
    ]


def _list_free_places(production: Production, actor: Actor, thing: Thing, name: str) -> Array:
    top = production.setting.find_top(name, thing.reach)
    places = production.setting.locate(name).origin[None] if top is None else np.array(top.points)
    for other_name, other in production.things.items():
        if other is not thing and not production.find_holder(other_name):
            is_beside = np.abs(to_xy(places - other.middle)) < thing.reach + other.reach + FINGER_ROOM
            places = places[~is_beside | (np.abs(places[:, 2] - other.foot[2]) > LAP)]
    for sitter in production.actors.values():
        if sitter.seat and sitter.seat.seat_name == name:
            places = places[np.abs(to_xy(places - sitter.place)) > thing.reach + (LAP + FINGER_ROOM) * sitter.size]
    return places


def _list_tops(production: Production, actor: Actor, here: Array, nearby: float) -> list[str]:
    """The things near a point that have a level face at a table's height, the nearest first."""
    near = production.still.firm(actor.size).crop(here - nearby * actor.size, here + nearby * actor.size)
    rise = near.low[:, 2] - here[2]
    a, b, c = near.faces.swapaxes(0, 1)
    is_top = (near.high[:, 2] - near.low[:, 2] < FINGER_ROOM / 4) & (norm(cross(b - a, c - a)) > 0)
    is_top &= (rise > TOPS[0] * actor.size) & (rise < TOPS[1] * actor.size)
    apart = np.abs(to_xy(np.clip(here, near.low, near.high) - here))
    rows = np.flatnonzero(is_top)
    return list(dict.fromkeys(near.names[owner] for owner in near.owners[rows[np.argsort(apart[rows], kind="stable")]]))
