"""Tables of agent, time, x and y from no known program, which are checked for what a person may get wrong."""

from contextlib import suppress

import numpy as np

from ...errors import StridepathError
from ...request.route import Route
from ...work import Work
from .table import Y_UP, Row, Table
from .tracks import Tracks

BOBBING = 0.5  # metres that a tracked head may rise and fall on a level floor


def read(table: Table) -> Work[list[Route]]:
    tracks = Tracks()
    heights: dict[str, list[float]] = {}

    def take(row: Row) -> None:
        agent = table.agent(row)
        tracks.add(agent, table.seconds(row), table.place(row), row.where)
        if table.text(row, "z"):
            with suppress(StridepathError):  # z is only evidence, so a bad cell does no harm
                z = table.metres(row, "z")
                heights.setdefault(agent, []).append(z)

    yield from table.read(take)
    routes = tracks.routes()
    _check_lone_rows(routes, table.name)
    if heights:
        _check_z_is_up([route.points[:, 1].tolist() for route in routes], list(heights.values()), table.name)
    return routes


def _check_lone_rows(routes: list[Route], name: str) -> None:
    """An agent with one row either came in as the recording ended, or is a misspelt name."""
    end = max((route.times[-1] for route in routes), default=0)
    for route in routes:
        if len(route.times) == 1 and route.times[0] < end:
            raise StridepathError(
                f"{name}: {route.name!r} has only one row, so it is nowhere for any length of time. "
                "Add another or remove it"
            )


def _check_z_is_up(ys: list[list[float]], zs: list[list[float]], name: str) -> None:
    """Takes each agent's values. A Y-up file is not followed, since its numbers do not say if it is left-handed."""
    y_moved, z_moved = (np.mean([np.ptp(own) for own in values]) for values in (ys, zs))
    y_spread, z_spread = (np.ptp(np.concatenate(values)) for values in (ys, zs))
    if z_moved > max(y_moved, BOBBING) or z_spread > BOBBING > y_spread:
        raise StridepathError(f"{name}: z varies more than y, {Y_UP}. If z is the height, remove it")
