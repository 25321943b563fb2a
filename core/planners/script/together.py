"""Stages several who go somewhere together, and one who follows another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, norm, running_length, to_xy, wrap
from ...errors import StridepathError
from ...navigation.posts import measure_gaps
from ...path.path import Path
from ...request.cues import BeOnFrame, StopAndWait
from ...request.route import Route
from ...request.shot import Clock, Shot
from ...request.spans import Style
from ...take.clearing import keep_clear
from ...take.punctuality import turn_seconds
from ...work import Work, collect
from ..company.formation import ABREAST
from ..company.members import Member
from ..company.plan import plan_company
from .actor import Actor, StagedMove
from .floor import Goal
from .memory import digest
from .places import BY_PERSON, CHEST, find_destination, go
from .production import BeatSlot, Production
from .sitting import rise
from .traffic import find_traffic
from .trail import Trail
from .travel import find_stand, make_section, travel
from .ways import STRIDE, THERE, WayEnd, WaySection, lay_out

# Metres, for a body of adult size.
GATHERED = 2.5  # from the one who is nearest to the goal, within which they set off as a company
SHORTEST_WAY = 3.0  # that is worth one
BEHIND = 1.3  # that a follower keeps
FOOTSTEPS = 2.5  # between the points of a leader's way that a follower makes for
END_STAND = 0.6  # seconds


def go_together(production: Production, slot: BeatSlot, actors: Sequence[Actor]) -> Work[int]:
    """They go as a company, abreast where there is room. Those who are far off join the foremost first.

    Where a company would not be clear of the set, each goes by itself.
    """
    for actor in actors:
        yield from rise(production, replace(slot, has_travelled=True), actor)
    production.leaving |= {actor.name for actor in actors}
    goal = production.setting.read_curve(slot.beat.curve).points[-1] if not slot.beat.target else None
    if goal is None:
        goal, _ = yield from find_destination(production, slot, actors[0], slot.beat.target)
    production.leaving -= {actor.name for actor in actors}
    actors = sorted(actors, key=lambda actor: float(norm(actor.place - goal)))
    leader = actors[0]
    if slot.beat.curve or norm(leader.place - goal) > SHORTEST_WAY * leader.size:
        for actor in actors[1:]:
            if GATHERED * leader.size * len(actors) / 2 < norm(actor.place - leader.place) < norm(actor.place - goal):
                stand = yield from find_stand(production, replace(slot, has_travelled=True), actor, _by_person(leader))
                yield from travel(
                    production, slot, actor, WaySection(replace(slot, beat=replace(slot.beat, cues=())), stand)
                )
        if (yield from _go_as_company(production, slot, actors, goal)):
            return max(actor.free for actor in actors)
    production.leaving |= {actor.name for actor in actors}
    for actor in actors:
        production.leaving.discard(actor.name)
        slot.has_travelled = False
        yield from go(production, slot, actor)
    return max(slot.start, *(actor.free for actor in actors))


def _by_person(other: Actor) -> Goal:
    return Goal.at(other.name, (other.place + [0, 0, CHEST * other.size])[None], np.multiply(BY_PERSON, other.size))


def _go_as_company(production: Production, slot: BeatSlot, actors: Sequence[Actor], goal: Array) -> Work[bool]:
    """Solves their moves and returns True, or else changes nothing."""
    leader, names = actors[0], [actor.name for actor in actors]
    posts, middle = production.list_posts(leader, but=names), np.mean([actor.place for actor in actors], axis=0)
    departure = max(slot.start, *(max(actor.free, actor.calm_from) for actor in actors))
    try:
        start = middle if (yield from production.floor_of(leader).measure_room(middle[None]))[0] > 0 else leader.place
        move = (
            yield from lay_out(production, leader, start, [make_section(production, slot, goal)], WayEnd(), posts)
        ).move
        routes = yield from _plan_routes(production, slot, actors, move, None)
        if slot.beat.frame is not None:
            spare = slot.beat.frame - departure - leader.count_frames(routes[0].times[-1])
            if spare < 0:
                routes = yield from _plan_routes(production, slot, actors, move, slot.beat.frame - departure)
            departure += max(spare, 0)
    except StridepathError:
        return False
    for actor, route in zip(actors, routes, strict=True):
        build = actor.member.build
        room = yield from production.floor_of(actor).measure_room(route.points)
        if (
            min(room.min(), measure_gaps(posts, route.points, build.height).min() - build.radius)
            < min(room[0], 0) - build.cell / 2
        ):
            return False
    for _ in actors:
        delays = [_find_delay(production, actors, *each, departure) for each in zip(actors, routes, strict=True)]
        if None in delays:
            return False
        departure += max(delay or 0 for delay in delays)
    moves = [StagedMove(Path(*_drop_doubles(route.points)), manner=move.manner, route=route) for route in routes]
    for actor in actors:
        actor.stop_watching(departure)
    stints = yield from collect(actor.rehearse(own, departure) for actor, own in zip(actors, moves, strict=True))
    for n, (actor, own, solved) in enumerate(zip(actors, moves, stints, strict=True)):
        actor.accept(solved, own, slot.seed + n)
    slot.has_travelled = True
    return True


def _drop_doubles(points: Array) -> tuple[Array, Array]:
    points = points[np.r_[True, norm(np.diff(points, axis=0)) > 1e-6]]
    return points, running_length(points)


def _find_delay(
    production: Production, company: Sequence[Actor], actor: Actor, route: Route, departure: int
) -> int | None:
    way = Trail(departure + route.times * production.clock.fps, route.points, route.points)
    others = [other for other in production.list_others(*company) if other.name not in production.leaving]
    return find_traffic(actor, way, others).delay


def _plan_routes(
    production: Production, slot: BeatSlot, actors: Sequence[Actor], move: StagedMove, frames: int | None
) -> Work[list[Route]]:
    """Each one's route along the move's path, from its own place, in so many frames if they are given."""
    path, manner, leader = move.path, move.manner, actors[0]
    if path is None or manner is None:
        raise StridepathError("They are there already")
    onward = to_xy(path.at(STRIDE * leader.size) - path.points[0])
    turning = max(turn_seconds(abs(float(wrap(np.angle(onward) - actor.heading)))) for actor in actors)
    cues = [StopAndWait(0.0, round(turning, 1)), StopAndWait(path.length, END_STAND), *move.cues]
    cues += [Style(manner.style)] * bool(manner.style)
    cues += [] if frames is None else [BeOnFrame(path.length, frames - leader.count_frames(END_STAND))]
    order = np.argsort([-(to_xy(actor.place) / onward).imag for actor in actors], kind="stable")  # from the left
    starts = to_xy(np.array([actors[n].place for n in order]))

    def work_out() -> Work[list[Route]]:
        members = [Member(actors[n].name, actors[n].performer) for n in order]
        ground = production.setting.survey(path, max(actor.size for actor in actors))
        shot = Shot(path, ground, Clock(0, production.clock.fps), cues, manner.label, manner.speed, slot.seed)
        shot, _ = yield from keep_clear(leader.performer.body, shot)
        company = yield from plan_company(members, shot, ABREAST * leader.size, starts=starts)
        routes = company.routes()
        own = [cue for cue in move.cues if not isinstance(cue, StopAndWait) and not cue.waypoints()]
        return [routes[n].with_cues(*(company.carry_to(n, cue) for cue in own)) for n in np.argsort(order).tolist()]

    key = digest("company", [actor.context for actor in actors], path, cues, manner, starts, slot.seed)
    return production.memory.recall(key, work_out)


def follow(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """The follower takes the way of its leader's last move, in its gait, and ends behind it."""
    leader = production.actors[slot.beat.target]
    way = next((stint.path for stint in reversed(leader.stints) if stint.path), None)
    gap = BEHIND * max(actor.size, leader.size)
    manner = None if slot.beat.gait or slot.beat.style or slot.beat.pace != 1 else leader.manner
    manner = manner if manner is None or _can_move_so(actor, leader) else None
    joins = way.nearest(actor.place) if way else 0.0
    if way is None or slot.beat.curve or way.length - joins < gap + THERE:
        stand = yield from find_stand(production, slot, actor, _by_person(leader))
        section = make_section(production, slot, stand)
    else:
        end = way.length - gap
        if slot.beat.seconds is not None:  # as far as the leader has got by then
            (seen,) = leader.trail.locate_feet(np.array([slot.start + actor.count_frames(slot.beat.seconds)]))
            end = float(np.clip(way.nearest(seen) - gap, joins, end))
        stand = yield from find_stand(
            production, slot, actor, Goal(leader.name, way.at(np.array([end])), 0.0, 0.0, 2 * gap)
        )
        via = way.at(
            np.arange(joins + FOOTSTEPS * actor.size, end - FOOTSTEPS * actor.size / 2, FOOTSTEPS * actor.size)
        )
        section = WaySection(slot, stand, list(via))
    arrival = WayEnd(float(np.angle(to_xy(leader.place - stand))), np.pi / 2, due=slot.find_due())
    after = _find_frame_to_follow(actor, leader, slot.start, gap)
    yield from travel(production, slot, actor, section._replace(manner=manner), arrival, after, keeps=BEHIND * 0.8)
    return max(slot.start + actor.count_frames(slot.beat.seconds or 0), actor.free)


def _can_move_so(actor: Actor, leader: Actor) -> bool:
    return actor.performer.library is leader.performer.library


def _find_frame_to_follow(actor: Actor, leader: Actor, start: int, gap: float) -> int:
    """The first frame from `start` on which the leader has gone by the follower, and is a gap ahead of it."""
    frames = np.arange(start, max(leader.trail.last, start) + 1)
    apart = norm(leader.trail.locate_feet(frames) - actor.place)
    is_ahead = (np.arange(len(frames)) >= apart.argmin()) & (apart >= min(gap, apart[-1]))
    return int(frames[is_ahead.argmax()])
