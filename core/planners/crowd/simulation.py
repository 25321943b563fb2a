"""Walks a crowd of discs along its ways, step by step."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, concatenate_rows, constant_runs, direction_of
from ...body.clearance import GIRTH
from ...work import Progress, Work
from . import placing, trails
from .flow import FlowSample, Way, is_level, speeds_on_slopes
from .people import AHEAD, Bodies, Hero, Heroes, Walker, bodies_of
from .placing import PlacedWalkers, Placer
from .steering import STEP, Situation, Steering, avoiding
from .trails import Hold, Person, PlannedRoute, Snapshot
from .ways import with_oncoming

JAMMED = 6.0  # seconds in which someone gets no further, or cannot take the place of one who has left
HEADWAY = 0.5  # metres that count as further, for a body of adult size
MOST_MISSING = 0.1  # of a held crowd, who may be waiting to enter
FEW_MISSING = 2  # people, who always may
KEEP_EVERY = 20  # steps, between the states that can be gone back to
SETBACKS = 6  # times that a hitch is tried again, each from further back
FEW_SETBACKS = 2  # among heroes, for a crowd that passes once and so can enter more thinly instead
MOST_NOISE = 0.25  # radians by which a walker's way may then be turned, and half as much the share of its speed


@dataclass(frozen=True)
class Crowd:
    """All that is asked of a crowd."""

    ways: Sequence[Way]
    walkers: Sequence[Walker]
    full: bool = False  # everyone is on the way at time zero, as in any crowd with a hold
    seed: int = 0
    hold: Hold | None = None
    heroes: Sequence[Hero] = ()
    steering: Steering = avoiding
    # The walkers of a crowd of some count, on some turn: each takes the place of the one in its row a turn before,
    # on the same way and in the same party. By default they are the first few of the same walkers.
    cast: Callable[[int, int], Sequence[Walker]] | None = None

    @property
    def starts_full(self) -> bool:
        return self.full or bool(self.hold)

    def recast(self, count: int, turn: int = 0) -> Sequence[Walker]:
        return self.cast(count, turn) if self.cast else self.walkers[:count]


class _State:
    """All that changes as a crowd walks. Its arrays have a row for each walker of the cast."""

    def __init__(self, walkers: Sequence[Walker]) -> None:
        count = len(walkers)
        self.step = 0
        self.entered = 0
        self.person = np.zeros(count, np.int64)  # the number of whoever is in the row, by order of entry
        self.turn = np.zeros(count, np.int64)
        self.due = np.array([walker.earliest for walker in walkers], float)  # seconds
        self.waiting = np.ones(count, bool)
        self.present = np.zeros(count, bool)
        self.speeds = np.array([walker.speed for walker in walkers], float)
        self.bodies = bodies_of(walkers)
        self.left = np.full(count, np.inf)  # metres to go
        self.left_at_headway = np.full(count, np.inf)
        self.step_of_headway = np.zeros(count)


class Simulation:
    def __init__(self, crowd: Crowd, spacing: float) -> None:
        """`spacing` is the metres between adults as they are placed."""
        self.crowd, self.ways, self.heroes = crowd, with_oncoming(crowd.ways), Heroes(crowd.heroes)
        self.margin = spacing / 2 - GIRTH
        self.rng = np.random.default_rng(crowd.seed)
        self.casts = {0: crowd.walkers}
        self.way = np.array([walker.way for walker in crowd.walkers], np.int64)
        self.hilly = [n for n, way in enumerate(self.ways) if not is_level(way)]
        self.party = np.cumsum([not walker.joins for walker in crowd.walkers], dtype=np.int64)  # companions share one
        self.in_company = np.bincount(self.party)[self.party] > 1
        self.now = _State(crowd.walkers)
        self.stands = self.now.speeds == 0
        self.kept: list[_State] = []
        self.log: list[Snapshot] = []
        self.people: list[Person] = []
        self.velocity_noise = np.ones(len(self.way), complex)
        self.most_setbacks = SETBACKS if crowd.hold else FEW_SETBACKS if len(self.heroes) else 0
        self.hitch = -1  # the furthest step at which one was met

    def routes(self) -> Work[list[PlannedRoute] | None]:
        """Everyone's route, or None if the walkers do not fit, or jam."""
        setbacks = 0
        while True:
            hitch = yield from self._walk()
            if hitch is None:
                whole = yield from trails.smooth_log(self.log)
                hitch = yield from trails.first_bump(whole, self.people, self.heroes)
                if hitch is None:
                    return (yield from trails.routes_of(whole, self.people, self.crowd.hold))
            setbacks = 1 if hitch > self.hitch + JAMMED / STEP else setbacks + 1
            if setbacks > self.most_setbacks:
                return None
            self.hitch = max(self.hitch, hitch)
            self._go_back(max(hitch // KEEP_EVERY - setbacks, 0))

    def _go_back(self, kept: int) -> None:
        """Returns to an earlier state, from which everyone goes a little differently until the hitch is past."""
        self.now = self.kept[kept]
        del self.kept[kept:], self.log[self.now.step :], self.people[self.now.entered :]
        paces, turns = self.rng.uniform(-MOST_NOISE, MOST_NOISE, (2, self.party[-1] + 1))[:, self.party]
        self.velocity_noise = (1 - np.abs(paces) / 2) * np.exp(1j * turns)

    def _walk(self) -> Work[int | None]:
        """Steps the crowd to the end, or to a jam or a bump, whose step it returns."""
        now, crowd = self.now, self.crowd
        while (done := self._share_done()) < 1:
            if now.step % KEEP_EVERY == 0 and self.most_setbacks:
                self.kept.append(copy.deepcopy(now))
            heroes = self.heroes.foreseen(now.step * STEP)
            if now.step == 0 and not (yield from self._set_out(heroes)):
                return 0
            if not crowd.hold or now.step * STEP <= crowd.hold.seconds - trails.LAST_ENTRY:
                self._let_in(heroes)
                if self._is_short():
                    return now.step
            if (hitch := self._step(heroes)) is not None:
                return hitch
            yield Progress("Planning routes", done)
        return None

    def _share_done(self) -> float:
        now = self.now
        if self.crowd.hold:
            return max(now.step - 1, 0) * STEP / self.crowd.hold.seconds
        return 1 - np.mean((now.waiting | now.present)[~self.stands])

    def _is_short(self) -> bool:
        """Whether the entrances are blocked."""
        now = self.now
        if not self.crowd.hold:  # they queue, but not for ever behind a hero
            idle = now.step * STEP - max(now.step_of_headway.max() * STEP, self.heroes.seconds)
            return bool(now.waiting.any()) and min(idle, now.step * STEP - now.due[now.waiting].min()) > JAMMED
        too_many = now.waiting.sum() > max(MOST_MISSING * len(self.way), FEW_MISSING)
        return bool(too_many or (now.step * STEP - now.due[now.waiting] > JAMMED).any())

    def _set_out(self, heroes: tuple[Bodies, Array]) -> Work[bool]:
        """Places those who are there from the start, the largest parties first. False if they do not fit."""
        now, crowd = self.now, self.crowd
        parties = [np.arange(first, last) for first, last in constant_runs(self.party)]
        parties.sort(key=lambda rows: (not self.stands[rows[0]], -len(rows)))
        trodden = self.heroes.trodden(crowd.hold.seconds if crowd.hold else np.inf)
        for n, rows in enumerate(parties):
            way, party = self.ways[self.way[rows[0]]], now.bodies.pick(rows)
            if self.stands[rows[0]]:
                others = concatenate_rows([now.bodies.pick(now.present), trodden])
                found = placing.place_standing(way, self.rng, party, others)
                if found is None:
                    return False
                self._enter(rows, *found)
            elif crowd.starts_full and len(rows) > 1:
                placed = self._placer(way, heroes).under_way(party, now.speeds[rows].min())
                if placed is None:
                    return False
                self._enter(rows, placed)
            else:
                break
            yield Progress("Placing walkers", n / len(parties))
        return not crowd.starts_full or (yield from self._fill(heroes))

    def _fill(self, heroes: tuple[Bodies, Array]) -> Work[bool]:
        """Fills each way in turn with those who walk alone, while there is room. False if some are left over."""
        now = self.now
        while now.waiting.any():
            way = self.way[now.waiting].min()
            queue = np.flatnonzero(now.waiting & (self.way == way))
            found = self._placer(self.ways[way], heroes).singly(now.bodies.pick(queue), now.speeds[queue], True)
            for row, placed in zip(queue, found, strict=False):
                self._enter(row[None], placed)
                yield Progress("Placing walkers", way / len(self.ways))
            if now.waiting[queue].all():
                return False
        return True

    def _placer(self, way: Way, heroes: tuple[Bodies, Array]) -> Placer:
        return Placer(way, self.rng, self.now.bodies.pick(self.now.present), heroes, self.margin)

    def _let_in(self, heroes: tuple[Bodies, Array]) -> None:
        """Lets in those who are due one at a time, so that a party needs no wider an entrance than its way."""
        now = self.now
        ready = now.waiting & (now.due <= now.step * STEP)
        for n in np.unique(self.way[ready]):
            queue = np.flatnonzero(ready & (self.way == n))
            placer = self._placer(self.ways[n], heroes)
            followers, leaders = self._followers_and_leaders(queue)
            for row in followers:
                self._follow(placer, row)
            found_spots = placer.singly(now.bodies.pick(leaders), now.speeds[leaders], False) if len(leaders) else ()
            for row, placed in zip(leaders, list(found_spots), strict=False):
                self._enter(row[None], placed)
                for companion in queue[(self.party[queue] == self.party[row]) & now.waiting[queue]]:
                    self._follow(placer, companion)

    def _followers_and_leaders(self, queue: Array) -> tuple[Array, Array]:
        """Those who have a companion on the way already, and the first of each other party."""
        companies = self._companies()
        follows = np.isin(companies[queue], companies[self.now.present & self.in_company])
        rest = queue[~follows]
        return queue[follows], np.sort(rest[np.unique(companies[rest], return_index=True)[1]])

    def _companies(self) -> Array:
        """For each row, a number that companions share. One may be a turn ahead, if it has left and another not."""
        return self.now.turn * (self.party[-1] + 1) + self.party

    def _follow(self, placer: Placer, row: int) -> None:
        now, companies = self.now, self._companies()
        companions = now.present & (companies == companies[row])
        if companions.any():
            speed = min(now.speeds[row], now.speeds[companions].min())
            if placed := placer.beside(now.bodies.places[companions], now.bodies.pick(np.array([row])), speed):
                self._enter(np.array([row]), placed)

    def _enter(self, rows: Array, placed: PlacedWalkers, facings: Array | None = None) -> None:
        now = self.now
        for values, new in zip(now.bodies, placed.bodies, strict=True):
            values[rows] = new
        now.left[rows] = placed.left
        now.left_at_headway[rows] = np.inf
        now.waiting[rows] = False
        now.present[rows] = True
        for n, row in enumerate(rows.tolist()):
            turn, facing = int(now.turn[row]), 0.0 if facings is None else float(facings[n])
            self.people.append(Person(self.casts[turn][row], (turn, row), (int(self.party[row]), turn), facing))
            now.person[row] = now.entered
            now.entered += 1

    def _step(self, heroes: tuple[Bodies, Array]) -> int | None:
        """Logs where everyone is, and moves them on. Returns the step at which a hitch began, if there is one."""
        now, crowd = self.now, self.crowd
        active = np.flatnonzero(now.present & ~self.stands)
        flow, speeds = self._sample_flow(active)
        now.bodies.heights[active] = flow.height
        now.left[active] = flow.left
        there = now.bodies.pick(now.present)
        self.log.append(
            Snapshot(np.full(len(there.places), now.step), now.person[now.present], there.places, there.heights)
        )
        further = active[flow.left < now.left_at_headway[active] - HEADWAY * now.bodies.scales[active]]
        now.step_of_headway[further], now.left_at_headway[further] = now.step, now.left[further]
        if ((now.step - now.step_of_headway[active]) * STEP > JAMMED).any():
            return int(now.step_of_headway[active].min())
        if len(active):
            if len(self.heroes) and trails.any_too_close(there, self.heroes, now.step * STEP):
                return now.step
            now.bodies.velocities[active] = crowd.steering(self._situation(active, flow, speeds, heroes))
            now.bodies.places[active] += now.bodies.velocities[active] * STEP
        now.step += 1
        last_step = np.abs(now.bodies.velocities[active]) * STEP if crowd.hold else 0  # a held route takes one more
        for row in active[flow.left <= last_step]:
            self._leave(row)
        return None

    def _situation(self, active: Array, flow: FlowSample, own: Array, heroes: tuple[Bodies, Array]) -> Situation:
        """Companions go at the slowest of their `own` speeds."""
        now = self.now
        parties = np.unique(self._companies()[active], return_inverse=True)[1]
        speeds = np.full(parties.max() + 1, np.inf)
        np.minimum.at(speeds, parties, own)
        speeds = speeds[parties]
        if now.step <= self.hitch:
            speeds = speeds * np.abs(self.velocity_noise[active])
            flow = flow._replace(direction=flow.direction * direction_of(self.velocity_noise[active]))
        standing = now.bodies.pick(self.stands)
        futures = np.r_[np.repeat(standing.places[:, None], len(AHEAD), axis=1), heroes[1]]
        others = concatenate_rows([standing, heroes[0]])
        return Situation(now.bodies.pick(active), speeds, flow, parties, others, futures)

    def _leave(self, row: int) -> None:
        now = self.now
        now.present[row] = False
        if not self.crowd.hold:
            return
        now.turn[row] += 1
        turn = int(now.turn[row])
        if turn not in self.casts:
            self.casts[turn] = self.crowd.recast(len(self.way), turn)
        walker = self.casts[turn][row]
        now.speeds[row] = walker.speed
        now.bodies.scales[row] = walker.scale
        now.bodies.girths[row] = bodies_of([walker]).girths[0]
        now.waiting[row] = True
        now.due[row] = now.step * STEP

    def _sample_flow(self, active: Array) -> tuple[FlowSample, Array]:
        """The flow at each of these walkers, on its own way, and its own speed, or less where it climbs."""
        now, ways, speeds, flows = self.now, self.way[active], self.now.speeds[active], []
        for n in np.unique(ways).tolist() or [0]:  # with nobody about, the flow has no rows
            rows = ways == n
            walkers = now.bodies.pick(active[rows])
            flows.append(self.ways[n].sample_flow(walkers.places, now.left[active[rows]]))
            if n in self.hilly:
                speeds[rows] = speeds_on_slopes(self.ways[n], walkers, flows[-1], speeds[rows])
        by_walker = np.argsort(np.argsort(ways, kind="stable"))
        return FlowSample(*(values[by_walker] for values in concatenate_rows(flows))), speeds
