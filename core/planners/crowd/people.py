"""Who is in a crowd, and whom it must keep clear of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array, neighbours, to_xy
from ...body.clearance import GIRTH
from ...request.route import Route

# Metres, for a body of adult size.
STOUT = 0.28  # a girth past which margins grow with it
STOREY = 1.5  # two whose floors differ by more cannot meet

STOUTEST = 2  # times, at most, that margins grow

AHEAD = np.linspace(0, 3, 16)  # seconds from now at which people foresee where a hero will be


class Walker(NamedTuple):
    way: int
    speed: float  # zero for one who stands about
    scale: float
    earliest: float = 0.0  # seconds
    girth: float = 0.0  # metres from the hips to the outside of the body, if that is more than its scale says
    joins: bool = False  # is in one party with the walker listed before
    character: int = 0
    label: str = ""
    style: Mapping[str, float] | None = None


class Bodies(NamedTuple):
    """Discs on a floor. Each array has a row for each."""

    places: Array  # complex
    velocities: Array  # complex
    heights: Array  # of the floor
    girths: Array
    scales: Array

    def pick(self, rows: Array | slice) -> "Bodies":
        return Bodies(*(values[rows] for values in self))

    def radii(self, margin: Array | float) -> Array:
        """`margin` is in metres for a body of adult size. A stout one sways and swings its arms further."""
        return self.girths + margin * np.minimum(np.maximum(self.girths / STOUT, self.scales), STOUTEST * self.scales)

    def on_one_level(self, a: Array, b: Array) -> Array:
        """Whether the two of each pair of rows are on the same storey, and so can meet."""
        return np.abs(self.heights[a] - self.heights[b]) < STOREY * np.maximum(self.scales[a], self.scales[b])


def bodies_of(walkers: Sequence[Walker]) -> Bodies:
    """The walkers' discs, at rest on the origin."""
    scales, girths = np.array([(walker.scale, walker.girth) for walker in walkers], float).T
    places, velocities = np.zeros((2, len(walkers)), complex)
    return Bodies(places, velocities, np.zeros(len(walkers)), np.maximum(girths, GIRTH * scales), scales)


@dataclass(frozen=True, eq=False)
class Hero:
    """Someone who is animated already, and gives way to nobody. After its last point it stays there."""

    name: str
    rate: float  # points a second, from time zero
    points: Array  # (n, 3) on the floor
    seen: Array  # (n,) false while it is hidden
    girth: float
    scale: float


class Heroes:
    """Any number of heroes, as one table."""

    def __init__(self, heroes: Sequence[Hero]) -> None:
        self.names = [hero.name for hero in heroes]
        self.girths = np.array([hero.girth for hero in heroes], float)
        self.scales = np.array([hero.scale for hero in heroes], float)
        self._rates = np.array([hero.rate for hero in heroes], float)[:, None]
        self._counts = np.array([len(hero.points) for hero in heroes], np.int64)[:, None]
        self._starts = np.cumsum(self._counts)[:, None] - self._counts
        self._points = np.concatenate([np.zeros((0, 3)), *(hero.points for hero in heroes)])
        self._seen = np.concatenate([np.zeros(0, bool), *(hero.seen for hero in heroes)])
        self.seconds = float(((self._counts - 1) / self._rates).max(initial=0))  # after which none moves

    def __len__(self) -> int:
        return len(self.names)

    def at(self, seconds: Array) -> tuple[Array, Array]:
        """(heroes, times, 3) points, and whether each is seen."""
        rows = self._starts + np.clip(seconds * self._rates, 0, self._counts - 1)
        low, high, share = neighbours(rows, len(self._points))
        points = self._points[low] + (self._points[high] - self._points[low]) * share[..., None]
        return points, self._seen[low] | (self._seen[high] & (share > 0))

    def foreseen(self, now: float) -> tuple[Bodies, Array]:
        """Those who are seen now or soon, and their places at the times AHEAD: infinite while they are hidden."""
        points, seen = self.at(now + AHEAD)
        places = to_xy(points)
        velocities = (places[:, 1] - places[:, 0]) / AHEAD[1]
        bodies = Bodies(places[:, 0], velocities, points[:, 0, 2], self.girths, self.scales)
        coming = seen.any(axis=1)
        return bodies.pick(coming), np.where(seen, places, np.inf)[coming]

    def notes_on_bumps(self, route: Route, girth: float) -> list[str]:
        """A note for each hero whom a body of this girth overlaps on this route."""
        times = np.arange(route.times[0], route.times[-1], AHEAD[1] / 2)
        points, seen = self.at(times)
        apart = points - route.at(times)
        bumps = (np.abs(to_xy(apart)) < girth + self.girths[:, None]) & (np.abs(apart[..., 2]) < STOREY) & seen
        return [
            f"{route.name!r} cannot keep clear of {name!r}, after {times[rows.argmax()]:.1f} s"
            for name, rows in zip(self.names, bumps, strict=True)
            if rows.any()
        ]

    def trodden(self, seconds: float) -> Bodies:
        """Every place where one is seen up to that time."""
        points, seen = self.at(np.arange(0, min(seconds, self.seconds) + AHEAD[1], AHEAD[1] / 2))
        seen[:, 1:] &= ~seen[:, :-1] | (points[:, 1:] != points[:, :-1]).any(axis=2)  # a stand counts once
        who, places = np.nonzero(seen)[0], to_xy(points[seen])
        return Bodies(places, np.zeros_like(places), points[seen][:, 2], self.girths[who], self.scales[who])
