"""Where on a seat an actor sits, and where its way to that seat ends or its way from it begins."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, X, Z, norm, to_xy, to_xyz, unit
from ...errors import StridepathError
from ...navigation.posts import measure_gaps
from ...navigation.seats import SeatSpot, sample_outline
from ...path.ground import make_level_ground
from ...path.path import make_path
from ...request.seats import Sit
from ...request.shot import Shot
from ...take.seats import choose_spot, plan_seat
from ...work import Work, ready
from .actor import Actor
from .floor import TURNING_ROOM, Goal, explain_no_stand
from .memory import digest
from .production import Production

# Metres, for a body of adult size.
ON_SEAT = 0.1  # from the middle of its edge
FURTHEST = 1.8  # from where the walk to it ends
NO_STEP = 0.035  # so short a way is not walked
OVER_TABLE = 0.9
SIDE_BY_SIDE = 0.62  # between the hips of two on one seat
SHARED = 0.5  # and the least that will do


def find_seat_spot(production: Production, actor: Actor, sit: Sit, coming: Array) -> Work[SeatSpot]:
    """The spot of a seat that one who comes from a point would take."""
    assert sit.faces is not None
    floor = float(sit.faces[..., 2].min())
    start = to_xyz(to_xy(coming), floor)
    shot = Shot(make_path([start, start + X]), make_level_ground(floor), production.clock)
    key = digest("spot", actor.member.identity, sit.faces, sit.near, sit.toward, start)
    return production.memory.recall(
        key, lambda: ready(choose_spot(shot, replace(sit, at=0.0), actor.performer.body)[0])
    )


def choose_seat(production: Production, actor: Actor, name: str, coming: Array) -> Work[Sit]:
    """The cue to sit on a seat, on the part that is nearest to a point and that nobody else has."""
    sit = production.setting.aim(Sit(0.0, production.setting.find(name)), make_path([coming, coming + X]), actor.name)
    assert isinstance(sit, Sit) and sit.faces is not None
    sitters = [other for other in production.list_others(actor) if other.seat and other.seat.seat_name == name]
    taken, outline = np.array([to_xy(other.place) for other in sitters], complex), sample_outline(sit.faces, actor.size)
    wanted = [complex(to_xy(coming))]
    for other in sitters:  # beside whoever is there, or else as far from them as can be
        across = 1j * np.exp(1j * other.heading) * SIDE_BY_SIDE * max(actor.size, other.size)
        wanted += sorted(
            (complex(to_xy(other.place) + side * across) for side in (1, -1)), key=lambda at: abs(at - wanted[0])
        )
    wanted += [complex(outline[np.abs(outline[:, None] - taken).min(axis=1).argmax()])] if sitters else []
    for near in wanted[bool(sitters) :]:
        toward = complex(np.exp(1j * sitters[0].heading)) if sitters else None
        spot = yield from find_seat_spot(production, actor, replace(sit, near=near, toward=toward), coming)
        if (np.abs(((taken - spot.edge) / spot.forward).imag) >= SHARED * actor.size).all():
            return replace(sit, near=spot.edge, toward=spot.forward, spot=spot)
    raise StridepathError(f"{sitters[0].name} is sitting on {name!r}, and it has no room for {actor.name} too")


def find_access(production: Production, actor: Actor, sit: Sit, other_end: Array) -> Work[Array]:
    """The point from which a Sit takes its seat, for one whose way is to or from another point."""
    assert sit.faces is not None and sit.near is not None and sit.toward is not None
    side = 1j * sit.toward * np.sign(((to_xy(other_end) - sit.near) / sit.toward).imag or 1)
    on_seat = to_xyz(sit.near + ON_SEAT * actor.size * (side - sit.toward), sit.faces[..., 2].min())
    path = make_path([on_seat, on_seat - to_xyz(ON_SEAT * actor.size * sit.toward)])
    shot = Shot(path, make_level_ground(on_seat[2]), production.clock, actor.holds)
    key = digest("access", actor.member.identity, sit, on_seat, actor.list_full_hands())
    return production.memory.recall(
        key, lambda: ready(plan_seat(actor.performer, shot, replace(sit, at=0.0), 0.0).place)
    )


def find_stand_by_seat(production: Production, actor: Actor, sit: Sit, other_end: Array) -> Work[Array]:
    """The point of open floor by a seat, on a way to or from another point. The Sit itself takes the last steps."""
    access = yield from find_access(production, actor, sit, other_end)
    goal = Goal(
        sit.seat_name, access[None] + OVER_TABLE * actor.size * Z, 0.0, 0.0, FURTHEST * max(actor.size, 1), sit.parts
    )
    for posts in (production.list_posts(actor), []):
        if (stand := (yield from production.floor_of(actor).find_stand(goal, other_end, posts))) is not None:
            return stand
    raise explain_no_stand(actor.name, goal)


def find_stand_on_rising(production: Production, actor: Actor, sit: Sit, seated: Array) -> Work[Array]:
    """Where one stands who only gets up: where the Sit leaves it, or else a step out, if it could not turn there."""
    floor, others = production.floor_of(actor), [other.place for other in production.list_others(actor)]
    toward = min(others, key=lambda place: float(norm(place - seated)), default=seated)
    access = yield from find_access(production, actor, sit, toward)
    stand = access + NO_STEP * actor.size * unit((access - seated) * [1, 1, 0])
    is_free = measure_gaps(production.list_posts(actor), stand[None], floor.build.height)[0] > floor.build.radius
    if is_free and (yield from floor.measure_room(stand[None]))[0] > TURNING_ROOM * actor.size:
        return stand
    return (yield from find_stand_by_seat(production, actor, sit, toward))
