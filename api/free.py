"""Takes that follow no curve."""

from dataclasses import replace

import bpy
import numpy as np

from ..core.body.idling import LIVELINESS
from ..core.clips.frames import RATE, Frames
from ..core.engines.contract import WanderingModel
from ..core.engines.graph import free
from ..core.engines.graph.engine import GRAPH
from ..core.engines.registry import ENGINES, find_engine
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.path.scenery import Scenery
from ..core.pose.pipeline import Finisher
from ..core.pose.report import find_sources
from ..core.pose.result import Result
from ..core.pose.retakes import best_take, refuse_gross
from ..core.request import values
from ..core.request.cues import MAX_SECONDS
from ..core.request.shot import Clock, Shot
from ..core.take.free import bend_clear, plan_wander, stays_clear
from ..core.take.performer import Performer
from ..core.take.solve import solve
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import scene_fps
from ..scene.sets.ground import Meshes, make_set_ground
from ..scene.settings import TakeSettings
from .internal.character import Character, load_character
from .internal.joining import read_last_pose, read_lead_in
from .job import Job
from .library import Library

SHORTEST = 0.1  # seconds
THICKEST_FLOOR = 0.5  # metres, for a body of adult size: a set that reaches further down has a drop beside its floor
RADII = (1e-6, 1e6)  # metres


def key_clips(
    character: Character, frames: Frames, name: str, ground: Meshes | None, frame_start: int, output: Output
) -> Work[Take]:
    """The motion graph's frames, played from where the character is, and bent round whatever is in their way."""
    origin, heading = character.start(frame_start)
    floor, start = character.surroundings(ground, frame_start, origin)
    retargeter, notes = character.retargeter, []
    if (scenery := floor.scenery) and not (yield from stays_clear(scenery, retargeter, frames, start, heading)):
        try:
            frames, heading = yield from bend_clear(scenery, retargeter, frames, start, heading)
            notes.append("The clips were turned to keep to the free floor")
        except StridepathError:  # a ground that is too small is left, as a curve may leave it
            if start[2] - scenery.bounds[0, 2] > THICKEST_FLOOR * character.size:
                raise
            frames, heading = yield from bend_clear(
                scenery.add_endless_floor(start[2]), retargeter, frames, start, heading
            )
            notes.append("The clips travel further than the ground reaches")
    finisher = Finisher(character.library, retargeter, floor, Clock(frame_start, scene_fps()), GRAPH.name, notes=notes)
    held, pose = character.holding(frame_start), (yield from read_last_pose(character, frame_start))
    result = yield from replace(finisher, cues=held, first_pose=pose).freely(frames, origin, heading)
    return (yield from character.key(refuse_gross(result), name, frame_start, output))


@Job
def join_clips(
    library: Library,
    first: str,
    second: str,
    target: bpy.types.Object | None = None,
    ground: Meshes | None = None,
    frame_start: int = 1,
    *,
    output: Output = Output(),
) -> Work[Take]:
    """Plays one clip, gets to the other by the quickest good route, and plays that, from where the character stands."""
    first, second = values.check_text(first, "first"), values.check_text(second, "second")
    frame_start = values.check_frame(frame_start)
    character = yield from load_character(library, target, output, afresh=True, frame=frame_start)
    frames = free.join_clips(character.library, first, second)
    return (yield from key_clips(character, frames, f"{first} to {second}", ground, frame_start, output))


@Job
def wander(
    library: Library,
    seconds: float,
    label: str | None = None,
    target: bpy.types.Object | None = None,
    radius: float = 6.0,
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    output: Output = Output(),
    engine: str = GRAPH.name,
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
) -> Work[Take]:
    """Moves at random within one label, keeping to about `radius` metres of where the character stands."""
    seconds = values.check_number(seconds, "seconds", SHORTEST, MAX_SECONDS)
    radius = values.check_number(radius, "radius", *RADII)
    settings = TakeSettings(seed, engine, frame_start, ground=ground, tuning=tuning, liveliness=liveliness)
    frame_start, label = settings.frame_start, values.check_label(label)
    if not find_engine(engine).wanders:
        able = " or ".join(repr(each.name) for each in ENGINES if each.wanders)
        raise StridepathError(f"The engine {engine!r} needs a curve or a driver. Wander with {able}")
    character = yield from load_character(library, target, output, afresh=True, frame=frame_start)
    built, (origin, heading) = character.library, character.start(frame_start)
    gait = built.find_gait(label)
    performer = yield from character.performer(engine, tuning, settings.liveliness)
    (floor, start), clock = character.surroundings(ground, frame_start, origin), settings.clock
    held, lead_in = character.holding(frame_start), (yield from read_lead_in(character, frame_start))
    scenery = floor.scenery
    if lead_in and not scenery:  # only along a path can it set off, or turn, from the take before
        scenery = Scenery.of({}).add_endless_floor(start[2])
    finisher = replace(performer.finisher(floor, clock), cues=held, first_pose=lead_in and lead_in.kept.motion[-2:])

    def make(seed: int) -> Work[Result]:
        model, rng = performer.model.for_gaits(gait).with_seed(seed), np.random.default_rng(seed)
        if isinstance(model, WanderingModel):
            frames = yield from model.wander(gait, seconds, radius / performer.ratio)
        else:
            frames = yield from free.wander(built, label, seconds, radius / performer.ratio, rng)
        if not scenery or not built.travels(gait):
            return (yield from replace(finisher, seed=seed).freely(frames, origin, heading, waits=True))
        if not lead_in and (yield from stays_clear(scenery, performer.retargeter, frames, start, heading)):
            return (yield from finisher.freely(frames, origin, heading))
        path = yield from plan_wander(scenery, performer, built.gaits[gait], start, heading, seconds, radius, rng)
        shot = Shot(path, make_set_ground(scenery, path, character.size), clock, held, label=label, seed=seed)
        shot = replace(shot, kept=lead_in and lead_in.kept)
        return (yield from solve_first_seconds(performer, shot, (len(frames) - 1) / RATE))

    return (yield from character.key((yield from best_take(make, settings.seed)), "wander", frame_start, output))


def solve_first_seconds(performer: Performer, shot: Shot, seconds: float) -> Work[Result]:
    """The beginning of a take along a path that is longer than it needs."""
    clock, first = shot.clock, shot.clock.frame_start - shot.frame_start  # after any frames that it leads on from
    frames = slice(first, first + max(int(seconds * clock.fps + 1e-6), 1) + 1)
    result = (yield from solve(performer, shot)).trim(frames, clock.fps)
    sources = find_sources(performer.library, result.source, clock.frame_start, clock.fps)
    report = replace(result.report, shortfalls=[], sources=sources, transitions=max(len(sources) - 1, 0))
    return replace(performer.finisher(shot.ground, clock), cues=result.cues).check(replace(result, report=report))


def choose_wandering_engine(engine: str) -> str:
    """The chosen engine if it can wander, and the motion graph if not."""
    return engine if find_engine(engine).wanders else GRAPH.name
