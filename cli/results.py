"""Writes what a run made. Every file is checked before the work starts, and put in place only once all are written."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import bpy

from .. import api
from ..api.internal.agent_plans import outcomes
from ..api.internal.outputs import PREVIEWS, check_output, writing
from ..core.errors import StridepathError
from ..core.files import find_same_file
from ..core.work import Work
from ..scene.export import take_files
from ..scene.scratch import silence_output
from ..scene.used_files import list_used_files
from . import video
from .options import Options, pick


def files(options: Options) -> list[Path]:
    """The files that the options ask for."""
    wanted = [check_output(path, take_files.SUFFIXES) for path in options.get("output", ())]
    if "report" in options:
        wanted.append(check_output(options["report"], (".json",)))
    if "preview" in options:
        wanted.append(check_output(options["preview"], PREVIEWS))
    wanted += video.files(options).values()
    if len({file.resolve() for file in wanted}) < len(wanted):
        raise StridepathError("One file is named for two outputs")
    return wanted


def spare(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Refuses an output that would replace an input, or a file that the open scene uses."""
    if file := find_same_file(outputs, [*inputs, *list_used_files()]):
        raise StridepathError(f"{file.name} is one of the inputs. Choose another name, or add --overwrite")


def write(takes: Sequence[api.Take], outputs: Sequence[Path], options: Options) -> Work[None]:
    video_kinds = {file: kind for kind, file in video.files(options).items()}
    video_files: Options = {}
    with ExitStack() as stack:
        for file in outputs:
            partial = stack.enter_context(writing(file))
            if file in video_kinds:
                video_files[video_kinds[file]] = partial
            elif file.suffix.lower() == ".json":
                partial.write_text(_report(takes), encoding="utf-8")
            elif file.suffix.lower() in PREVIEWS:
                yield from api.preview.work(takes, partial, **pick(options, "view"))
            else:
                with silence_output():
                    api.export(takes, partial, file.stem, **pick(options, "root_motion"))
        if video_files:
            yield from api.control_video.work(takes, **video_files, **video.settings(options))


def _report(takes: Sequence[api.Take]) -> str:
    reports = []
    for take in takes:
        where = {
            "armature": take.armature.name,
            "action": take.action.name,
            "frame_start": take.frame_start,
            "frame_end": take.frame_end,
        }
        reports.append(where | take.report.as_dict())
    return json.dumps(reports[0] if len(reports) == 1 else {"takes": reports}, indent=1)


def frame_scene(takes: Sequence[api.Take | api.Background], options: Options) -> None:
    """Fits the frame range of a scene that the command made itself to the result. An artist's keeps its own."""
    if "scene" not in options:
        bpy.context.scene.frame_start = min(take.frame_start for take in takes)
        bpy.context.scene.frame_end = max(take.frame_end for take in takes)


def summary(takes: Sequence[api.Take], outputs: Sequence[Path]) -> str:
    made = [str(takes[0].report)] if len(takes) == 1 else [f"{len(takes)} takes", *outcomes(takes)]
    return "\n".join([*made, *(f"Wrote {file}" for file in outputs)])
