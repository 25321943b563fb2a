"""Tells a high step from a piece of furniture: a step leads to more floor."""

import numpy as np

from ..arrays import Array, to_xy
from ..path.body_build import STEEP_STAIR, BodyBuild
from ..work import Work
from .walkmap import WalkableSpots, label_components

# Metres, for a body of adult size.
SMALLEST_FLOOR = 2.3  # along the side of a square
NARROWEST_FLOOR = 0.8
HIGHEST_FURNITURE = 1.2  # what climbs higher, step by step, is a stair or a slope
ALONG_LEDGE = 1.5  # from where a curve crosses it, within which it may be climbed


def unlink_furniture(floors: WalkableSpots, links: Array, build: BodyBuild) -> Work[Array]:
    """The links, less the high steps onto and over small things that stand on one floor."""
    rise = np.abs(floors.height[links] - floors.height[:, None])
    is_high = (links >= 0) & (rise > STEEP_STAIR * build.stair)
    if not is_high.any():
        return links
    easy = np.where(is_high, -1, links)
    patch = yield from label_components(easy)
    area = np.bincount(patch, minlength=len(patch)) * build.cell**2
    outline = np.bincount(patch, (easy < 0).sum(axis=1), len(patch)) * build.cell
    is_narrow = 2 * area < NARROWEST_FLOOR * build.reach * outline
    is_small = ((area < (SMALLEST_FLOOR * build.reach) ** 2) | is_narrow)[patch]

    # A small patch that is only ever stepped up from is a floor too, as that of a passage is.
    here, side = np.nonzero(is_high)
    there = links[here, side]
    is_small &= np.isin(patch, patch[here[floors.height[here] > floors.height[there]]])
    thing = yield from label_components(np.where(is_small[:, None] & is_small[links], links, -1))
    onto = is_small[here] & ~is_small[there]
    lowest, highest, top = (np.full(len(patch), value) for value in (np.inf, -np.inf, -np.inf))
    np.minimum.at(lowest, thing[here[onto]], floors.height[there[onto]])
    np.maximum.at(highest, thing[here[onto]], floors.height[there[onto]])
    np.maximum.at(top, thing[here], floors.height[here])
    joins_floors = highest - lowest > build.stair
    is_furniture = is_small & (~joins_floors & (top - lowest < HIGHEST_FURNITURE * build.reach))[thing]
    return np.where(is_high & (is_furniture[:, None] | is_furniture[links]), -1, links)


def unlink_other_ledges(floors: WalkableSpots, links: Array, build: BodyBuild, ledges: Array) -> Array:
    """The links, less the high steps that are not at one of these (n, 3) points on the upper side of a ledge."""
    rise = np.abs(floors.height[links] - floors.height[:, None])
    here, side = np.nonzero((links >= 0) & (rise > STEEP_STAIR * build.stair))
    there = links[here, side]
    places, tops = (floors.place[here] + floors.place[there]) / 2, np.maximum(floors.height[here], floors.height[there])
    is_kept = np.zeros(len(here), bool)
    for ledge in ledges:
        is_kept |= (np.abs(places - to_xy(ledge)) < ALONG_LEDGE * build.reach) & (np.abs(tops - ledge[2]) < build.stair)
    links = links.copy()
    links[here[~is_kept], side[~is_kept]] = -1
    return links
