"""Stages a script: from its beats to one take for each character, all over the same frames.

Beats are staged in order, and each goes only by those before it. So a changed beat leaves the earlier ones alone.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...errors import StridepathError
from ...path.path import Path
from ...pose.result import Result
from ...request.acting import Look
from ...request.cues import BaseCue
from ...request.shot import Clock
from ...work import Progress, Work, as_stage, ready
from . import attention, clips, doors, jumps, people, places, sitting, things, together
from .actor import Actor, CastMember
from .beat_cues import close_cues, open_cues
from .beats import OPENING, Beat, BeatKind, list_cast
from .memory import Memory, digest
from .opening import open_scene
from .production import BeatSlot, Production, StagedDoor
from .refusals import check_length, refusing
from .setting import Setting
from .slots import TRAVELLING, group_by_start, is_in_passing, make_slots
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
    BeatKind.OPENS: doors.swing,
    BeatKind.CLOSES: doors.swing,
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
    production.doors = {door.name: StagedDoor(door, door.ajar, clock.frame_start) for door in setting.doors}
    for member in members:
        own = zlib.crc32(f"{seed} {member.name}".encode()) >> 1
        production.actors[member.name] = Actor(member, setting, memory, clock, digest(context, member.identity), own)
    slots = make_slots(beats, seeds, clock)
    yield from as_stage(open_scene(production, slots), STAGE, 0)
    playing, previous = [slot for slot in slots if slot.beat.kind not in OPENING], None
    groups = group_by_start(playing)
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
        with refusing(slots, [slot for slot in slots if slot.names(actor.name)][-1], actor.name):
            yield from as_stage(actor.finish(last), STAGE, 1)
        parts[actor.name] = _gather(production, actor)
        yield Progress(STAGE, 1)
    memory.forget_unused()
    return Staging([StagedBeat(slot.beat, slot.start, slot.end) for slot in slots], parts)


def _stage_group(
    production: Production, slots: Sequence[BeatSlot], group: Sequence[BeatSlot], start: int
) -> Work[None]:
    """Stages beats that begin together: first what is done in passing, and last whoever follows another."""
    actors = production.actors
    if not production.under_way:
        start = max(start, min(actors[name].free for name in group[0].beat.who))
    passing = [slot for slot in group if is_in_passing(slot, group)]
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
        with refusing(slots, slot, beat.who[0]):
            for actor in own:
                actor.stop_watching(slot.start)
            opened = open_cues(production, slot)
            end = yield from _stage_beat(production, slot, slot in passing)
            if slot.flows_on and production.under_way:
                slot.end = slot.start
                continue
            if beat.frame is not None and end > beat.frame:
                raise slot.explain_lateness(end)
            slot.end = end if beat.frame is None else beat.frame
            check_length(slot.end, production.clock)
            close_cues(slot, opened)
        for actor in own:
            actor.free = actor.free if slot in passing else max(actor.free, slot.end)
            actor.engaged = actor.engaged if beat.kind is BeatKind.WAITS else max(actor.engaged, slot.end)


def _stage_beat(production: Production, slot: BeatSlot, in_passing: bool) -> Work[int]:
    beat, actors, ends = slot.beat, [production.actors[name] for name in slot.beat.who], []
    if beat.kind is BeatKind.GOES and len(actors) > 1:
        yield from doors.open_for_company(production, slot, actors)
        return (yield from together.go_together(production, slot, actors))
    seed = slot.seed
    for n, actor in enumerate(actors):
        slot.has_travelled, slot.seed = False, seed + n
        if in_passing:
            ends.append(IN_PASSING[beat.kind](production, slot, actor))
        else:
            stage = people.act_together if beat.partner else STAGERS[beat.kind]
            ends.append((yield from stage(production, slot, actor)))
    if not slot.has_travelled and (lost := [cue for cue in beat.cues if is_on_the_way(cue)]):
        raise StridepathError(f"The {lost[0]} needs a way to be on, and {beat.who[0]} goes nowhere in this beat")
    return max(ends)


def _gather(production: Production, actor: Actor) -> StagedPart:
    start = actor.trail.feet[0]
    spot = make_spot(start, actor.member.heading, actor.size)
    result, path, placed = join_stints(actor.stints, actor.performer.body, production.clock, spot)
    acted = [cue for cue in (*actor.done, *actor.cues, *actor.holds) if not (isinstance(cue, Look) and cue.is_glance)]
    cues: list[BaseCue] = [*placed, *acted]
    cues += [replace(actor.seat, at=path.length, ends_seated=True)] if actor.seat else []
    return StagedPart(path, replace(result, cues=cues).noting(list(dict.fromkeys(production.notes))))
