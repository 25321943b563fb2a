"""Finds the rows in JSON: objects with an x, which may be grouped in lists, objects or keys that name the agent."""

from collections.abc import Iterator

from ...errors import StridepathError
from ...files import parse_json
from .columns import find_columns
from .table import Row, Table

MAX_DEPTH = 6


def read_table(data: bytes, name: str) -> Table:
    document = parse_json(data.decode("utf-8-sig"), name)
    return Table(name, _rows(document, name, {}, 0))


def _rows(data: object, where: str, inherited: dict[str, object], depth: int) -> Iterator[Row]:
    """`inherited` holds the plain values of the objects around `data`."""
    if depth > MAX_DEPTH or not isinstance(data, list | dict):
        raise StridepathError(f'{where} must hold rows such as {{"agent": "a", "time": 0, "x": 0, "y": 0}}')
    if isinstance(data, list):
        for number, member in enumerate(data, 1):
            yield from _rows(member, f"{where}, item {number}", inherited, depth + 1)
        return
    own = find_columns(data).keys()
    if "x" in own or "y" in own:
        lacking = {key: value for key, value in inherited.items() if own.isdisjoint(find_columns([key]))}
        yield Row(where, lacking | data)
        return
    plain = {key: value for key, value in data.items() if not isinstance(value, list | dict)}
    lists = [key for key, value in data.items() if isinstance(value, list)]
    objects = [key for key, value in data.items() if isinstance(value, dict)]
    groups = lists or objects
    if not groups:
        raise StridepathError(f"{where} has no x and y")
    keys_name_agents = len(groups) > 1 and "agent" not in find_columns(plain)
    for key in groups:
        shared = inherited | plain
        if keys_name_agents:
            shared["agent"] = key
        yield from _rows(data[key], f"{where}, {key!r}", shared, depth + 1)
