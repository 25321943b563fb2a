"""Puts posts on a walk map: people and loose things that a way must go round, though they are no part of the set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, concatenate_rows, direction_of, to_xy
from ..path.scenery import SetObject
from .walkmap import Borders, WalkMap

SAME_LEVEL = 0.5  # of a body's height: a post that is further above or below a floor is not on it


class Post(NamedTuple):
    name: str
    foot: Array  # (3,)
    radius: float

    def measure_gaps(self, points: Array, height: float) -> Array:
        """Metres from its side to (n, 3) points on the floor, for a body so high. On other floors they are infinite."""
        gaps = np.abs(to_xy(points - self.foot)) - self.radius
        return np.where(np.abs(points[:, 2] - self.foot[2]) < SAME_LEVEL * height, gaps, np.inf)


def measure_gaps(posts: Sequence[Post], points: Array, height: float) -> Array:
    """Metres from each of (n, 3) points to the nearest of the posts."""
    return np.min([np.full(len(points), np.inf), *(post.measure_gaps(points, height) for post in posts)], axis=0)


def add_posts(walkmap: WalkMap, posts: Sequence[Post]) -> WalkMap:
    """The map on which each spot that is nearer to a post than to its own border has one on that post."""
    floors, height = walkmap.floors, walkmap.build.height
    points = np.c_[floors.place.real, floors.place.imag, floors.height]
    nearest = walkmap.nearest_border.copy()
    clearance = np.minimum(np.abs(walkmap.borders.place[nearest[: len(floors)]] - floors.place), walkmap.sight)
    tables, count = [Borders(*(column[:-1] for column in walkmap.borders))], len(walkmap.borders.spot) - 1
    for n, post in enumerate(posts):
        gaps = np.maximum(post.measure_gaps(points, height), 0)
        spots = np.flatnonzero(gaps < clearance)
        places = floors.place[spots] + gaps[spots] * direction_of(to_xy(post.foot) - floors.place[spots])
        owners = np.full(len(spots), len(walkmap.things) + n, np.int64)
        tables.append(Borders(spots, places, owners, np.zeros(len(spots)), np.full(len(spots), height)))
        nearest[spots], clearance[spots] = count + np.arange(len(spots)), gaps[spots]
        count += len(spots)
    borders = concatenate_rows([*tables, Borders(*(column[-1:] for column in walkmap.borders))])
    things = (*walkmap.things, *(SetObject(post.name) for post in posts))
    return replace(walkmap, things=things, borders=borders, nearest_border=nearest)
