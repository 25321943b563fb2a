"""The floor of a script's set, for a body of one build: where it can stand to do a thing, and the ways there."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, norm, prefer, running_length, to_xy, to_xyz, unit, wrap
from ...body.clearance import BodyBuild
from ...errors import StridepathError
from ...navigation.elastic_band import resample_evenly
from ...navigation.posts import Post, measure_gaps
from ...navigation.search import NavGraph
from ...navigation.walkmap import label_components
from ...navigation.wayfinding import find_way, grow_search_windows, load_nav_graph
from ...path.scenery import Scenery
from ...path.triangle_bvh import TriangleBvh
from ...work import Work, run
from .memory import Memory, digest

# Metres, for a body of adult size.
UNDER = 0.35  # by which a place may lie under the floor from which it is dealt with
OVERHEAD = 2.4
HANDY = 1.5  # the height from which a floor further up is better
SHORT_OF = 0.08  # a place, where a line of sight to it ends
SIGHT_OVER = 0.4  # and over it, where that begins
ELBOW_ROOM = 0.25  # beyond the least clearance
TURNING_ROOM = 0.08  # likewise, that the knees take in a turn
BESIDE_POST = 0.1  # that a way keeps, beyond the body's radius
# What a stand's faults cost, beside a metre that it is too near or too far.
WALKING_COST = 0.12  # for a metre
STRAINING_COST = 4.0  # for a metre, in the further half of what will do
TURNING_COST = 0.1  # for a radian, on arriving
SKEW_COST = 0.5  # and round from the side that a thing is best taken from
CRAMPED_COST = 0.6  # for a metre of elbow room that it lacks
WEDGED_COST = 4.0  # and of turning room
TRIED = 80  # of the best stands, for a line of sight


class Goal(NamedTuple):
    """What to stand by. Distances are in metres over the floor, from the hips to its nearest point."""

    name: str
    points: Array  # (n, 3)
    least: float
    best: float
    most: float
    parts: frozenset[str] = frozenset()  # of the scenery, which do not hide it
    square: float | None = None  # the yaw from which it is best come to, or the opposite one
    allows: Callable[[Array], Array] | None = None  # whether each of some (n, 3) stands will do

    @staticmethod
    def at(name: str, points: Array, distances: Array, parts: frozenset[str] = frozenset()) -> "Goal":
        least, best, most = distances.tolist()
        return Goal(name, points, least, best, most, parts)

    def find_nearest(self, place: Array) -> Array:
        return self.points[np.abs(to_xy(self.points - place)).argmin()]


@dataclass(frozen=True, eq=False)
class Floor:
    scenery: Scenery  # in which nothing moves
    build: BodyBuild
    memory: Memory
    context: str  # changes with the scenery
    _parts: dict[NavGraph, Array] = field(default_factory=dict)

    def load_graph(self, *places: Array) -> Work[NavGraph]:
        """The graph of the floor about the line through these points."""
        tiles, _ = next(grow_search_windows(self.scenery, self.build, to_xy(np.array([places[0], *places]))))
        return (yield from load_nav_graph(self.scenery, self.build, tiles))

    def find_way(self, stops: Sequence[Array], posts: Sequence[Post] = ()) -> Work[Array]:
        """The (n, 3) points of a way through these stops. It minds only the posts that it would come near."""
        heeded: list[Post] = []
        while True:
            key = digest("way", self.context, self.build, stops, heeded)
            search = partial(find_way, self.scenery, self.build, np.array(stops), exactly=True, posts=heeded)
            way = yield from self.memory.recall(key, search)
            near = [post for post in self.list_in_way(way, posts) if not any(post is other for other in heeded)]
            if not near:
                return way
            heeded += near

    def list_in_way(self, way: Array, posts: Sequence[Post]) -> list[Post]:
        """The posts that a way comes near to, and nearer than it is at its ends."""
        line, room, found = (
            resample_evenly(way, self.build.cell),
            self.build.radius + BESIDE_POST * self.build.scale,
            [],
        )
        for post in posts:
            gaps = post.measure_gaps(line, self.build.height)
            if gaps.min() < min(room, gaps[0] - self.build.cell / 2, gaps[-1] - self.build.cell / 2):
                found.append(post)
        return found

    def list_spots(self, start: Array, low: Array, high: Array) -> Work[tuple[Array, Array]]:
        """The (n, 3) points in a box at which the body fits, and the metres that its radius leaves at each.

        They are those that can be walked to from `start`, if any can.
        """
        graph = yield from self.load_graph(start, low, high)
        floors = graph.walkmap.floors
        points = to_xyz(floors.place, floors.height)
        fits = graph.room >= 0
        spots = np.flatnonzero(fits & (points >= low).all(axis=1) & (points <= high).all(axis=1))
        if len(spots):
            parts, own = self._label_parts(graph), np.where(fits, norm(points - start), np.inf).argmin()
            spots = spots[prefer(np.ones(len(spots), bool), parts[spots] == parts[own])]
        borders = graph.walkmap.borders.place[graph.walkmap.nearest_border[spots]]
        return points[spots], np.minimum(np.abs(borders - floors.place[spots]), graph.walkmap.sight) - self.build.radius

    def find_stand(self, goal: Goal, coming: Array, posts: Sequence[Post] = ()) -> Work[Array | None]:
        """The best point at which to stand by a goal, for one who comes from a point. None if there is no room."""
        scale, reach = self.build.reach, np.array([goal.most, goal.most, 0])
        low, high = goal.points.min(axis=0) - reach - OVERHEAD * scale * Z, goal.points.max(axis=0) + reach + UNDER * Z
        points, room = yield from self.list_spots(coming, low, high)
        offsets = to_xy(goal.points) - to_xy(points)[:, None]
        nearest = np.abs(offsets).argmin(axis=1)
        toward, seen = offsets[np.arange(len(points)), nearest], goal.points[nearest]
        apart, walked = np.abs(toward), to_xy(points - coming)
        cost = np.abs(apart - goal.best) + WALKING_COST * norm(points - coming)
        cost += STRAINING_COST * np.maximum(apart - (goal.best + goal.most) / 2, 0)
        cost += TURNING_COST * np.abs(np.angle(toward * walked.conj())) * (goal.best > 0)
        cost += CRAMPED_COST * np.maximum(ELBOW_ROOM * scale - room, 0) * (goal.best > 0)
        cost += WEDGED_COST * np.maximum(TURNING_ROOM * scale - room, 0)
        cost += np.maximum(seen[:, 2] - points[:, 2] - HANDY * scale, 0)
        if goal.square is not None:
            cost += SKEW_COST * np.abs(wrap(2 * (np.angle(toward) - goal.square))) / 2
        is_free = measure_gaps(posts, points, self.build.height) >= self.build.radius + BESIDE_POST * scale
        is_free &= goal.allows(points) if goal.allows else True
        rows = np.flatnonzero(is_free & (apart >= goal.least) & (apart <= goal.most))
        rows = rows[np.argsort(cost[rows], kind="stable")]
        for tried in np.split(rows, [TRIED]):
            heights = np.clip(
                seen[tried, 2] + SIGHT_OVER * scale - points[tried, 2], self.build.hands, self.build.height
            )
            if (
                sees := self.can_see(points[tried] + heights[:, None] * Z, seen[tried] + SHORT_OF * Z, goal.parts)
            ).any():
                return points[tried[sees.argmax()]]
        return None

    def find_place_aside(self, start: Array, way: Array, apart: float, posts: Sequence[Post]) -> Work[Array | None]:
        """The nearest point to stand at that is so many metres `apart` from a way."""
        reach = np.full(3, 4 * apart)
        points, room = yield from self.list_spots(start, start - reach, start + reach)
        line = resample_evenly(way, 2 * self.build.cell)
        line = line[norm(line - start) < 2 * norm(reach)]
        is_free = norm(points[:, None] - line).min(axis=1, initial=np.inf) >= apart
        is_free &= measure_gaps(posts, points, self.build.height) >= self.build.radius + BESIDE_POST * self.build.scale
        points, cost = points[is_free], (norm(points - start) - np.minimum(room, ELBOW_ROOM))[is_free]
        cost += ~self.can_see(points + self.build.hands * Z, np.tile(start + self.build.hands * Z, (len(points), 1)))
        return points[cost.argmin()] if len(points) else None

    def can_walk(self, start: Array, end: Array) -> Work[bool]:
        """Whether the floor at a point is joined to that at another."""
        graph = yield from self.load_graph(start, end)
        points, fits = to_xyz(graph.walkmap.floors.place, graph.walkmap.floors.height), graph.room >= 0
        first, last = (np.where(fits, norm(points - each), np.inf).argmin() for each in (start, end))
        parts = self._label_parts(graph)
        return bool(parts[first] == parts[last] and norm(points[last] - end) < self.build.radius)

    def set_down(self, points: Array) -> Work[Array]:
        """(n, 3) points on the floor that is near each, with a height of NaN where there is none."""
        walkmap = (yield from self.load_graph(points[0], points[-1])).walkmap
        return to_xyz(to_xy(points), walkmap.floors.heights_of(walkmap.spots_at(points, UNDER * self.build.reach)))

    def measure_room(self, points: Array) -> Work[Array]:
        """Metres that the body has to spare at each of (n, 3) points. It is negative where the body does not fit."""
        walkmap = (yield from self.load_graph(points[0], points[-1])).walkmap
        borders, clearance = walkmap.find_nearest_borders(to_xy(points), walkmap.spots_at(points))
        return clearance - walkmap.find_least_clearance(borders)

    def can_see(self, eyes: Array, seen: Array, ignored: Collection[str] = ()) -> Array:
        """Whether the line from each of (n, 3) points to another is clear of the set."""
        if not len(eyes):
            return np.zeros(0, bool)
        ends, both = seen - SHORT_OF * unit(seen - eyes), np.r_[eyes, seen]
        near = self.scenery.firm(self.build.scale).crop(both.min(axis=0), both.max(axis=0)).without(ignored)
        return np.bincount(TriangleBvh.of(near.faces).find_crossings(eyes, ends).segment, minlength=len(eyes)) == 0

    def _label_parts(self, graph: NavGraph) -> Array:
        """For each spot, the first that the body can walk to from it."""
        if graph not in self._parts:
            links, fits = graph.walkmap.links, graph.room >= 0
            self._parts.clear()
            self._parts[graph] = run(label_components(np.where(fits[:, None] & fits[links], links, -1)))
        return self._parts[graph]


def measure_length(way: Array) -> float:
    return float(running_length(way)[-1])


def explain_no_stand(who: str, goal: Goal) -> StridepathError:
    return StridepathError(
        f"{who} has nowhere to stand within {goal.most:.2f} m of {goal.name!r}. "
        "Move it nearer to open floor, or clear some floor by it"
    )
