"""Job files: many shots, or a crowd, made in parts that any number of machines can share and then gather.

A part depends only on the job and its input files, and every shot starts from the same copy of the scene. That is
why shards agree with a single run.
"""

import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .. import api
from ..api.internal.solving import SolvedTake
from ..api.scene_plan import ScenePlan
from ..core.engines.registry import FOR_CURVES
from ..core.errors import StridepathError
from ..core.work import Progress, Work, as_stage
from . import inputs, jobs, plans, requests, results, stage
from .jobs import JobFile
from .names import Pointer
from .options import Options, overlay, pick
from .parts import PartStore, SavedPart
from .training import SharedModels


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


def run(job: str, shard: str = "1/1", parts: str | None = None, overwrite: bool = False) -> Work[str]:
    share, opened = _parse_shard(shard), _open(job, parts)
    if opened.job.command in jobs.OF_SHOTS:
        made, found = yield from _make_shots(opened, share, overwrite)
    else:
        made, found = yield from _make_walkers(opened, share)
    return f"Made {made}, and found {found} finished. The parts are in {opened.parts.folder}"


def gather(job: str, parts: str | None = None, overwrite: bool = False, **options: object) -> Work[str]:
    files = results.check_files(options)
    if not files:
        raise StridepathError("Gathering needs a file to write. Give --output")
    opened = _open(job, parts)
    if opened.job.command == "script":
        raise StridepathError("Each script of a job writes its own files, so there is nothing to gather")
    results.spare(opened.inputs, files, overwrite)
    library = yield from opened.load_library()
    if opened.job.command == "walk":
        takes = []
        for index in range(len(opened.job.written)):
            part = yield from opened.parts.require(index)
            takes += yield from _commit_shot(opened, part, opened.options(index, library))
        made: results.Made = takes
    else:
        made = yield from _commit_walkers(opened, opened.options(0, library), files)
    return (yield from results.write(made, files, options | pick(opened.job.options(), "scene")))


def _parse_shard(text: str) -> slice:
    """Which of a job's parts are the share of the shard "I/N"."""
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise StridepathError(f"--shard must be I/N with I from 1 to N, such as 2/4, not {text!r}")
    return slice(int(found[1]) - 1, None, int(found[2]))


def _open(path: str, parts: str | None) -> _OpenJob:
    job = jobs.read(Path(path))
    defaults = stage.open_scene(job.command, job.options())
    staged = {name: value for name, value in job.options().items() if name != "script"}  # which is one shot's
    files = inputs.list_named(staged) + inputs.list_linked()
    kept = PartStore(job, Path(parts) if parts else job.path.with_name(f"{job.path.stem} parts"), inputs.stamp(files))
    return _OpenJob(job, defaults, [job.path, *files], kept, SharedModels(kept))


def _plan_walkers(opened: _OpenJob, options: Options) -> Work[ScenePlan]:
    """Every shard must plan the same routes, so all share any steering that is learned. No engine's model is needed."""
    yield from opened.models.provide(options | {"engine": FOR_CURVES})
    return (yield from plans.plan_command(opened.job.command, options))


def _make_walkers(opened: _OpenJob, share: slice) -> Work[tuple[int, int]]:
    """Makes a shard's walkers, and returns how many it made and how many it found finished."""
    options = opened.options(0, (yield from opened.load_library()))
    plan = yield from _plan_walkers(opened, options)
    mine, made = range(len(plan.takes))[share], 0
    for done, index in enumerate(mine):
        if (yield from opened.parts.load(index)) is None:
            yield from opened.models.provide(options)
            solved = yield from as_stage(plan.solve(index), "Making parts", done / len(mine))
            yield from opened.parts.save(index, SavedPart.of(solved))
            made += 1
    return made, len(mine) - made


def _commit_walkers(opened: _OpenJob, options: Options, files: results.Files) -> Work[results.Made]:
    def restore(index: int) -> Work[SolvedTake]:
        part = yield from opened.parts.require(index)
        return (yield from part.restore(plan, index))

    results.check_background(options, files)
    plan = yield from _plan_walkers(opened, options)
    opened.models.install(options)
    return (yield from results.commit(plan, options, restore))


def _make_shots(opened: _OpenJob, share: slice, overwrite: bool) -> Work[tuple[int, int]]:
    """Makes a shard's shots, and returns how many it made and found finished. One that fails keeps its files."""
    job = opened.job
    files = [results.check_files(job.options(index)) for index in range(len(job.written))]
    every_file = [file for own in files for file in own]
    if len({file.resolve() for file in every_file}) < len(every_file):
        raise StridepathError(f"Two shots of {job.path.name} write the same file. Give each its own")
    if job.command == "script" and not all(files):
        raise StridepathError(f"Script {[*map(bool, files)].index(False) + 1} of {job.path.name} needs an output")
    results.spare(opened.inputs, every_file, overwrite)

    mine, unfinished = range(len(files))[share], {}
    for index in mine:
        if job.command == "script":
            written: tuple[str, ...] | None = tuple(opened.parts.read_outputs(index))
        else:
            written = part.outputs if (part := (yield from opened.parts.load(index))) else None
        if written != tuple(map(inputs.digest_file, files[index])):
            unfinished[index] = files[index]
    if unfinished:
        yield from _make_each(opened, unfinished)
    return len(unfinished), len(mine) - len(unfinished)


def _make_each(opened: _OpenJob, shots: dict[int, results.Files]) -> Work[None]:
    """Makes these shots. One that fails does not stop the rest, just as it would not stop another shard."""
    library = yield from opened.load_library()
    failures = []
    with stage.snapshot() as restore:
        for done, (index, files) in enumerate(shots.items()):
            yield Progress("Making parts", done / len(shots))
            restore()
            try:
                make = _play_script if opened.job.command == "script" else _make_shot
                yield from make(opened, index, opened.options(index, library), files)
            except StridepathError as error:
                earlier = ", ".join(file.name for file in files if file.exists())
                left = f" (left from an earlier run: {earlier})" if earlier else ""
                failures.append(f"Shot {index + 1}: {error}{left}")
    for failure in failures[1:]:
        print("also:", failure, file=sys.stderr)
    if failures:
        raise StridepathError(f"{len(failures)} shots failed. {failures[0]}" if failures[1:] else failures[0])


def _make_shot(opened: _OpenJob, index: int, options: Options, files: results.Files) -> Work[None]:
    if part := (yield from opened.parts.load(index)):
        committing = _commit_shot(opened, part, options)
    else:
        request = requests.walk(options)
        yield from opened.models.provide(options)
        plan, solved = yield from request.solve()
        part, committing = SavedPart.of(solved), plan.commit_solved(solved)
    if files:
        yield from results.write((yield from committing), files, options)
    yield from opened.parts.save(index, replace(part, outputs=tuple(map(inputs.digest_file, files))))


def _play_script(opened: _OpenJob, index: int, options: Options, files: results.Files) -> Work[None]:
    yield from opened.models.provide(options)
    yield from results.write((yield from plans.play_script(options)), files, options)
    opened.parts.note_outputs(index, [inputs.digest_file(file) for file in files])


def _commit_shot(opened: _OpenJob, part: SavedPart, options: Options) -> Work[list[api.Take]]:
    """Keys a shot from its finished part."""
    opened.models.install(options)
    request = requests.walk(options)
    plan = request.plan((yield from request.character()))
    return (yield from plan.commit(partial(part.restore, plan)))
