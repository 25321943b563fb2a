"""Stages what hands do: picking things up, putting them down on free space, and touching them."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, X, Z, to_xy, to_xyz, wrap
from ...body.hands import find_hands
from ...errors import StridepathError
from ...path.path import make_path
from ...pose.acting.reach import AT_A_PINCH
from ...request.acting import Carry, Reach, name_of
from ...request.aims import Point
from ...request.cues import LAST_FRAME
from ...take.reaching import TOES
from ...take.strain import StandingPlace
from ...work import Work
from ..paired.act import as_place
from .actor import Actor
from .handwork import LAP, LEAVING, choose_hand, make_hand_goal, reach_for
from .places import CHEST
from .production import BeatSlot, Production, Thing
from .tops import TOP_POINTS, find_free_places
from .travel import find_origin

TOUCH = 0.4  # seconds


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
        actor.holds += (replace(carry, hand=choose_hand(slot, actor, carry, 0.0), frames=frames),)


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
    choose_hand(slot, actor, carry, 0.0)  # so that full hands are refused before any walk
    goal = make_hand_goal(actor, name, thing.middle[None], carry.radius)
    goal = goal._replace(square=carry.hold(actor.performer.body).best_approach)
    place, frame, leaving = yield from reach_for(production, slot, actor, goal, 0 if is_whole_beat else None)
    frame = max(frame, thing.since + actor.count_frames(LEAVING[1]))
    toward = float(np.angle(to_xy(place - actor.place)))
    carry = replace(carry, approach=round(toward, 2), frames=(frame, LAST_FRAME))
    actor.holds += (replace(carry, hand=choose_hand(slot, actor, carry, float(wrap(toward - actor.heading)))),)
    actor.free = frame + leaving
    return actor.free


def put_down(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    name, thing = slot.beat.target, production.things[slot.beat.target]
    yield from fetch(production, slot, actor)
    onto, places = find_free_places(production, actor, thing, slot.beat.other)
    goal = make_hand_goal(actor, onto, places + thing.carry.height * Z, thing.carry.radius)
    middle, frame, leaving = yield from reach_for(production, slot, actor, goal, 0)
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
    goal = make_hand_goal(actor, name, *_list_places_to_touch(production, actor, name))
    place, frame, leaving = yield from reach_for(production, slot, actor, goal, held)
    side = choose_hand(slot, actor, None, float(wrap(np.angle(to_xy(place - actor.place)) - actor.heading)))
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
