"""What someone who only stands does meanwhile: shifts its weight, and gestures when it is its turn to talk."""

from dataclasses import replace

import numpy as np

from ..clips.frames import RATE
from ..engines.segment import History
from ..engines.weight_shifts import WeightShifter
from ..library.library import MotionLibrary
from ..library.stands import is_captured
from ..request.acting import Layer
from ..request.route import Route
from ..request.shot import Clock
from ..timeline.moves import Moves
from ..timeline.resolve import ResolvedCue
from ..timeline.timeline import Timeline
from ..work import Work
from .performer import Performer

TALKING = ("talk", "chat", "speak", "convers")  # how the words begin that name such an idle
VARIETY = 0.5  # of the shifts of weight
OUT_OF_STEP = 3  # seconds, at most, that someone who only stands has stood before the take begins


def stand_still(performer: Performer, moves: Moves, cue: ResolvedCue, seconds: float) -> Work[Timeline]:
    """A stand of this length at the cue. It begins part of the way in, so that neighbours do not sway as one."""
    library, rng = moves.library, np.random.default_rng(moves.seed)
    heading, stood = cue.waypoint.facing or 0.0, int(rng.integers(OUT_OF_STEP * RATE))
    if len(library.stands):
        earlier = moves.begin_standing(heading, cue.stand)
    else:
        calmest = library.find_calmest_frame(library.find_gait(None))
        earlier = moves.begin(History(library.frames[calmest : calmest + 1], 0.0, 0j, heading, standing=True))
    earlier = yield from moves.wait(earlier, stood / RATE)
    history = replace(earlier.history, along=0.0, place=moves.guide.point(0), heading=heading)
    timeline = yield from moves.wait(moves.begin(history, heading), seconds)
    if performer.model.make_weight_shifter(library.frames[:1]) is not None:  # the engine does that itself
        return timeline
    frames = WeightShifter(library.body, timeline.frames[:1], VARIETY, rng).throughout(timeline.frames)
    return replace(timeline, played=replace(timeline.played, frames=frames))


def gestures(performer: Performer, route: Route, zero: Clock) -> list[Layer]:
    """A layer of the library's talking idle for each of the route's turns to talk, if it has one."""
    library = performer.library
    idle = _talking_idle(library) if route.talks and performer.body.has_arms else None
    if idle is None:
        return []
    clip = library.clips[library.clip_of[np.argmax(library.frames.label == idle)]].name
    return [Layer(clip, fill="loop", frames=(zero.frame_at(first), zero.frame_at(last))) for first, last in route.talks]


def _talking_idle(library: MotionLibrary) -> int | None:
    """The label of an idle that is about talking and nothing else, such as sitting or a phone."""
    for label in library.gaits:
        style = library.motion_classes[label].style
        if is_captured(library, label) and style and all(word.startswith(TALKING) for word in style):
            return label
    return None
