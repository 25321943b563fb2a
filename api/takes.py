"""Takes along a curve."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..core.arrays import plan, raised
from ..core.direct.cues import Cue, check
from ..core.direct.director import Clock
from ..core.direct.path import Path, make_path
from ..core.direct.shot import Kept, Shot, solve
from ..core.errors import StridepathError
from ..core.finish.ground import Ground
from ..core.finish.pipeline import Result
from ..core.library.frames import RATE
from ..core.work import Work
from ..scene import building, engines, playback, takes
from ..scene import cues as stored_cues
from ..scene.curves import read_path
from ..scene.engines import Tuning
from ..scene.ground import ground_under, mesh_probe
from ..scene.keys import Output
from ..scene.scratch import require, scene_fps
from ..scene.takes import Take
from .cast import Cast, cast
from .job import Job
from .library import Library
from .values import first_frame, velocity_of, whole

END_STAND = 0.6  # seconds, of a path that starts or ends standing


@dataclass(frozen=True, eq=False)
class Solved:
    """A take that is worked out, but not yet in the scene."""

    cast: Cast
    result: Result
    curve: bpy.types.Object
    frame_start: int
    kept: tuple[bpy.types.Action, int, int] | None = None

    def keyed(self, output: Output) -> Work[Take]:
        name = require(self.curve, "CURVE", "path").name
        return self.cast.keyed(self.result, name, self.frame_start, output, self.curve, self.kept)


@Job
def follow_curve(
    library: Library,
    curve: bpy.types.Object,
    target: bpy.types.Object | None = None,
    engine: str = "graph",
    label: str | None = None,
    cues: Iterable[Cue] = (),
    ground: bpy.types.Object | bpy.types.Collection | None = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    output: Output = Output(),
    **options: Any,
) -> Work[Take]:
    """Makes `target` follow `curve` from end to end, as a new action. `options` are the other fields of `Request`."""
    request = Request(curve, engine, label, list(cues), ground, seed, frame_start, **options)
    while True:
        solved = yield from request.solve((yield from cast(library, target, output)))
        # Checking every clip for edits would make a large library slow, so check those that were used.
        if not (yield from building.edited(library.armature, {source.clip for source in solved.result.report.sources})):
            return (yield from solved.keyed(output))


@dataclass(frozen=True)
class Request:
    """Everything that a take along a curve is asked to be. docs/api.md describes each field."""

    curve: bpy.types.Object
    engine: str = "graph"
    label: str | None = None
    cues: Sequence[Cue] = ()
    ground: Any = None
    seed: int = 0
    frame_start: int = 1
    speed: float | None = None
    start_standing: bool = False
    end_standing: bool = False
    loop: bool = False
    lock: tuple[int, int] | None = None
    after: bpy.types.Action | None = None
    pushes: Mapping[int, Sequence[float]] | None = None
    tuning: Tuning = Tuning()

    def __post_init__(self) -> None:
        engines.check(self.engine)
        require(self.curve, "CURVE", "path")
        whole(self.seed, "seed")
        first_frame(self.frame_start)
        if not isinstance(self.label, str | None):
            raise StridepathError(f"The label must be a name such as 'walk', not {self.label!r}")
        if self.pushes and (
            self.engine != "field" or self.lock or self.after or any(cue.frame or cue.frames for cue in self.cues)
        ):
            raise StridepathError("Pushes need the engine 'field', on a take with no timed cues and no kept frames")

    def shot(self, who: Cast, path: Path, kept: Kept | None = None, frame_start: int | None = None) -> Shot:
        cues = [stored_cues.aimed(cue, path) for cue in self.cues]
        cues += [
            Cue(at, wait=END_STAND)
            for at, wanted in ((0, self.start_standing), (path.length, self.end_standing))
            if wanted
        ]
        if kept and self.after:
            path, cues = _led_onto(path, cues, kept, who)
        clock = Clock(int(self.frame_start if frame_start is None else frame_start), scene_fps())
        return Shot(
            path,
            ground_of(path, self.ground, who),
            clock,
            cues,
            self.label,
            self.speed,
            int(self.seed),
            self.loop,
            kept,
        )

    def solve(self, who: Cast) -> Work[Solved]:
        path, notes = read_path(self.curve)
        kept, source = yield from kept_of(who, self.lock, self.after)
        shot = self.shot(who, path, kept, round(source.frame_range[0]) if source else None)
        result = yield from solve_shot(who, shot, self.engine, self.tuning, self.pushes or {})
        result = replace(result, report=replace(result.report, notes=notes + result.report.notes))
        frames = (source, kept.frame_start, kept.frame_start + len(kept.motion) - 1) if kept and source else None
        return Solved(who, result, self.curve, shot.clock.frame_start, frames)


def ground_of(path: Path, ground: Any, who: Cast) -> Ground:
    scale = who.onto.target.scale
    return ground_under(path, None if ground is None else mesh_probe(ground, scale, path.points), scale)


def solve_shot(
    who: Cast, shot: Shot, engine: str, tuning: Tuning, pushes: Mapping[int, Sequence[float]]
) -> Work[Result]:
    graph = who.built.graph
    gaits = {
        graph.gait(name)
        for name in (shot.label, *(cue.label for cue in shot.cues if isinstance(cue.label, str) and cue.label))
    }
    frames = {round(shot.clock.seconds(first_frame(frame)) * RATE): frame for frame in pushes}
    waiting = {at: velocity_of(pushes[frame]) for at, frame in frames.items()}
    cruise = yield from engines.cruise(who.built, engine, gaits, tuning, waiting)
    result = yield from solve(graph, who.onto, shot, engine, cruise)
    if waiting:
        raise StridepathError(
            f"The push on frame {frames[min(waiting)]} comes when the character is not under way. Move it"
        )
    return result


def kept_of(
    who: Cast, lock: tuple[int, int] | None, after: bpy.types.Action | None
) -> Work[tuple[Kept | None, bpy.types.Action | None]]:
    if lock is None and after is None:
        return None, None
    if lock is not None and after is not None:
        raise StridepathError("A take can lock frames or carry on from an action, but not both")
    data = who.armature.animation_data
    action = after or (data and data.action)
    if not isinstance(action, bpy.types.Action) or not playback.animates(action, who.armature):
        raise StridepathError(
            f"{who.armature.name!r} has no action to {'carry on from' if after else 'lock frames of'}. "
            "Generate or assign one"
        )
    start, end = (round(frame) for frame in action.frame_range)
    first, last = (start, end) if lock is None else (max(first_frame(lock[0]), start), min(first_frame(lock[1]), end))
    if last <= first and (lock or last < first):
        raise StridepathError(
            f"Frames {lock} are not a range within the action {action.name!r}, which runs from {start} to {end}"
        )
    motion = yield from playback.play(who.armature, who.rig.bones, action, np.arange(first, last + 1.0))
    take = takes.read_take(who.armature, action) if lock else None
    distance = (
        np.interp([first, last], take.frame_start + np.arange(take.report.frames), take.record["distance"])
        if take
        else (0, 0)
    )
    return Kept(who.rig.body.from_rest(motion), first, (distance[0], distance[1]), first > start), action


def _led_onto(path: Path, cues: list[Cue], kept: Kept, who: Cast) -> tuple[Path, list[Cue]]:
    """If the action ends away from the curve's start, the path with a straight line from there put before it."""
    for cue in cues:
        check(cue, path)
    here = plan(who.rig.body.hips(kept.motion.positions[-1]))
    if np.abs(plan(path.at(np.linspace(0, 2 * who.onto.target.scale, 20))) - here).min() < 0.3 * who.onto.target.scale:
        return path, cues
    floor = who.rig.body.soles(kept.motion[-1:])[..., 2].min()
    longer = make_path(
        np.r_[raised(here, floor if abs(floor - path.points[0, 2]) > 0.1 else path.points[0, 2])[None], path.points],
        path.name,
    )
    return longer, [cue if cue.at is None else replace(cue, at=cue.at + longer.length - path.length) for cue in cues]


def cues_of(curve: bpy.types.Object) -> list[Cue]:
    """The cues stored on a curve, as the panel and the viewport show them."""
    bpy.context.view_layer.update()
    return stored_cues.read_cues(curve, read_path(curve)[0])


def store_cues(curve: bpy.types.Object, cues: Iterable[Cue]) -> None:
    """Replaces the cues stored on a curve."""
    bpy.context.view_layer.update()
    stored_cues.write_cues(curve, read_path(curve)[0], list(cues))


def take_of(armature: bpy.types.Object) -> Take | None:
    """The take that an armature is playing, as after opening a file."""
    data = require(armature, "ARMATURE", "armature").animation_data
    return takes.read_take(armature, data.action) if data and data.action else None
