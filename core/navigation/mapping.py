"""Works out a set's map: its floors, the steps between them, and how far each spot is from an obstacle."""

import numpy as np

from ..arrays import Array, concatenate_rows, expand_ranges, to_xy
from ..body.clearance import BANK, BodyBuild
from ..bulk import batches
from ..errors import StridepathError
from ..path.scenery import Scenery
from ..work import Progress, Work
from .ledges import unlink_furniture, unlink_other_ledges
from .rasterizing import STAGE, CellPieces, find_nearest_on_segments, rasterize, slice_by_group
from .tiles import CELLS, Tiles
from .walkmap import SIDES, Borders, WalkableSpots, WalkMap, find_sight_range

MOST_CELLS = 6_000_000
MOST_KEPT_CELLS = 1_500_000  # a larger map is not worth its memory
ROWS_PER_SLICE = 100_000
BORDERS_PER_SLICE = 5_000
LEVEL = 0.995  # how far the normal of a tread rises at least
TREAD = 0.02  # metres, for a body of adult size, that a tread may lie under the top of its cell
DUCKING = 0.9  # the share of its height that a body needs in the midst of a step


def map_near(
    scenery: Scenery, build: BodyBuild, points: Array, reach: float, ledges: Array | None = None
) -> Work[WalkMap]:
    """The walk map of the floor within `reach` of a polyline of (n, 3) points."""
    rim = 0 if build.is_led else find_sight_range(build)  # where the map ends, so does the floor
    return build_walk_map(scenery, build, Tiles.near(to_xy(np.asarray(points, float)), reach + rim, build.cell), ledges)


def build_walk_map(scenery: Scenery, build: BodyBuild, tiles: Tiles, ledges: Array | None = None) -> Work[WalkMap]:
    """The walk map of some tiles, cached on the scenery. With (n, 3) `ledges`, high steps are taken only there."""
    key = (build, tiles.keys.tobytes(), None if ledges is None else ledges.tobytes())
    if known := scenery.get_cached(key):
        return known
    check_size(tiles.count, build)
    pieces = yield from rasterize(scenery.firm(build.scale), tiles)
    floors = yield from _find_floors(pieces, tiles, build)
    links = yield from _link_spots(floors, build)
    if build.strains:
        links = yield from unlink_furniture(floors, links, build)
    if ledges is not None:
        links = unlink_other_ledges(floors, links, build, ledges)
    borders = yield from _find_borders(pieces, floors, links, build)
    nearest = yield from _propagate_borders(floors, links, borders, build)
    is_covered = np.bincount(pieces.cell, minlength=tiles.count) > 0
    walkmap = WalkMap(build, scenery.things, floors, links, borders, nearest, is_covered)
    return scenery.cache(key, walkmap) if tiles.count <= MOST_KEPT_CELLS else walkmap


def check_size(cells: float, build: BodyBuild) -> None:
    if cells > MOST_CELLS:
        raise StridepathError(
            f"That takes a map of {cells * build.cell**2:,.0f} square metres, past the limit of "
            f"{MOST_CELLS * build.cell**2:,.0f} for a character of this size. Go a shorter way, or check the scales"
        )


def _find_floors(pieces: CellPieces, tiles: Tiles, build: BodyBuild) -> Work[WalkableSpots]:
    parts = []
    for rows in slice_by_group(pieces.cell // CELLS, ROWS_PER_SLICE):
        cell, *rest = _find_tops(pieces.pick(rows), build)
        parts.append((cell, tiles.centres(cell), *rest))
        yield Progress(STAGE, 0.5)
    cell, *rest = map(np.concatenate, zip(*parts, strict=True))
    return WalkableSpots(tiles, np.r_[0, np.cumsum(np.bincount(cell, minlength=tiles.count))], *rest)


def _find_tops(pieces: CellPieces, build: BodyBuild) -> tuple[Array, ...]:
    """The floors on top of pieces. Those with no room for the body between them make one solid."""
    cell, low, high, rise, _, owner = pieces
    if not len(cell):
        return cell, high, high, np.zeros(0, bool), owner
    # Each cell is lifted above all those before it, so that one running maximum serves them all.
    lift = (cell - cell[0]) * (float(high.max()) - float(low.min()) + 2 * build.height)
    reached = np.maximum.accumulate(high + lift)
    begins = np.r_[True, (low + lift)[1:] - reached[:-1] >= build.height]
    starts, solid = np.flatnonzero(begins), np.cumsum(begins) - 1
    top = np.maximum.reduceat(high, starts)
    depth = top[solid] - high
    is_floor = np.logical_or.reduceat((rise >= build.steepest) & (depth <= build.stair), starts)
    is_level = np.logical_or.reduceat((rise >= LEVEL) & (depth <= TREAD * build.scale), starts)
    owners = np.maximum.reduceat(np.where(depth == 0, owner, 0), starts)
    ceiling = np.r_[np.where(np.diff(cell[starts]) == 0, low[starts[1:]], np.inf), np.inf].astype(np.float32)
    return tuple(values[is_floor] for values in (cell[starts], top, ceiling, is_level, owners))


def _link_spots(floors: WalkableSpots, build: BodyBuild) -> Work[Array]:
    links = np.full((len(floors), len(SIDES)), -1, np.int32)
    for start in range(0, len(floors), ROWS_PER_SLICE):
        here = np.arange(start, min(start + ROWS_PER_SLICE, len(floors)))
        height = floors.height[here]
        for side in (0, 1):
            there = floors.nearest(floors.place[here] + SIDES[side] * build.cell, height)
            opening = np.minimum(floors.ceiling[here], floors.ceiling[there]) - np.maximum(height, floors.height[there])
            is_step = (there >= 0) & (np.abs(floors.height[there] - height) <= build.step)
            is_step &= opening >= DUCKING * build.height
            links[here[is_step], side] = there[is_step]
            links[there[is_step], side + 2] = here[is_step]
        yield Progress(STAGE, 0.6)
    return links


def _find_borders(pieces: CellPieces, floors: WalkableSpots, links: Array, build: BodyBuild) -> Work[Borders]:
    spots, sides = np.nonzero(links < 0)
    parts = []
    for rows in batches(len(spots), BORDERS_PER_SLICE):
        parts.append(_find_blocking_pieces(pieces, floors, spots[rows], SIDES[sides[rows]], build))
        yield Progress(STAGE, 0.7)
    nothing = Borders(*(np.array([value]) for value in (-1, complex(np.inf), 0, 0.0, 0.0)))
    return concatenate_rows([*parts, nothing])


def _find_blocking_pieces(
    pieces: CellPieces, floors: WalkableSpots, spots: Array, sides: Array, build: BodyBuild
) -> Borders:
    """The nearest piece that is in the body's way in the cell to that side. With none, the floor ends there."""
    centres, floor = floors.place[spots], floors.height[spots]
    cells = floors.tiles.cells_at(centres + sides * build.cell).astype(np.int32)
    first = np.searchsorted(pieces.cell, cells)
    row, piece = expand_ranges(first, np.searchsorted(pieces.cell, cells, "right") - first)
    under, top = pieces.low[piece] - floor[row], pieces.high[piece] - floor[row]
    in_the_way = (top > build.stair) & (under < build.height)
    row, piece, under, top = (values[in_the_way] for values in (row, piece, under, top))

    offsets = find_nearest_on_segments(*(pieces.ends[piece] + sides[row, None]).T)
    is_rough = pieces.rise[piece] >= BANK  # only of a wall is it known just where in its cell it is
    order = np.lexsort((np.abs(offsets) + is_rough / 2, row))
    stopped, starts = np.unique(row, return_index=True)
    nearest = order[starts]

    # A floor reaches some way into its last cell, so its edge is taken to be in the middle.
    borders = Borders(spots, centres.copy(), floors.owner[spots], np.zeros(len(spots)), np.zeros(len(spots)))
    borders.place[stopped] += offsets[nearest] * build.cell
    borders.owner[stopped] = pieces.owner[piece[nearest]]
    borders.under[stopped] = np.minimum.reduceat(under, starts)
    borders.top[stopped] = np.maximum.reduceat(top, starts)
    return borders


def _propagate_borders(floors: WalkableSpots, links: Array, borders: Borders, build: BodyBuild) -> Work[Array]:
    """The nearest border of each spot. Spots hand theirs on to neighbours, so none is seen through a wall or floor."""
    nearest, apart = np.full(len(floors) + 1, -1, np.int32), np.full(len(floors) + 1, find_sight_range(build))
    apart[-1] = 0  # nothing is handed to no spot
    minded = np.flatnonzero(borders.top[:-1] > 0) if build.is_led else np.arange(len(borders.spot) - 1)
    distances = np.abs(borders.place[minded] - floors.place[borders.spot[minded]])
    order = np.argsort(-distances, kind="stable")  # of several at a spot, the last written is the nearest
    spots = borders.spot[minded[order]]
    nearest[spots], apart[spots] = minded[order], distances[order]
    # The side of a stair is no obstacle to one who has climbed as high.
    summit = np.where(borders.top > 0, borders.top + floors.heights_of(borders.spot) - build.stair, np.inf)
    front = np.unique(spots)
    while len(front):
        reached = []
        for some in np.array_split(front, 1 + len(front) // ROWS_PER_SLICE):
            offered = nearest[some]
            places, below = borders.place[offered], summit[offered]
            for there in links[some].T:
                distances = np.abs(floors.place[there] - places)
                better = (distances < apart[there]) & (floors.height[there] < below)
                nearest[there[better]], apart[there[better]] = offered[better], distances[better]
                reached.append(there[better])
            yield Progress(STAGE, 0.8)
        front = np.unique(np.concatenate(reached))
    return nearest
