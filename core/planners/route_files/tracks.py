"""Gathers each agent's places, in whatever order they come, into routes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import StridepathError
from ...request.route import Route
from .limits import MAX_SECONDS


class Place(NamedTuple):
    """A point on the floor, in metres, and the gait there."""

    x: float
    y: float
    z: float = 0.0
    label: str = ""


class Tracks:
    def __init__(self) -> None:
        self.agents: dict[str, dict[float, Place]] = {}  # and then by time

    def add(self, agent: str, time: float, place: Place, where: str) -> None:
        known = self.agents.setdefault(agent, {}).setdefault(time, place)
        if (known.x, known.y) != (place.x, place.y):
            raise StridepathError(
                f"{where}: {agent!r} is in two places at {time:g} s. Remove one row, or save times with more decimals"
            )

    def routes(self) -> list[Route]:
        return [route_through(agent, places) for agent, places in self.agents.items()]


def route_through(agent: str, places: Mapping[float, Place]) -> Route:
    times = sorted(places)
    ordered = [places[time] for time in times]
    points = np.array([(place.x, place.y, place.z) for place in ordered], np.float64)
    return Route(agent, np.array(times, np.float64), points, tuple(place.label for place in ordered))


def on_one_clock(routes: list[Route], name: str) -> list[Route]:
    """The routes that last for some time, in the order of their names, and with clock times counted from the first."""
    if not routes:
        raise StridepathError(f"{name} holds no rows")
    lasting = [route for route in routes if len(route.times) > 1]
    if not lasting:
        raise StridepathError(f"{name}: nobody has more than one row, so nobody is anywhere for any length of time")
    first = min(route.times[0] for route in lasting)
    last = max(route.times[-1] for route in lasting)
    if last - first > MAX_SECONDS:
        raise StridepathError(
            f"{name} spans {last - first:,.0f} s, past the limit of {MAX_SECONDS}. Keep a shorter stretch or, if its "
            "times are milliseconds, name the column 'time (ms)'"
        )
    if abs(first) > MAX_SECONDS:  # a clock time or a date says when, not how long after the start
        lasting = [replace(route, times=route.times - first) for route in lasting]
    return sorted(lasting, key=lambda route: (len(route.name), route.name))
