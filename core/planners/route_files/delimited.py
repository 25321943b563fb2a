"""Finds the header and the rows of a text table, whatever separates its cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...errors import StridepathError
from .columns import find_columns, stem
from .limits import check_rows
from .table import Row, Table

HEADER_LINES = 200  # within which the header must be
DELIMITERS = ",;\t| "
_RATES = (  # the surest first: in "25 fps, 3 cameras" the number after the word is not the rate
    r"(?:frame[\s_]*rate[ \t:=,;\"]*|\bfps[ \t]*[:=][ \t,;\"]*)(\d+(?:[.,]\d+)?)",
    r"(?<![\d.])(\d+(?:[.,]\d+)?)[ ]?fps\b(?![ \t]+\d)",
    r"\bfps[ \t,;\"]*(\d+(?:[.,]\d+)?)",
)


def read_table(data: bytes, name: str) -> Table:
    check_rows(max(data.count(b"\n"), data.count(b"\r")) - HEADER_LINES, name)
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")
    top = list(islice(lines, HEADER_LINES))
    header, delimiter, titles = _find_header(top, name)
    for title in find_columns(titles).values():
        if [stem(each) for each in titles].count(stem(title)) > 1:
            raise StridepathError(f"{name} has two columns named {title!r}. Rename or remove one")
    if delimiter == "\t" and not any("\t" in line for line in top[header:]):  # as numpy's savetxt writes them
        delimiter = " "
    rows = _rows(chain(top[header:], lines), header, delimiter, titles, name)
    return Table(name, rows, titles, "".join(top[:header]), _find_rate(top))


def _find_rate(lines: list[str]) -> float | None:
    for pattern in _RATES:
        if found := re.search(pattern, "".join(lines), re.IGNORECASE):
            return float(found[1].replace(",", "."))
    return None


def _split(lines: Iterable[str], delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, from 1, and its cells. A delimiter of one space stands for any run of spaces and tabs."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise StridepathError(f"{name} cannot be read as a table: {error}") from None


def _find_header(lines: list[str], name: str) -> tuple[int, str, list[str]]:
    """The header's line, from 1, its delimiter and its titles."""
    for number, line in enumerate(lines, 1):
        uncommented = re.sub(r"^#\s*", "", line)
        for delimiter in DELIMITERS:
            for _, titles in _split([uncommented], delimiter, name):
                if _is_header(titles):
                    return number, delimiter, titles
    raise StridepathError(f"{name} has no header row that names the columns agent, time, x and y. Add one")


def _is_header(titles: list[str]) -> bool:
    columns = find_columns(titles)
    if "time" not in columns:
        return False
    if "x" in columns and ("y" in columns or "z" in columns):
        return True
    return any(stem(title) in ("vehiclex", "containerx") for title in titles)  # SUMO's


def _rows(lines: Iterable[str], header: int, delimiter: str, titles: list[str], name: str) -> Iterator[Row]:
    width = len(titles)
    for number, cells in _split(lines, delimiter, name):
        if _is_blank(cells) or cells[0].lstrip().startswith("#") or cells == titles:
            continue
        where = f"{name}, line {header + number}"
        if not _is_blank(cells[width:]):
            raise StridepathError(
                f"{where}: {len(cells)} cells under {width} column names. Quote any cell that holds a {delimiter!r}"
            )
        padded = cells + [""] * (width - len(cells))
        yield Row(where, dict(zip(titles, padded, strict=False)))


def _is_blank(cells: list[str]) -> bool:
    return not any(cell.strip() for cell in cells)
