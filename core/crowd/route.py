"""Where someone is, and when."""

from dataclasses import dataclass

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class Route:
    name: str
    times: Array  # seconds, rising
    points: Array  # (n, 3) on the floor
    labels: tuple[str, ...] = ()  # one for each time, "" for the usual; or none at all
