"""Stages performed clips."""

import numpy as np

from ...arrays import Array, to_xyz
from ...clips.frames import RATE
from ...errors import StridepathError
from ...navigation.posts import measure_gaps
from ...path.path import make_path
from ...request.acting import Layer
from ...request.cues import PerformClip
from ...request.waypoints import SAME_PLACE
from ...take.punctuality import measure_clip
from ...work import Work
from .actor import Actor, StagedMove
from .production import BeatSlot, Production
from .sitting import rise
from .travel import perform_move
from .ways import THERE, choose_manner

# Metres, for a body of adult size.
ON_THE_SPOT = 0.3  # that a clip may travel, and still be played from a seat
LEAD = 2.0  # before and after a clip that begins under way

APART = 1.1 * SAME_PLACE  # metres along the path between a clip and the stops about it, so that each is a cue apart
HEADINGS = np.radians([0, 30, -30, 60, -60, 90, -90, 135, -135, 180])  # from its own, that a clip is tried in
SAMPLES = 24


def perform_clip(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """One who sits plays a clip that stays in place with its upper body. One that travels goes where there is room."""
    name, manner = slot.beat.clips[0], choose_manner(actor, slot.beat)
    clip = measure_clip(actor.performer, PerformClip(0.0, name), manner.label)
    if actor.seat and clip.last - clip.first < ON_THE_SPOT * actor.size:
        return layer_clip(production, slot, actor)
    yield from rise(production, slot, actor)
    lead = 0.0 if clip.from_rest else LEAD * actor.size
    length = clip.last - clip.first + 2 * lead
    at, way = APART, actor.place + to_xyz(np.array([0, 2 * APART * np.exp(1j * actor.heading)]))
    if length > THERE * actor.size:
        at, way = max(lead - clip.first, APART), (yield from _find_room(production, actor, name, length))
    move = StagedMove(make_path(way, f"the way of {actor.name}"), [PerformClip(at, name)], manner)
    departure = max(slot.start, actor.free)
    if slot.beat.frame is not None:
        departure = max(
            departure, departure + slot.beat.frame - (yield from actor.rehearse(move, departure))[-1].last - 1
        )
    yield from perform_move(slot, actor, move, departure)
    return actor.free


def layer_clip(production: Production, slot: BeatSlot, actor: Actor) -> int:
    """Plays the beat's clip on the upper body, whatever the legs do."""
    played = actor.performer.library.clip(slot.beat.clips[0])
    frames = actor.count_frames((played.stop - played.start) / RATE)
    first = max(slot.start + actor.count_frames(0.6), slot.find_due(frames) or slot.start)
    actor.cues.append(Layer(slot.beat.clips[0], fill="hold", frames=(first, first + frames)))
    return first + frames


def _find_room(production: Production, actor: Actor, name: str, length: float) -> Work[Array]:
    """The ends of a straight and clear way of this length, as nearly ahead as can be."""
    floor, posts = production.floor_of(actor), production.list_posts(actor)
    for turn in HEADINGS:
        line = actor.place + to_xyz(np.linspace(0, length, SAMPLES) * np.exp(1j * (actor.heading + turn)))
        room = np.minimum(
            (yield from floor.measure_room(line)), measure_gaps(posts, line, floor.build.height) - floor.build.radius
        )
        if room[1:].min() >= min(room[0], 0):
            return line[[0, -1]]
    raise StridepathError(
        f"{name!r} takes {length:.1f} m of clear floor, and {actor.name} has not that much. Walk to open floor first"
    )
