"""What the names of columns mean."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ...errors import StridepathError

FRAMES = ("frame", "fr", "frameid", "timestep")
NAMES = {  # where a file has several, the first counts
    "agent": (
        "agent",
        "agentid",
        "pedestrianid",
        "pedestrian",
        "personid",
        "person",
        "persid",
        "pedid",
        "ped",
        "walker",
        "id",
        "name",
    ),
    "time": ("time", "t", "simtime", "timesteptime", "timestamp", "seconds", "sec", *FRAMES),
    "x": ("x", "posx", "xpos", "positionx", "xposition", "personx", "startx"),
    "y": ("y", "posy", "ypos", "positiony", "yposition", "persony", "starty"),
    "z": ("z", "posz", "zpos", "positionz", "zposition"),
    "label": ("label", "gait"),
    "end time": ("endtime",),
    "end x": ("endx",),
    "end y": ("endy",),
}
METRES = {"m": 1, "meters": 1, "metres": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048, "in": 0.0254}
SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 0.001, "min": 60}
_WITH_UNIT = re.compile(r"(.+?)(?:\s*[(\[]\s*(.*?)\s*[)\]]|[/_ ](m|cm|mm|ft|s|ms))")
_LONGEST_TITLE = 100  # characters; a longer cell is no column's name


@lru_cache(maxsize=1024)
def stem_and_unit(title: str) -> tuple[str, str]:
    """A column's title split from its unit: "Pos_X (cm)" gives "posx" and "cm"."""
    title = title[:_LONGEST_TITLE].strip().lstrip("#").strip().lower()
    title = re.sub(r"-pid\d+$", "", title)  # Vadere numbers its columns
    unit = ""
    if found := _WITH_UNIT.fullmatch(title):
        title = found[1]
        unit = found[2] or found[3] or ""
    return re.sub(r"[\W_]", "", title), unit


def stem(title: str) -> str:
    return stem_and_unit(title)[0]


def find_columns(titles: Iterable[str]) -> dict[str, str]:
    """The file's title for each column of NAMES that it has."""
    by_stem = {stem(title): title for title in titles}
    columns = {}
    for column, names in NAMES.items():
        if present := [name for name in names if name in by_stem]:
            columns[column] = by_stem[present[0]]
    return columns


def unit_size(title: str, units: dict[str, float], name: str) -> float:
    """The unit in a column's title, as one of METRES or SECONDS. It is 1 where the title has none."""
    unit = stem_and_unit(title)[1]
    if unit and unit not in units:
        raise StridepathError(f"{name}: the unit of {title!r} is not one of {', '.join(units)}")
    return units.get(unit, 1)
