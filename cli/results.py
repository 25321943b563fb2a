"""Writes what a run made. Every file is checked before the work starts, and put in place only once all are written."""

import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import bpy

from .. import api
from ..api import video
from ..api.agents import list_outcomes
from ..api.background import commit_as_background
from ..api.files import PREVIEWS, frame_range
from ..api.internal.paths import check_output, writing
from ..api.scene_plan import ScenePlan, Solve
from ..core.errors import StridepathError
from ..core.files import find_same_file
from ..core.request.values import as_list
from ..core.work import Work, run
from ..scene.export import take_files
from ..scene.render.video_shot import check_camera
from ..scene.scratch import silence_output
from ..scene.used_files import list_used_files
from .options import Options, pick

Made = list[api.Take] | api.Background
Files = dict[Path, str]  # each with the option that names it

# The names that `api.control_video` has for options.
VIDEO_FILES = {"pose_video": "pose", "keypoints": "keypoints", "depth_video": "depth"}
VIDEO_SETTINGS = {f"video_{name}": name for name in ("preset", "frames", "size", "fps")}
VIDEO_SETTINGS |= {name: name for name in ("swap_colours", "scenery")}

SUFFIXES: dict[str, Sequence[str]] = {"output": take_files.SUFFIXES, "report": (".json",), "preview": PREVIEWS}
SUFFIXES |= {option: video.SUFFIXES[kind] for option, kind in VIDEO_FILES.items()}


def check_files(options: Options) -> Files:
    """The files that the options ask for. Raises unless all can be written."""
    wanted = [(check_output(path, SUFFIXES[name]), name) for name in SUFFIXES for path in as_list(options.get(name))]
    if len({file.resolve() for file, _ in wanted}) < len(wanted):
        raise StridepathError("One file is named for two outputs")
    return dict(wanted)


def spare(inputs: Sequence[Path], outputs: Iterable[Path], overwrite: bool) -> None:
    """Refuses an output that would replace an input or a file that the open scene uses, unless `overwrite`."""
    if not overwrite and (file := find_same_file(list(outputs), [*inputs, *list_used_files()])):
        raise StridepathError(f"{file.name} is one of the inputs. Choose another name, or add --overwrite")


def check_video(options: Options) -> None:
    """Refuses, before any take is made, a video that no camera would see."""
    if options.keys() & VIDEO_FILES.keys():
        if "scene" not in options:
            raise StridepathError("A control video is seen from a camera. Give a --scene that has one")
        check_camera(bpy.context.scene)


def check_background(options: Options, files: Files) -> None:
    for file, option in files.items():
        if options.get("background") and option != "report" and file.suffix.lower() != ".blend":
            raise StridepathError(
                f"A background crowd has no armatures, so {file.name} cannot be made of it. "
                "Write a .blend, or add --no-background"
            )


def commit(plan: ScenePlan, options: Options, solve: Solve | None = None) -> Work[Made]:
    return commit_as_background(plan, solve) if options.get("background") else plan.commit(solve)


def write(made: Made, files: Files, options: Options) -> Work[str]:
    """Writes the files, and returns what to print. A scene that the command made itself gets the result's frames."""
    takes = made if isinstance(made, list) else []
    if "scene" not in options:
        span = (made.frame_start, made.frame_end) if isinstance(made, api.Background) else frame_range(takes)
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = span
    videos: Options = {}
    with ExitStack() as stack:
        for file, option in files.items():
            partial = stack.enter_context(writing(file))
            if option in VIDEO_FILES:
                videos[VIDEO_FILES[option]] = partial
            elif option == "report":
                partial.write_text(json.dumps(_make_report(made), indent=1), encoding="utf-8")
            elif option == "preview":
                yield from api.preview.work(takes, partial, **pick(options, "view"))
            else:
                with silence_output():
                    if takes:
                        api.export(takes, partial, file.stem, **pick(options, "root_motion"))
                    else:
                        run(take_files.write([], partial, file.stem, root_motion=False))
        if videos:
            settings = {VIDEO_SETTINGS[name]: value for name, value in pick(options, *VIDEO_SETTINGS).items()}
            yield from api.control_video.work(takes, **videos, **settings)
    return "\n".join([summarise(made), *(f"Wrote {file}" for file in files)])


def _make_report(made: Made) -> dict[str, object]:
    if isinstance(made, api.Background):
        return vars(made) | {"object": made.object.name}
    reports = []
    for take in made:
        names = {"armature": take.armature.name, "action": take.action.name}
        frames = {"frame_start": take.frame_start, "frame_end": take.frame_end}
        reports.append(names | frames | take.report.as_dict())
    return reports[0] if len(reports) == 1 else {"takes": reports}


def summarise(made: Made) -> str:
    if isinstance(made, api.Background):
        return str(made)
    return str(made[0].report) if len(made) == 1 else "\n".join([f"{len(made)} takes", *list_outcomes(made)])
