"""The finished parts of a job on disk, each named by a digest of all that it was made from."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..api.internal.solving import SolvedTake
from ..api.scene_plan import ScenePlan
from ..core import archive
from ..core.engines.segment import Readings
from ..core.errors import StridepathError
from ..core.files import replace_atomically
from ..core.motion.skeleton import Motion
from ..core.pose.report import TABLES, Report
from ..core.pose.result import Result
from ..core.request.prop_moves import Handhold, PropMove
from ..core.work import Work
from ..scene.edits.splice import KeptKeys, Range
from . import inputs
from .jobs import OF_SHOTS, JobFile
from .names import Pointer, find_action


@dataclass(frozen=True, eq=False)
class SavedPart:
    """One shot's or one walker's motion."""

    result: Result
    kept: tuple[str, tuple[Range, ...]] | None = None  # the full name of the action whose frames it keeps, and which
    outputs: tuple[str, ...] = ()  # the digest of each file that was written from it

    @staticmethod
    def of(solved: SolvedTake) -> "SavedPart":
        return SavedPart(solved.result, solved.kept and (solved.kept.action.name_full, solved.kept.ranges))

    def restore(self, plan: ScenePlan, n: int) -> Work[SolvedTake]:
        """The part as the motion of one of the plan's takes."""
        kept = None
        if self.kept:
            name, ranges = self.kept
            kept = KeptKeys(find_action(Pointer("actions", name)), tuple(Range(*each) for each in ranges))
        return plan.restore(n, self.result, kept)


@dataclass(frozen=True)
class PartStore:
    job: JobFile
    folder: Path
    stamp: str  # of the input files

    def path(self, index: int) -> Path:
        """A part's file. It is named by its own shot's options, so changing one shot leaves the others finished."""
        options = self.job.written[index if self.job.command in OF_SHOTS else 0]
        if "script" in options:
            options = options | {"script": inputs.digest_file(Path(self.job.options(index)["script"]))}
        digest = hashlib.sha256(json.dumps([self.stamp, self.job.command, sorted(options.items())]).encode())
        return self.folder / f"{index + 1:05}-{digest.hexdigest()[:32]}.npz"

    def save(self, index: int, part: SavedPart) -> Work[None]:
        part = replace(part, result=replace(part.result, cues=(), ending=None))  # cues point into the scene
        with self._writing(index):
            yield from archive.save(self.path(index), part)

    def load(self, index: int) -> Work[SavedPart | None]:
        """A finished part, or None if it is missing or damaged."""
        part = yield from archive.load(
            self.path(index), (SavedPart, Result, Motion, Readings, Report, PropMove, Handhold)
        )
        if part is None:
            return None
        report = part.result.report  # an archive gives its lists and rows back as plain tuples
        tables: dict = {name: [kind(*row) for row in getattr(report, name)] for name, kind in TABLES.items()}
        report = replace(report, notes=list(report.notes), **tables)
        return replace(part, result=replace(part.result, report=report))

    def read_outputs(self, index: int) -> list[str]:
        """The digests of the files that a finished script wrote. A script's part is no more than those."""
        note = self.path(index).with_suffix(".txt")
        return note.read_text(encoding="utf-8").split() if note.is_file() else []

    def note_outputs(self, index: int, digests: list[str]) -> None:
        with self._writing(index), replace_atomically(self.path(index).with_suffix(".txt")) as note:
            note.write_text("\n".join(digests), encoding="utf-8")

    @contextmanager
    def _writing(self, index: int) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise StridepathError(f"{self.path(index)} cannot be written: {error.strerror}") from None

    def require(self, index: int) -> Work[SavedPart]:
        part = yield from self.load(index)
        if part is None:
            raise StridepathError(
                f"Part {index + 1} is missing from {self.folder}, or was made from other inputs. "
                "Run the batch command again"
            )
        return part
