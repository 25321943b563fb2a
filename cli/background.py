"""What a command writes of a background crowd, which has no takes."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import bpy

from ..api.background import commit_as_background
from ..api.internal.outputs import writing
from ..api.scene_plan import ScenePlan, Solve
from ..core.errors import StridepathError
from ..core.work import Work
from ..scene.scratch import silence_output
from . import results, video
from .options import Options


def check_files(options: Options, outputs: Sequence[Path]) -> None:
    for file in outputs if options.get("background") else ():
        if file.suffix.lower() not in (".blend", ".json") or file in video.files(options).values():
            raise StridepathError(
                f"A background crowd has no armatures, so {file.name} cannot be made of it. "
                "Write a .blend, or add --no-background"
            )


def write(plan: ScenePlan, options: Options, outputs: Sequence[Path], solve: Solve | None = None) -> Work[str]:
    made = yield from commit_as_background(plan, solve)
    results.frame_scene([made], options)
    with ExitStack() as stack, silence_output():
        for file in outputs:
            partial = stack.enter_context(writing(file))
            if file.suffix.lower() == ".json":
                partial.write_text(json.dumps(vars(made) | {"object": made.object.name}, indent=1), encoding="utf-8")
            else:
                bpy.ops.wm.save_as_mainfile(filepath=str(partial), copy=True, compress=True)
    return "\n".join([str(made), *(f"Wrote {file}" for file in outputs)])
