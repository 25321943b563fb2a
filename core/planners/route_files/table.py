"""Rows of named cells, and what they say in metres and seconds."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...errors import StridepathError
from ...work import Work
from .columns import FRAMES, METRES, SECONDS, find_columns, stem, unit_size
from .limits import READING, ROWS_IN_A_SLICE, check_rows
from .numbers import Numbers
from .tracks import Place

Y_UP = "so Y may be up. If it is, name the two columns of the floor x and y, and remove the height"
_WHOLE = re.compile(r"(\d+)[.,]0+")


class Row(NamedTuple):
    where: str  # the file and line, for messages
    cells: Mapping[str, object]  # by the file's own titles


@dataclass(eq=False)
class Table:
    name: str
    rows: Iterable[Row]
    titles: Sequence[str] = ()  # none where each row has its own, as in JSON
    preamble: str = ""  # the lines down to the header, and that too
    rate: float | None = None  # frames a second
    unit: float = 1.0  # metres, where the preamble gives lengths a unit and the titles do not
    numbers: Numbers = field(default_factory=Numbers)
    _layouts: dict[tuple[str, ...], dict[str, str]] = field(default_factory=dict)

    def read(self, take: Callable[[Row], None]) -> Work[None]:
        """Hands every row to `take`, a slice at a time, and checks the decimal marks of all that it read."""
        for count, row in enumerate(self.rows, 1):
            check_rows(count, self.name)
            take(row)
            if count % ROWS_IN_A_SLICE == 0:
                yield READING
        self.numbers.check_marks()

    def columns(self, row: Row) -> dict[str, str]:
        """The row's title for each column that it has."""
        titles = tuple(row.cells)
        if titles not in self._layouts:
            columns = find_columns(titles)
            if "z" in columns and "y" not in columns:
                raise StridepathError(f"{row.where} has z but no y, {Y_UP}")
            for column in ("agent", "time", "x", "y"):
                if column not in columns:
                    raise StridepathError(f"{row.where} has no {column}. Name a column or key {column!r}")
            self._layouts[titles] = columns
        return self._layouts[titles]

    def text(self, row: Row, column: str) -> str:
        """The text of a cell. It is empty where there is no such column."""
        title = self.columns(row).get(column)
        if title is None or row.cells[title] is None:
            return ""
        return unicodedata.normalize("NFC", str(row.cells[title]).strip())

    def agent(self, row: Row) -> str:
        agent = self.text(row, "agent")
        if not agent:
            raise StridepathError(f"{row.where}: the agent is empty. Name it on every row")
        if whole := _WHOLE.fullmatch(agent):  # a spreadsheet gives whole numbers decimals
            return whole[1]
        return agent

    def seconds(self, row: Row, column: str = "time") -> float:
        title = self.columns(row)[column]
        time = self.numbers.time(row.cells[title], row.where)
        if stem(title) not in FRAMES:
            return time * unit_size(title, SECONDS, self.name)
        if not self.rate:
            raise StridepathError(
                f"{self.name} counts time in frames, at no stated rate. Add a line '# framerate: 25' on top, "
                "or a time column in seconds"
            )
        return time / self.rate

    def metres(self, row: Row, column: str) -> float:
        title = self.columns(row)[column]
        return self.numbers.number(row.cells[title], row.where, column) * unit_size(title, METRES, self.name)

    def place(self, row: Row) -> Place:
        x, y = self.metres(row, "x") * self.unit, self.metres(row, "y") * self.unit
        return Place(x, y, label=self.text(row, "label").lower())
