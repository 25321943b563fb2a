"""What happens when, between the last step of a walk and being settled on a seat. Leaving is the same backward."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import norm, to_xy, wrap
from ...request.seats import Seating, Stance
from .footwork import FootPlace, Footwork, TimedStep, step_through
from .sit_moves import Move

# Seconds.
TAKING_HOLD = 0.15  # from the last step to the pull
SHORTEST_PULL = 0.55
TAKING_WEIGHT = 0.25  # from coming down on a seat to shifting on it
SCOOT = 0.85
SCOOT_STEPS = ((0.0, 0.46), (0.34, 0.8))  # shares of that, in which each foot moves

SCOOT_STRIDE = 0.3  # metres, for a body of adult size, beyond which the feet make a scoot take longer
KNEE_ROOM = 0.22  # likewise, from an ankle to the furniture before it
PULL_SPEED = 1.1  # m/s, likewise, by which a long pull takes longer
LOWERED_BY_LAST_STEP = 0.22  # of the hips' way to the seat


class SitScript(NamedTuple):
    """Times are in seconds from the walk's last landing."""

    walked: list[FootPlace]  # where the walk's own last steps are to land
    steps: list[TimedStep]  # that follow those
    pull: tuple[float, float] | None  # the start and the end
    descent: float  # when the move down begins
    touch: float  # when the hips are on the seat
    scoots: list[tuple[float, float]]  # from each perch to the next
    seated_steps: list[TimedStep]  # in those

    @property
    def settled(self) -> float:
        return self.scoots[-1][1] if self.scoots else self.touch


def write_script(
    footwork: Footwork, seating: Seating, move: Move, feet: Sequence[FootPlace], stop: complex, due: Sequence[int]
) -> SitScript:
    """The script for one who is on these feet, and whose legs that are `due` have yet to step up to the `stop`."""
    perch, pull = seating.perches[0], seating.pull
    ready = Stance(complex(to_xy(perch.feet)), perch.facing, outward=perch.outward or np.exp(1j * perch.facing))
    if aisle := seating.aisle:
        ahead = ((ready.place - aisle.front) / ready.outward).real
        ready = ready._replace(room=max(aisle.width - ahead - KNEE_ROOM * footwork.scale, 0))
    seconds = SHORTEST_PULL + abs(perch.shift) / (PULL_SPEED * footwork.scale)
    pulls_out = [(pull.stance, seconds), (pull.via, 0.0)] if pull else []
    walked, steps, arrivals, now, feet = step_through(footwork, [*pulls_out, (ready, 0.0)], feet, stop, due)
    pulling = (arrivals[0] + TAKING_HOLD, arrivals[0] + TAKING_HOLD + seconds) if pull else None
    descent = now if seating.hangs else now - move.seconds_to(LOWERED_BY_LAST_STEP)
    touch = descent + move.seconds - move.seconds_seated
    strides = [norm(after.feet - before.feet) / footwork.scale for before, after in pairwise(seating.perches)]
    ends = touch + TAKING_WEIGHT + SCOOT * np.cumsum([0, *np.sqrt(np.maximum(np.array(strides) / SCOOT_STRIDE, 1))])
    scoots = list(pairwise(ends.tolist()))
    return SitScript(walked, steps, pulling, descent, touch, scoots, _step_seated(footwork, seating, feet, scoots))


def _step_seated(
    footwork: Footwork, seating: Seating, feet: Sequence[FootPlace], scoots: Sequence[tuple[float, float]]
) -> list[TimedStep]:
    """A step of each foot in each scoot. The foot on the side that they go to is the first."""
    steps, facing = [], feet[0].facing
    for (before, after), (start, end) in zip(pairwise(seating.perches), scoots, strict=True):
        facing += float(wrap(after.facing - before.facing))
        first = int((to_xy(after.feet - before.feet) * np.exp(-1j * before.facing)).imag < 0)
        for leg, shares in zip((first, 1 - first), SCOOT_STEPS, strict=True):
            lift, land = (start + share * (end - start) for share in shares)
            steps.append(TimedStep(footwork.place(leg, complex(to_xy(after.feet)), facing), lift, land))
    return steps
