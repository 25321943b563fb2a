"""Sets the scene up as the options say, and turns their words into the API's values."""

import math
import re
from pathlib import Path
from typing import Any

import bpy

from .. import api
from ..api.crowds import parse_mix, planned
from ..api.library import clip_files
from ..api.routes import Troupe, routed
from ..api.takes import Request
from ..core.errors import StridepathError
from ..core.graph.build import Settings
from ..core.work import Work
from ..scene.foreign import import_file
from ..scene.rig import deformed_meshes
from ..scene.scratch import quietly

Options = dict[str, Any]
INPUTS = ("scene", "clips", "character", "bone_map", "file")


def input_files(options: Options) -> list[Path]:
    named = [Path(options[key]) for key in INPUTS if key in options and key != "clips"]
    return named + clip_files(options.get("clips", []), [])


def some(options: Options, *names: str) -> Options:
    return {name: options[name] for name in names if name in options}


def named(name: str, kind: str = "object") -> Any:
    found = bpy.data.actions.get(name) if kind == "action" else bpy.context.scene.objects.get(name)
    found = found or (bpy.data.collections.get(name) if kind == "object or collection" else None)
    if found is None:
        raise StridepathError(f"The scene has no {kind} named {name!r}")
    return found


def set_up(options: Options) -> Work[tuple[api.Library, bpy.types.Object | None]]:
    """The library, and the imported character if there is one."""
    _open(options.get("scene"))
    if "fps" in options or "scene" not in options:
        if not 1 <= (fps := options.get("fps", 30)) <= 1000:
            raise StridepathError(f"A frame rate of {fps} is not between 1 and 1000")
        bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = math.ceil(fps), math.ceil(fps) / fps
    library = yield from _library(options)
    if "threshold" in options:
        library.settings.threshold = Settings(options["threshold"]).threshold
    for mark in options.get("mark", ()):
        found = re.fullmatch(r"(.+?):([^:]+?)(?::(-?[\d.]+):(-?[\d.]+))?", mark)
        if not found:
            raise StridepathError(f"The mark {mark!r} is not CLIP:LABEL or CLIP:LABEL:START:END")
        library.label(found[1], found[2], *(_number(frame, mark) for frame in found.groups()[2:] if frame))
    character = _character(Path(options["character"])) if "character" in options else None
    return library, character


def _open(scene: str | None) -> None:
    if scene is None:
        bpy.data.batch_remove(list(bpy.data.objects))
        return
    try:
        with quietly():
            bpy.ops.wm.open_mainfile(filepath=str(Path(scene).absolute()), load_ui=False)
    except RuntimeError:
        raise StridepathError(f"{scene} cannot be opened as a .blend file") from None


def _library(options: Options) -> Work[api.Library]:
    library = api.Library(named(options["library"])) if "library" in options else None
    if options.get("sample"):
        library = yield from api.load_sample.work()
    if "clips" in options:
        library = yield from api.import_clips.work(
            options["clips"], library, **some(options, "unit", "up"), fps=options.get("clip_fps")
        )
        for message in library.messages:
            print("note:", message)
    stored = api.libraries()
    if library is None and len(stored) != 1:
        raise StridepathError(
            "The scene has several libraries. Name one with --library"
            if stored
            else "There are no clips. Give --clips, --sample, or a --scene with a library"
        )
    return library or stored[0]


def _character(path: Path) -> bpy.types.Object:
    if not path.is_file():
        raise StridepathError(f"{path} does not exist")
    before = set(bpy.data.objects)
    import_file(path)
    armatures = [obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE"]
    if not armatures:
        raise StridepathError(f"{path.name} holds no armature")
    return max(armatures, key=lambda obj: (len(obj.data.bones), obj.name))


def targets(
    options: Options, library: api.Library, character: bpy.types.Object | None, most: int | None = 1
) -> list[bpy.types.Object]:
    chosen = [named(name) for name in options.get("target", ())] or [character or library.armature]
    if most and len(chosen) > most:
        raise StridepathError("Only a crowd or routes can have several targets")
    for armature in chosen:
        if "bone_map" in options:
            api.load_bone_map(armature, options["bone_map"])
        if options.get("mannequin") and not deformed_meshes(armature):
            api.add_mannequin(armature)
    return chosen


def output(options: Options) -> api.Output:
    return api.Output(**some(options, "travel", "tolerance", "markers", "nla"))


def ground(options: Options) -> Any:
    return named(options["ground"], "object or collection") if "ground" in options else None


def _number(text: str, within: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise StridepathError(f"{text!r} in {within!r} is not a number") from None


def _curve(points: Any, options: Options) -> bpy.types.Object:
    if isinstance(points, str):
        points = [
            [_number(x, points) for x in point.split(",")]
            for point in re.split(r"[\s;]+", re.sub(r"\s*,\s*", ",", points.strip(" ;")))
        ]
    return api.create_curve(points, options.get("name", "Path"), **some(options, "cyclic", "bezier"))


def _cue(given: str | Options) -> api.Cue:
    """Facing is in degrees here, or the name of an object."""
    parts = re.split(r",(?=\s*\w+\s*=)", given) if isinstance(given, str) else ()
    values: Options = {}
    for key, value in given.items() if isinstance(given, dict) else (part.partition("=")[::2] for part in parts):
        key, text = key.strip().lower(), str(value).strip()
        if key in ("label", "clip") or (key == "facing" and not re.fullmatch(r"-?[\d.]+", text)):
            values[key] = None if value is None else text
        elif key == "frames":
            values[key] = [_number(str(x), str(given)) for x in (value if isinstance(value, list) else text.split(":"))]
        elif value is not None:
            values[key] = _number(text, str(given))
    if unknown := set(values) - set(vars(api.Cue())):
        raise StridepathError(
            f"The cue {given!r} has an unknown key {min(unknown)!r}. It may have {', '.join(vars(api.Cue()))}"
        )
    if isinstance(facing := values.get("facing"), str | int | float):
        values = values | {"facing": named(facing) if isinstance(facing, str) else math.radians(facing)}
    return api.Cue(**values)


def request(options: Options) -> Request:
    if "curve" in options and "points" in options:
        raise StridepathError("Give a curve or points, not both")
    curves = [obj for obj in bpy.context.scene.objects if obj.type == "CURVE"]
    if "points" in options:
        curve = _curve(options["points"], options)
    elif "curve" in options or len(curves) == 1:
        curve = named(options["curve"]) if "curve" in options else curves[0]
    else:
        raise StridepathError("There is no path. Give --points, or a --scene and the name of a --curve in it")
    pushes = [re.split("[:,]", push) for push in options.get("push", ())]
    return Request(
        curve,
        cues=[*api.cues_of(curve), *map(_cue, options.get("cue", ()))],
        ground=ground(options),
        after=named(options["after"], "action") if "after" in options else None,
        pushes={
            round(_number(frame, "--push")): [_number(x, "--push") for x in velocity] for frame, *velocity in pushes
        },
        **some(
            options, "engine", "label", "seed", "frame_start", "speed", "start_standing", "end_standing", "loop", "lock"
        ),
    )


def troupe(command: str, options: Options, library: api.Library, character: bpy.types.Object | None) -> Work[Troupe]:
    shared = {
        "targets": targets(options, library, character, None),
        "ground": ground(options),
        "output": output(options),
    }
    shared |= some(options, "engine", "seed", "frame_start")
    if command == "routes":
        if ("file" in options) == ("objects" in options):
            raise StridepathError("Routes need either --file or --objects")
        return routed(library, options.get("file") or [named(name) for name in options["objects"]], **shared)
    ways: list[Any] = [named(name) for name in options.get("curve", ())] + [
        _curve(points, {}) for points in options.get("points", ())
    ]
    obstacles = named(options["obstacles"], "object or collection") if "obstacles" in options else ()
    ways += [
        api.Areas(named(start), named(goal), obstacles)
        for start, _, goal in (pair.partition(":") for pair in options.get("areas", ()))
    ]
    if "count" not in options:
        raise StridepathError("A crowd needs --count")
    labels = options.get("labels")
    return planned(
        library,
        ways,
        labels=parse_mix(labels) if isinstance(labels, str) else labels,
        **some(options, "count", "width", "speed_spread", "full", "over"),
        **shared,
    )
