"""Writes what a run made. Every file is checked before the work starts, and put in place only once all are written."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import bpy

from .. import api
from ..api.background import commit_as_background
from ..api.internal.agent_plans import outcomes
from ..api.internal.outputs import PREVIEWS, check_output, frame_range, writing
from ..api.scene_plan import ScenePlan, Solve
from ..core.errors import StridepathError
from ..core.files import find_same_file
from ..core.work import Work, run
from ..scene.export import take_files
from ..scene.scratch import silence_output
from ..scene.used_files import list_used_files
from . import video
from .options import Options, pick

Made = list[api.Take] | api.Background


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


def spare(inputs: Sequence[Path], outputs: Sequence[Path], overwrite: bool) -> None:
    """Refuses an output that would replace an input or a file that the open scene uses, unless `overwrite`."""
    if not overwrite and (file := find_same_file(outputs, [*inputs, *list_used_files()])):
        raise StridepathError(f"{file.name} is one of the inputs. Choose another name, or add --overwrite")


def check_background(options: Options, outputs: Sequence[Path]) -> None:
    for file in outputs if options.get("background") else ():
        if file.suffix.lower() not in (".blend", ".json") or file in video.files(options).values():
            raise StridepathError(
                f"A background crowd has no armatures, so {file.name} cannot be made of it. "
                "Write a .blend, or add --no-background"
            )


def commit(plan: ScenePlan, options: Options, solve: Solve | None = None) -> Work[Made]:
    return commit_as_background(plan, solve) if options.get("background") else plan.commit(solve)


def write(made: Made, outputs: Sequence[Path], options: Options) -> Work[str]:
    """Writes the files, and returns what to print. A scene that the command made itself gets the result's frames."""
    takes = made if isinstance(made, list) else []
    if "scene" not in options:
        span = (made.frame_start, made.frame_end) if isinstance(made, api.Background) else frame_range(takes)
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = span
    video_kinds = {file: kind for kind, file in video.files(options).items()}
    video_files: Options = {}
    with ExitStack() as stack:
        for file in outputs:
            partial = stack.enter_context(writing(file))
            if file in video_kinds:
                video_files[video_kinds[file]] = partial
            elif file.suffix.lower() == ".json":
                partial.write_text(json.dumps(_make_report(made), indent=1), encoding="utf-8")
            elif file.suffix.lower() in PREVIEWS:
                yield from api.preview.work(takes, partial, **pick(options, "view"))
            else:
                with silence_output():
                    if takes:
                        api.export(takes, partial, file.stem, **pick(options, "root_motion"))
                    else:
                        run(take_files.write([], partial, file.stem, root_motion=False))
        if video_files:
            yield from api.control_video.work(takes, **video_files, **video.settings(options))
    return "\n".join([_summarise(made), *(f"Wrote {file}" for file in outputs)])


def _make_report(made: Made) -> dict[str, object]:
    if isinstance(made, api.Background):
        return vars(made) | {"object": made.object.name}
    reports = []
    for take in made:
        names = {"armature": take.armature.name, "action": take.action.name}
        frames = {"frame_start": take.frame_start, "frame_end": take.frame_end}
        reports.append(names | frames | take.report.as_dict())
    return reports[0] if len(reports) == 1 else {"takes": reports}


def _summarise(made: Made) -> str:
    if isinstance(made, api.Background):
        return str(made)
    return str(made[0].report) if len(made) == 1 else "\n".join([f"{len(made)} takes", *outcomes(made)])
