"""Job files: many shots, or a crowd, made in parts that any number of machines can share and then gather.

A part is one shot's or one walker's finished motion. It depends only on the job and its input files, which
is why shards agree with a single run.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import api
from ..api.cast import cast
from ..api.takes import Solved
from ..core import archive
from ..core.errors import StridepathError
from ..core.files import read_json
from ..core.finish.pipeline import Result
from ..core.finish.report import Report, Shortfall, Source
from ..core.motion.skeleton import Motion
from ..core.work import Progress, Work, as_stage
from ..scene import cache
from . import results, stage
from .arguments import COMMANDS, COMMON, FILES, STAGE, checked
from .stage import Options

MAX_SHOTS = 10_000
SHOT: dict[str, Options] = COMMANDS["walk"][1] | COMMON | FILES | {"name": {}}
_PATHS = (*stage.INPUTS, "output", "report", "preview")


@dataclass(frozen=True)
class _Job:
    stage: Options
    kind: str  # "shots", "crowd" or "routes"
    pieces: list[Options]
    inputs: list[Path]
    folder: Path
    stamp: str  # of the input files and the set-up

    def part(self, n: int) -> Path:
        """A shot's name holds only its own options, so that changing one shot leaves the others finished."""
        return self.folder / f"{n + 1:05}-{cache.digest(self.stamp, self.pieces[n if self.kind == 'shots' else 0])}.npz"


def _beside(options: Options, folder: Path) -> Options:
    """Paths in a job file are relative to it."""

    def moved(value: Any) -> Any:
        return (
            [moved(member) for member in value] if isinstance(value, list) else str(folder / Path(value).expanduser())
        )

    return options | {key: moved(options[key]) for key in _PATHS if key in options}


def _read(job: str, parts: str | None) -> _Job:
    path, data = Path(job).absolute(), read_json(Path(job))
    kinds = [kind for kind in ("shots", "crowd", "routes") if isinstance(data, dict) and kind in data]
    if len(kinds) != 1:
        raise StridepathError(f"{path.name} must have exactly one of 'shots', 'crowd' and 'routes'")
    kind, listed = kinds[0], data.pop(kinds[0])
    if kind == "shots" and not (isinstance(listed, list) and 0 < len(listed) <= MAX_SHOTS):
        raise StridepathError(f"{path.name}: 'shots' must be a list of 1 to {MAX_SHOTS:,} shots")
    known = SHOT if kind == "shots" else COMMANDS[kind][1] | COMMON
    shared = checked(data, STAGE | {key: known[key] for key in known if key not in FILES}, path.name)
    own = [
        checked(piece, known, f"{path.name}, shot {n + 1}" if kind == "shots" else f"{path.name}, {kind}")
        for n, piece in enumerate(listed if kind == "shots" else [listed])
    ]
    pieces = [shared | piece for piece in own]
    inputs = stage.input_files(_beside(pieces[0], path.parent))
    stamp = hashlib.sha256()
    for file in inputs:
        if not file.is_file():
            raise StridepathError(f"{file} does not exist")
        with file.open("rb") as content:
            stamp.update(file.name.encode() + hashlib.file_digest(content, "sha256").digest())
    folder = Path(parts) if parts else path.with_name(f"{path.stem} parts")
    return _Job(_beside(shared, path.parent), kind, pieces, [path, *inputs], folder, stamp.hexdigest())


def _saved(path: Path, result: Result, first: int) -> Work[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield from archive.save(path, (result, first))
    except OSError as error:
        raise StridepathError(f"{path} cannot be written: {error.strerror}") from None


def _loaded(path: Path) -> Work[tuple[Result, int] | None]:
    found = yield from archive.load(path, (Result, Motion, Report))
    if found:
        report = found[0].report
        vars(report).update(
            sources=[Source(*row) for row in report.sources],
            shortfalls=[Shortfall(*row) for row in report.shortfalls],
            notes=list(report.notes),
        )
    return found


def _named(work: Work[Any], what: str) -> Work[Any]:
    try:
        return (yield from work)
    except StridepathError as error:
        raise StridepathError(f"{what}: {error}") from None


def _shot(options: Options, library: api.Library, character: Any, done: tuple[Result, int] | None) -> Work[Solved]:
    if "lock" in options or "after" in options:
        raise StridepathError("The shots of a batch stand alone, so they cannot lock frames or carry on from an action")
    request, (target,) = stage.request(options), stage.targets(options, library, character)
    who = yield from cast(library, target, stage.output(options))
    return Solved(who, done[0], request.curve, done[1]) if done else (yield from request.solve(who))


def _share(shard: str | None) -> Callable[[int], range]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", shard or "1/1")
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise StridepathError(f"--shard must be I/N with I from 1 to N, such as 2/4, not {shard!r}")
    return lambda count: range(int(found[1]) - 1, count, int(found[2]))


def run_batch(job: str, shard: str | None = None, parts: str | None = None, overwrite: bool = False) -> Work[str]:
    share, read = _share(shard), _read(job, parts)
    pieces = [_beside(piece, read.inputs[0].parent) for piece in read.pieces]
    files = [results.check(piece, read.inputs, overwrite) for piece in pieces]
    if len({file for own in files for file in own}) < sum(map(len, files)):
        raise StridepathError(f"Two shots of {Path(job).name} write the same file. Give each its own")
    library, character = yield from stage.set_up(read.stage)
    troupe = None if read.kind == "shots" else (yield from stage.troupe(read.kind, pieces[0], library, character))
    mine, made = share(len(troupe.routes) if troupe else len(pieces)), 0
    for n in mine:
        yield Progress("Making parts", mine.index(n) / len(mine))
        done = yield from _loaded(read.part(n))
        if done and (troupe or all(file.exists() for file in files[n])):
            continue
        if troupe:
            done = yield from as_stage(troupe.solve(n), "Making parts", mine.index(n) / len(mine))
        else:
            solved = yield from _named(_shot(pieces[n], library, character, done), f"Shot {n + 1}")
            done = solved.result, solved.frame_start
            if files[n]:
                take = yield from solved.keyed(stage.output(pieces[n]))
                results.frame_scene([take], pieces[n])
                yield from results.write([take], files[n], pieces[n])
        yield from _saved(read.part(n), *done)
        made += 1
    return f"Made {made}, and found {len(mine) - made} finished. The parts are in {read.folder}"


def gather(job: str, parts: str | None = None, overwrite: bool = False, **options: Any) -> Work[str]:
    read = _read(job, parts)
    files, pieces = (
        results.check(options, read.inputs, overwrite),
        [_beside(piece, read.inputs[0].parent) for piece in read.pieces],
    )
    if not files:
        raise StridepathError("Gathering needs a file to write. Give --output")

    def part(n: int) -> Work[tuple[Result, int]]:
        if found := (yield from _loaded(read.part(n))):
            return found
        raise StridepathError(
            f"Part {n + 1} is missing from {read.folder}, or was made from other inputs. Run the batch command again"
        )

    library, character = yield from stage.set_up(read.stage)
    if read.kind == "shots":
        takes = []
        for n, piece in enumerate(pieces):
            solved = yield from _shot(piece, library, character, (yield from part(n)))
            takes.append((yield from solved.keyed(stage.output(piece))))
    else:
        takes = yield from (yield from stage.troupe(read.kind, pieces[0], library, character)).staged(
            read.kind.title(), part
        )
    results.frame_scene(takes, read.stage)
    yield from results.write(takes, files, options)
    return results.summary(takes, files)
