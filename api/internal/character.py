"""Pairs a library with a character, which is where every take begins."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.body.clearance import Clearance
from ...core.body.idling import LIVELINESS
from ...core.body.retarget import Retargeter, make_retargeter
from ...core.body.skin import Skin
from ...core.clips.corpus import Corpus
from ...core.engines.registry import FOR_CURVES, find_engine
from ...core.engines.tuning import Tuning
from ...core.library.library import MotionLibrary
from ...core.library.matches import list_known_words, list_unknown_words
from ...core.path.ground import Ground, make_level_ground
from ...core.path.path import Path, check_length
from ...core.path.scenery import Scenery
from ...core.pose.result import Result
from ...core.request.acting import Carry
from ...core.request.clauses import read_clauses
from ...core.request.cues import BaseCue
from ...core.request.prompts import Prompt
from ...core.request.values import check_instance
from ...core.sentences.meaning import match_words
from ...core.take.performer import Performer
from ...core.take.room import measure_clearance
from ...core.work import Work, run
from ...scene import object_state
from ...scene.edits.splice import KeptKeys
from ...scene.keys import actions, handover
from ...scene.keys.keying import Keying
from ...scene.keys.proof import check_obeys
from ...scene.keys.starts import Start, find_start
from ...scene.keys.takes import Take
from ...scene.library import building, engines, sentences
from ...scene.props.kept_carries import held_before, keep_in_hand
from ...scene.rig import extremities
from ...scene.rig.keys import Output
from ...scene.rig.rig import Rig
from ...scene.rig.worn import make_worn_skin
from ...scene.scratch import check_unstretched, require
from ...scene.sets import targets
from ...scene.sets.ground import Meshes, make_probe, read_obstacles
from ...scene.store import stored
from ..library import Library, check_library
from .commit import commit_alone


@dataclass(frozen=True, eq=False)
class Target:
    """An armature, ready to be keyed with motion from some clips."""

    clips: Corpus
    armature: bpy.types.Object
    rig: Rig
    retargeter: Retargeter
    began: float  # by time.perf_counter

    @property
    def size(self) -> float:
        """The character's size, as a share of an adult's."""
        return self.retargeter.target.scale

    def at(self, frame: int) -> Work[Self]:
        """The character as a take that starts on this frame finds it."""
        now, read = object_state.read_state_before_take(self.present(), frame), self.rig.bones.moment
        if (now.world == read.world).all() and now.values == read.values:
            return self
        rig = yield from building.load_rig(self.armature, frame)
        check_obeys(self.armature, rig)
        retargeter = make_retargeter(self.retargeter.source, rig.body, stored.arm_space(self.armature))
        return replace(self, rig=rig, retargeter=retargeter)

    def start(self, frame: int) -> Start:
        """Where motion with no path begins, if it begins on this frame."""
        return find_start(self.present(), self.rig, frame)

    def floor(self, ground: Meshes | None, frame: int, origin: Array) -> Ground:
        """The ground for motion with no path: the meshes, or a level floor at the height of its start."""
        floor = make_level_ground(float(origin[2]))
        return floor if ground is None else replace(floor, probe=make_probe(self.obstacles(ground, frame), self.size))

    def obstacles(self, ground: Meshes, frame: int) -> Scenery:
        """The set, without what the character wears or holds."""
        return run(read_obstacles(ground, self.armature, frame))

    def holding(self, frame: int) -> list[BaseCue]:
        """The cues that keep in hand what the character holds as motion with no path begins on this frame."""
        cues = keep_in_hand([], held_before(self.present(), frame), frame)
        return [targets.aim_carry(cue, frame, self.armature) for cue in cues if isinstance(cue, Carry)]

    def surroundings(self, ground: Meshes | None, frame: int, origin: Array) -> tuple[Ground, Array]:
        """The floor with its set, and the point of it at `origin`. With no floor there, the set gets one."""
        floor = self.floor(ground, frame, origin)
        if ground is None or floor.probe is None:
            return floor, origin
        scenery, (height,) = self.obstacles(ground, frame), floor.probe(origin[None])
        if np.isnan(height):
            return replace(floor, scenery=scenery.add_endless_floor(origin[2])), origin
        return replace(floor, scenery=scenery), np.r_[origin[:2], height]

    def key(self, result: Result, name: str, frame_start: int, output: Output) -> Work[Take]:
        """Gives the character motion that has no shot, with anything that it holds still in hand."""
        if not any(isinstance(cue, Carry) for cue in result.cues):
            result = replace(result, cues=[*result.cues, *self.holding(frame_start)])
        job = Keying(self.present(), self.rig, self.find_keyed_joints(result), result, frame_start, output)
        return commit_alone(job, name, self.clips.labels, self.began)

    def find_keyed_joints(self, result: Result, kept: KeptKeys | None = None, frame_start: int = 0) -> Array:
        return extremities.choose_keyed_joints(
            self.present(), self.rig, self.retargeter.driven, result, kept, frame_start
        )

    def present(self) -> bpy.types.Object:
        """The armature, checked again: the artist goes on working while a job runs."""
        actions.check_assignable(require(self.armature, "ARMATURE", "character"))
        return self.armature


@dataclass(frozen=True, eq=False)
class Character(Target):
    """An armature that performs a built library."""

    built: building.LoadedLibrary
    library_armature: bpy.types.Object

    @property
    def library(self) -> MotionLibrary:
        return self.built.library

    def performer(
        self, engine: str = FOR_CURVES, tuning: Tuning = Tuning(), liveliness: float = LIVELINESS
    ) -> Work[Performer]:
        """The character with this engine's model. The default needs no training, so planners rehearse with it."""
        model, notes = yield from engines.prepare_model(self.library_armature, self.built, find_engine(engine), tuning)
        return Performer(self.library, engine, model, self.retargeter, notes, liveliness)

    def read_worn_skin(self) -> Skin | None:
        return make_worn_skin(self.present(), self.rig)

    def measure_worn_clearance(self, gaits: Sequence[int]) -> Work[Clearance]:
        """The room that its clothes and props take, as it goes in these gaits and as it stands."""
        worn = self.read_worn_skin()
        if worn is None:
            return Clearance(self.retargeter.target)
        return (yield from measure_clearance((yield from self.performer()), worn, gaits, stands=True))

    def interpret_prompts(self, cues: Sequence[BaseCue]) -> Work[list[BaseCue]]:
        """The cues, with what the library's sentence model finds each prompt to mean by words that no clip has."""
        folder, read = sentences.find_model_folder(Library(self.library_armature).settings), list(cues)
        for n, cue in enumerate(cues):
            if not (folder and isinstance(cue, Prompt)):
                continue
            manners = " ".join(f"{clause.manner} {clause.meanwhile}" for clause in read_clauses(cue.text))
            if unknown := list_unknown_words(self.library, manners):
                model = sentences.load_sentence_model(folder)
                means = yield from match_words(model, cue.text, unknown, list_known_words(self.library))
                read[n] = replace(cue, means=tuple(means.items()))
        return read


def load_character(
    library: Library,
    target: bpy.types.Object | None,
    output: Output = Output(),
    afresh: bool = False,
    *,
    paths: Sequence[Path] = (),
    copied: bool = False,
    frame: int | None = None,
) -> Work[Character]:
    """The target as a character, as any take from `frame` finds it. With `copied`, only copies of it get takes."""
    check_library(library)
    armature = library.armature if target is None else target
    rig = yield from check_rig(armature, output, paths, copied)
    built = yield from library.built(afresh)
    retargeter = make_retargeter(built.library.body, rig.body, stored.arm_space(armature))
    character = Character(built.library, armature, rig, retargeter, time.perf_counter(), built, library.armature)
    return character if frame is None else (yield from character.at(frame))


def check_rig(
    armature: bpy.types.Object, output: Output, paths: Sequence[Path] = (), copied: bool = False
) -> Work[Rig]:
    """Raises unless the armature can play a take."""
    check_instance(output, "output", Output, "an api.Output, such as api.Output(travel='hips')")
    require(armature, "ARMATURE", "character")
    check_unstretched()
    if copied:
        actions.check_assignable(armature)
    else:
        handover.check_playable(armature)
    bpy.context.view_layer.update()  # a script may have just moved something
    rig = yield from building.load_rig(armature)
    for path in paths:
        check_length(path, rig.body.scale)
    output.resolve_travel(rig, armature.name)
    check_obeys(armature, rig)
    return rig
