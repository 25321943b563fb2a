"""Existing motion of the character, as the director and the report need to see it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import to_xy
from ..body.body import WALKING_HEIGHT
from ..body.retarget import make_retargeter
from ..body.speeds import STANDING_SPEED
from ..clips.contacts import find_contacts
from ..clips.frames import RATE, extract_root_track, motion_to_frames
from ..clips.labels import IDLE, RUN, WALK
from ..engines.segment import NO_ENGINE, History, Readings
from ..errors import StridepathError
from ..library.library import MotionLibrary
from ..path.guide import Guide
from ..pose.report import Report
from ..pose.result import Result
from ..request.shot import Kept, Shot
from ..timeline.resolve import ResolvedCue
from .performer import Performer

LOCK_REACH = 0.6  # metres that a curve may have moved from a locked range's end
OTHER_GAIT = 0.2  # the share by which its velocity must be likelier than that of the gait that is asked for


def read_edge(
    performer: Performer, shot: Shot, kept: Kept, guide: Guide, cues: Sequence[ResolvedCue], at_end: bool
) -> History:
    """The second of kept motion at its start or end, as the library's body would do it.

    The place, in the world, and the heading are those of the frame that is met.
    """
    if at_end and (ending := kept.ending):
        return History(ending.frames, guide.along(kept.distance[1]), ending.place, ending.heading, ending.standing)
    character, body, fps, path = performer.body, performer.library.body, shot.clock.fps, shot.path
    edge = -1 if at_end else 0
    count = max(2, min(RATE, int((len(kept.motion) - 1) * RATE / fps) + 1))
    times = np.arange(count) * fps / RATE
    motion = kept.motion.at(len(kept.motion) - 1 - times[::-1] if at_end else times)
    hips = character.hips(motion.positions)
    footing = find_contacts(character, motion)
    floor = hips[:, 2] - WALKING_HEIGHT * character.hip_height if footing.climbs else footing.floor
    distance = path.nearest(np.r_[hips[edge, :2], floor[edge]], kept.distance[edge])
    away = abs(to_xy(path.at(distance) - hips[edge]))
    if away > LOCK_REACH * character.scale:
        raise StridepathError(
            f"The locked frames are {away:.1f} m away from {path.name} where they "
            f"{'end' if at_end else 'begin'}. Bring the curve back there, or lock fewer frames"
        )
    motion = make_retargeter(character, body)(motion.translate(np.outer(floor, [0, 0, -1])))
    places, headings = extract_root_track(body, motion)
    frames = motion_to_frames(body, motion, footing.contacts)
    stands = np.abs(frames.step) * RATE < STANDING_SPEED * body.scale
    along = guide.along(distance)
    asked = next((cue for cue in cues if cue.along > along), cues[-1]).gait
    gait = _guess_gait(performer.library, complex(frames.step[edge]) * RATE, asked)
    frames = replace(frames, label=np.where(stands, IDLE, gait))
    return History(frames, along, complex(places[edge]), float(headings[edge]))


def _guess_gait(library: MotionLibrary, velocity: complex, asked: int) -> int:
    """The gait of kept motion: the one that is asked for there, unless it is clearly a plain walk or run instead."""

    def unlikeness(label: int) -> float:
        own = library.gaits[label].speed * np.exp(1j * library.gaits[label].bearing)
        return float(abs(velocity - own) / (abs(velocity) + abs(own)) + OTHER_GAIT * (label != asked))

    return min([asked, *(label for label in (WALK, RUN) if label in library.gaits)], key=unlikeness)


def make_kept_result(performer: Performer, shot: Shot, kept: Kept) -> Result:
    count, fps = len(kept.motion), shot.clock.fps
    samples = np.arange(count) * RATE / fps
    footing = find_contacts(performer.body, kept.motion.at(np.arange(samples[-1] + 2) * fps / RATE))
    unknown = np.full(count, -1, np.int64)
    distance = np.linspace(*kept.distance, count)
    return Result(
        kept.motion,
        footing.contacts[np.round(samples).astype(np.int64)],
        label=unknown,
        source=unknown,
        engine=np.full(count, NO_ENGINE),
        readings=Readings.none(count),
        distance=distance,
        error=np.zeros(count),
        floor=shot.ground.along(distance),
        report=Report(performer.engine, count, 0, 0),
    )
