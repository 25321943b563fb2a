"""Takes an actor somewhere: round whoever stands in the way, after whoever passes first, and in time."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, to_xy, to_xyz
from ...errors import StridepathError
from ...navigation.posts import Post
from ...timeline.marks import TooSoon
from ...work import Work
from .actor import Actor, StagedMove
from .floor import Goal, explain_no_stand, measure_length
from .production import BeatSlot, Production
from .seat_stands import find_stand_by_seat, find_stand_on_rising
from .stints import Stint
from .traffic import BESIDE_MOVING, GivingWay, find_traffic
from .trail import Trail
from .ways import Layout, WayEnd, WaySection, lay_out

PATIENCE = 1.5  # seconds that one waits for another sooner than go round
DOOR_PACE = 2.0  # m/s, for a body of adult size, that nobody is taken to exceed on the way to a door
DETOURS = 3  # that are tried
DELAYS = 3  # likewise, since a move after a longer wait may be made otherwise
ROUNDABOUT = 1.5  # times the plain way, beyond which whoever stands in that makes way
# Metres, for a body of adult size.
DETOUR = 2.5  # that any way may be longer besides
MAKING_WAY = 1.0  # from a way, where one stands aside
NEXT_TO = 1.5  # within which a loose goal is given up for the one after it
LAST_STEPS = 1.5  # before a stand, which tell from where it is come to


class _Attempt(NamedTuple):
    layout: Layout
    departure: int
    stints: list[Stint]
    traffic: GivingWay

    @property
    def arrival(self) -> float:
        """The frame on which it would be over, after any delay."""
        return np.inf if self.traffic.delay is None else self.stints[-1].last + self.traffic.delay


def find_origin(production: Production, actor: Actor) -> Array:
    """Where the actor's next section begins."""
    return production.under_way[-1].goal if production.under_way else actor.place


def find_stand(production: Production, slot: BeatSlot, actor: Actor, goal: Goal) -> Work[Array]:
    """Where the actor is to stand by a goal. It is on the side that its way comes from, and free if it can be."""
    floor, origin = production.floor_of(actor), find_origin(production, actor)
    if slot.beat.curve and not slot.has_travelled:
        origin = production.setting.read_curve(slot.beat.curve).points[-1]
    for posts in (production.list_posts(actor, but=[goal.name]), []):
        stand = yield from floor.find_stand(goal, origin, posts)
        if stand is None:
            continue
        if goal.best and norm(stand - origin) > LAST_STEPS * actor.size and not actor.seat:
            with suppress(StridepathError):  # which the move itself will raise
                way = yield from floor.find_way([origin, stand])
                coming = way[max(int(np.argmax(norm(way - stand) < LAST_STEPS * actor.size)) - 1, 0)]
                better = yield from floor.find_stand(goal, coming, posts)
                stand = stand if better is None else better
        return stand
    raise explain_no_stand(actor.name, goal)


def make_section(production: Production, slot: BeatSlot, goal: Array) -> WaySection:
    """A beat's section to a point. The beat's first goes along its curve, if it has one, and takes its cues."""
    if slot.has_travelled:
        return WaySection(None, goal)
    return WaySection(
        slot, goal, drawn=production.setting.read_curve(slot.beat.curve).points if slot.beat.curve else None
    )


def turn_to(production: Production, slot: BeatSlot, actor: Actor, facing: float, slack: float) -> Work[None]:
    """Has the actor face a way from where it is, or from where it is going."""
    here = find_origin(production, actor)
    return travel(production, slot, actor, WaySection(None, here, manner=actor.manner), WayEnd(facing, slack))


def travel(
    production: Production,
    slot: BeatSlot,
    actor: Actor,
    section: WaySection,
    arrival: WayEnd = WayEnd(),
    after: int | None = None,
    keeps: float = BESIDE_MOVING,
) -> Work[None]:
    """Solves the actor's move through any sections that it is under way on, and then this one.

    It sets off as the beat begins, or `after` a later frame. Each beat that it passes through is given its end.
    """
    passed, production.under_way = production.under_way, []
    sections, slots = [*passed, section], [*(each.slot or slot for each in passed), slot]
    if passed and passed[-1].is_loose and norm(passed[-1].goal - section.goal) < NEXT_TO * actor.size:
        sections[-2] = passed[-1]._replace(goal=section.goal)
    if passed and norm(sections[-2].goal - section.goal) == 0 and section.drawn is None:
        sections[-1] = section._replace(manner=sections[-2].manner)
    departure, start = max(slots[0].start if after is None else after, actor.free), actor.place
    actor.stop_watching(departure)
    if actor.seat:
        first = sections[0]
        onward = [*first.via, first.goal if first.drawn is None else first.drawn[0]][0]
        find_start = find_stand_on_rising if onward is actor.place else find_stand_by_seat
        start = yield from find_start(production, actor, actor.seat, onward)
        sections = [each._replace(goal=start) if each.goal is actor.place else each for each in sections]
    mover = _MoveFinder(production, slot, actor, start, sections, arrival, keeps)
    attempt = yield from mover.choose(departure)
    if attempt:
        actor.accept(attempt.stints, attempt.layout.move, slot.seed)
        final = attempt.stints[-1]
        for own, following, end in zip(slots, slots[1:], attempt.layout.ends, strict=False):
            is_short = final.result.distance < end - 1e-3
            own.end = following.start = min(final.first + int(is_short.sum()), final.last)
        _leave_doors(production, actor, final, sections, slots)
    else:
        for own, following in zip(slots, slots[1:], strict=False):
            own.end = following.start = departure
    slot.has_travelled |= section.slot is slot


def _leave_doors(
    production: Production, actor: Actor, stint: Stint, sections: Sequence[WaySection], slots: Sequence[BeatSlot]
) -> None:
    """Notes how a move has left each door. A beat at a door lasts until that has swung, and may end the move there."""
    for move in stint.result.prop_moves:
        if door := production.doors.get(move.name):
            door.ajar, door.since = round(door.leaf.ajar + float(move.yaws[-1]), 6), move.last
    for section, own, following in zip(sections, slots, slots[1:], strict=False):
        if section.swing:
            own.end = following.start = min(max(own.end, production.doors[section.swing.door_name].since), stint.last)
    if sections[-1].swing and stint.result.ending:
        actor.place = to_xyz(stint.result.ending.place, actor.place[2])


class _MoveFinder:
    """Tries ways and times for one move."""

    def __init__(
        self,
        production: Production,
        slot: BeatSlot,
        actor: Actor,
        start: Array,
        sections: Sequence[WaySection],
        arrival: WayEnd,
        keeps: float,
    ) -> None:
        self.production, self.slot, self.actor = production, slot, actor
        self.start, self.sections, self.arrival, self.keeps = start, sections, arrival, keeps

    def choose(self, departure: int) -> Work[_Attempt | None]:
        """The move that is over soonest and meets nobody. None if there is no need to move."""
        layout, posts = yield from self.clear_way(departure)
        if layout.move.path is None and layout.move.facing is None:
            return None
        departure = max(departure, self.find_time_for_doors(layout))
        best = tried = yield from self.attempt(layout, departure)
        for _ in range(DETOURS):
            if not tried.traffic.posts or best.arrival <= best.stints[-1].last + self.actor.count_frames(PATIENCE):
                break
            posts = [*posts, *tried.traffic.posts]
            try:
                tried = yield from self.attempt((yield from self.lay_out(posts)), departure)
            except StridepathError:  # there is no way round
                break
            best = min(best, tried, key=lambda each: each.arrival)
        for _ in range(DELAYS):
            if best.traffic.delay:
                best = yield from self.attempt(best.layout, best.departure + best.traffic.delay)
        return best if self.arrival.due is None else (yield from self.be_on_time(best, self.arrival.due))

    def find_time_for_doors(self, layout: Layout) -> int:
        """The first frame on which to set off, so as to come to no door while another is still swinging it."""
        path, actor, earliest = layout.move.path, self.actor, self.production.clock.frame_start
        for door in self.production.doors.values() if path else ():
            assert path
            if crossings := door.leaf.find_crossings(path):
                way = max(crossings[0] - door.leaf.width, 0) / (DOOR_PACE * actor.size)
                earliest = max(earliest, door.since - actor.count_frames(way))
        return earliest

    def lay_out(self, posts: Sequence[Post]) -> Work[Layout]:
        return lay_out(self.production, self.actor, self.start, self.sections, self.arrival, posts)

    def list_posts(self) -> list[Post]:
        return self.production.list_posts(
            self.actor, but=[self.slot.beat.target] * (self.slot.beat.target in self.production.things)
        )

    def clear_way(self, departure: int) -> Work[tuple[Layout, list[Post]]]:
        """A way round whoever stands about, and the posts that it minds. Anyone who leaves no good way steps aside."""
        production, actor = self.production, self.actor
        plain, floor = (yield from self.lay_out([])), production.floor_of(actor)
        if plain.move.path is None:
            return plain, []
        way, longest = plain.move.path.points, ROUNDABOUT * plain.move.path.length + DETOUR * actor.size
        for may_ask in (True, False):
            posts = self.list_posts()
            with suppress(StridepathError):
                layout = yield from self.lay_out(posts)
                if not (may_ask and layout.move.path and self.is_blocked(layout.move.path.points, longest, posts)):
                    return layout, posts
            for post in [*floor.list_in_way(way, posts), *self.list_on_goal(posts)] if may_ask else ():
                other = production.actors.get(post.name)
                if other and not other.seat and other.place is post.foot and not self.slot.names(other.name):
                    yield from self.make_way(other, way, departure)
        return plain, []

    def list_on_goal(self, posts: Sequence[Post]) -> list[Post]:
        goal, build = self.sections[-1].goal[None], self.actor.member.build
        return [post for post in posts if post.measure_gaps(goal, build.height)[0] < build.legs]

    def is_blocked(self, way: Array, longest: float, posts: Sequence[Post]) -> bool:
        """Whether a way is far too long, or still has someone in it, as a drawn one may."""
        build, people = self.actor.member.build, [post for post in posts if post.name in self.production.actors]
        is_met = any(post.measure_gaps(way, build.height).min() < build.legs for post in people)
        return is_met or measure_length(way) > longest

    def make_way(self, other: Actor, way: Array, departure: int) -> Work[None]:
        """Has another step out of a way, and turn to it."""
        production, apart = self.production, MAKING_WAY * (self.actor.size + other.size) / 2
        place = yield from production.floor_of(other).find_place_aside(
            other.place, way, apart, production.list_posts(other)
        )
        if place is not None and other.name not in production.making_way:
            toward = to_xy(way[norm(way - place).argmin()] - place)
            aside = BeatSlot(self.slot.beat, self.slot.seed + 1, departure, has_travelled=True)
            asked, production.making_way = production.making_way, {*production.making_way, self.actor.name, other.name}
            yield from travel(
                production, aside, other, WaySection(None, place), WayEnd(float(np.angle(toward)), np.pi / 3)
            )
            production.making_way = asked

    def attempt(self, layout: Layout, departure: int) -> Work[_Attempt]:
        actor = self.actor
        stints = yield from actor.rehearse(layout.move, departure)
        final = stints[-1]
        if layout.move.path is None:
            return _Attempt(layout, departure, stints, GivingWay(0, []))
        way = Trail.of(actor.performer.body, final.result, final.first)
        way = way[min(max(departure - final.first, 0), len(way.frames) - 1) :]
        others = [other for other in self.production.list_others(actor) if other.name not in self.production.leaving]
        return _Attempt(layout, departure, stints, find_traffic(actor, way, others, self.keeps))

    def be_on_time(self, natural: _Attempt, due: int) -> Work[_Attempt]:
        """The move that ends on a frame: by setting off later if nobody is in the way then, or else by hurrying."""
        spare, layout = due - natural.stints[-1].last, natural.layout
        if spare >= 0 and layout.move.path:
            later = yield from self.attempt(layout, natural.departure + spare)
            if (late := later.stints[-1].last - due) > 0:
                later = yield from self.attempt(layout, max(later.departure - late, natural.departure))
            return later if later.traffic.delay == 0 and later.stints[-1].last <= due else natural
        if layout.move.path is None:
            return natural
        try:
            return (yield from self.attempt(layout._replace(move=layout.move._replace(due=due)), natural.departure))
        except TooSoon as error:
            assert self.slot.beat.frame is not None
            raise self.slot.explain_lateness(self.slot.beat.frame + error.earliest - due) from None


def perform_move(slot: BeatSlot, actor: Actor, move: StagedMove, departure: int) -> Work[None]:
    """Solves a move that needs no way found for it."""
    actor.accept((yield from actor.rehearse(move, max(departure, actor.free))), move, slot.seed)
