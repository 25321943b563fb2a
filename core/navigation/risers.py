"""Refuses a flight of stairs that a small body on four legs could only leap."""

from dataclasses import replace

import numpy as np

from ..arrays import Z
from ..body.body import Body
from ..path.body_build import STAIR, BodyBuild
from ..path.ground import Ground, survey_ground
from ..path.path import Path
from ..path.penetration import measure_set_penetration
from ..path.stairs import LONGEST_GOING, find_risers
from .blockers import BlockedPathError, format_point

HIGHEST_FOR_PAWS = 0.75  # of a leg's length: the riser over which its legs would fold right up


def survey_adult_stairs(path: Path, ground: Ground, scale: float) -> Ground:
    """The ground as it is up an adult's stairs, whose treads may be too far above a small body for it to find."""
    if (probe := ground.probe) is None:
        return ground
    return replace(survey_ground(path, lambda points: probe(points + STAIR * Z), scale), scenery=ground.scenery)


def find_riser_error(path: Path, ground: Ground, body: Body) -> BlockedPathError | None:
    """The error for the first two risers in a row that are too high for paws. One alone is clambered over."""
    if not body.legs[0].paw:
        return None
    run = np.interp(ground.distance, path.distance, path.floor_distance)
    places, rises = find_risers(run, ground.floor, body.scale)
    highest = HIGHEST_FOR_PAWS * body.leg_length
    in_flight = (np.diff(places) < LONGEST_GOING * BodyBuild.of(body).reach) & (rises[1:] * rises[:-1] > 0)
    found = np.flatnonzero(in_flight & (np.minimum(np.abs(rises[1:]), np.abs(rises[:-1])) > highest))
    if not len(found):
        return None
    first = found[0]
    distance = np.interp(places[first : first + 2].mean(), run, ground.distance)
    tread = np.r_[path.at(distance)[:2], ground.along(distance)]
    above, below = (tread[None, None] + side * Z * highest / 2 for side in (1, -1))
    name = str(measure_set_penetration(ground.scenery, above, below, np.zeros(1), body.scale).name[0, 0])
    return BlockedPathError(
        f"The steps of {name!r} at {format_point(tread)} are {abs(rises[first]):.2f} m high, and this character "
        f"can take {np.floor(100 * highest) / 100:.2f} m at most. Lower them, or make the character larger",
        name,
    )
