"""Stages what hands do: picking things up, putting them down on free space, and touching them."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, X, Z, cross, norm, to_xy, to_xyz, wrap
from ...body.hands import find_hands
from ...errors import StridepathError
from ...path.path import make_path
from ...pose.acting.reach import AT_A_PINCH
from ...request.acting import Carry, Reach, name_of
from ...request.aims import FINGER_ROOM, Point
from ...request.cues import LAST_FRAME
from ...request.holds import BOTH_HANDS
from ...take.reaching import TOES, list_easy_distances
from ...take.strain import HandTask, StandingPlace
from ...work import Work
from ..paired.act import as_place
from .actor import Actor
from .floor import Goal
from .places import CHEST
from .production import BeatSlot, Production, Thing
from .travel import find_origin, find_stand, make_section, travel, turn_to
from .ways import WayEnd

# Seconds. Of two, the second is for one who stoops.
REACHING = (0.9, 1.15)  # until the hand is there
LEAVING = (0.55, 1.1)  # after that, until the body is free to go
TOUCH = 0.4
# Shares of the arm's length.
AT_HAND = 1.2  # over the floor from the hips, within which no step is taken
FROM_SEAT = 1.5
FURTHEST = 1.65
# Metres, for a body of adult size.
TOPS = (0.3, 1.3)  # over the floor: the heights of what a thing is put on, unasked
NEARBY = 4.0
ON_FLOOR = 0.5  # before the feet
LAP = 0.3

AHEAD = np.radians(35)  # within which a thing needs no turn
SEATED_REACH = np.radians(100)
OTHER_HAND = np.radians(15)  # to the left, from where that hand is used
TOP_POINTS = 300  # at most, that a stand is sought for


def measure_thing(production: Production, name: str) -> Thing:
    setting, who = production.setting, next(iter(production.actors))
    carry = setting.aim(Carry(setting.find(name)), make_path([0 * X, X]), who)
    assert isinstance(carry, Carry) and carry.aim
    first = production.clock.frame_start
    return Thing(carry, carry.aim.at(np.array([first], np.int64), np.zeros((1, 3)))[0].round(5), first)


def begin_holding(production: Production, slot: BeatSlot, actor: Actor) -> None:
    name, thing = slot.beat.target, production.things[slot.beat.target]
    if production.find_holder(name) is not actor:
        _check_is_free(production, actor, name)
        carry = replace(thing.carry, aim=Point(as_place(thing.middle)), approach=actor.heading)
        frames = -LAST_FRAME, LAST_FRAME
        actor.holds += (replace(carry, hand=_choose_hand(slot, actor, carry, 0.0), frames=frames),)


def pick_up(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    if production.find_holder(slot.beat.target) is actor:
        raise StridepathError(f"{actor.name} is holding {slot.beat.target!r} already")
    return fetch(production, slot, actor, is_whole_beat=True)


def fetch(production: Production, slot: BeatSlot, actor: Actor, is_whole_beat: bool = False) -> Work[int]:
    """Has the actor pick up the beat's thing, unless it holds it. Returns the frame from which it is free."""
    name, thing = slot.beat.target, production.things[slot.beat.target]
    if production.find_holder(name) is actor:
        return actor.free
    _check_is_free(production, actor, name)
    toward = float(np.angle(to_xy(thing.middle - find_origin(production, actor))))
    carry = replace(thing.carry, aim=Point(as_place(thing.middle)), approach=toward)
    _choose_hand(slot, actor, carry, 0.0)  # so that full hands are refused before any walk
    goal = _make_goal(actor, name, thing.middle[None], carry.radius)
    goal = goal._replace(square=carry.hold(actor.performer.body).best_approach)
    place, frame, leaving = yield from _reach_for(production, slot, actor, goal, 0 if is_whole_beat else None)
    frame = max(frame, thing.since + actor.count_frames(LEAVING[1]))
    toward = float(np.angle(to_xy(place - actor.place)))
    carry = replace(carry, approach=round(toward, 2), frames=(frame, LAST_FRAME))
    actor.holds += (replace(carry, hand=_choose_hand(slot, actor, carry, float(wrap(toward - actor.heading)))),)
    actor.free = frame + leaving
    return actor.free


def put_down(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    name, thing = slot.beat.target, production.things[slot.beat.target]
    yield from fetch(production, slot, actor)
    onto, places = _find_free_places(production, actor, thing, slot.beat.other)
    goal = _make_goal(actor, onto, places + thing.carry.height * Z, thing.carry.radius)
    middle, frame, leaving = yield from _reach_for(production, slot, actor, goal, 0)
    carry = next(each for each in actor.holds if name_of(each.target) == name)
    assert carry.frames
    base = as_place(middle - thing.carry.height * Z)
    actor.holds = tuple(each for each in actor.holds if each is not carry)
    actor.cues.append(replace(carry, to=base, landing=Point(base), frames=(carry.frames[0], frame)))
    thing.carry, thing.middle, thing.since = _turn_as_put(actor, carry, thing.carry, middle), middle, frame
    return frame + leaving


def _turn_as_put(actor: Actor, held: Carry, measured: Carry, middle: Array) -> Carry:
    """The thing as it stands once it is put down, which is square to the arms that leave it there."""
    body, hold = actor.performer.body, held.hold(actor.performer.body)
    if held.shape is None or held.shape.yaw is None or hold.square_on is None:
        return measured
    standing = StandingPlace(body, actor.place, actor.heading)
    shoulder = np.mean([standing.shoulder(side) for side in held.sides(body)], axis=0)
    yaw = np.angle(to_xy(middle - shoulder)) - hold.is_at_side * find_hands(body)[held.hand].outward * np.pi / 2
    return replace(measured, shape=held.shape._replace(yaw=round(float(held.shape.yaw + yaw - hold.square_on), 2)))


def touch(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """A character is touched on the shoulder, and a mesh on its nearest part."""
    name, held = slot.beat.target, actor.count_frames(slot.beat.seconds or TOUCH)
    goal = _make_goal(actor, name, *_list_places_to_touch(production, actor, name))
    place, frame, leaving = yield from _reach_for(production, slot, actor, goal, held)
    side = _choose_hand(slot, actor, None, float(wrap(np.angle(to_xy(place - actor.place)) - actor.heading)))
    is_small = name not in production.actors and np.ptp(goal.points, axis=0).max() < AT_A_PINCH * actor.size
    pose, frames = "point" if is_small else "open", (frame, frame + held)
    actor.cues.append(Reach(as_place(place), hand=side, pose=pose, frames=frames, aim=Point(as_place(place))))
    if other := production.actors.get(name):
        other.free = max(other.free, frame + held)
    return frame + held + leaving


def _list_places_to_touch(production: Production, actor: Actor, name: str) -> tuple[Array, float]:
    """Their (n, 3) points, and the metres by which the thing stands out round them."""
    if other := production.actors.get(name) or production.find_holder(name):
        body, rest = other.performer.body, other.performer.body.skeleton.rest
        offsets = rest[[body.arm(side).top for side in "LR"] if body.has_arms else [body.chest]] - rest[body.head]
        eyes = other.trail.eyes[-1]
        return to_xyz(
            to_xy(eyes) + to_xy(offsets) * np.exp(1j * other.heading), eyes[2] + offsets[:, 2]
        ), TOES * other.size * 2 / 3
    if thing := production.things.get(name):
        return (thing.middle + thing.carry.height * Z)[None], thing.carry.radius
    landmark = production.setting.locate(name)
    if not len(landmark.faces):
        return landmark.origin[None], 0.0
    faces = landmark.faces[:: 1 + len(landmark.faces) // TOP_POINTS]
    shares = np.array([(a, b, 6 - a - b) for a in range(1, 5) for b in range(1, 6 - a)]) / 6
    points = np.einsum("sk,fkc->fsc", shares, faces).reshape(-1, 3)
    handy = landmark.faces[..., 2].min() + CHEST * actor.size
    off = np.abs(points[:, 2] - min(handy, points[:, 2].max()))
    points = points[off <= off.min() + LAP * actor.size / 2]
    return points[:: 1 + len(points) // TOP_POINTS], 0.0


def _check_is_free(production: Production, actor: Actor, name: str) -> None:
    if holder := production.find_holder(name):
        raise StridepathError(f"{holder.name} is holding {name!r}. Write '{holder.name} gives {name} to {actor.name}.'")


def _choose_hand(slot: BeatSlot, actor: Actor, carry: Carry | None, bearing: float) -> str:
    """The free hand for a thing that lies so many radians to the left. With no `carry`, a full one will do."""
    body, full = actor.performer.body, actor.list_full_hands()
    sides = slot.beat.hand or ("LR" if bearing > OTHER_HAND or slot.spares_right_hand else "RL")
    free = [side for side in sides if side not in full]
    loads = [*actor.holds, *([carry] if carry else [])]
    is_wide = len(loads) > 1 and any(
        each.hold(body).kind == BOTH_HANDS or each.radius > AT_A_PINCH * actor.size for each in loads
    )
    if carry and (is_wide or not free):
        wanted, held = name_of(carry.target), name_of(actor.holds[0].target)
        raise StridepathError(f"{actor.name} has no hand free for {wanted!r}. Put {held!r} down first")
    return [*free, *sides][0]


def _measure_arm(actor: Actor) -> float:
    if not (hands := find_hands(actor.performer.body)):
        raise StridepathError(f"This needs hands, and {actor.name} has none")
    return min(hand.arm_length for hand in hands.values())


def _make_goal(actor: Actor, name: str, points: Array, radius: float) -> Goal:
    least, furthest = radius + TOES * actor.size, FURTHEST * _measure_arm(actor)
    height = (points[0, 2] - actor.place[2]) % (2 * CHEST)  # on another storey it is only a guess
    best = max(float(list_easy_distances(actor.performer.body, height, 1)[0]), least)
    return Goal(name, points, least, best, max(furthest, best + actor.member.build.cell), frozenset([name]))


def _reach_for(
    production: Production, slot: BeatSlot, actor: Actor, goal: Goal, held: int | None
) -> Work[tuple[Array, int, int]]:
    """Brings the actor within reach of one of a goal's points, which it keeps a hand on for `held` frames.

    Returns the point, the frame on which the hand is there, and the frames that leaving it takes.
    With `held` None, the beat goes on to something else, and any frame of its own is for that.
    """
    here = find_origin(production, actor)
    place = _find_place_at_hand(actor, goal, here, bool(actor.seat) and not production.under_way)
    if place is None or (slot.beat.curve and not slot.has_travelled):
        stand = yield from find_stand(production, slot, actor, goal)
        place = _find_handiest(goal, stand)
        due = None if held is None else slot.find_due(held + sum(_time_reach(actor, stand, place)))
        arrival = WayEnd(float(np.angle(to_xy(place - stand))), AHEAD, due=due)
        yield from travel(production, slot, actor, make_section(production, slot, stand), arrival)
    elif production.under_way or not actor.seat:
        yield from turn_to(production, slot, actor, float(np.angle(to_xy(place - here))), AHEAD)
    reaching, leaving = _time_reach(actor, actor.place, place)
    frame = max(slot.start, actor.free) + reaching
    due = None if held is None else slot.find_due(held + leaving)
    return place, frame if due is None else max(frame, due), leaving


def _find_handiest(goal: Goal, stand: Array) -> Array:
    """Of a goal's points, the nearest that leaves room for the feet."""
    apart = np.abs(to_xy(goal.points - stand))
    return goal.points[np.where(apart >= goal.least - FINGER_ROOM, apart, 1e3 - apart).argmin()]


def _find_place_at_hand(actor: Actor, goal: Goal, here: Array, is_seated: bool) -> Array | None:
    """One of a goal's points that needs no step from here, if it has any."""
    offsets, rise = to_xy(goal.points - here), goal.points[:, 2] - here[2]
    apart, off = np.abs(offsets), np.abs(wrap(np.angle(offsets) - actor.heading))
    fits = (apart >= goal.least) & (rise > -LAP * actor.size) & (rise < 2 * CHEST * actor.size)
    if is_seated:
        fits &= (
            (apart < FROM_SEAT * _measure_arm(actor))
            & (off < SEATED_REACH)
            & (rise > LAP * actor.size)
            & (rise < CHEST * actor.size)
        )
    else:
        fits &= (apart < AT_HAND * _measure_arm(actor)) & (actor.seat is None)
        if goal.square is not None:
            fits &= np.abs(wrap(2 * (np.angle(offsets) - goal.square))) < 2 * AHEAD
    return goal.points[np.where(fits, apart + LAP * off, np.inf).argmin()] if fits.any() else None


def _time_reach(actor: Actor, stand: Array, place: Array) -> tuple[int, int]:
    """The frames in which a hand gets to a place from a stand, and in which the body is free again."""
    standing = StandingPlace(actor.performer.body, stand, float(np.angle(to_xy(place - stand))))
    stoops = standing.stoops_to(HandTask(Reach(), place))
    return actor.count_frames(REACHING[stoops]), actor.count_frames(LEAVING[stoops])


def _find_free_places(production: Production, actor: Actor, thing: Thing, onto: str) -> tuple[str, Array]:
    """What a thing is put on, and the (n, 3) places of that on which it can stand clear of all else.

    With no name it is the nearest top that has room, or else the floor before the actor.
    """
    here = find_origin(production, actor)
    if onto in production.actors or onto == name_of(thing.carry.target):
        raise StridepathError(f"{name_of(thing.carry.target)!r} cannot be put on {onto!r}. Choose a table or a mark")
    if under := production.things.get(onto):
        return onto, (under.middle + under.carry.height * Z)[None]
    for name in [onto] if onto else _list_tops(production, actor, here):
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


def _list_tops(production: Production, actor: Actor, here: Array) -> list[str]:
    """The things near a point that have a level face at a table's height, the nearest and the highest first."""
    near = production.still.firm(actor.size).crop(here - NEARBY * actor.size, here + NEARBY * actor.size)
    rise = near.low[:, 2] - here[2]
    a, b, c = near.faces.swapaxes(0, 1)
    is_top = (near.high[:, 2] - near.low[:, 2] < FINGER_ROOM / 4) & (norm(cross(b - a, c - a)) > 0)
    is_top &= (rise > TOPS[0] * actor.size) & (rise < TOPS[1] * actor.size)
    apart = np.abs(to_xy(np.clip(here, near.low, near.high) - here)) + 2 * np.maximum(CHEST / 2 * actor.size - rise, 0)
    rows = np.flatnonzero(is_top)
    return list(dict.fromkeys(near.names[owner] for owner in near.owners[rows[np.argsort(apart[rows], kind="stable")]]))
