"""One command, from its options to its files."""

import bpy

from .. import api
from ..api.cast import cast
from ..core.errors import StridepathError
from ..core.work import Work
from . import results, stage
from .stage import Options, some

NEEDED = {"join": ("first", "second"), "wander": ("seconds",)}


def run(command: str, options: Options) -> Work[str]:
    if missing := [name for name in NEEDED.get(command, ()) if name not in options]:
        raise StridepathError(f"The command {command} needs --{missing[0]}")
    files = results.check(options, stage.input_files(options), options.get("overwrite", False))
    library, character = yield from stage.set_up(options)
    if command in ("crowd", "routes"):
        takes = yield from (yield from stage.troupe(command, options, library, character)).staged(command.title())
    else:
        takes = [(yield from _take(command, options, library, *stage.targets(options, library, character)))]
    results.frame_scene(takes, options)
    yield from results.write(takes, files, options)
    return results.summary(takes, files)


def _take(command: str, options: Options, library: api.Library, target: bpy.types.Object) -> Work[api.Take]:
    output = stage.output(options)
    if command == "walk":
        request = stage.request(options)
        return (yield from (yield from request.solve((yield from cast(library, target, output)))).keyed(output))
    job = api.join_clips if command == "join" else api.wander
    own = some(options, "first", "second", "seconds", "label", "radius", "seed", "frame_start")
    return (yield from job.work(library, target=target, ground=stage.ground(options), output=output, **own))
