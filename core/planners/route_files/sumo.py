"""SUMO's floating car data (--fcd-output): its XML, its own CSV, and the CSV of its xml2csv."""

import re
from collections.abc import Mapping
from itertools import count
from xml.parsers import expat

from ...errors import StridepathError
from ...request.route import Route
from ...work import Work
from .limits import READING, check_rows
from .numbers import Numbers
from .table import Row, Table
from .traffic import Traffic

KINDS = ("person", "vehicle", "container")
DEFAULT_TYPES = {
    "DEFAULT_PEDTYPE": "person",
    "DEFAULT_VEHTYPE": "vehicle",
    "DEFAULT_BIKETYPE": "vehicle",
    "DEFAULT_TAXITYPE": "vehicle",
    "DEFAULT_RAILTYPE": "vehicle",
    "DEFAULT_CONTAINERTYPE": "container",
}
BYTES_IN_A_SLICE = 2**17  # about 30 ms of work
_TITLE = re.compile(r"(?:(person|vehicle|container|timestep)[_ ])?(.*)", re.DOTALL)


def read_xml(data: bytes, name: str) -> Work[list[Route]]:
    traffic, parser, rows, time = Traffic(name, Numbers()), expat.ParserCreate(), count(1), ""

    def refuse_doctype(*_declaration: object) -> None:
        """The entities of a document type could unpack to any size."""
        raise StridepathError(f"{name} has a DOCTYPE, which SUMO's output does not. Remove it")

    def read_root(tag: str, _attributes: dict[str, str]) -> None:
        if tag != "fcd-export":
            raise StridepathError(
                f"{name} holds <{tag}>, not SUMO's <fcd-export>. Use the file that --fcd-output writes"
            )
        parser.StartElementHandler = read_element

    def read_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal time
        if tag == "timestep":
            time = attributes.get("time", "")
        elif tag in KINDS:
            check_rows(next(rows), name)
            traffic.add(tag, attributes | {"time": time}, f"{name}, line {parser.CurrentLineNumber}")

    parser.StartDoctypeDeclHandler, parser.StartElementHandler = refuse_doctype, read_root
    try:
        for start in range(0, len(data), BYTES_IN_A_SLICE):
            parser.Parse(data[start : start + BYTES_IN_A_SLICE], False)
            yield READING
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise StridepathError(
            f"{name}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)}). "
            "If SUMO was stopped early, run it to its end"
        ) from None
    except (ValueError, LookupError):  # an encoding that the parser lacks
        raise StridepathError(f"{name} is not UTF-8 text. Save it as UTF-8") from None
    return (yield from traffic.walks())


def wrote(table: Table) -> bool:
    titles = {_parts(title) for title in table.titles}
    if ("timestep", "time") in titles:
        return any((kind, "x") in titles for kind in KINDS)
    return {("", "pos"), ("", "lane"), ("", "edge")} <= titles  # with --output.column-header plain


def read_table(table: Table) -> Work[list[Route]]:
    traffic = Traffic(table.name, table.numbers)
    titles = {title: _parts(title) for title in table.titles}
    kinds = [kind for kind, attribute in titles.values() if attribute == "x"]

    def take(row: Row) -> None:
        for kind in kinds:
            attributes = {
                attribute: str(row.cells[title]).strip()
                for title, (owner, attribute) in titles.items()
                if owner in (kind, "timestep", "")
            }
            if attributes.get("id") or attributes["x"]:  # while nobody is about, a row has only a time
                traffic.add(_true_kind(kind, attributes, row.where) if len(kinds) == 1 else kind, attributes, row.where)

    yield from table.read(take)
    return (yield from traffic.walks())


def _parts(title: str) -> tuple[str, str]:
    """Splits "person_x" into "person" and "x". The first is empty where the title names no element."""
    found = _TITLE.fullmatch(title.strip().lower())
    assert found
    return found[1] or "", found[2]


def _true_kind(titled: str, attributes: Mapping[str, str], where: str) -> str:
    """SUMO's own CSV has everyone in the same columns, which are titled after whoever came first."""
    if attributes.get("tag") in KINDS:
        return attributes["tag"]
    if attributes.get("type") in DEFAULT_TYPES:
        return DEFAULT_TYPES[attributes["type"]]
    if attributes.get("lane"):
        return "vehicle"
    if attributes.get("edge") or titled == "person":
        return "person"
    raise StridepathError(
        f"{where} does not say whether {attributes.get('id')!r} is a person or a vehicle. "
        "Add 'tag' to SUMO's --fcd-output.attributes, or have it write XML"
    )
