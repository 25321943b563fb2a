"""Shares a crowd out: who stands, who is with whom, and each one's way, character, gait, style and speed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import GOLDEN_SHARE, Array
from .people import Walker

# Steps of these shares spread any number of walkers evenly over a mix, and over one regardless of the other.
GAIT_STEP = GOLDEN_SHARE
STYLE_STEP = 0.414214
PARTY_SIZES = (2, 3, 2)  # in turn


class WalkerSize(NamedTuple):
    """A character, as the planner sees it."""

    scale: float
    girth: float
    ratio: float  # its size over the library's


@dataclass(frozen=True, eq=False)
class Casting:
    ways: int
    figures: Sequence[WalkerSize]
    gaits: Sequence[tuple[str, float]]  # labels, with their shares
    styles: Sequence[tuple[Mapping[str, float] | None, float]]
    speeds: Array  # (gaits, styles) m/s, at the library's size
    seed: int = 0
    speed_spread: float = 0.0
    over: float = 0.0  # seconds over which they enter
    standing: float = 0.0
    groups: float = 0.0

    def walkers(self, count: int, turn: int = 0) -> list[Walker]:
        """On a later turn the same parties are played by the next characters, at other speeds."""
        gait_draws, speed_draws, entry_draws = np.random.default_rng(self.seed).random((count, 3)).T
        if turn:
            speed_draws = np.random.default_rng([self.seed, turn]).random(count)
        gaits = _Dealer([share for _, share in self.gaits], gait_draws[0], GAIT_STEP)
        styles = _Dealer([share for _, share in self.styles], entry_draws[0], STYLE_STEP)
        on_ways = np.zeros((2, self.ways), np.int64)  # who walk, and who stand
        walkers: list[Walker] = []
        for size, stands in self._parties(count):
            first, style = len(walkers), styles.deal(size)
            gait = 0 if stands else gaits.deal(size)
            way = int(on_ways[int(stands)].argmin())
            pace = 0 if stands else self.speeds[gait, style] * (1 + self.speed_spread * (2 * speed_draws[first] - 1))
            for member in range(size):
                character = int(on_ways[:, way].sum() + way + turn) % len(self.figures)
                on_ways[int(stands), way] += 1
                figure = self.figures[character]
                walker = Walker(
                    way,
                    speed=float(pace * figure.ratio),
                    scale=figure.scale,
                    earliest=self.over * entry_draws[first],
                    girth=figure.girth,
                    joins=member > 0,
                    character=character,
                    label="" if stands else self.gaits[gait][0],
                    style=self.styles[style][0],
                )
                walkers.append(walker)
        return walkers

    def _parties(self, count: int) -> list[tuple[int, bool]]:
        """Each party's size and whether it stands, as near to the shares as whole people come, in a random order."""
        standing = _round_half_up(self.standing * count)
        grouped = _round_half_up(self.groups * count)
        talking = _in_groups(self.groups * standing, min(standing, max(grouped, 2)))
        strolling = _in_groups(grouped - talking, count - standing)
        parties = [(size, True) for size in _sizes(talking, standing)]
        parties += [(size, False) for size in _sizes(strolling, count - standing)]
        return [parties[n] for n in np.random.default_rng([self.seed, count]).permutation(len(parties))]


def _round_half_up(people: float) -> int:
    return int(people + 0.5)


def _in_groups(wanted: float, most: int) -> int:
    """The nearest number that makes twos and threes."""
    if wanted < 1 or most < 2:
        return 0
    return min(max(_round_half_up(wanted), 2), most)


def _sizes(grouped: int, count: int) -> list[int]:
    sizes: list[int] = []
    left = grouped
    while left:
        size = PARTY_SIZES[len(sizes) % len(PARTY_SIZES)]
        if left - size < 2:
            size = left if left <= 3 else 2
        sizes.append(size)
        left -= size
    return sizes + [1] * (count - grouped)


class _Dealer:
    """Deals parties their parts of a mix, so that the shares hold among people."""

    def __init__(self, shares: Sequence[float], start: float, step: float) -> None:
        self.shares = np.array(shares) / sum(shares)
        self.bounds = np.cumsum(self.shares)[:-1]
        self.start, self.step = start, step
        self.parties = 0
        self.dealt = np.zeros(len(shares))

    def deal(self, size: int) -> int:
        part = int(np.searchsorted(self.bounds, (self.start + self.parties * self.step) % 1, "right"))
        owed = self.shares * (self.dealt.sum() + size) - self.dealt
        if owed[part] < size / 2 - 1:
            part = int(owed.argmax())
        self.parties += 1
        self.dealt[part] += size
        return part
