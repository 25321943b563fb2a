"""Lays out one move through the set, for a beat or for several that flow into each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, running_length, to_xy, to_xyz, wrap
from ...engines.goals import FACING_SLACK
from ...errors import StridepathError
from ...library.styles import find_class_label, parse_style_mix
from ...locomotion.stride import gait_limits
from ...navigation.posts import Post
from ...path.path import Path, make_path
from ...request.cues import BaseCue, ChangeGait, ChangeSpeed, StopAndWait
from ...request.doors import DoorCue, OpenDoor
from ...request.route import move_cue
from ...request.seats import Sit
from ...request.shorthand import checked_cues
from ...request.spans import Face, SpanCue, Style
from ...timeline.moves import SHUFFLE
from ...work import Work
from .actor import Actor, Manner, StagedMove
from .beats import Beat
from .production import BeatSlot, Production

# Metres, for a body of adult size.
THERE = 0.15  # from a place, within which no step is taken to it
STRIDE = 0.5  # over which the direction of a way is taken
SHARP = np.radians(110)  # a corner, beyond which the character stops to turn
SMALLEST_TURN = 1.1 * FACING_SLACK  # that an engine makes with its feet
SLACK_LEFT = 0.4  # the share of its slack by which a turn falls short


class WaySection(NamedTuple):
    """One beat's part of a move."""

    slot: BeatSlot | None  # None for a move that no beat asks for, as in making way
    goal: Array
    via: Sequence[Array] = ()
    drawn: Array | None = None  # (n, 3) points that it keeps to after those
    cues: Sequence[BaseCue] = ()  # with their metres along any drawn part
    manner: Manner | None = None  # in place of the beat's
    is_loose: bool = False  # whether anywhere near its goal would do as well
    swing: DoorCue | None = None  # for a door at its goal


class WayEnd(NamedTuple):
    """How a move ends."""

    facing: float | None = None
    slack: float = 0.0  # radians by which that may be missed, to spare a turn
    seat: Sit | None = None
    due: int | None = None  # the last frame that will do


class Layout(NamedTuple):
    move: StagedMove
    ends: list[float]  # metres along its path, of each section


def choose_manner(actor: Actor, beat: Beat) -> Manner:
    """The gait, style and speed of a beat's travel. A speed is the nearest that the clips can do."""
    library = actor.performer.library
    gait = library.find_gait(beat.gait or None)
    if beat.style:
        words = {word for style in parse_style_mix(library, Style(beat.style).shares) for word in style}
        styled = find_class_label(library, library.motion_classes[gait]._replace(style=tuple(sorted(words))))
        gait = gait if styled is None else styled
    speed = np.clip(library.gaits[gait].speed * beat.pace, *gait_limits(library, gait).speed_range)
    return Manner(beat.gait or None, beat.style, None if beat.pace == 1 else float(speed) * actor.performer.ratio)


def lay_out(
    production: Production,
    actor: Actor,
    start: Array,
    sections: Sequence[WaySection],
    arrival: WayEnd,
    posts: Sequence[Post],
) -> Work[Layout]:
    """The move from a point through these sections, round the posts."""
    line, stops, marks = start[None], [start], []
    for section in sections:
        stops += section.via
        if section.drawn is not None:
            line = np.r_[line, (yield from _find_way(production, actor, [*stops, section.drawn[0]], posts))]
            line, stops = np.r_[line, section.drawn], [section.drawn[-1]]
        marks += [*section.via, *(() if section.drawn is None else section.drawn[[0, -1]]), section.goal]
        stops.append(section.goal)
    line = np.r_[line, (yield from _find_way(production, actor, stops, posts))]
    if running_length(to_xy(line))[-1] < THERE * actor.size and not (actor.seat or arrival.seat):
        return Layout(StagedMove(facing=_choose_facing(actor.heading, arrival)), [0.0] * len(sections))
    if running_length(to_xy(line))[-1] < THERE * actor.size:
        line = _lead_to_seats(actor, start, arrival)
    path = make_path(line, f"the way of {actor.name}")
    distances = _measure_marks(path, marks, actor.size)
    cues: list[BaseCue] = [StopAndWait(at, 0.0) for at in dict.fromkeys(distances) if _is_sharp(path, at, actor.size)]
    manners, ends, passed = [_find_manner(actor, section) for section in sections], [0.0], iter(distances)
    for section, manner, before in zip(sections, manners, [manners[0], *manners], strict=False):
        own = [next(passed) for _ in range(len(section.via) + 2 * (section.drawn is not None) + 1)]
        first, last = ends[-1], path.length if section is sections[-1] else own[-1]
        cues += _change_manner(actor, before, manner, first)
        cues += _place_cues(
            production, actor, section, path, first if section.drawn is None else own[-3], (first, last)
        )
        cues += [replace(section.swing, at=last)] if section.swing else []
        ends.append(last)
    opened = {cue.door_name for cue in cues if isinstance(cue, OpenDoor)}
    barring = [(at, name) for at, name in production.list_barring_doors(path) if name not in opened]
    cues += [production.make_door_cue(OpenDoor, name, at) for at, name in barring]
    facing = arrival.facing
    if path.length > SHUFFLE * actor.size:
        facing = _choose_facing(
            float(np.angle(to_xy(path.points[-1] - path.at(path.length - STRIDE * actor.size)))), arrival
        )
    return Layout(StagedMove(path, cues, manners[0], facing, arrival.seat), ends[1:])


def _lead_to_seats(actor: Actor, stand: Array, arrival: WayEnd) -> Array:
    """The way of one whose only steps are those from a seat to a stand, or from there to a seat."""
    left, taken = ([to_xyz(sit.near, stand[2])] if sit and sit.near else [] for sit in (actor.seat, arrival.seat))
    return np.array([*left, stand, *taken])


def _find_way(production: Production, actor: Actor, stops: Sequence[Array], posts: Sequence[Post]) -> Work[Array]:
    """The points after the first of a way through these stops. It has room for what the actor wears if it can."""
    apart = [stops[0]]
    for stop in stops[1:]:
        apart += [stop] * bool(norm(stop - apart[-1]) >= THERE * actor.size)
    if len(apart) < 2:
        return np.zeros((0, 3))
    if actor.member.laden:
        try:
            return (yield from production.floor_for(actor.member.laden).find_way(apart, posts))[1:]
        except StridepathError:
            production.notes.append(f"The props of {actor.name!r} may go through the set where it is narrow")
    return (yield from production.floor_of(actor).find_way(apart, posts))[1:]


def _measure_marks(path: Path, marks: Sequence[Array], size: float) -> list[float]:
    """The metres at which a path first comes to each of these points, in turn."""
    row, distances = 0, []
    for mark in marks:
        apart = norm(path.points[row:] - mark)
        near = int(np.argmax(apart <= apart.min() + THERE * size))
        while near + 1 < len(apart) and apart[near + 1] < apart[near]:
            near += 1
        row += near
        distances.append(float(path.distance[row]))
    return distances


def _is_sharp(path: Path, at: float, size: float) -> bool:
    if not THERE * size < at < path.length - THERE * size:
        return False
    before, after = np.diff(to_xy(path.at(at + STRIDE * size * np.array([-1, 0, 1]))))
    return bool(abs(np.angle(after * before.conjugate())) > SHARP)


def _choose_facing(heading: float, arrival: WayEnd) -> float | None:
    """What to turn to from a heading, which is no further than is needed. None if there is no need."""
    off = 0.0 if arrival.facing is None else float(wrap(heading - arrival.facing))
    if arrival.facing is None or abs(off) <= max(arrival.slack, SMALLEST_TURN):
        return None
    return round(arrival.facing + float(np.sign(off)) * min(SLACK_LEFT * arrival.slack, abs(off) - SMALLEST_TURN), 3)


def _find_manner(actor: Actor, section: WaySection) -> Manner:
    return section.manner or (choose_manner(actor, section.slot.beat) if section.slot else actor.manner)


def _change_manner(actor: Actor, before: Manner, manner: Manner, at: float) -> list[BaseCue]:
    library, cues = actor.performer.library, list[BaseCue]()
    gait = library.find_gait(manner.label)
    if gait != library.find_gait(before.label):
        cues.append(ChangeGait(at, library.labels[gait]))
    if manner.speed != before.speed and (manner.speed or not cues):
        cues.append(ChangeSpeed(at, manner.speed or library.gaits[gait].speed * actor.performer.ratio))
    return cues


def is_on_the_way(cue: BaseCue) -> bool:
    """Whether a beat's cue has its place on the beat's way, and not in the scene's frames."""
    return not isinstance(cue, SpanCue) or bool(cue.along) or isinstance(cue, Style | Face)


def _place_cues(
    production: Production, actor: Actor, section: WaySection, path: Path, zero: float, span: tuple[float, float]
) -> list[BaseCue]:
    """The section's cues and its beat's on the move's path, where their metres count from `zero`."""
    own = [cue for cue in section.slot.beat.cues if is_on_the_way(cue)] if section.slot else []
    if own:
        checked_cues(own, replace(path, distance=np.clip(path.distance, zero, span[1]) - zero))
    cues = [move_cue(cue, lambda metres: min(zero + metres, path.length)) for cue in (*section.cues, *own)]
    cues = [production.aim_at_door(cue) if isinstance(cue, DoorCue) else cue for cue in cues]
    return [production.setting.aim(cue, path, actor.name) for cue in cues]
