"""Reads timed routes from files, as spreadsheets and pedestrian simulators write them."""

import gzip
import zlib
from codecs import BOM_UTF8
from pathlib import Path

from ...errors import StridepathError
from ...request.route import Route
from ...work import Work
from . import delimited, jupedsim, nested, plain, sumo, vadere
from .limits import MAX_BYTES, check_size
from .tracks import on_one_clock

GZIP = b"\x1f\x8b"
SQLITE = b"SQLite format 3\0"
UNREAD = {
    b"PAR1": "a Parquet file. Have SUMO write .xml or .csv",
    b"\x89HDF": "an HDF5 file. Have JuPedSim write SQLite",
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save it as CSV",
    SQLITE: "a compressed database. Unpack it",
}


def read_routes(path: Path) -> Work[list[Route]]:
    """Everyone who walks in the file, in metres and seconds, with Z up."""
    try:
        routes = yield from _read(path)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise StridepathError(f"{path.name} is a damaged or unfinished gzip file. Write it again") from None
    except OSError as error:
        raise StridepathError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise StridepathError(f"{path.name} is not UTF-8 text. Save it as UTF-8") from None
    return on_one_clock(routes, path.name)


def _read(path: Path) -> Work[list[Route]]:
    """The first bytes tell the format, since simulators write under whatever name they are given."""
    check_size(path.stat().st_size, path.name)
    with path.open("rb") as file:
        start = file.read(len(SQLITE))
    if start == SQLITE:
        return (yield from jupedsim.read_database(path))

    with gzip.open(path) if start.startswith(GZIP) else path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    check_size(len(data), path.name)
    for signature, remedy in UNREAD.items():
        if data.startswith(signature):
            raise StridepathError(f"{path.name} is {remedy}")
    if data.removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
        return (yield from sumo.read_xml(data, path.name))
    if path.name.lower().endswith((".json", ".json.gz")):
        return (yield from plain.read(nested.read_table(data, path.name)))

    table = delimited.read_table(data, path.name)
    if sumo.wrote(table):
        return (yield from sumo.read_table(table))
    if vadere.wrote(table):
        return (yield from vadere.read_steps(table))
    if jupedsim.wrote(table):
        return (yield from jupedsim.read_text(table))
    return (yield from plain.read(table))
