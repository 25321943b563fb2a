"""Writes what a run made. Every file is checked before the work starts, and put in place only once all are written."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import bpy

from .. import api
from ..api.files import PREVIEWS, checked_output, writing
from ..core.errors import StridepathError
from ..core.work import Work
from ..scene import export
from ..scene.scratch import quietly
from .stage import Options, some


def check(options: Options, inputs: Sequence[Path], overwrite: bool) -> list[Path]:
    """The files that the options ask for."""
    wanted: list[tuple[str, Sequence[str]]] = [(path, export.SUFFIXES) for path in options.get("output", ())]
    wanted += [
        (options[key], suffixes) for key, suffixes in (("report", (".json",)), ("preview", PREVIEWS)) if key in options
    ]
    files = [checked_output(path, suffixes) for path, suffixes in wanted]
    if len(set(files)) < len(files):
        raise StridepathError("One file is named for two outputs")
    for file in files:
        if not overwrite and file.exists() and any(source.exists() and file.samefile(source) for source in inputs):
            raise StridepathError(f"{file.name} is one of the inputs. Choose another name, or add --overwrite")
    return files


def write(takes: Sequence[api.Take], files: Sequence[Path], options: Options) -> Work[None]:
    with ExitStack() as stack:
        for file in files:
            partial, suffix = stack.enter_context(writing(file)), file.suffix.lower()
            if suffix == ".json":
                reports = [
                    {
                        "armature": t.armature.name,
                        "action": t.action.name,
                        "frame_start": t.frame_start,
                        "frame_end": t.frame_end,
                    }
                    | t.report.as_dict()
                    for t in takes
                ]
                partial.write_text(
                    json.dumps(reports[0] if len(reports) == 1 else {"takes": reports}, indent=1), encoding="utf-8"
                )
            elif suffix in PREVIEWS:
                yield from api.preview.work(takes, partial, **some(options, "view"))
            else:
                with quietly():
                    api.run(api.export.work(takes, partial, file.stem))


def frame_scene(takes: Sequence[api.Take], options: Options) -> None:
    """A scene that the command made itself plays the whole result. An artist's keeps its range."""
    if "scene" not in options:
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = (
            min(t.frame_start for t in takes),
            max(t.frame_end for t in takes),
        )


def summary(takes: Sequence[api.Take], files: Sequence[Path]) -> str:
    return "\n".join(
        [str(takes[0].report) if len(takes) == 1 else f"{len(takes)} takes", *(f"Wrote {file}" for file in files)]
    )
