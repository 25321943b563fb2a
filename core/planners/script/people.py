"""Stages what two do together: brings them into their places for a paired act, and gives each its part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, to_xy, to_xyz, wrap
from ...body.seat_fit import Sitter
from ...errors import StridepathError
from ...path.path import make_path
from ...request.acting import Look
from ...request.shot import Clock
from ...request.spans import SpanCue
from ...work import Work
from ..paired.act import SEATED_TURN, measure_least_gap
from .actor import Actor, StagedMove
from .attention import NOTICING, TURNING_HEAD, make_look, watch
from .beats import BeatKind
from .floor import Goal
from .pairs import ActPlace, PairedAct, Part, Partner, plan_act
from .places import CHEST
from .production import BeatSlot, Production
from .sitting import rise
from .things import fetch
from .travel import find_stand, make_section, perform_move, travel, turn_to
from .ways import THERE, WayEnd, WaySection

FACED = np.radians(18)  # within which one faces a partner
TURNING = 2.5  # seconds before the other arrives, at which one turns to it
KNEES = 0.75  # metres from the hips of an adult who sits, that another stands off at least
DUET_PLACES = 12  # directions, and as many places, that are tried for two clips


def as_partner(actor: Actor) -> Partner:
    height = None
    if actor.seat and actor.lead_in:
        body = actor.performer.body
        height = round(float(body.hips(actor.lead_in.motion.positions)[-1, 2] - actor.place[2]) - Sitter(body).flesh, 2)
    return Partner(actor.name, actor.performer, actor.place, round(actor.heading, 2), height, actor.holds)


def _plan(production: Production, slot: BeatSlot, actor: Actor, other: Actor) -> PairedAct:
    speech = production.setting.hear(slot.beat.sound).speech if slot.beat.sound else None
    return plan_act(slot.beat, as_partner(actor), as_partner(other), slot.seed, speech)


def act_together(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """The beat's subject goes to its partner, who turns to it and stands up if it must."""
    other = production.actors[slot.beat.partner]
    if slot.beat.kind is BeatKind.GIVES:
        yield from fetch(production, slot, actor)
    act = _plan(production, slot, actor, other)
    if act.moves_them:
        return (yield from _perform_duet(production, slot, act, (actor, other)))
    if not _can_stay(production, act, actor, other) or (slot.beat.curve and not slot.has_travelled):
        yield from _approach(production, slot, act, actor, other)
    for one, partner in ((actor, other), (other, actor)):
        if not one.seat:
            facing = act.face(*to_xy(np.array([one.place, partner.place])))
            is_behind = abs(wrap(facing - one.heading)) > np.pi / 2  # so that it could not watch the other come
            turn = replace(slot, start=max(slot.start, actor.free - one.count_frames(TURNING)))
            turn.start = min(turn.start, slot.start + one.count_frames(NOTICING[1])) if is_behind else turn.start
            watch(production, one, partner, max(slot.start, one.frame) + one.count_frames(TURNING_HEAD), turn.start)
            yield from turn_to(production, turn, one, facing, FACED)
    act = _plan(production, slot, actor, other)
    frames = actor.count_frames(act.seconds)
    first = max(slot.start, actor.free, other.free, slot.find_due(frames) or slot.start)
    first = _wait_for_sound(production, slot, first)
    for one, partner in ((actor, other), (other, actor)):
        watch(production, one, partner, max(slot.start, one.frame) + one.count_frames(TURNING_HEAD), first)
    parts = act.direct(as_partner(actor), as_partner(other), Clock(first, production.clock.fps))
    for one, part in zip((actor, other), parts, strict=True):
        _take_part(one, part)
    return first + frames


def talk_in_passing(production: Production, slot: BeatSlot, actor: Actor) -> int:
    """A talk while something else goes on. Each looks at the other now and then, wherever that is."""
    other = production.actors[slot.beat.partner]
    act, first = _plan(production, slot, actor, other), _wait_for_sound(production, slot, max(slot.start, other.frame))
    end = first + actor.count_frames(act.seconds)
    parts = act.direct(as_partner(actor), as_partner(other), Clock(first, production.clock.fps))
    for n, (one, partner, part) in enumerate(zip((actor, other), (other, actor), parts, strict=True)):
        _take_part(one, part._replace(cues=[cue for cue in part.cues if not isinstance(cue, Look)]))
        for frame in range(first + one.count_frames(1 + n), end, one.count_frames(2 * TURNING)):
            looks = make_look(production, one, partner.name, (frame, min(frame + one.count_frames(1), end)))
            one.cues += looks
    return end


def _wait_for_sound(production: Production, slot: BeatSlot, ready: int) -> int:
    """The frame on which an act begins that they are `ready` for. A talk waits for its strip, which is never moved."""
    if not slot.beat.sound:
        return ready
    heard = production.setting.hear(slot.beat.sound).frame_start
    first = max(ready, heard) if slot.beat.frame is None else ready
    if first != heard:
        production.notes.append(
            f"Line {slot.beat.line}: the talk begins on frame {first}, and the strip {slot.beat.sound!r} on {heard}. "
            f"Move the strip to frame {first}"
        )
    return first


def _take_part(actor: Actor, part: Part) -> None:
    actor.cues += [cue for cue in part.cues if isinstance(cue, SpanCue)]
    actor.holds = part.holds


def _can_stay(production: Production, act: PairedAct, actor: Actor, other: Actor) -> bool:
    """Whether they are near enough, on one floor and with no wall between."""
    is_level = abs(actor.place[2] - other.place[2]) < CHEST * actor.size / 2
    sees = production.floor_of(actor).can_see(actor.trail.eyes[-1:], other.trail.eyes[-1:])[0]
    return bool(is_level and sees) and act.can_stay(as_partner(actor), as_partner(other))


def _approach(production: Production, slot: BeatSlot, act: PairedAct, actor: Actor, other: Actor) -> Work[None]:
    def make_goal() -> Goal:
        least = max(measure_least_gap(as_partner(actor), as_partner(other)), KNEES * other.size * bool(other.seat))
        lower = min(one.trail.eyes[-1, 2] - one.place[2] - THERE * one.size for one in (actor, other))
        eyes = other.place + lower * Z  # since a goal far over its head is one that the actor cannot stand by
        return Goal(other.name, eyes[None], least, max(act.gap, least), max(act.farthest, act.gap + THERE))

    def is_before(points: Array) -> Array:
        return np.abs(wrap(np.angle(to_xy(points - other.place)) - other.heading)) < SEATED_TURN - FACED / 2

    stand = None
    if other.seat and act.may_sit:
        posts = production.list_posts(actor, but=[other.name])
        stand = yield from production.floor_of(actor).find_stand(
            make_goal()._replace(allows=is_before), actor.place, posts
        )
    if stand is None:
        yield from rise(production, replace(slot, has_travelled=True), other)
        act = _plan(production, slot, actor, other)
        if _can_stay(production, act, actor, other) and not slot.beat.curve:
            return
        stand = yield from find_stand(production, slot, actor, make_goal())
    facing = act.face(complex(to_xy(stand)), complex(to_xy(other.place)))
    arrival = WayEnd(facing, FACED, due=slot.find_due(actor.count_frames(act.seconds)))
    yield from travel(production, slot, actor, make_section(production, slot, stand), arrival)


def _perform_duet(production: Production, slot: BeatSlot, act: PairedAct, actors: tuple[Actor, Actor]) -> Work[int]:
    """Both go to where their clips begin, in the nearest place that has room for both to the end."""
    stands = yield from _find_room_for_duet(production, act, actors)
    production.leaving.add(actors[1].name)
    for actor, stand in zip(actors, stands, strict=True):
        place = to_xyz(stand.place, actors[1].place[2])
        yield from travel(production, slot, actor, WaySection(None, place), WayEnd(stand.facing))
        production.leaving.discard(actors[1].name)
    frames = actors[0].count_frames(act.seconds)
    first = max(slot.start, slot.find_due(frames) or slot.start, *(max(each.free, each.calm_from) for each in actors))
    parts = act.direct(as_partner(actors[0]), as_partner(actors[1]), Clock(first, production.clock.fps))
    for actor, stand, part in zip(actors, stands, parts, strict=True):
        is_still = abs(stand.end - stand.place) < THERE * actor.size
        end = stand.place + THERE * actor.size * np.exp(1j * stand.facing) if is_still else stand.end
        path = make_path([actor.place, to_xyz(end, actor.place[2])], f"the way of {actor.name}")
        actor.holds = part.holds
        yield from perform_move(slot, actor, StagedMove(path, part.cues), first)
    return max(actor.free for actor in actors)


def _find_room_for_duet(
    production: Production, act: PairedAct, actors: Sequence[Actor]
) -> Work[tuple[ActPlace, ActPlace]]:
    first, second = to_xy(np.array([actor.place for actor in actors]))
    toward, floor = float(np.angle(second - first)), production.floor_of(actors[0])
    turns = np.array(sorted(np.linspace(-np.pi, np.pi, DUET_PLACES, endpoint=False), key=abs))
    posts, near = production.list_posts(actors[0], but=[actors[1].name]), second - act.gap / 2 * np.exp(1j * toward)
    for middle in [
        near,
        *(near + reach * act.gap * np.exp(1j * (toward + np.pi + turn)) for reach in (1, 2) for turn in turns),
    ]:
        for turn in turns:
            stands = act.arrange(complex(middle), toward + float(turn))
            lines = [np.linspace(stand.place, stand.end, DUET_PLACES) for stand in stands]
            points = to_xyz(np.concatenate([*lines, np.linspace(lines[0], lines[1]).ravel()]), actors[1].place[2])
            is_free = all(post.measure_gaps(points, floor.build.height).min() > floor.build.comfort for post in posts)
            if is_free and (yield from floor.measure_room(points)).min() > floor.build.spare:
                return stands
    raise StridepathError(
        f"There is no room near {actors[1].name} for the two clips. Have both walk to open floor first"
    )
