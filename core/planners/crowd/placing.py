"""Where people are put: at an entrance, along a way that is full from the start, or to stand about."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows
from .flow import Way
from .people import AHEAD, STOREY, Bodies
from .steering import ELBOW_ROOM, FILE_ROOM, WIDE_MARGIN

SPOTS_TRIED = 12  # at an entrance in each step; or for each walker, to fill a way
FEWEST_FILLED = 10  # walkers, for whom spots are tried even if fewer are left
PARTY_SPOTS = 60  # for a party, or for one who enters beside a companion
ENTRY_CHECKS = np.array([0, 0.6, 1.2])  # seconds ahead at which a new walker must be clear of everyone
FULL_CHECKS = np.array([0, 0.5])
HERO_CHECKS = AHEAD <= 2
LOOKING_ABOUT = 1.2  # radians by which one who stands alone may face away from the middle of the way

# Metres, for a body of adult size.
ENTRY_SIGHT = 8  # those who are further from every spot cannot come near it in the time that is checked
NEAR_COMPANION = 2.5  # the furthest from one that a walker enters
ONCOMING_DETOUR = 0.5  # further from one, to have one fewer coming towards it
TALKING_ROOM = 0.26  # beyond the girth of each of those who stand together
STANDING_ROOM = 0.3  # likewise, from strangers and heroes
PASSAGE = 3.0  # beside people who stand, past which more is no better
ELSEWHERE = 2.0  # from others who stand, likewise
CLEAR_ENDS = 4.0  # and from where people enter and leave
POCKET = 1.2  # between a body and a wall: walkers would get wedged in less, so none is left
BY_THE_WALL = 0.05
SAME_LEVEL = 4.0  # by which the ways left from a party's places may differ


class PlacedWalkers(NamedTuple):
    """Some people, and the metres that each has to go."""

    bodies: Bodies
    left: Array


class Spots(NamedTuple):
    places: Array
    left: Array
    directions: Array
    heights: Array
    room: Array  # (..., 2)
    away: Array  # (..., 2)

    @staticmethod
    def on(way: Way, places: Array, left: Array) -> "Spots":
        """The spots at these places on a way, in an array of any shape."""
        found = way.sample_flow(places.ravel(), np.broadcast_to(left, places.shape).ravel())
        values = (found.left, found.direction, found.height, found.room, found.away)
        return Spots(places, *(each.reshape(places.shape + each.shape[1:]) for each in values))

    def pick(self, rows: Array | int | slice) -> "Spots":
        return Spots(*(values[rows] for values in self))

    def taken_by(self, people: Bodies, speed: float) -> PlacedWalkers:
        return PlacedWalkers(
            people._replace(places=self.places, velocities=self.directions * speed, heights=self.heights), self.left
        )

    def on_the_way(self, left: Array) -> Array:
        """For (n, people) spots: whether all are on the floor, near to where so much is left."""
        return ((self.room.min(axis=2) >= 0) & (self.left > 0) & (np.abs(self.left - left) < SAME_LEVEL)).all(axis=1)


class Placer:
    """Puts walkers on one way in one step, clear of everyone now and for a moment ahead."""

    def __init__(
        self, way: Way, rng: np.random.Generator, present: Bodies, heroes: tuple[Bodies, Array], margin: float
    ) -> None:
        """`margin` is in metres beyond the girth of a body of adult size. `heroes` are as foreseen."""
        self.way, self.rng, self.present, self.margin = way, rng, present, margin
        self.heroes, self.futures = heroes

    def singly(self, people: Bodies, speeds: Array, anywhere: bool) -> Iterator[PlacedWalkers]:
        """Places as many of the first of these people as there is room for, each by itself."""
        spots = self._spots(SPOTS_TRIED * max(len(speeds), FEWEST_FILLED) if anywhere else SPOTS_TRIED, anywhere)
        done = 0
        for n in range(len(spots.places)) if anywhere else np.argsort(self._oncoming(spots), kind="stable"):
            placed = spots.pick(slice(n, n + 1)).taken_by(people.pick(slice(done, done + 1)), speeds[done])
            if self._take(placed.bodies, FULL_CHECKS if anywhere else ENTRY_CHECKS, self.present.radii(self.margin)):
                yield placed
                done += 1
                if done == len(speeds):
                    return

    def beside(self, companions: Array, person: Bodies, speed: float) -> PlacedWalkers | None:
        """Places a person at the entrance, as near as can be to the companions who are at these places."""
        spots = self._spots(PARTY_SPOTS, False)
        apart = np.abs(spots.places[:, None] - companions).min(axis=1)
        nearest = np.argsort(apart + ONCOMING_DETOUR * person.scales[0] * self._oncoming(spots))
        is_companion = np.isin(self.present.places, companions)
        radii = self.present.radii(np.where(is_companion, 2 * ELBOW_ROOM - self.margin, self.margin))
        for n in nearest[apart[nearest] < apart.min() + NEAR_COMPANION * person.scales[0]]:
            placed = spots.pick(slice(n, n + 1)).taken_by(person, speed)
            if self._take(placed.bodies, ENTRY_CHECKS, radii):
                return placed
        return None

    def under_way(self, party: Bodies, speed: float) -> PlacedWalkers | None:
        """Places a party anywhere on the way: abreast, or else in file."""
        middles = self._spots(PARTY_SPOTS, True)
        for across, margin in ((1j, ELBOW_ROOM), (1, FILE_ROOM)):
            radii = party.radii(margin)
            offsets = across * (np.cumsum(2 * radii) - radii - radii.sum())
            left = middles.left[:, None]
            spots = Spots.on(self.way, middles.places[:, None] + middles.directions[:, None] * offsets, left)
            for n in np.flatnonzero(spots.on_the_way(left)):
                placed = spots.pick(n).taken_by(party, speed)
                if self._take(placed.bodies, FULL_CHECKS, self.present.radii(self.margin)):
                    return placed
        return None

    def _spots(self, count: int, anywhere: bool) -> Spots:
        """Draws random spots, and sets aside the people who are far from them all."""
        places, left = self.way.spots(self.rng, count, anywhere)
        centre = places.mean()
        reach = np.abs(places - centre).max() + self.present.radii(ENTRY_SIGHT + self.margin)
        self.present = self.present.pick(np.abs(self.present.places - centre) < reach)
        return Spots.on(self.way, places, left)

    def _oncoming(self, spots: Spots) -> Array:
        """For each spot, how many ahead of it stand in the way or are coming towards it."""
        present, ahead = self.present, spots.directions[:, None].conj()
        seen = (present.places - spots.places[:, None]) * ahead
        in_line = (seen.real > 0) & (np.abs(seen.imag) < 2 * present.radii(WIDE_MARGIN))
        return (in_line & ((present.velocities * ahead).real <= 0)).sum(axis=1)

    def _take(self, new: Bodies, ahead: Array, radii: Array) -> bool:
        """Whether they are clear of those present, who have these radii. If so they are present from now on."""
        there = self.present.places[:, None] + self.present.velocities[:, None] * ahead
        if _meet(new, new.radii(self.margin), ahead, self.present, radii, there):
            return False
        heroes, futures = self.heroes, self.futures[:, HERO_CHECKS]
        if _meet(new, new.radii(WIDE_MARGIN), AHEAD[HERO_CHECKS], heroes, heroes.radii(WIDE_MARGIN), futures):
            return False
        self.present = concatenate_rows([self.present, new])
        return True


def _meet(new: Bodies, radii: Array, ahead: Array, others: Bodies, their_radii: Array, futures: Array) -> bool:
    """Whether any who go straight on come too near to others, who are at (others, ahead) places."""
    if not len(futures):
        return False
    own = new.places[:, None] + new.velocities[:, None] * ahead
    near = np.abs(own[:, None] - futures).min(axis=2) < radii[:, None] + their_radii
    return bool((near & _on_one_level(new.heights[:, None], new.scales.max(), others)).any())


def _on_one_level(heights: Array, scale: float, others: Bodies) -> Array:
    return np.abs(heights - others.heights) < STOREY * np.maximum(others.scales, scale)


def place_standing(
    way: Way, rng: np.random.Generator, party: Bodies, others: Bodies
) -> tuple[PlacedWalkers, Array] | None:
    """A place for a party to stand, where it is least in the way; and the angle that each of them faces.

    `others` are those who stand already, and every place where a hero treads.
    """
    count, scale = len(party.places), party.scales.max()
    middles = Spots.on(way, *way.spots(rng, PARTY_SPOTS, True))
    turns = np.exp(2j * np.pi * (rng.random((PARTY_SPOTS, 1)) + np.arange(count) / count))
    ring = party.radii(TALKING_ROOM).max() / np.sin(np.pi / count) if count > 1 else 0
    left = middles.left[:, None]
    spots = Spots.on(way, middles.places[:, None] + ring * turns, left)
    spots = Spots.on(way, spots.places + _to_the_wall(spots, POCKET * scale + party.girths.max(), scale), left)

    gaps = np.abs(spots.places[..., None] - others.places) - others.radii(STANDING_ROOM)
    gaps = np.where(_on_one_level(spots.heights[..., None], scale, others), gaps, np.inf)
    gaps = (gaps.min(axis=2, initial=np.inf) - party.radii(STANDING_ROOM)).min(axis=1)
    possible = spots.on_the_way(left) & (gaps >= 0)
    if not possible.any():
        return None
    entrance = way.spots(rng, PARTY_SPOTS, False)[0]
    from_the_ends = np.minimum(np.abs(middles.places[:, None] - entrance).min(axis=1), middles.left)
    merit = (
        np.minimum(_passages(spots), PASSAGE * scale)
        + np.minimum(gaps, ELSEWHERE * scale)
        + np.minimum(from_the_ends, CLEAR_ENDS * scale)
    )
    best = int(np.where(possible, merit, -np.inf).argmax())
    chosen = spots.pick(best)
    outward = np.angle(chosen.away[0, chosen.room[0].argmin()]) + rng.uniform(-LOOKING_ABOUT, LOOKING_ABOUT, 1)
    return chosen.taken_by(party, 0.0), np.angle(-turns[best]) if count > 1 else outward


def _to_the_wall(spots: Spots, within: float, scale: float) -> Array:
    """For (n, people) spots, the (n, 1) moves that put each party by a wall that is so near."""
    room, away = (values.reshape(len(values), -1) for values in (spots.room, spots.away))
    nearest = room.argmin(axis=1)[:, None]
    room, away = (np.take_along_axis(values, nearest, axis=1) for values in (room, away))
    return np.where(room < within, BY_THE_WALL * scale - room, 0) * away


def _passages(spots: Spots) -> Array:
    """For (n, people) spots, the metres left to pass on the wider side. With one wall in sight, that is to it."""
    sides = spots.room.min(axis=1)
    return np.where(np.isfinite(sides), sides, sides[:, :1]).max(axis=1)
