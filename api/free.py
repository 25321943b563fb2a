"""Takes that follow no curve."""

from typing import Any

import bpy
import numpy as np

from ..core.arrays import plan
from ..core.direct import free
from ..core.direct.cues import MAX_SECONDS, is_number
from ..core.errors import StridepathError
from ..core.library.frames import RATE, Frames
from ..core.work import Work
from ..scene.keys import Output
from ..scene.takes import Take
from .cast import Cast, cast
from .job import Job
from .library import Library
from .values import first_frame, whole


def keyed_freely(who: Cast, frames: Frames, name: str, ground: Any, frame_start: int, output: Output) -> Work[Take]:
    origin = who.rig.place.origin
    result = yield from who.finisher(ground, "graph", frame_start).freely(
        frames, complex(plan(origin)), who.rig.heading, origin[2], first_frame(frame_start), RATE
    )
    return (yield from who.keyed(result, name, frame_start, output))


@Job
def join_clips(
    library: Library,
    first: str,
    second: str,
    target: bpy.types.Object | None = None,
    ground: Any = None,
    frame_start: int = 1,
    *,
    output: Output = Output(),
) -> Work[Take]:
    """Plays one clip, gets to the other by the quickest good route, and plays that, from where the character stands."""
    who = yield from cast(library, target, output, afresh=True)
    who = yield from who.at(first_frame(frame_start))
    return (
        yield from keyed_freely(
            who, free.joined(who.built.graph, first, second), f"{first} to {second}", ground, frame_start, output
        )
    )


@Job
def wander(
    library: Library,
    seconds: float,
    label: str | None = None,
    target: bpy.types.Object | None = None,
    radius: float = 6.0,
    ground: Any = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    output: Output = Output(),
) -> Work[Take]:
    """Moves at random within one label, keeping to about `radius` metres of where the character stands."""
    if not (is_number(seconds) and 0.1 <= seconds <= MAX_SECONDS and is_number(radius) and radius > 0):
        raise StridepathError(
            f"A wander needs 0.1 to {MAX_SECONDS} seconds and a radius above zero, not {seconds!r} and {radius!r}"
        )
    rng = np.random.default_rng(whole(seed, "seed"))
    who = yield from cast(library, target, output, afresh=True)
    who = yield from who.at(first_frame(frame_start))
    frames = yield from free.wandering(who.built.graph, label, seconds, radius / who.onto.ratio, rng)
    return (yield from keyed_freely(who, frames, "wander", ground, frame_start, output))
