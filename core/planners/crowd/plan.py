"""Gives each of a crowd its route, or says how many would fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import StridepathError
from ...work import Work
from .flow import Way
from .people import Walker
from .simulation import Crowd, Simulation
from .trails import Hold, PlannedRoute

SPACINGS = (1.15, 1.6, 2.3, 3.5)  # metres between walkers as they enter: the first with which nobody jams
FULL_SPACING = 0.95  # between those who are on the way from the start, and those who take their places
FIT_PRECISION = 20  # the number that would fit is found to one part in this many
LENGTH_SAMPLES = 20
NAMED = 3  # heroes, at most, in a message


def plan_routes(crowd: Crowd) -> Work[list[PlannedRoute]]:
    """A route for each walker, or a refusal."""
    if routes := (yield from routes_if_they_fit(crowd)):
        return routes
    fits = yield from _most_that_fit(crowd)
    raise StridepathError((yield from _refusal(crowd, fits)))


def estimate_total(ways: Sequence[Way], walkers: Sequence[Walker], hold: Hold) -> float:
    """About how many come and go, without planning them."""
    lengths = [way.spots(np.random.default_rng(0), LENGTH_SAMPLES, False)[1].mean() for way in ways]
    return float(sum(1 + hold.seconds * walker.speed / lengths[walker.way] for walker in walkers))


def routes_if_they_fit(crowd: Crowd) -> Work[list[PlannedRoute] | None]:
    if not crowd.hold and not any(walker.speed for walker in crowd.walkers):
        return None  # nothing says how long they stand
    for spacing in (FULL_SPACING,) if crowd.starts_full else SPACINGS:
        if routes := (yield from Simulation(crowd, spacing).routes()):
            return routes
    return None


def _most_that_fit(crowd: Crowd) -> Work[int]:
    fits, fails = 0, len(crowd.walkers)
    while fails - fits > 1 + fits // FIT_PRECISION:
        middle = (fits + fails) // 2
        if (yield from routes_if_they_fit(replace(crowd, walkers=crowd.recast(middle)))):
            fits = middle
        else:
            fails = middle
    return fits


def _refusal(crowd: Crowd, fits: int) -> Work[str]:
    """Says how many would fit, and names the heroes if they are what is in the way."""
    what = f"{len(crowd.walkers)} walkers do not fit{' at once' if crowd.hold else ''}"
    if crowd.heroes and (yield from routes_if_they_fit(replace(crowd, heroes=()))):
        names = list_names([hero.name for hero in crowd.heroes])
        if not fits:
            return f"No walker can keep clear of {names}. Widen the way, move it, or choose other heroes"
        return (
            f"{what} and keep clear of {names}; {fits} would. "
            "Ask for fewer, give them more room, or choose other heroes"
        )
    return f"{what} without bumping or jamming; {fits} would. Ask for fewer, or give them more room"


def list_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return ", ".join(map(repr, names[:NAMED])) + more
