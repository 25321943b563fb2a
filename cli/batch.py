"""Job files: many shots, or a crowd, made in parts that any number of machines can share and then gather.

A part depends only on the job and its input files, and every shot starts from the same copy of the scene. That is
why shards agree with a single run.
"""

import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .. import api
from ..api.internal.planned_take import SolvedTake
from ..api.internal.request import Request
from ..api.scene_plan import ScenePlan
from ..core.errors import StridepathError
from ..core.work import Progress, Work, as_stage
from . import inputs, jobs, plans, requests, results, stage
from .jobs import JobFile
from .names import Pointer
from .options import Options, overlay, pick
from .parts import PartStore, SavedPart
from .training import SharedModels


class _Shard(NamedTuple):
    number: int  # from 1
    shards: int

    def of(self, count: int) -> range:
        return range(self.number - 1, count, self.shards)


class _OpenJob(NamedTuple):
    """A job whose scene is open."""

    job: JobFile
    defaults: Options  # what the scene says
    inputs: list[Path]
    parts: PartStore
    models: SharedModels

    def options(self, index: int, library: Pointer) -> Options:
        return overlay(self.defaults, self.job.options(index)) | {"library": library}

    def load_library(self) -> Work[Pointer]:
        return stage.load_library(overlay(self.defaults, self.job.options()))

    def restore(self, plan: ScenePlan, index: int) -> Work[SolvedTake]:
        return (yield from (yield from self.parts.require(index)).restore(plan, index))


def run(job: str, shard: str = "1/1", parts: str | None = None, overwrite: bool = False) -> Work[str]:
    share = _parse_shard(shard)
    read = jobs.read(Path(job))
    if read.command == "walk":
        made, found = yield from _make_shots(read, share, parts, overwrite)
    else:
        made, found = yield from _make_walkers(_open(read, parts), share)
    return f"Made {made}, and found {found} finished. The parts are in {_folder(read, parts)}"


def gather(job: str, parts: str | None = None, overwrite: bool = False, **options: object) -> Work[str]:
    files = results.files(options)
    if not files:
        raise StridepathError("Gathering needs a file to write. Give --output")
    opened = _open(jobs.read(Path(job)), parts)
    results.spare(opened.inputs, files, overwrite)
    library = yield from opened.load_library()
    if opened.job.command == "walk":
        made: results.Made = yield from _gather_shots(opened, library)
    else:
        asked = opened.options(0, library)
        results.check_background(asked | options, files)
        yield from opened.models.provide_steering(asked)
        plan = yield from plans.plan_command(opened.job.command, asked)
        opened.models.install(asked)
        made = yield from results.commit(plan, asked, partial(opened.restore, plan))
    return (yield from results.write(made, files, options | pick(opened.job.options(), "scene")))


def _parse_shard(text: str) -> _Shard:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise StridepathError(f"--shard must be I/N with I from 1 to N, such as 2/4, not {text!r}")
    return _Shard(int(found[1]), int(found[2]))


def _folder(job: JobFile, parts: str | None) -> Path:
    return Path(parts) if parts else job.path.with_name(f"{job.path.stem} parts")


def _open(job: JobFile, parts: str | None) -> _OpenJob:
    options = job.options()
    defaults = stage.open_scene(job.command, options)
    files = inputs.list_named(options) + inputs.list_linked()
    kept = PartStore(job, _folder(job, parts), inputs.stamp(files))
    return _OpenJob(job, defaults, [job.path, *files], kept, SharedModels(kept))


def _make_walkers(opened: _OpenJob, share: _Shard) -> Work[tuple[int, int]]:
    """Makes a shard's walkers, and returns how many it made and how many it found finished."""
    options = opened.options(0, (yield from opened.load_library()))
    yield from opened.models.provide_steering(options)
    plan = yield from plans.plan_command(opened.job.command, options)
    mine = share.of(len(plan.takes))
    made = 0
    for done, index in enumerate(mine):
        if (yield from opened.parts.load(index)) is None:
            yield from opened.models.provide(options)
            solved = yield from as_stage(plan.solve(index), "Making parts", done / len(mine))
            yield from opened.parts.save(index, SavedPart.of(solved))
            made += 1
    return made, len(mine) - made


def _make_shots(job: JobFile, share: _Shard, parts: str | None, overwrite: bool) -> Work[tuple[int, int]]:
    """Makes a shard's shots, and returns how many it made and found finished. One that fails keeps its files."""
    files = [results.files(job.options(index)) for index in range(len(job.written))]
    every_file = [file for own in files for file in own]
    if len({file.resolve() for file in every_file}) < len(every_file):
        raise StridepathError(f"Two shots of {job.path.name} write the same file. Give each its own")
    mine = share.of(len(files))
    opened = _open(job, parts)
    results.spare(opened.inputs, every_file, overwrite)

    unfinished = {}
    for index in mine:
        part = yield from opened.parts.load(index)
        if part is None or not part.wrote(files[index]):
            unfinished[index] = files[index]
    if unfinished:
        yield from _make_each(opened, unfinished)
    return len(unfinished), len(mine) - len(unfinished)


def _make_each(opened: _OpenJob, shots: dict[int, list[Path]]) -> Work[None]:
    """Makes these shots. One that fails does not stop the rest, just as it would not stop another shard."""
    library = yield from opened.load_library()
    failures = []
    with stage.snapshot() as restore:
        for done, (index, files) in enumerate(shots.items()):
            yield Progress("Making parts", done / len(shots))
            restore()
            try:
                yield from _make_shot(opened, index, opened.options(index, library), files)
            except StridepathError as error:
                earlier = ", ".join(file.name for file in files if file.exists())
                left = f" (left from an earlier run: {earlier})" if earlier else ""
                failures.append(f"Shot {index + 1}: {error}{left}")
    _raise_any(failures)


def _raise_any(failures: Sequence[str]) -> None:
    for failure in failures[1:]:
        print("also:", failure, file=sys.stderr)
    if len(failures) > 1:
        raise StridepathError(f"{len(failures)} shots failed. {failures[0]}")
    if failures:
        raise StridepathError(failures[0])


def _make_shot(opened: _OpenJob, index: int, options: Options, files: Sequence[Path]) -> Work[None]:
    part, request = (yield from opened.parts.load(index)), requests.walk(options)
    if part is None:
        yield from opened.models.provide(options)
        answer = yield from request.solve()
        part = SavedPart.of(answer[1])
    else:
        opened.models.install(options)
        answer = yield from _restore_shot(request, part)
    if files:
        take = yield from request.commit(*answer)
        yield from results.write([take], files, options)
    yield from opened.parts.save(index, part.with_outputs(files))


def _restore_shot(request: Request, part: SavedPart) -> Work[tuple[ScenePlan, SolvedTake, str]]:
    """What `request.solve` returned when the part was made."""
    plan = request.plan((yield from request.character()))
    return plan, (yield from part.restore(plan, 0)), request.digest()


def _gather_shots(opened: _OpenJob, library: Pointer) -> Work[list[api.Take]]:
    takes = []
    for index in range(len(opened.job.written)):
        options = opened.options(index, library)
        part = yield from opened.parts.require(index)
        opened.models.install(options)
        request = requests.walk(options)
        takes.append((yield from request.commit(*(yield from _restore_shot(request, part)))))
    return takes
