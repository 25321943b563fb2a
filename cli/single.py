"""One command, from its options to its files."""

from .. import api
from ..api.free import choose_wandering_engine
from ..core.engines.registry import FOR_CURVES
from ..core.errors import StridepathError
from ..core.work import Work
from . import agents, inputs, plans, requests, results, stage, training, video
from .options import Options, overlay, pick

NEEDED = {"join": ("first", "second"), "wander": ("seconds",)}
LIBRARY_OPTIONS = ("library", "sample", "mark", "threshold")


def run(command: str, given: Options) -> Work[str]:
    for name in NEEDED.get(command, ()):
        if name not in given:
            raise StridepathError(f"The command {command} needs --{name}")
    files = results.files(given)
    options = overlay(stage.open_scene(command, given), given)
    video.check_scene(options)
    results.check_background(options, files)
    results.spare(inputs.list_named(given), files, options.get("overwrite", False))
    if not (command == "clean" and _needs_no_library(options)):
        options["library"] = yield from stage.load_library(options)
        training.choose_effort(options)
    if command in plans.COMMANDS:
        made = yield from results.commit((yield from plans.plan_command(command, options)), options)
    elif command == "simulate":
        made = yield from agents.simulate(options)
    else:
        made = [(yield from _make_take(command, options))]
    return (yield from results.write(made, files, options))


def _make_take(command: str, options: Options) -> Work[api.Take]:
    if command == "walk":
        return requests.walk(options).take()
    settings = pick(options, "frame_start") | {"target": requests.target(options)}
    settings |= {"ground": requests.find_meshes(options, "ground"), "output": requests.output(options)}
    if command == "clean":
        return _clean_up(options, settings)
    if command == "join":
        return api.join_clips.work(requests.library(options), options["first"], options["second"], **settings)
    engine, tuning = choose_wandering_engine(options.get("engine", FOR_CURVES)), requests.tuning(options)
    settings |= pick(options, "seconds", "label", "radius", "seed")
    return api.wander.work(requests.library(options), engine=engine, tuning=tuning, **settings)


def _needs_no_library(options: Options) -> bool:
    """Whether one file is to go straight onto a character, so that nothing else is added to the scene."""
    has_character = options.get("target") or "imported" in options
    return bool(has_character and len(options.get("clips", ())) == 1 and not pick(options, *LIBRARY_OPTIONS))


def _clean_up(options: Options, settings: Options) -> Work[api.Take]:
    settings = settings | pick(options, "clip")
    if "library" in options:
        return api.clean_up_clip.work(requests.library(options), **settings)
    settings |= pick(options, "unit", "up")
    return api.clean_up_clip.work(options["clips"][0], fps=options.get("clip_fps"), **settings)
