"""Stages a script: from its beats to one take for each character, all over the same frames.

Beats are staged in order, and each goes only by those before it. So a changed beat leaves the earlier ones alone.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ...arrays import X
from ...errors import StridepathError
from ...path.path import Path, make_path
from ...pose.result import Result
from ...pose.solve import OutOfReach
from ...request.acting import Carry, Look, name_of, target_name
from ...request.cues import LAST_FRAME, BaseCue
from ...request.options import check_options
from ...request.shot import Clock
from ...request.spans import SpanCue
from ...work import Progress, Work, as_stage, ready
from . import attention, clips, jumps, people, places, sitting, things, together
from .actor import Actor, CastMember
from .beats import LONGEST_SCENE, OPENING, Beat, BeatKind, list_cast, naming_line
from .memory import Memory, digest
from .production import BeatSlot, Production
from .setting import Setting
from .stints import join_stints, make_spot
from .ways import is_on_the_way

STAGE = "Staging"
TAIL = 0.7  # seconds after the last beat, in which hands and heads come back

# What stages each kind of beat for one of its subjects. It returns the frame on which that is over.
STAGERS: dict[BeatKind, Callable[[Production, BeatSlot, Actor], Work[int]]] = {
    BeatKind.GOES: places.go,
    BeatKind.FOLLOWS: together.follow,
    BeatKind.JUMPS: jumps.jump,
    BeatKind.SITS: sitting.sit_down,
    BeatKind.STANDS_UP: sitting.stand_up,
    BeatKind.PICKS_UP: things.pick_up,
    BeatKind.PUTS: things.put_down,
    BeatKind.TOUCHES: things.touch,
    BeatKind.FACES: attention.face,
    BeatKind.LOOKS: attention.look,
    BeatKind.PERFORMS: clips.perform_clip,
    BeatKind.WAITS: attention.wait,
}
# Likewise for what can be done while the same character does something else.
IN_PASSING: dict[BeatKind, Callable[[Production, BeatSlot, Actor], int]] = {
    BeatKind.LOOKS: attention.look_in_passing,
    BeatKind.PERFORMS: clips.layer_clip,
    BeatKind.TALKS: people.talk_in_passing,
}
CARRYING = BeatKind.IS_HOLDING, BeatKind.PICKS_UP, BeatKind.PUTS, BeatKind.GIVES
TRAVELLING = BeatKind.GOES, BeatKind.FOLLOWS, BeatKind.JUMPS
FLOWING = BeatKind.GOES, BeatKind.STANDS_UP  # which may go on into the next beat without a stop
FLOWED_INTO = BeatKind.GOES, BeatKind.JUMPS, BeatKind.SITS, BeatKind.PICKS_UP, BeatKind.PUTS, BeatKind.TOUCHES


class StagedBeat(NamedTuple):
    beat: Beat
    frame_start: int
    frame_end: int


class StagedPart(NamedTuple):
    """One character's whole take. Its cues are on the path that it goes along."""

    path: Path
    result: Result


class Staging(NamedTuple):
    beats: list[StagedBeat]
    parts: dict[str, StagedPart]  # by the characters' names


def list_carried(beats: Sequence[Beat]) -> list[str]:
    return list(dict.fromkeys(beat.target for beat in beats if beat.kind in CARRYING))


def check_frames(beats: Sequence[Beat], clock: Clock) -> None:
    """Refuses at once a frame that is before the scene or past its limit."""
    for beat in beats:
        with naming_line(beat.line):
            if beat.frame is not None and beat.frame < clock.frame_start:
                raise StridepathError(f"Frame {beat.frame} is before the scene, which begins on {clock.frame_start}")
            _check_length(beat.frame or clock.frame_start, clock)


def _check_length(frame: int, clock: Clock) -> None:
    if clock.seconds(frame) > LONGEST_SCENE:
        raise StridepathError(f"The scene would last over {LONGEST_SCENE // 60} minutes, which is the limit")


def stage_script(
    beats: Sequence[Beat],
    seeds: Sequence[int],
    members: Sequence[CastMember],
    setting: Setting,
    clock: Clock,
    memory: Memory,
    seed: int,
) -> Work[Staging]:
    """`seeds` has one for each beat, and `seed` is for how the characters begin."""
    context = digest(setting.scenery, setting.movement, clock.fps)
    still = yield from memory.recall(f"still {context}", lambda: ready(replace(setting.scenery.freeze({}))))
    production = Production(setting, clock, memory, still, context)
    for member in members:
        own = zlib.crc32(f"{seed} {member.name}".encode()) >> 1
        production.actors[member.name] = Actor(member, setting, memory, clock, digest(context, member.identity), own)
    slots = _make_slots(beats, seeds, clock)
    yield from _open(production, slots)
    playing, previous = [slot for slot in slots if slot.beat.kind not in OPENING], None
    groups = _group_by_start(playing)
    unwatched: list[BeatSlot] = []
    for n, group in enumerate(groups):
        start = clock.frame_start if previous is None else previous.end
        yield from as_stage(_stage_group(production, slots, group, start), STAGE, n / len(groups))
        previous, unwatched = group[-1], unwatched + group
        if not production.under_way:
            attention.attend(production, unwatched)
            unwatched = []
    ends = [*(slot.end for slot in slots), *(actor.frame for actor in production.actors.values())]
    last, parts = max(ends) + round(TAIL * clock.fps), {}
    for actor in production.actors.values():
        with _refusing(slots, [slot for slot in slots if slot.names(actor.name)][-1], actor.name):
            yield from as_stage(actor.finish(last), STAGE, 1)
        parts[actor.name] = _gather(production, actor)
        yield Progress(STAGE, 1)
    memory.forget_unused()
    return Staging([StagedBeat(slot.beat, slot.start, slot.end) for slot in slots], parts)


def _make_slots(beats: Sequence[Beat], seeds: Sequence[int], clock: Clock) -> list[BeatSlot]:
    slots = [
        BeatSlot(beat, seed, clock.frame_start, clock.frame_start) for beat, seed in zip(beats, seeds, strict=True)
    ]
    for slot, following in pairwise(slots):
        beat, then = slot.beat, following.beat
        is_plain = len(beat.who) == 1 and not (beat.meanwhile or beat.cues or beat.frame is not None)
        is_alike = then.who == beat.who and not then.meanwhile and (then.style == beat.style)
        slot.flows_on = is_plain and is_alike and beat.kind in FLOWING and then.kind in FLOWED_INTO
    for slot, following in pairwise(slots[1:]):  # one that shares its start with another must know when that is
        if following.beat.meanwhile:
            slots[slots.index(slot) - 1].flows_on = False
    shaking: set[str] = set()
    for slot in reversed(slots):
        slot.spares_right_hand = slot.beat.kind in CARRYING and not shaking.isdisjoint(slot.beat.who)
        if slot.beat.kind is BeatKind.SHAKES_HANDS:
            shaking.update(list_cast([slot.beat]))
        elif slot.beat.kind in (BeatKind.PUTS, BeatKind.GIVES):
            shaking.difference_update(slot.beat.who)
    return slots


def _group_by_start(slots: Sequence[BeatSlot]) -> list[list[BeatSlot]]:
    """Each beat, with those that happen meanwhile."""
    groups: list[list[BeatSlot]] = []
    for slot in slots:
        if slot.beat.meanwhile and groups:
            groups[-1].append(slot)
        else:
            groups.append([slot])
    return groups


def _open(production: Production, slots: Sequence[BeatSlot]) -> Work[None]:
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
            with _refusing(slots, slot, name):
                if slot.beat.kind is BeatKind.IS_HOLDING:
                    things.begin_holding(production, slot, production.actors[name])
                else:
                    begin = places.begin_at if slot.beat.kind is BeatKind.IS_AT else sitting.begin_seated
                    yield from begin(production, slot, production.actors[name])
                production.leaving.discard(name)
    for name, actor in production.actors.items():
        with _refusing(slots, next(slot for slot in slots if slot.names(name)), name):
            yield from as_stage(actor.enter(), STAGE, 0)


def _stage_group(
    production: Production, slots: Sequence[BeatSlot], group: Sequence[BeatSlot], start: int
) -> Work[None]:
    """Stages beats that begin together: first what is done in passing, and last whoever follows another."""
    actors = production.actors
    if not production.under_way:
        start = max(start, min(actors[name].free for name in group[0].beat.who))
    passing = [slot for slot in group if _is_in_passing(slot, group)]
    others = sorted(
        (slot for slot in group if slot not in passing), key=lambda slot: slot.beat.kind is BeatKind.FOLLOWS
    )
    for actor in actors.values():
        actor.breaks.append((start, any(actor.name in list_cast([slot.beat]) for slot in group)))
    for n, slot in enumerate([*passing, *others]):
        beat, later = slot.beat, [*passing, *others][n + 1 :]
        own = [actors[name] for name in (*beat.who, beat.partner) if name]
        production.leaving = {name for each in later if each.beat.kind in TRAVELLING for name in each.beat.who}
        production.leaving -= {actor.name for actor in own}
        slot.start = start if production.under_way else max(start, min(actors[name].free for name in beat.who))
        with _refusing(slots, slot, beat.who[0]):
            for actor in own:
                actor.stop_watching(slot.start)
            opened = _open_cues(production, slot)
            end = yield from _stage_beat(production, slot, slot in passing)
            if slot.flows_on and production.under_way:
                slot.end = slot.start
                continue
            if beat.frame is not None and end > beat.frame:
                raise slot.explain_lateness(end)
            slot.end = end if beat.frame is None else beat.frame
            _check_length(slot.end, production.clock)
            _close_cues(slot, opened)
        for actor in own:
            actor.free = actor.free if slot in passing else max(actor.free, slot.end)
            actor.engaged = actor.engaged if beat.kind is BeatKind.WAITS else max(actor.engaged, slot.end)


def _is_in_passing(slot: BeatSlot, group: Sequence[BeatSlot]) -> bool:
    """Whether a beat is a look, a gesture or a talk of one who has something else to do meanwhile."""
    beat = slot.beat
    if beat.kind not in IN_PASSING or (beat.kind is BeatKind.PERFORMS and beat.partner):
        return False
    busy = (each for each in group if each.beat.kind not in (BeatKind.LOOKS, BeatKind.WAITS) and each is not slot)
    busy = (
        each
        for each in busy
        if each.beat.kind not in IN_PASSING or group.index(each) < group.index(slot) or beat.kind is BeatKind.LOOKS
    )
    return any(set(beat.who) & set(each.beat.who) for each in busy)


def _stage_beat(production: Production, slot: BeatSlot, is_in_passing: bool) -> Work[int]:
    beat, actors, ends = slot.beat, [production.actors[name] for name in slot.beat.who], []
    if beat.kind is BeatKind.GOES and len(actors) > 1:
        return (yield from together.go_together(production, slot, actors))
    if not (beat.partner or beat.kind in STAGERS):
        raise StridepathError(f"A character cannot yet be told that it {beat.kind.value} anything")
    seed = slot.seed
    for n, actor in enumerate(actors):
        slot.has_travelled, slot.seed = False, seed + n
        if is_in_passing:
            ends.append(IN_PASSING[beat.kind](production, slot, actor))
        else:
            stage = people.act_together if beat.partner else STAGERS[beat.kind]
            ends.append((yield from stage(production, slot, actor)))
    if not slot.has_travelled and (lost := [cue for cue in beat.cues if is_on_the_way(cue)]):
        raise StridepathError(f"The {lost[0]} needs a way to be on, and {beat.who[0]} goes nowhere in this beat")
    return max(ends)


def _open_cues(production: Production, slot: BeatSlot) -> list[tuple[Actor, SpanCue]]:
    """Gives a beat's subjects those of its cues that go by frames. Returns the ones that last as long as it does."""
    opened = []
    for cue in slot.beat.cues:
        if isinstance(cue, Carry):
            raise StridepathError("In a script, things are carried by the sentences 'picks up' and 'puts'")
        check_options(cue, f"The {cue}")
        for actor in (production.actors[name] for name in slot.beat.who) if not is_on_the_way(cue) else ():
            assert isinstance(cue, SpanCue)
            path = make_path([actor.place, actor.place + X])
            cue.check(path)
            first = slot.start + actor.count_frames(attention.TURNING_HEAD)
            aimed = _aim(production, actor, cue if cue.frames else replace(cue, frames=(first, LAST_FRAME)), path)
            actor.cues.append(aimed)
            opened += [(actor, aimed)] * (cue.frames is None)
    return opened


def _aim(production: Production, actor: Actor, cue: SpanCue, path: Path) -> SpanCue:
    if isinstance(cue, Look) and (other := production.actors.get(name_of(cue.target))):
        return replace(cue, aim=other.eyes)
    aimed = production.setting.aim(cue, path, actor.name)
    assert isinstance(aimed, SpanCue)
    return aimed


def _close_cues(slot: BeatSlot, opened: Sequence[tuple[Actor, SpanCue]]) -> None:
    for actor, cue in opened:
        assert cue.frames
        closed = replace(cue, frames=(min(cue.frames[0], slot.end), slot.end))
        actor.cues = [closed if each is cue else each for each in actor.cues]


@contextmanager
def _refusing(slots: Sequence[BeatSlot], slot: BeatSlot, name: str) -> Iterator[None]:
    """Tells of a refusal by its line, in a script's terms. What a hand misses is only found out in a later beat."""
    try:
        yield
    except OutOfReach as missed:
        handling = (each for each in slots if each.start <= missed.frame <= each.end and each.beat.target)
        beat = next((each for each in handling if missed.cue and each.beat.kind not in TRAVELLING), slot).beat
        apart = re.search(r"\d+ cm", str(missed))
        told = (
            f"{beat.other if beat.kind is BeatKind.PUTS and beat.other else beat.target or target_name(missed.cue)!r}"
        )
        raise StridepathError(
            f"Line {beat.line}: {told} is {apart[0] + ' ' if apart else ''}out of {beat.who[0]}'s reach. "
            "Move it nearer to where one can stand"
        ) from None
    except StridepathError as error:
        told = re.sub(r"[Tt]he cue at [\d.]+ m(?= (is to|has|cannot))", name, str(error))
        with naming_line(slot.beat.line):
            raise StridepathError(told) from None


def _gather(production: Production, actor: Actor) -> StagedPart:
    start = actor.trail.feet[0]
    spot = make_spot(start, actor.member.heading, actor.size)
    result, path, placed = join_stints(actor.stints, actor.performer.body, production.clock, spot)
    acted = [cue for cue in (*actor.done, *actor.cues, *actor.holds) if not (isinstance(cue, Look) and cue.is_glance)]
    cues: list[BaseCue] = [*placed, *acted]
    cues += [replace(actor.seat, at=path.length, ends_seated=True)] if actor.seat else []
    return StagedPart(path, replace(result, cues=cues).noting(list(dict.fromkeys(production.notes))))
