"""Reads routes from CSV and JSON, as spreadsheets and pedestrian simulators write them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import StridepathError
from ..files import parse_json, read_text
from ..work import Progress, Work
from .route import Route

MAX_ROWS = 2_000_000
MAX_SECONDS = 3600
HEADER_LINES = 50  # within which the header must be
COLUMNS = {
    "agent": (
        "agent",
        "agentid",
        "pedestrianid",
        "pedestrian",
        "personid",
        "person",
        "pedid",
        "ped",
        "walker",
        "id",
        "name",
    ),
    "time": ("time", "t", "simtime", "timesteptime", "timestamp", "seconds", "sec", "frame", "fr", "frameid"),
    "x": ("x", "posx", "xpos", "positionx", "xposition", "personx", "startx"),
    "y": ("y", "posy", "ypos", "positiony", "yposition", "persony", "starty"),
    "label": ("label", "gait"),
}
LENGTHS = {"": 1, "m": 1, "meters": 1, "metres": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048, "in": 0.0254}
DURATIONS = {"": 1, "s": 1, "sec": 1, "seconds": 1, "ms": 0.001, "min": 60}
_UNIT = re.compile(r"(.+?)(?:\s*[(\[]\s*(.*?)\s*[)\]]|[/_ ](m|cm|mm|ft|s|ms))")
_RATE = re.compile(r"frame\s*rate\W*(\d+(?:\.\d+)?)", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?\d{1,3}([,.\s'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class _Row(NamedTuple):
    where: str
    cells: dict[str, Any]  # by the file's own column names


def read_routes(path: Path) -> Work[list[Route]]:
    text = read_text(path)
    if path.suffix.lower() == ".json":
        rows, rate = _json_rows(parse_json(text, path.name), path.name), None
    else:
        lines = text.splitlines()
        found = _RATE.search("\n".join(lines[:HEADER_LINES]))
        rows, rate = _csv_rows(lines, path.name), float(found[1]) if found else None
    return (yield from _routes(rows, rate, path.name))


def _split_unit(name: str) -> tuple[str, str]:
    name = re.sub(r"-PID\d+$", "", name.strip().lstrip("#").strip()).lower()  # Vadere numbers its columns
    found = _UNIT.fullmatch(name)
    stem, unit = (found[1], found[2] or found[3] or "") if found else (name, "")
    return re.sub(r"[\W_]", "", stem), unit


def _columns(names: Iterable[str]) -> dict[str, str]:
    """The file's name for each column that it has."""
    stems = {_split_unit(name)[0]: name for name in names}
    return {
        column: stems[known[0]]
        for column, words in COLUMNS.items()
        if (known := [word for word in words if word in stems])
    }


def _csv_rows(lines: list[str], name: str) -> Iterator[_Row]:
    def split(some: Iterable[str], delimiter: str) -> Any:
        return csv.reader(
            (line.strip() for line in some) if delimiter == " " else some, delimiter=delimiter, skipinitialspace=True
        )

    try:
        tries: Iterator[tuple[int, str, list[str]]] = (
            (n, d, next(split([re.sub(r"^#\s*", "", line)], d), []))
            for n, line in enumerate(lines[:HEADER_LINES])
            for d in ",;\t| "
        )
        start, delimiter, header = next((t for t in tries if {"time", "x", "y"} <= set(_columns(t[2]))), (0, "", []))
        if not header:
            raise StridepathError(f"{name} has no header row that names the columns agent, time, x and y. Add one")
        used, stems = _columns(header).values(), [_split_unit(cell)[0] for cell in header]
        if twice := [cell for cell in used if stems.count(_split_unit(cell)[0]) > 1]:
            raise StridepathError(f"{name} has two columns named {twice[0]!r}. Rename or remove one")
        reader = split(lines[start + 1 :], delimiter)
        for cells in reader:
            where = f"{name}, line {start + 1 + reader.line_num}"
            if any(cell.strip() for cell in cells) and not cells[0].lstrip().startswith("#") and cells != header:
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise StridepathError(
                        f"{where}: {len(cells)} cells under {len(header)} column names. "
                        f"Quote any cell that holds a {delimiter!r}"
                    )
                yield _Row(where, dict(zip(header, [*cells, *[""] * len(header)], strict=False)))
    except csv.Error as error:
        raise StridepathError(f"{name} cannot be read as a table: {error}") from None


def _json_rows(data: Any, name: str, inherited: dict[str, Any] | None = None, depth: int = 0) -> Iterator[_Row]:
    """Rows are objects with an x. They may be grouped in lists, under objects or keys that name the agent."""
    inherited = inherited or {}
    if depth > 6 or not isinstance(data, list | dict):
        raise StridepathError(f'{name} must hold rows such as {{"agent": "a", "time": 0, "x": 0, "y": 0}}')
    if isinstance(data, list):
        for n, member in enumerate(data):
            yield from _json_rows(member, f"{name}, item {n + 1}", inherited, depth + 1)
    elif {"x", "y"} & set(_columns(data)):
        yield _Row(
            name,
            {key: value for key, value in inherited.items() if not set(_columns([key])) & set(_columns(data))} | data,
        )
    else:
        plain = {key: value for key, value in data.items() if not isinstance(value, list | dict)}
        groups = [key for key, value in data.items() if isinstance(value, list)] or [
            key for key in data if key not in plain
        ]
        if not groups:
            raise StridepathError(f"{name} has no x and y")
        for key in groups:
            named = {"agent": key} if len(groups) > 1 and "agent" not in _columns(plain) else {}
            yield from _json_rows(data[key], f"{name}, {key!r}", inherited | named | plain, depth + 1)


def _number(cell: Any, where: str, column: str, marks: dict[str, str]) -> float:
    """`marks` gathers the decimal marks that the file has used, and under "?" the first number that could be either."""
    text = str(cell).strip().replace("\u2212", "-")
    if column == "time" and re.fullmatch(r"\d+(:[0-5]\d){1,2}([.,]\d+)?", text):
        return sum(float(part) * 60**n for n, part in enumerate(reversed(text.replace(",", ".").split(":"))))
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    if not _NUMBER.fullmatch(text.replace(",", ".")) or not math.fabs(value := float(text.replace(",", "."))) < 1e15:
        raise StridepathError(
            f"{where}: {column} is {str(cell)[:30]!r}, which is not a plain number. Correct or remove the row"
        )
    if isinstance(cell, str) and (mark := "," if "," in text else "." * ("." in text)):
        marks.setdefault("?" if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) else mark, f"{where}: {text!r}")
    return value


def _check_marks(marks: dict[str, str]) -> None:
    if ("." in marks and "," in marks) or ("?" in marks and "," not in marks):
        raise StridepathError(
            f"{marks.get('?') or marks[',']} is unclear: its comma may mark decimals or thousands. "
            "Save the file with one decimal mark and no thousands separators"
        )


def _factor(column: str, title: str, rate: float | None, name: str) -> float:
    stem, unit = _split_unit(title)
    if stem.startswith("fr"):
        if not rate:
            raise StridepathError(
                f"{name} counts time in frames, at no stated rate. Add a line '# framerate: 25' on top, "
                "or a time column in seconds"
            )
        return 1 / rate
    units: dict[str, Any] = DURATIONS if column == "time" else LENGTHS
    if unit not in units:
        raise StridepathError(f"{name}: the unit of {title!r} is not one of {', '.join(filter(None, units))}")
    return units[unit]


def _routes(rows: Iterable[_Row], rate: float | None, name: str) -> Work[list[Route]]:
    agents: dict[str, dict[float, tuple[float, float, str]]] = {}
    layouts: dict[Sequence[str], tuple[dict[str, str], list[float]]] = {}
    marks: dict[str, str] = {}
    for n, (where, cells) in enumerate(rows):
        if n == MAX_ROWS:
            raise StridepathError(f"{name} has more than {MAX_ROWS:,} rows. Keep fewer times or agents")
        if (titles := tuple(cells)) not in layouts:
            columns = _columns(titles)
            if missing := [column for column in ("agent", "time", "x", "y") if column not in columns]:
                raise StridepathError(f"{where} has no {missing[0]}. Name a column or key {missing[0]!r}")
            layouts[titles] = columns, [_factor(column, columns[column], rate, name) for column in ("time", "x", "y")]
        columns, factors = layouts[titles]
        agent = (
            ""
            if cells[columns["agent"]] is None
            else re.sub(r"^(\d+)[.,]0+$", r"\1", str(cells[columns["agent"]]).strip())
        )
        if not agent:
            raise StridepathError(f"{where}: the agent is empty. Name it on every row")
        time, x, y = (
            _number(cells[columns[c]], where, c, marks) * factor
            for c, factor in zip(("time", "x", "y"), factors, strict=True)
        )
        row = (x, y, str(cells.get(columns.get("label", "")) or "").strip().lower() if "label" in columns else "")
        if agents.setdefault(agent, {}).setdefault(time, row)[:2] != row[:2]:
            raise StridepathError(
                f"{where}: {agent!r} is in two places at {time:g} s. Remove one row, or save times with more decimals"
            )
        if n % 3000 == 0:
            yield Progress("Reading routes", 0)
    if not agents:
        raise StridepathError(f"{name} holds no rows")
    _check_marks(marks)
    return _timed(agents, name)


def _timed(agents: dict[str, dict[float, tuple[float, float, str]]], name: str) -> list[Route]:
    first, last = min(min(rows) for rows in agents.values()), max(max(rows) for rows in agents.values())
    if last - first > MAX_SECONDS:
        raise StridepathError(
            f"{name} spans {last - first:,.0f} s, past the limit of {MAX_SECONDS}. If its times are milliseconds, "
            "name the column 'time (ms)'"
        )
    zero = first if abs(first) > MAX_SECONDS else 0  # a clock time or a date says when, not how long after the start
    routes = []
    for agent in sorted(agents, key=lambda agent: (len(agent), agent)):
        times = sorted(agents[agent])
        if len(times) < 2:
            raise StridepathError(
                f"{name}: {agent!r} has only one row, so it is nowhere for any length of time. Add another or remove it"
            )
        x, y, labels = zip(*(agents[agent][time] for time in times), strict=True)
        routes.append(Route(agent, np.array(times) - zero, np.c_[x, y, np.zeros(len(x))], labels))
    return routes
