"""Takes that follow no curve."""

import bpy
import numpy as np

from ..core.clips.frames import Frames
from ..core.engines.contract import WanderingModel
from ..core.engines.graph import free
from ..core.engines.graph.engine import GRAPH
from ..core.engines.registry import ENGINES, engine_named
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.finish.pipeline import Finisher
from ..core.perform.performer import Performer
from ..core.request.cues import MAX_SECONDS
from ..core.request.shot import Clock
from ..core.work import Work
from ..scene.ground import Meshes
from ..scene.keys import Output
from ..scene.scratch import scene_fps
from ..scene.takes import Take
from . import values
from .character import Character, character_for
from .job import Job
from .library import Library

SHORTEST_WANDER = 0.1  # seconds
RADII = (1e-6, 1e6)  # metres


def keyed_freely(
    character: Character,
    frames: Frames,
    name: str,
    ground: Meshes | None,
    frame_start: int,
    output: Output,
    performer: Performer | None = None,
) -> Work[Take]:
    """A performer's frames, or else the motion graph's, played from where the character is."""
    floor, clock = character.floor(ground, frame_start), Clock(frame_start, scene_fps())
    finisher = Finisher(character.library, character.retargeter, floor, clock, GRAPH.name)
    if performer:
        finisher = performer.finisher(floor, clock)
    result = yield from finisher.freely(frames, character.rig.place.origin, character.rig.heading)
    return (yield from character.keyed(result, name, frame_start, output))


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
    first, second = values.text(first, "first"), values.text(second, "second")
    frame_start = values.frame_number(frame_start)
    character = yield from character_for(library, target, output, afresh=True)
    character = yield from character.at(frame_start)
    frames = free.joined(character.library, first, second)
    return (yield from keyed_freely(character, frames, f"{first} to {second}", ground, frame_start, output))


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
) -> Work[Take]:
    """Moves at random within one label, keeping to about `radius` metres of where the character stands."""
    seconds = values.number(seconds, "seconds", SHORTEST_WANDER, MAX_SECONDS)
    radius = values.number(radius, "radius", *RADII)
    label, frame_start = values.label_or_none(label), values.frame_number(frame_start)
    seed, chosen = values.whole(seed, "seed"), engine_named(engine)
    values.instance(tuning, "tuning", Tuning, "an api.Tuning")
    if not chosen.wanders:
        able = " or ".join(repr(each.name) for each in ENGINES if each.wanders)
        raise StridepathError(f"The engine {engine!r} needs a curve or a driver. Wander with {able}")
    character = yield from character_for(library, target, output, afresh=True)
    character = yield from character.at(frame_start)
    gait, radius = character.library.find_gait(label), radius / character.retargeter.ratio
    performer = yield from character.performer(chosen, tuning)
    model = performer.model.seeded(seed)
    if isinstance(model, WanderingModel):
        frames = yield from model.wandering(gait, seconds, radius)
    else:
        frames = yield from free.wandering(character.library, label, seconds, radius, np.random.default_rng(seed))
    return (yield from keyed_freely(character, frames, "wander", ground, frame_start, output, performer))


def wanderer(engine: str) -> str:
    """The chosen engine if it can wander, and the motion graph if not."""
    return engine if engine_named(engine).wanders else GRAPH.name
