"""Picks the walks out of SUMO's traffic, in which people also ride, wait at the roadside and jump."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from ...arrays import Array
from ...body.speeds import WALKING_PACE
from ...errors import StridepathError
from ...request.route import Route
from ...work import Work
from .limits import READING
from .numbers import Numbers
from .tracks import Place, Tracks, route_through

FASTEST_ON_FOOT = 5.0  # m/s; SUMO's people walk at 1.39
SIDESTEP = 0.7  # metres that a row may be beyond the reach of its speed; SUMO's stripes are 0.64 wide
LONGEST_HOP = 3.0  # metres beyond that reach. People hop up to 2 at corners, and jump 6 or more over a road
CATCHING_UP = 0.5  # m/s at which a hop is made up for
SLOWEST_IN_METRES = 1e-3  # a second. Where most steps are slower, x and y are degrees, of which a walk covers 1e-5
EQUATOR_RADIUS = 6_378_137.0  # metres, in WGS 84
ECCENTRICITY_SQUARED = 6.69438e-3


class Traffic:
    def __init__(self, name: str, numbers: Numbers) -> None:
        self.name = name
        self.numbers = numbers
        self.people = Tracks()
        self.speeds: dict[str, dict[float, float]] = {}  # by person and time, where the file gives them
        self.vehicles: set[tuple[float, float, float]] = set()  # time, x and y, which a passenger shares

    def add(self, kind: str, attributes: Mapping[str, str], where: str) -> None:
        """`attributes` are those of one person, vehicle or container, and the time."""
        for needed in ("id", "time", "x", "y"):
            if not attributes.get(needed):
                raise StridepathError(f"{where} has no {needed}. Keep it among SUMO's --fcd-output.attributes")
        time = self.numbers.time(attributes["time"], where)
        x = self.numbers.number(attributes["x"], where, "x")
        y = self.numbers.number(attributes["y"], where, "y")
        if kind == "vehicle" or (kind == "person" and attributes.get("vehicle")):
            self.vehicles.add((time, x, y))
        if kind != "person":
            return
        person = attributes["id"]
        z = self.numbers.number(attributes.get("z") or 0, where, "z")
        self.people.add(person, time, Place(x, y, z, attributes.get("label", "").lower()), where)
        if attributes.get("speed"):
            self.speeds.setdefault(person, {})[time] = self.numbers.number(attributes["speed"], where, "speed")

    def walks(self) -> Work[list[Route]]:
        """A route for each stretch that a person covers on foot. Their second is named as in "anna (2)"."""
        self.numbers.check_marks()
        on_foot = []
        for person, places in self.people.agents.items():
            rides = {time: (time, place.x, place.y) in self.vehicles for time, place in places.items()}
            for is_ride, times in groupby(sorted(places), rides.get):
                on_foot += [] if is_ride else [route_through(person, {time: places[time] for time in times})]
            yield READING
        if not on_foot:
            raise StridepathError(f"{self.name} holds nobody on foot. Only SUMO's persons are followed, not vehicles")
        if _in_degrees(on_foot):
            on_foot = _project(on_foot)

        walks: dict[str, list[Route]] = {}
        for route in on_foot:
            walks.setdefault(route.name, []).extend(self._unbroken(route))
            yield READING
        return [walk for own in walks.values() for walk in _number_walks(own)]

    def _unbroken(self, route: Route) -> list[Route]:
        """The route cut where it jumps, as it does over a junction that has no crossing."""
        if route.name not in self.speeds:
            return [route]
        speeds = np.array([self.speeds[route.name].get(time, 0.0) for time in route.times])
        if speeds.max() > FASTEST_ON_FOOT:
            raise StridepathError(
                f"{self.name}: {route.name!r} moves at {speeds.max():.1f} m/s at {route.times[speeds.argmax()]:g} s, "
                "so is not on foot, but the file shows no vehicle there. Have SUMO write XML, with the vehicles in it "
                "or with 'vehicle' among its --fcd-output.attributes"
            )
        route = _waiting_on_the_way(route, speeds)
        cuts = [0, *(np.flatnonzero(_beyond_reach(route, speeds) > LONGEST_HOP) + 1), len(speeds)]
        pieces = []
        for start, stop in pairwise(cuts):
            piece = Route(route.name, route.times[start:stop], route.points[start:stop], route.labels[start:stop])
            pieces.append(_without_hops(piece, speeds[start:stop]))
        return pieces


def _steps(route: Route) -> Array:
    """The level distance from each row to the next."""
    return np.linalg.norm(np.diff(route.points[:, :2], axis=0), axis=1)


def _beyond_reach(route: Route, speeds: Array) -> Array:
    """How many metres further each row is from the next than can be walked in the time."""
    pace = np.maximum(np.maximum(speeds[:-1], speeds[1:]), WALKING_PACE)
    return _steps(route) - pace * np.diff(route.times)


def _without_hops(route: Route, speeds: Array) -> Route:
    """Spreads each hop over the seconds around it."""
    excess = _beyond_reach(route, speeds)
    steps = _steps(route)
    points = route.points.copy()
    for row in np.flatnonzero(excess > SIDESTEP):
        hop = (route.points[row + 1] - route.points[row]) * excess[row] / steps[row]
        from_hop = route.times - route.times[row : row + 2].mean()
        gradual = np.clip(0.5 + from_hop * CATCHING_UP / excess[row], 0, 1)
        sudden = np.where(from_hop > 0, 1.0, 0.0)
        points += np.outer(gradual - sudden, hop)
    return replace(route, points=points)


def _waiting_on_the_way(route: Route, speeds: Array) -> Route:
    """SUMO shows someone who waits about 3 m to the side, from one row to the next. They stay where they stopped."""
    jumps = _beyond_reach(route, speeds) > SIDESTEP
    points = route.points.copy()
    count = len(points)
    moves = [0, *(np.flatnonzero(_steps(route)) + 1), count]
    for start, stop in pairwise(moves):
        jumps_in = start > 0 and jumps[start - 1]
        jumps_out = stop < count and jumps[stop - 1]
        if speeds[start:stop].any() or not (jumps_in or jumps_out):
            continue
        if start == 0:
            points[start:stop] = points[stop]
        elif stop - start > 1 or jumps_out or stop == count:  # otherwise it is the first row of a walk
            points[start:stop] = points[start - 1]
    return replace(route, points=points)


def _number_walks(walks: list[Route]) -> list[Route]:
    """One person's walks. A single row is no walk, so it takes no number."""
    lasting = [walk for walk in walks if len(walk.times) > 1]
    if not lasting:
        return walks
    later = [replace(walk, name=f"{walk.name} ({number})") for number, walk in enumerate(lasting[1:], 2)]
    return [lasting[0], *later]


def _in_degrees(routes: list[Route]) -> bool:
    """SUMO's --fcd-output.geo writes longitude and latitude under the same names, x and y."""
    points = np.concatenate([route.points for route in routes])
    if np.abs(points[:, 0]).max() > 180 or np.abs(points[:, 1]).max() > 90:
        return False
    speeds = np.concatenate([_steps(route) / np.diff(route.times) for route in routes])
    moving = speeds[speeds > 0]
    return len(moving) > 0 and bool(np.median(moving) < SLOWEST_IN_METRES)


def _project(routes: list[Route]) -> list[Route]:
    """The routes in metres east and north of where the first person appears."""
    longitude, latitude, _ = min(routes, key=lambda route: route.times[0]).points[0]
    flattening = 1 - ECCENTRICITY_SQUARED * np.sin(np.radians(latitude)) ** 2
    east_radius = EQUATOR_RADIUS * np.cos(np.radians(latitude)) / np.sqrt(flattening)
    north_radius = EQUATOR_RADIUS * (1 - ECCENTRICITY_SQUARED) / flattening**1.5
    origin = np.array([longitude, latitude, 0])
    scale = np.array([np.radians(east_radius), np.radians(north_radius), 1])
    return [replace(route, points=(route.points - origin) * scale) for route in routes]
