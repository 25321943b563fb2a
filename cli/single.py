"""One command, from its options to its files."""

from .. import api
from ..api.free import choose_wandering_engine
from ..api.job import Job, select_arguments
from ..core.engines.registry import FOR_CURVES
from ..core.errors import StridepathError
from ..core.work import Work
from ..scene.library import models
from . import inputs, plans, requests, results, stage
from .options import Options, overlay, pick

FREE_CALLS: dict[str, Job[..., api.Take]] = {"clean": api.clean_up_clip, "join": api.join_clips, "wander": api.wander}
NEEDED = {"join": ("first", "second"), "wander": ("seconds",)}
LIBRARY_OPTIONS = ("library", "sample", "mark", "threshold")


def run(command: str, given: Options) -> Work[str]:
    for name in NEEDED.get(command, ()):
        if name not in given:
            raise StridepathError(f"The command {command} needs --{name}")
    files = results.check_files(given)
    options = overlay(stage.open_scene(command, given), given)
    results.check_video(options)
    results.check_background(options, files)
    results.spare(inputs.list_named(given), files, options.get("overwrite", False))
    if not (command == "clean" and _needs_no_library(options)):
        options["library"] = yield from stage.load_library(options)
        if "effort" in options:  # of any training that the command turns out to need
            models.choose_effort(requests.library(options).armature, options["effort"])
    if command in plans.COMMANDS:
        made = yield from results.commit((yield from plans.plan_command(command, options)), options)
    elif command == "script":
        made = yield from plans.play_script(options)
    elif command == "simulate":
        made = yield from plans.simulate(options)
    else:
        made = [(yield from _make_take(command, options))]
    return (yield from results.write(made, files, options))


def _make_take(command: str, options: Options) -> Work[api.Take]:
    if command == "walk":
        return requests.walk(options).take()
    offered = requests.take_arguments(options) | pick(options, "first", "second", "seconds", "label", "radius", "clip")
    offered |= {
        "target": requests.target(options),
        "engine": choose_wandering_engine(offered.get("engine", FOR_CURVES)),
    }
    call = FREE_CALLS[command]
    if "library" in options:
        return call.work(requests.library(options), **select_arguments(call, offered))
    offered |= pick(options, "unit", "up") | {"fps": options.get("clip_fps")}
    return call.work(options["clips"][0], **select_arguments(call, offered))


def _needs_no_library(options: Options) -> bool:
    """Whether one file is to go straight onto a character, so that nothing else is added to the scene."""
    has_character = options.get("target") or "imported" in options
    return bool(has_character and len(options.get("clips", ())) == 1 and not pick(options, *LIBRARY_OPTIONS))
