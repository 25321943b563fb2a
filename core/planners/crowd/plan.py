"""Gives each of a crowd its route, or says how many would fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import StridepathError
from ...work import Work
from .people import Hero, Heroes, Walker
from .simulation import Crowd, Simulation
from .steering import Steering, avoiding
from .trails import Hold, PlannedRoute
from .ways import Way, with_oncoming

SPACINGS = (1.15, 1.6, 2.3, 3.5)  # metres between walkers as they enter: the first with which nobody jams
FULL_SPACING = 0.95  # between those who are on the way from the start, and those who take their places
FIT_PRECISION = 20  # the number that would fit is found to one part in this many
LENGTH_SAMPLES = 20
NAMED = 3  # heroes, at most, in a message


@dataclass(frozen=True)
class Conditions:
    hold: Hold | None = None
    heroes: Sequence[Hero] = ()
    steering: Steering = avoiding
    # The walkers of a crowd of some count, on some turn: each takes the place of the one in its row a turn before,
    # on the same way and in the same party. By default they are the first few of the same walkers.
    cast: Callable[[int, int], Sequence[Walker]] | None = None


def plan_routes(
    ways: Sequence[Way], walkers: Sequence[Walker], full: bool, seed: int, conditions: Conditions = Conditions()
) -> Work[list[PlannedRoute]]:
    """A route for each walker, or a refusal. With `full` or a hold, everyone is on the way at time zero."""
    crowd = _crowd(ways, walkers, full, seed, conditions)
    if routes := (yield from _attempt(crowd)):
        return routes
    fits = yield from _most_that_fit(crowd)
    raise StridepathError((yield from _refusal(crowd, fits)))


def routes_if_they_fit(
    ways: Sequence[Way], walkers: Sequence[Walker], full: bool, seed: int, conditions: Conditions
) -> Work[list[PlannedRoute] | None]:
    return _attempt(_crowd(ways, walkers, full, seed, conditions))


def expected_total(ways: Sequence[Way], walkers: Sequence[Walker], hold: Hold) -> float:
    """About how many come and go, without planning them."""
    lengths = [way.spots(np.random.default_rng(0), LENGTH_SAMPLES, False)[1].mean() for way in ways]
    return float(sum(1 + hold.seconds * walker.speed / lengths[walker.way] for walker in walkers))


def _crowd(ways: Sequence[Way], walkers: Sequence[Walker], full: bool, seed: int, conditions: Conditions) -> Crowd:
    cast = conditions.cast or (lambda count, turn: walkers[:count])
    hold, heroes = conditions.hold, Heroes(conditions.heroes)
    return Crowd(with_oncoming(ways), cast, len(walkers), full or bool(hold), seed, hold, heroes, conditions.steering)


def _attempt(crowd: Crowd) -> Work[list[PlannedRoute] | None]:
    if not crowd.hold and not any(walker.speed for walker in crowd.cast(crowd.count, 0)):
        return None  # nothing says how long they stand
    for spacing in (FULL_SPACING,) if crowd.full else SPACINGS:
        if routes := (yield from Simulation(crowd, spacing).routes()):
            return routes
    return None


def _most_that_fit(crowd: Crowd) -> Work[int]:
    fits, fails = 0, crowd.count
    while fails - fits > 1 + fits // FIT_PRECISION:
        middle = (fits + fails) // 2
        if (yield from _attempt(replace(crowd, count=middle))):
            fits = middle
        else:
            fails = middle
    return fits


def _refusal(crowd: Crowd, fits: int) -> Work[str]:
    """Says how many would fit, and names the heroes if they are what is in the way."""
    what = f"{crowd.count} walkers do not fit{' at once' if crowd.hold else ''}"
    if len(crowd.heroes) and (yield from _attempt(replace(crowd, heroes=Heroes(())))):
        names = listed_names(crowd.heroes.names)
        if not fits:
            return f"No walker can keep clear of {names}. Widen the way, move it, or choose other heroes"
        return (
            f"{what} and keep clear of {names}; {fits} would. "
            "Ask for fewer, give them more room, or choose other heroes"
        )
    return f"{what} without bumping or jamming; {fits} would. Ask for fewer, or give them more room"


def listed_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return ", ".join(map(repr, names[:NAMED])) + more
