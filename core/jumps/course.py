"""Chooses the jumps along one path together, so that each leaves the next room to go on in its stride."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..clips.labels import IDLE
from ..path.jump_sites import JumpSite
from .choice import FittedJump, JumpApproach, Jumper
from .slots import Bound


class Hurdle(NamedTuple):
    site: JumpSite
    approach: JumpApproach
    after: Bound  # what its jump must keep clear of, but for the jump before
    before: Bound

    def count_breaks(self, jump: FittedJump) -> int:
        """How often a jump here leaves the gait that is asked for. A stop counts twice."""
        return sum((gait != self.approach.gait) + (gait == IDLE) for gait in (jump.gait, jump.end.gait))


class NoJumpFits(Exception):
    """No jump takes the obstacle with this number, between these bounds."""

    def __init__(self, number: int, bounds: tuple[Bound, Bound]) -> None:
        self.number, self.bounds = number, bounds


@dataclass(frozen=True, eq=False)
class HurdleCourse:
    """A search, depth first, for the jumps that break the gait least."""

    jumper: Jumper
    obstacles: Sequence[Hurdle]
    _fewest: dict[object, int] = field(default_factory=dict)  # breaks up to each way of landing from each obstacle
    _bounds: dict[int, tuple[Bound, Bound]] = field(default_factory=dict)  # between which each was last tried

    def fit(self, last: float) -> list[FittedJump]:
        """A jump for each obstacle, on a path that ends at the run `last`."""
        best = None
        for breaks, best in self._extend([], 0):  # noqa: B007
            if not breaks or breaks <= self._least_breaks:
                break
        if best is None:
            raise NoJumpFits(*max(self._bounds.items(), key=lambda each: each[0]))
        begins = [*(jump.begin for jump in best[1:]), np.nan]
        return [
            jump if begin == jump.end.run else self.jumper.run_out(jump, last)
            for jump, begin in zip(best, begins, strict=True)
        ]

    @cached_property
    def _least_breaks(self) -> int:
        """Those that there would be if no jump were in the way of the next."""
        return sum(each.count_breaks(jump) for each in self.obstacles if (jump := self.jumper.fit(*each)))

    def _extend(self, fitted: list[FittedJump], breaks: int) -> Iterator[tuple[int, list[FittedJump]]]:
        """Ever better ways of going on from these jumps, each with its breaks."""
        if (n := len(fitted)) == len(self.obstacles):
            yield breaks, fitted
            return
        site, approach, after, before = obstacle = self.obstacles[n]
        if n and self.obstacles[n - 1].before.is_jump:
            after = fitted[-1].end
        self._bounds[n] = after, before
        for jump in self.jumper.list_fits(site, approach, after, before):
            total, run_out = breaks + obstacle.count_breaks(jump), jump.end.run_out
            landing = (n, jump.end.gait, run_out and run_out.first) if before.is_jump else n
            if all(total < self._fewest.get(key, np.inf) for key in (landing, len(self.obstacles) - 1)):
                self._fewest[landing] = total
                yield from self._extend([*fitted, jump], total)
