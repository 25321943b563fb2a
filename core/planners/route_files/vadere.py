"""Vadere's postvis.traj, in which a row is one step, with a start and an end."""

from ...request.route import Route
from ...work import Work
from .columns import find_columns
from .table import Row, Table
from .tracks import Place, route_through

SAME_MOMENT = 1e-3  # seconds between the end of a step and the start of the next


def wrote(table: Table) -> bool:
    return {"end time", "end x", "end y"} <= find_columns(table.titles).keys()


def read_steps(table: Table) -> Work[list[Route]]:
    steps: dict[str, list[tuple[float, float, Place, Place]]] = {}

    def take(row: Row) -> None:
        start = table.place(row)
        end = start._replace(x=table.metres(row, "end x"), y=table.metres(row, "end y"))
        step = (table.seconds(row), table.seconds(row, "end time"), start, end)
        steps.setdefault(table.agent(row), []).append(step)

    yield from table.read(take)
    return [route_through(agent, _places(own)) for agent, own in steps.items()]


def _places(steps: list[tuple[float, float, Place, Place]]) -> dict[float, Place]:
    """An agent's places by time. A step's end counts where it then waits or leaves; otherwise the next start does."""
    places = {}
    next_start = float("inf")
    for start_time, end_time, start, end in sorted(steps, reverse=True):
        places[start_time] = start
        if start_time < end_time < next_start - SAME_MOMENT:
            places[end_time] = end
        next_start = start_time
    return places
