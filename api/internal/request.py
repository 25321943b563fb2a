"""The one request for a take along a curve. Scripts, the sidebar, Live Update and the command line all make it."""

import operator
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace

import bpy
import numpy as np

from ...core.arrays import wrap
from ...core.engines.learned import LearnedEngine
from ...core.engines.registry import ENGINES, FOR_CURVES, engine_named
from ...core.engines.tuning import Tuning
from ...core.errors import StridepathError
from ...core.generate.prompts import Prompting
from ...core.path.ground import Ground
from ...core.path.path import Path, check_length
from ...core.pose.result import Result
from ...core.request import values
from ...core.request.acting import Carry
from ...core.request.cues import BaseCue, GaitForFrames, StopAndFace, StopAndWait
from ...core.request.limits import check_duration, check_take_length, expected_seconds
from ...core.request.seats import Sit
from ...core.request.shorthand import Cue, checked_cues
from ...core.request.shot import Clock, Kept, Shot
from ...core.request.spans import Style
from ...core.take.clearing import kept_clear
from ...core.take.duration import check_shot_length
from ...core.take.movers import solve_among_movers
from ...core.take.room import build_that_fits
from ...core.work import Work, run
from ...scene import moments
from ...scene.edits.splice import KeptKeys, Range
from ...scene.keys import actions
from ...scene.keys.takes import Take
from ...scene.library import building
from ...scene.props.kept_carries import aim_as_on, aim_where_left, continue_carries, held_before, keep_in_hand
from ...scene.rig.keys import Output
from ...scene.rig.worn import worn_by
from ...scene.scratch import exists, require, scene_fps
from ...scene.sets import seats, targets
from ...scene.sets.curves import read_path
from ...scene.sets.ground import Meshes, ground_in, ground_under, objects_of, read_obstacles
from ..library import Library
from .character import Character, character_for
from .cue_record import Asked, describe_request
from .kept_frames import (
    OPENING,
    Frames,
    action_to_keep,
    kept_keys,
    kept_of,
    led_onto,
    locks_of,
    moves_noted,
    opening_of,
    ranges_of,
    stops_of,
    ways_to_lock,
    with_own_distances,
)
from .polish import Polish, heritage, polished_action
from .wording import understood

END_STAND = 0.6  # seconds, of a path that starts or ends standing
AIMED = np.radians(3)  # how nearly a cue must face a moving thing, or the take is solved again
AIMINGS = 3  # times at most, since another turn takes another time
SEAT_MOVED = 0.01  # metres, beyond which an adult's seat is measured again
AT_CUE = 0.1  # metres from a cue within which an adult stands at it


@dataclass(frozen=True)
class Request:
    """docs/api.md describes each field, under `follow_curve`."""

    library: Library
    curve: bpy.types.Object
    target: bpy.types.Object | None = None
    engine: str = FOR_CURVES
    label: str | None = None
    cues: Sequence[Cue | BaseCue] = ()
    ground: Meshes | None = None
    seed: int = 0
    frame_start: int = 1
    speed: float | None = None
    start_standing: bool = False
    end_standing: bool = False
    loop: bool = False
    lock: Frames | Sequence[Frames] | None = None
    after: bpy.types.Action | None = None
    pushes: Mapping[int, Sequence[float]] = field(default_factory=dict)
    output: Output = Output()
    tuning: Tuning = Tuning()
    polish: Polish = None

    def take(self, afresh: bool = False) -> Work[Take]:
        solved = yield from self.solve(afresh)
        return (yield from solved.keyed())

    def solve(self, afresh: bool = False) -> "Work[Solved]":
        """Checking every clip for edits makes a large library slow, so unless `afresh` only those used are checked."""
        while True:
            character = yield from self.character(afresh)
            solved = yield from self.solve_for(character, self.perform)
            used = {source.clip for source in solved.result.report.sources}
            if afresh or not (yield from building.edited(self.library.armature, used)):
                return solved

    def resumed(self, result: Result, frame_start: int, kept: KeptKeys | None) -> "Work[Solved]":
        """From a result that was put away, which has lost its cues."""
        character = yield from (yield from self.character()).at(frame_start)
        opening = [(yield from kept_of(character, kept.action, kept.ranges[0][:2]))] if kept else []
        action = kept.action if kept else None
        shot = self.shot(character, read_path(self.curve, frame_start)[0], frame_start, opening, action)
        return Solved(self, character, replace(result, cues=shot.cues), frame_start, self.digest(), kept)

    def character(self, afresh: bool = False) -> Work[Character]:
        """Whatever can be refused without the library is refused before it is built."""
        self._check_values()
        bpy.context.view_layer.update()  # a script may have just moved something
        path = read_path(self.curve, self.frame_start)[0]
        cues = self._cues_on(path)
        if not (self.lock or self.after):
            check_duration(cues, self.frame_start, scene_fps())
            check_take_length(
                expected_seconds(cues, path, self.frame_start, scene_fps()), self.frame_start, scene_fps()
            )
        self._check_pushes(cues)
        if not isinstance(self.polish, bool | None):
            armature = values.instance(self.library, "library", Library, "an api.Library").armature
            polished_action(self.polish, require(self.target or armature, "ARMATURE", "character"), self.curve)
        return (yield from character_for(self.library, self.target, self.output, afresh, paths=[path]))

    def shot(
        self,
        character: Character,
        path: Path,
        frame_start: int,
        locks: Sequence[Kept] = (),
        action: bpy.types.Action | None = None,
    ) -> Shot:
        """`locks` are frames of the `action`."""
        kept = locks[0] if locks and locks[0].frame_start == frame_start else None
        cues = self._cues_on(path)
        opening = (kept.frame_end if self.after else opening_of(action)) if kept and action else None
        if opening is None:
            cues = keep_in_hand(cues, held_before(character.armature, frame_start), frame_start)
        if kept and action:
            cues = continue_carries(cues, action, kept.frame_end, opening)
        earlier = None if opening is None else action
        cues = [targets.aimed(cue, path, frame_start, character.armature, earlier) for cue in cues]
        if kept and earlier and not self.after:
            cues = aim_where_left(aim_as_on(cues, kept.frame_end), earlier, locks[1:])
        elif action and not self.after:
            cues = aim_where_left(cues, action, locks)
        if kept and opening is not None:
            row = min(opening, kept.frame_end) - frame_start
            path, cues = led_onto(path, cues, kept.motion[row : row + 1], character)
            check_length(path, character.size)
        shot = Shot(
            path,
            self._ground(character, path, cues, frame_start, action if kept else None, kept.frame_end if kept else 0),
            Clock(frame_start, scene_fps()),
            cues,
            self.label,
            self.speed,
            int(self.seed),
            self.loop,
            kept,
            {int(frame): values.velocity_of(push) for frame, push in self.pushes.items()},
            locks=[lock for lock in locks if lock is not kept],
        )
        before = len(kept.motion) / scene_fps() if kept and self.after else 0
        check_shot_length(character.library, character.retargeter.ratio, shot, before)
        return shot

    def perform(self, character: Character, shot: Shot) -> Work[Result]:
        """Where a cue faces or sits on something that moves, only solving shows when that is."""
        shot = replace(shot, cues=(yield from understood(self.library, character.library, shot.cues)))
        Prompting.of(character.library, shot.cues).check()  # before any training
        engine = engine_named(self.engine)
        if isinstance(engine, LearnedEngine):  # likewise
            yield from kept_clear(character.retargeter.target, shot)
        performer = yield from character.performer(engine, self.tuning)
        worn = worn_by(character.present(), character.rig) if shot.ground.scenery else None
        build, notes = yield from build_that_fits(performer, shot, worn)
        for _ in range(AIMINGS):
            result = yield from solve_among_movers(performer, shot, build)
            cues = [_aimed_in_time(cue, shot, result, character.size) for cue in shot.cues]
            if all(map(operator.is_, cues, shot.cues)):
                break
            shot = replace(shot, cues=cues)
        return result.noting(notes)

    def _ground(
        self,
        character: Character,
        path: Path,
        cues: Sequence[BaseCue],
        frame: int,
        kept: bpy.types.Action | None = None,
        last: int = 0,
    ) -> Ground:
        """What the character wears or carries is not in its way. The take opens with `kept`, up to frame `last`."""
        if self.ground is None:
            return ground_under(path, None, character.size)
        carried = [cue.target for cue in cues if isinstance(cue, Carry) and isinstance(cue.target, bpy.types.Object)]
        own = {obj.name for thing in carried for obj in (thing, *thing.children_recursive)}
        scenery = run(read_obstacles(self.ground, character.armature, frame, kept, last))
        return ground_in(scenery.without(own), path, character.size)

    def solve_for(self, character: Character, perform: Callable[[Character, Shot], Work[Result]]) -> "Work[Solved]":
        """Reads the frames to keep, and has `perform` solve the shot around them."""
        ranges, digest = ranges_of(self.lock), self.digest()
        action = action_to_keep(character.present(), ranges, self.after)
        frame_start = round(actions.frame_range(action, character.armature)[0]) if action else int(self.frame_start)
        path, notes = read_path(self.curve, frame_start)
        character = yield from character.at(frame_start)
        if action and ranges:
            kept, result = yield from self._perform_around(character, path, frame_start, action, ranges, perform)
        else:
            kept = [(yield from kept_of(character, action, None))] if action else []
            result = yield from perform(character, self.shot(character, path, frame_start, kept, action))
        keys = kept_keys(action, kept, result, frame_start) if action else None
        return Solved(
            self, character, result.noting(notes + moves_noted(keys) if keys else notes), frame_start, digest, keys
        )

    def digest(self) -> str:
        """Changes with the curve, the cues, their targets and the settings that shape the motion, but for the seed."""
        path = read_path(self.curve, self.frame_start)[0]
        cues = self._cues_on(path)
        tuning = [f"{value:.4g}" if isinstance(value, float) else value for value in astuple(self.tuning)]
        settings = self.engine, self.label, self.ground, self.frame_start, self.speed, self.loop, tuning
        text = repr((settings, cues, targets.states_of(cues, self.target)))
        return str(zlib.crc32(text.encode(), zlib.crc32((np.round(path.points, 4) + 0.0).tobytes())))

    def _perform_around(
        self,
        character: Character,
        path: Path,
        frame_start: int,
        action: bpy.types.Action,
        ranges: Sequence[Frames],
        perform: Callable[[Character, Shot], Work[Result]],
    ) -> Work[tuple[list[Kept], Result]]:
        """Locks more of the action if new motion cannot join the ranges, since the action itself is an answer."""
        cues, refusals = self._cues_on(path), []
        ground = self._ground(character, path, cues, frame_start)
        for locked in ways_to_lock(character, action, ranges, path, ground, cues, self.asked_on(path)):
            kept = yield from locks_of(character, action, locked, path, cues)
            try:
                return kept, (yield from perform(character, self.shot(character, path, frame_start, kept, action)))
            except StridepathError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def stops_on(self, path: Path) -> tuple[tuple[float, str], ...]:
        return stops_of(self._cues_on(path))

    def asked_on(self, path: Path) -> tuple[Asked, ...]:
        return describe_request(self._cues_on(path), self.label, self.speed)

    def _cues_on(self, path: Path) -> list[BaseCue]:
        cues = checked_cues(self.cues, path)
        if self.start_standing and self.after is None:
            cues.append(StopAndWait(0, END_STAND))
        if self.end_standing:
            cues.append(StopAndWait(path.length, END_STAND))
        return cues

    def _check_values(self) -> None:
        engine_named(self.engine)
        require(self.curve, "CURVE", "path")
        values.whole(self.seed, "seed")
        values.frame_number(self.frame_start)
        values.label_or_none(self.label)
        values.instance(self.tuning, "tuning", Tuning, "an api.Tuning")
        for name in ("start_standing", "end_standing", "loop"):
            values.switch(getattr(self, name), name)
        if self.ground is not None:
            objects_of(self.ground, "ground")
        if ranges_of(self.lock) and self.after is not None:
            raise StridepathError("A take can lock frames or carry on from an action, but not both")
        if self.after is not None and not exists(values.instance(self.after, "after", bpy.types.Action, "an action")):
            raise StridepathError("The action to carry on from has been deleted")

    def _check_pushes(self, cues: Sequence[BaseCue]) -> None:
        if not isinstance(self.pushes, Mapping):
            raise StridepathError(
                f"`pushes` must give a velocity for each frame, as {{40: (1, 0)}}, not {self.pushes!r}"
            )
        for frame, push in self.pushes.items():
            values.frame_number(frame, "pushes")
            values.velocity_of(push)
        is_marked = any(waypoint.frame is not None for cue in cues for waypoint in cue.waypoints())
        is_timed = self.lock or self.after or is_marked or any(isinstance(cue, GaitForFrames) for cue in cues)
        if self.pushes and (is_timed or not engine_named(self.engine).takes_pushes):
            able = " or ".join(repr(engine.name) for engine in ENGINES if engine.takes_pushes)
            raise StridepathError(f"Pushes need the engine {able}, on a take with no timed cues and no kept frames")


@dataclass(frozen=True, eq=False)
class Solved:
    """A take that is worked out, but not yet in the scene."""

    request: Request
    character: Character
    result: Result
    frame_start: int
    digest: str  # the request's, when solving began
    kept: KeptKeys | None = None

    def keeping(self, action: bpy.types.Action, kept: Kept) -> "Solved":
        """With the action's own keys on the frames that it opens with."""
        return replace(self, kept=KeptKeys(action, (Range(kept.frame_start, kept.frame_end),)))

    def keyed(self, replaces: bpy.types.Action | None = None) -> Work[Take]:
        request, result, start = self.request, self.result, self.frame_start
        curve = require(request.curve, "CURVE", "path")
        character = yield from self.character.at(start)
        path, locked = read_path(curve, start)[0], None if request.after else self.kept
        if locked:
            result = with_own_distances(result, start, locked, path, character.size)
        polished = polished_action(request.polish, character.armature, curve)
        found = yield from heritage(character, path, result, start, polished, locked)
        found = found._replace(stops=request.stops_on(path), asked=request.asked_on(path))
        opening = self._opening()
        take = yield from character.keyed(result, curve.name, start, request.output, curve, self.kept, replaces, found)
        take.record.update({"digest": self.digest, "seed": str(request.seed)})
        if opening is not None:
            take.record[OPENING] = opening
        return take

    def _opening(self) -> int | None:
        """The last of the frames that the take carries on from."""
        if self.kept is None:
            return None
        return (
            self.kept.ranges[0].last
            if self.request.after
            else opening_of(self.kept.action)
            if self.request.lock
            else None
        )


def whole_take_style(text: str | None) -> list[BaseCue]:
    """To go before the other cues, which then have their way over it."""
    return [Style(text)] if text and text.strip() else []


def _aimed_in_time(cue: BaseCue, shot: Shot, result: Result, size: float) -> BaseCue:
    """Aimed at where its target is in the middle of the stand that the cue got, if that makes a difference."""
    if isinstance(cue, Sit) and isinstance(cue.seat, bpy.types.Object) and moments.is_animated(cue.seat):
        measured = seats.measured(cue, _middle_frame(cue.at, shot, result, size), shot.path.at(cue.at))
        assert measured.faces is not None and cue.faces is not None
        return measured if np.abs(measured.faces - cue.faces).max() > SEAT_MOVED * size else cue
    target = targets.target_of(cue)
    if not (isinstance(cue, StopAndFace) and target and targets.may_move(target)):
        return cue
    aimed = targets.aimed(cue, shot.path, _middle_frame(cue.at, shot, result, size))
    assert isinstance(aimed, StopAndFace)
    return aimed if abs(wrap(aimed.facing - cue.facing)) > AIMED else cue


def _middle_frame(at: float, shot: Shot, result: Result, size: float) -> int:
    """The scene frame halfway through the stand at so many metres along the path."""
    apart = np.abs(result.distance - at)
    return shot.frame_start + int(np.median(np.flatnonzero(apart <= apart.min() + AT_CUE * size)))
