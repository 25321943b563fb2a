"""How much a route file may hold, whatever its format."""

from ...errors import StridepathError
from ...files import MAX_TEXT_BYTES
from ...work import Progress

MAX_BYTES = MAX_TEXT_BYTES  # once unpacked
MAX_ROWS = 2_000_000
MAX_SECONDS = 3600
ROWS_IN_A_SLICE = 1500  # about 30 ms of work
READING = Progress("Reading routes", 0)


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise StridepathError(f"{name} holds more than {MAX_BYTES // 2**20} MB. Keep fewer times or agents")


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise StridepathError(f"{name} has more than {MAX_ROWS:,} rows. Keep fewer times or agents")
