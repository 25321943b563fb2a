"""Numbers and times, as people and spreadsheets spell them."""

import re

from ...errors import StridepathError

LARGEST = 1e15  # beyond this a float no longer holds whole numbers
CLOCK_PARTS = (1, 60, 3600, 86_400)  # seconds in each part of d:h:m:s, from the right
_CLOCK = re.compile(r"\d{1,9}(:[0-5]\d){1,3}([.,]\d+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}([,.\s'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_EITHER = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Numbers:
    """Reads the numbers of one file, and remembers where it first used each decimal mark."""

    def __init__(self) -> None:
        self.point = ""
        self.comma = ""
        self.either = ""  # as in 1,200

    def number(self, cell: object, where: str, column: str) -> float:
        text = str(cell).strip().replace("\u2212", "-")
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        with_point = text.replace(",", ".")
        if not _NUMBER.fullmatch(with_point) or abs(float(with_point)) >= LARGEST:
            raise StridepathError(
                f"{where}: {column} is {str(cell)[:30]!r}, which is not a plain number. Correct or remove the row"
            )
        if isinstance(cell, str):
            self._note_mark(text, where)
        return float(with_point)

    def time(self, cell: object, where: str) -> float:
        """A number, or the seconds in m:ss, h:mm:ss or d:hh:mm:ss."""
        text = str(cell).strip()
        if not _CLOCK.fullmatch(text):
            return self.number(cell, where, "time")
        parts = reversed(text.replace(",", ".").split(":"))
        return sum(float(part) * seconds for part, seconds in zip(parts, CLOCK_PARTS, strict=False))

    def check_marks(self) -> None:
        """Once all are read: refuses a file in which a comma might have marked thousands."""
        if (self.point and self.comma) or (self.either and not self.comma):
            raise StridepathError(
                f"{self.either or self.comma} is unclear: its comma may mark decimals or thousands. "
                "Save the file with one decimal mark and no thousands separators"
            )

    def _note_mark(self, text: str, where: str) -> None:
        if _EITHER.fullmatch(text):
            self.either = self.either or f"{where}: {text!r}"
        elif "," in text:
            self.comma = self.comma or f"{where}: {text!r}"
        elif "." in text:
            self.point = self.point or f"{where}: {text!r}"
