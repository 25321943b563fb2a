"""Whole scenes from a script."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import bpy

from ..core.arrays import to_xyz
from ..core.body.clearance import BodyBuild
from ..core.body.idling import LIVELINESS
from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import FOR_CURVES, find_engine
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.path.ground import make_level_ground
from ..core.planners.script.actor import CastMember
from ..core.planners.script.beats import Beat, list_cast, naming_line
from ..core.planners.script.memory import Memory, digest
from ..core.planners.script.refusals import check_frames
from ..core.planners.script.stager import StagedBeat, StagedPart, stage_script
from ..core.planners.script.stints import make_spot
from ..core.planners.script.writing import write_sentence
from ..core.request.acting import Carry
from ..core.request.cues import LAST_FRAME
from ..core.request.seats import Sit
from ..core.request.shot import Shot
from ..core.work import Work, collect, run
from ..scene import object_state
from ..scene.keys import layers
from ..scene.keys.takes import Take
from ..scene.library import building, cache, models
from ..scene.props import carry_strips
from ..scene.rig.keys import Output
from ..scene.scratch import exists, require
from ..scene.sets.ground import Meshes
from ..scene.settings import Frames, TakeSettings
from ..scene.store import stored
from ..scene.store.scripts import write_beats
from .internal.casting import check_independent
from .internal.character import Character, load_character
from .internal.commit import add_time
from .internal.joining import read_lead_in
from .internal.retakes import find_last_go, list_goes, rewind
from .internal.script_locks import PLAY, Play, choose_seeds, keep_locked
from .internal.script_setting import ScriptSetting, find_object, read_setting
from .internal.seated import stay_seated
from .internal.solving import PlannedTake, SolvedTake
from .job import Job
from .library import Library
from .scene_plan import ScenePlan
from .script_text import Libraries, Script, find_library, read_script

NAME = "Script"  # of the takes, after each character's own
WIDER = 0.03  # metres by which what a character wears must widen it, to have ways of its own


@dataclass(frozen=True)
class PlayedScript:
    takes: list[Take]  # one for each character, in the order in which they are first named
    beats: list[StagedBeat]  # one for each sentence


@Job
def play_script(
    library: Libraries,
    text: Script,
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    engine: str = FOR_CURVES,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
) -> Work[PlayedScript]:
    """Stages a script, as its text or its beats, and gives each of its characters a take."""
    settings = TakeSettings(seed, engine, frame_start, polish, lock, ground, output, tuning, liveliness)
    source = text.as_string() if isinstance(text, bpy.types.Text) else ""
    plan, solved, beats = yield from solve_script(library, text, settings)
    written_out = _list_written_out([each.character.armature for each in plan.takes], frame_start)
    takes = yield from plan.commit_solved(*solved)
    for take in written_out:
        _stop_playing(take)
    write_beats(((beat, write_sentence(beat), first, last) for beat, first, last in beats), source)
    return PlayedScript(takes, beats)


def _list_written_out(cast: Sequence[bpy.types.Object], frame: int) -> list[Take]:
    """The takes of the play that a new one supersedes, on the characters whom the script no longer names."""
    goes = [find_last_go(armature, frame, NAME) for armature in cast]
    plays = {go.record[PLAY] for go in goes if go and PLAY in go.record}
    others = [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE" and obj not in cast]
    owners = {go.action for go in goes if go}  # a duplicate of one of the cast plays its original's take
    found = (take for obj in others for take in list_goes(obj, NAME))
    return [take for take in found if take.record.get(PLAY) in plays and take.action not in owners]


def _stop_playing(take: Take) -> None:
    """Leaves a character as its take found it. The take stays in its list."""
    if exists(take.armature) and exists(take.action):
        values = object_state.read_state_before_take(take.armature, take.frame_start, posed=True).values
        take.action.use_fake_user = True
        layers.withdraw(take.armature, take.action)
        object_state.write_values(take.armature, values)
        carry_strips.follow_takes(take.armature)


def solve_script(
    library: Libraries, text: Script, settings: TakeSettings
) -> Work[tuple[ScenePlan, list[SolvedTake], list[StagedBeat]]]:
    """The plan of a script, the motion of each of its takes, and its beats in time. Nothing in the scene changes."""
    began, beats, clock = time.perf_counter(), read_script(library, text), settings.clock
    check_frames(beats, clock)
    characters = yield from _load_cast(library, beats, settings)
    first = min(rewind(each.armature, clock.frame_start, NAME) for each in characters.values())
    memory = cache.memory.get(("script",)) or cache.memory.put(("script",), Memory())
    setting = yield from read_setting(beats, characters, settings.ground, first - 1, memory)
    members = yield from collect(_make_member(character, setting, settings) for character in characters.values())

    goes = {name: find_last_go(each.armature, clock.frame_start, NAME) for name, each in characters.items()}
    locked = {name: take for name, take in goes.items() if take and PLAY in take.record and settings.locked_ranges}
    if settings.locked_ranges and not locked:
        raise StridepathError("The script has not been played yet, so it has no frames to lock. Play it first")
    earlier = next(map(Play.read, locked.values()), None)
    seed, seeds = choose_seeds(beats, settings.seed, earlier, settings.locked_ranges)
    staging = yield from stage_script(beats, seeds, members, setting, clock, memory, seed)

    play, planned, solved = Play.of(seed, seeds, staging.beats), [], []
    for name, character in characters.items():
        part = staging.parts[name]
        shot = _make_shot(part, settings)
        take = SolvedTake(
            shot, add_time(replace(part.result, report=replace(part.result.report, compute_s=0.0)), began)
        )
        if name in locked:
            take = yield from keep_locked(character, locked[name], take, settings.locked_ranges, play, beats)
        planned.append(PlannedTake(character, shot))
        solved.append(take)
    return (
        ScenePlan(NAME, planned, settings, record={PLAY: json.dumps(play)}, props_frame=setting.frame),
        solved,
        staging.beats,
    )


def _make_shot(part: StagedPart, settings: TakeSettings) -> Shot:
    """A record of all that a character has been asked, by which hand edits find their places in a later play."""
    ground = replace(make_level_ground(0.0), distance=part.result.distance, floor=part.result.floor)
    return Shot(part.path, ground, settings.clock, part.result.cues, seed=settings.seed)


def _load_cast(library: Libraries, beats: Sequence[Beat], settings: TakeSettings) -> Work[dict[str, Character]]:
    characters: dict[str, Character] = {}
    libraries: list[Library] = []
    for beat in beats:
        named = [*list_cast([beat]), *([beat.target] if _is_free_to_cast(library, beat.target) else [])]
        for name in (name for name in named if name not in characters):
            with naming_line(beat.line):
                own, armature = find_library(library, name), require(find_object(name), "ARMATURE", "character")
                afresh, frame = own not in libraries, settings.frame_start
                characters[name] = yield from load_character(own, armature, settings.output, afresh, frame=frame)
                libraries.append(own)
    for character in characters.values():
        check_independent(character.armature, [each.armature for each in characters.values()])
    return characters


def _is_free_to_cast(library: Libraries, name: str) -> bool:
    """Whether a beat's target is a character that may be given a take, since it has no animation of its own."""
    obj = bpy.context.scene.objects.get(name)
    if obj is None or obj.type != "ARMATURE" or run(building.load_rig_if_body(obj)) is None:
        return False
    has_library = not isinstance(library, Mapping) or obj in library or name in library
    return has_library and (not layers.playing(obj) or bool(list_goes(obj, NAME)))


def _make_member(character: Character, setting: ScriptSetting, settings: TakeSettings) -> Work[CastMember]:
    """A character begins where its object is, or as its take before the scene leaves it."""
    armature, first, memory = character.present(), settings.frame_start, setting.memory
    performer = yield from character.performer(settings.engine, settings.tuning, settings.liveliness)
    made_of = memory.identify(character.library, character.rig.body)
    is_learned = isinstance(find_engine(settings.engine), LearnedEngine)
    learned = models.digest(character.library_armature, settings.engine) if is_learned else ""
    identity = digest(
        made_of, learned, settings.engine, settings.tuning, settings.liveliness, stored.arm_space(armature)
    )
    build, start = BodyBuild.of(performer.body), character.start(setting.frame + 1)
    laden = (yield from character.measure_worn_clearance([character.library.find_gait(None)])).build
    member = CastMember(armature.name, performer, build, identity, start.point.round(4), round(start.heading, 4))
    holds = [cue for cue in character.holding(setting.frame + 1) if isinstance(cue, Carry)]
    holds = [replace(cue, frames=(-LAST_FRAME, LAST_FRAME), not_before=first) for cue in holds]
    member = member._replace(laden=laden if laden.radius > build.radius + WIDER else None, holds=tuple(holds))
    lead_in = yield from read_lead_in(character, first, NAME)
    if lead_in is None:
        return member
    take, motion = lead_in.take, lead_in.kept.motion
    member = member._replace(place=to_xyz(lead_in.place, start.point[2]), heading=lead_in.heading, lead_in=lead_in.kept)
    for sit in stay_seated([], take.action, take.frame_end - take.delay, motion, character):
        seat = setting.aim(sit, make_spot(member.place, member.heading, character.size), member.name)
        member = member._replace(seat=seat if isinstance(seat, Sit) else None)
    return member
