"""Stages looks, turns and waits, and has whoever is idle attend to whoever acts nearby."""

from collections.abc import Iterable

import numpy as np

from ...arrays import X, norm, to_xy, wrap
from ...path.path import make_path
from ...request.acting import Look
from ...request.aims import Point
from ...work import Work, ready
from ..paired.act import as_place
from .actor import Actor
from .beats import OPENING, BeatKind, list_cast
from .places import locate
from .production import BeatSlot, Production
from .sitting import rise
from .travel import turn_to

# Seconds.
USUAL_LOOK = 2.0
TURNING_HEAD = 0.6  # from the beat's start until the eyes are there
NOTICING = (0.7, 1.2)  # likewise, for one who only looks on
SHORTEST_GLANCE = 0.3
SAMPLE = 0.5  # between the times at which one may be seen
EARSHOT = 7.0  # metres within which an adult attends to another
OVER_SHOULDER = np.radians(70)  # beyond which one who stands turns to look
FROM_SEAT = np.radians(110)  # and one who sits stands up to face a thing
FACED = np.radians(12)


def make_look(production: Production, actor: Actor, name: str, frames: tuple[int, int]) -> list[Look]:
    """A look at anything in the scene, if the actor has a head. It follows whoever or whatever moves."""
    if not actor.performer.body.neck:
        return []
    target = production.setting.find(name)
    if other := production.actors.get(name):
        return [Look(target, frames=frames, aim=other.eyes)]
    is_solid = name in production.things or len(production.setting.locate(name).faces)
    if is_solid and not production.setting.moves(name):
        return [Look(target, frames=frames, aim=Point(as_place(locate(production, name))))]
    look = production.setting.aim(Look(target, frames=frames), make_path([actor.place, actor.place + X]), actor.name)
    assert isinstance(look, Look)
    return [look]


def find_bearing(production: Production, actor: Actor, name: str) -> float:
    return float(np.angle(to_xy(locate(production, name) - actor.place)))


def look(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """One who stands turns to what is behind it."""
    bearing, holds_it = (
        find_bearing(production, actor, slot.beat.target),
        production.find_holder(slot.beat.target) is actor,
    )
    if not (actor.seat or holds_it) and abs(wrap(bearing - actor.heading)) > OVER_SHOULDER:
        yield from turn_to(production, slot, actor, bearing, OVER_SHOULDER)
    return look_in_passing(production, slot, actor)


def look_in_passing(production: Production, slot: BeatSlot, actor: Actor) -> int:
    first = max(slot.start, actor.frame)
    end = slot.beat.frame if slot.beat.seconds is None else None
    end = first + actor.count_frames(slot.beat.seconds or USUAL_LOOK) if end is None else max(end, first)
    frames = min(first + actor.count_frames(TURNING_HEAD), end), max(end, slot.beat.frame or end)
    actor.cues += make_look(production, actor, slot.beat.target, frames)
    return end


def face(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """One who sits turns only its head and chest, if that is enough."""
    if abs(wrap(find_bearing(production, actor, slot.beat.target) - actor.heading)) > FROM_SEAT:
        yield from rise(production, slot, actor)
    if not actor.seat:
        yield from turn_to(production, slot, actor, find_bearing(production, actor, slot.beat.target), FACED)
    first = max(slot.start + actor.count_frames(TURNING_HEAD), actor.free)
    end = first + actor.count_frames(slot.beat.seconds or 0)
    frames = max(first, actor.frame + actor.count_frames(TURNING_HEAD)), end + actor.count_frames(USUAL_LOOK / 2)
    actor.cues += make_look(production, actor, slot.beat.target, frames)
    return end


def wait(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    return ready(slot.start + actor.count_frames(slot.beat.seconds or 0))


def attend(production: Production, slots: Iterable[BeatSlot]) -> None:
    """Has everyone who is idle through these beats watch their subjects, while those are near and in sight."""
    for slot in slots:
        if slot.beat.kind in (*OPENING, BeatKind.WAITS, BeatKind.LOOKS):
            continue
        seen, cast = production.actors[slot.beat.who[0]], list_cast([slot.beat])
        for n, watcher in enumerate(production.actors.values()):
            if watcher.performer.body.neck and watcher.name not in cast:
                noticing = np.random.default_rng([slot.seed, n]).uniform(*NOTICING)
                first = max(slot.start, watcher.engaged, watcher.frame) + watcher.count_frames(noticing)
                watch(production, watcher, seen, first, slot.end)


def watch(production: Production, watcher: Actor, seen: Actor, first: int, last: int) -> None:
    """Has one who stays where it is watch another, from the first of these frames on which it can to the last."""
    if last - first < watcher.count_frames(SHORTEST_GLANCE) or not watcher.performer.body.neck:
        return
    frames = np.r_[np.arange(first, last, watcher.count_frames(SAMPLE) or 1), last]
    eyes, theirs = watcher.trail.eyes[-1], seen.trail.locate_eyes(frames)
    is_near = norm(theirs - eyes) < EARSHOT * max(watcher.size, 1)
    frames, theirs = frames[is_near], theirs[is_near]
    frames = frames[production.floor_of(watcher).can_see(np.tile(eyes, (len(frames), 1)), theirs)]
    if len(frames) > 1:
        watcher.cues.append(Look(aim=seen.eyes, frames=(int(frames[0]), int(frames[-1])), is_glance=True))
