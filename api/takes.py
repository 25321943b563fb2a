"""Takes along a curve."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..core.arrays import plan, raised, wrap
from ..core.direct.cues import Cue, check
from ..core.direct.director import Clock
from ..core.direct.path import Path, make_path
from ..core.direct.shot import Kept, Shot, solve
from ..core.errors import StridepathError
from ..core.finish.ground import Ground
from ..core.finish.pipeline import Result
from ..core.library.frames import RATE
from ..core.work import Work
from ..scene import actions, building, engines, layers, playback, takes, targets
from ..scene import cues as stored_cues
from ..scene.curves import read_path
from ..scene.engines import Tuning
from ..scene.ground import ground_under, mesh_probe
from ..scene.keying import KeptKeys
from ..scene.keys import Output
from ..scene.scratch import require, scene_fps
from ..scene.takes import Take
from .cast import Cast, cast, check_length
from .job import Job
from .library import Library
from .values import first_frame, velocity_of, whole

END_STAND = 0.6  # seconds, of a path that starts or ends standing
AIMED = np.radians(3)  # how nearly a cue must face a moving thing, or the take is solved again
AIMINGS = 3  # times at most, since another turn takes another time
AT_CUE = 0.1  # metres from a cue within which an adult stands at it


@dataclass(frozen=True, eq=False)
class Solved:
    """A take that is worked out, but not yet in the scene."""

    cast: Cast
    result: Result
    curve: bpy.types.Object
    frame_start: int
    kept: KeptKeys | None = None

    def keyed(self, output: Output, replaces: bpy.types.Action | None = None) -> Work[Take]:
        name = require(self.curve, "CURVE", "path").name
        who = yield from self.cast.at(self.frame_start)
        return (yield from who.keyed(self.result, name, self.frame_start, output, self.curve, self.kept, replaces))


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
        who = yield from cast(library, target, output, paths=[read_path(curve, frame_start)[0]])
        solved = yield from request.solve(who)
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
        clock = Clock(int(self.frame_start if frame_start is None else frame_start), scene_fps())
        cues = [targets.aimed(cue, path, clock.frame_start) for cue in self.cues]
        cues += [
            Cue(at, wait=END_STAND)
            for at, wanted in ((0, self.start_standing), (path.length, self.end_standing))
            if wanted
        ]
        if kept and self.after:
            path, cues = _led_onto(path, cues, kept, who)
        check_length(path, who.rig)
        return Shot(
            path,
            ground_of(path, self.ground, who, clock.frame_start),
            clock,
            cues,
            self.label,
            self.speed,
            int(self.seed),
            self.loop,
            kept,
        )

    def solve(self, who: Cast) -> Work[Solved]:
        source = kept_action(who.present(), self.lock, self.after)
        frame_start = round(actions.frame_range(source, who.armature)[0]) if source else int(self.frame_start)
        path, notes = read_path(self.curve, frame_start)
        who = yield from who.at(frame_start)
        kept = (yield from kept_of(who, source, self.lock)) if source else None
        result = yield from self.solve_facing(who, self.shot(who, path, kept, frame_start))
        result = replace(result, report=replace(result.report, notes=notes + result.report.notes))
        keys = KeptKeys(source, kept.frame_start, kept.frame_start + len(kept.motion) - 1) if kept and source else None
        return Solved(who, result, self.curve, frame_start, keys)

    def solve_facing(self, who: Cast, shot: Shot) -> Work[Result]:
        """Where a cue faces something that moves, only solving shows when that is."""
        for _ in range(AIMINGS):
            result = yield from solve_shot(who, shot, self.engine, self.tuning, self.pushes or {})
            cues = list(shot.cues)
            for n, asked in enumerate(self.cues):
                if (target := targets.target_of(asked)) and targets.may_move(target):
                    frame = shot.clock.frame_start + _standing_at(cues[n], result, who.onto.target.scale)
                    aimed = targets.aimed(replace(cues[n], facing=target), shot.path, frame)
                    if abs(wrap(aimed.facing - cues[n].facing)) > AIMED:
                        cues[n] = aimed
            if cues == list(shot.cues):
                break
            shot = replace(shot, cues=cues)
        return result


def _standing_at(cue: Cue, result: Result, scale: float) -> int:
    """The middle of the take's frames at the cue."""
    apart = np.abs(result.distance - cue.at)
    return int(np.median(np.flatnonzero(apart <= apart.min() + AT_CUE * scale)))


def ground_of(path: Path, ground: Any, who: Cast, frame: int) -> Ground:
    scale = who.onto.target.scale
    return ground_under(path, None if ground is None else mesh_probe(ground, scale, path.points, frame), scale)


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


def kept_action(
    armature: bpy.types.Object, lock: tuple[int, int] | None, after: bpy.types.Action | None
) -> bpy.types.Action | None:
    """For `lock`, the uppermost action that the armature plays on those frames."""
    if lock is None and after is None:
        return None
    if lock is not None and after is not None:
        raise StridepathError("A take can lock frames or carry on from an action, but not both")
    offered = [after] if lock is None else layers.playing_actions(armature)
    found = [a for a in offered if isinstance(a, bpy.types.Action) and playback.animates(a, armature)]
    if not found:
        raise StridepathError(
            f"{armature.name!r} has no action to {'carry on from' if after else 'lock frames of'}. "
            "Generate or assign one"
        )
    for action in found if lock else ():
        start, end = actions.frame_range(action, armature)
        if lock and start < first_frame(lock[1]) and end > first_frame(lock[0]):
            return action
    return found[0]


def kept_of(who: Cast, action: bpy.types.Action, lock: tuple[int, int] | None) -> Work[Kept]:
    """The locked frames of the action, or with no `lock` all of them."""
    start, end = (round(frame) for frame in actions.frame_range(action, who.armature))
    first, last = (start, end) if lock is None else (max(first_frame(lock[0]), start), min(first_frame(lock[1]), end))
    if last <= first and (lock or last < first):
        raise StridepathError(
            f"Frames {lock} are not a range within the action {action.name!r}, which runs from {start} to {end}"
        )
    motion = yield from playback.play(who.armature, who.rig.bones, action, np.arange(first, last + 1.0), riding=True)
    take = takes.read_take(who.armature, action) if lock else None
    distance = (
        np.interp([first, last], take.frame_start + np.arange(take.report.frames), take.record["distance"])
        if take
        else (0, 0)
    )
    return Kept(who.rig.body.from_rest(motion), first, (distance[0], distance[1]), first > start)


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
    """The take that an armature is playing: its active action, or with none the uppermost take in its NLA."""
    return takes.playing_take(require(armature, "ARMATURE", "armature"))
