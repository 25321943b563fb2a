"""JuPedSim's SQLite files, and the text that it shares with PeTrack. A z is not read: it may be the head's."""

import math
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from ...errors import StridepathError
from ...request.route import Route
from ...work import Work
from .columns import FRAMES, METRES, find_columns, stem, stem_and_unit
from .limits import check_rows
from .table import Row, Table
from .tracks import Tracks

COLUMNS = ("id", "frame", "pos_x", "pos_y")
_STATED_UNIT = re.compile(r"coordinates.{0,20}\bin (cm|mm)\b", re.IGNORECASE)


def wrote(table: Table) -> bool:
    """Whether the header is a comment, with only blanks between the titles, and time is counted in frames."""
    header = table.preamble.splitlines()[-1]
    if not header.startswith("#") or header.lstrip("#").split() != list(table.titles):
        return False
    return any(stem(title) in FRAMES for title in table.titles)


def read_text(table: Table) -> Work[list[Route]]:
    """The unit is in the titles, as in x/cm, or in a comment above them."""
    stated = _STATED_UNIT.search(table.preamble)
    titled_unit = stem_and_unit(find_columns(table.titles).get("x", ""))[1]
    if stated and not titled_unit:
        table.unit = METRES[stated[1].lower()]
    return _read(table)


def read_database(path: Path) -> Work[list[Route]]:
    address = f"file:{quote(os.fsencode(path.resolve()), safe='')}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            _check_tables(database, path.name)
            (count,) = database.execute("SELECT count(*) FROM trajectory_data").fetchone()
            check_rows(count, path.name)
            rate = _rate(database, path.name)
            found = database.execute(f"SELECT {', '.join(COLUMNS)} FROM trajectory_data")
            rows = (
                Row(f"{path.name}, row {number}", dict(zip(COLUMNS, cells, strict=True)))
                for number, cells in enumerate(found, 1)
            )
            return (yield from _read(Table(path.name, rows, COLUMNS, rate=rate)))
    except sqlite3.Error as error:
        raise StridepathError(f"{path.name} cannot be read as JuPedSim's database: {error}") from None


def _check_tables(database: sqlite3.Connection, name: str) -> None:
    """A view will not do, since one can run for ever."""
    tables = {table for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for table in ("trajectory_data", "metadata"):
        if table not in tables:
            raise StridepathError(f"{name} is not JuPedSim's database: it has no table {table!r}")


def _rate(database: sqlite3.Connection, name: str) -> float:
    (rate,) = database.execute("SELECT max(CAST(value AS REAL)) FROM metadata WHERE key = 'fps'").fetchone()
    if rate is None or not 0 < rate < math.inf:
        raise StridepathError(f"{name} counts time in frames, but its metadata has no usable 'fps'")
    return rate


def _read(table: Table) -> Work[list[Route]]:
    tracks = Tracks()
    yield from table.read(lambda row: tracks.add(table.agent(row), table.seconds(row), table.place(row), row.where))
    return tracks.routes()
