"""Stages performed clips."""

import numpy as np

from ...arrays import Array, norm, space_evenly, to_xy, to_xyz
from ...clips.frames import RATE
from ...errors import StridepathError
from ...navigation.posts import measure_gaps
from ...path.path import make_path
from ...request.acting import Layer
from ...request.cues import PerformClip
from ...request.waypoints import SAME_PLACE
from ...take.punctuality import measure_clip
from ...work import Progress, Work
from .actor import Actor, StagedMove
from .production import BeatSlot, Production
from .sitting import rise
from .traffic import find_traffic
from .trail import Trail
from .travel import make_section, perform_move, travel
from .ways import THERE, WayEnd, choose_manner

# Metres, for a body of adult size.
ON_THE_SPOT = 0.3  # that a clip may travel, and still be played from a seat
NEARBY = 6.0  # within which room for one is looked for
LEAD = 1.5  # before and after a clip that begins under way

APART = 1.1 * SAME_PLACE  # metres along the path between a clip and the stops about it, so that each is a cue apart
HEADINGS = np.radians(sorted(range(-165, 195, 15), key=abs))  # from its own, that a clip is tried in
STARTS = 150  # places that it is tried from, at most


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
        if (way[0] != actor.place).any():
            heading = float(np.angle(to_xy(way[1] - way[0])))
            yield from travel(production, slot, actor, make_section(production, slot, way[0]), WayEnd(heading))
    move = StagedMove(make_path([actor.place, way[1]], f"the way of {actor.name}"), [PerformClip(at, name)], manner)
    departure = max(slot.start, actor.free)
    *_, tried = yield from actor.rehearse(move, departure)
    if length > THERE * actor.size:
        trail = Trail.of(actor.performer.body, tried.result, tried.first)[max(departure - tried.first, 0) :]
        delay = find_traffic(actor, trail, production.list_others(actor)).delay or 0
    else:
        delay = 0
    spare = 0 if slot.beat.frame is None else slot.beat.frame - tried.last - 1
    yield from perform_move(slot, actor, move, departure + max(delay, spare))
    return actor.free


def layer_clip(production: Production, slot: BeatSlot, actor: Actor) -> int:
    """Plays the beat's clip on the upper body, whatever the legs do."""
    played = actor.performer.library.clip(slot.beat.clips[0])
    frames = actor.count_frames((played.stop - played.start) / RATE)
    first = max(slot.start + actor.count_frames(0.6), slot.find_due(frames) or slot.start)
    actor.cues.append(Layer(slot.beat.clips[0], fill="hold", frames=(first, first + frames)))
    return first + frames


def _find_room(production: Production, actor: Actor, name: str, length: float) -> Work[Array]:
    """The ends of a straight and clear way of this length, which is as near and as nearly ahead as can be."""
    floor, posts, reach = production.floor_of(actor), production.list_posts(actor), np.full(3, NEARBY * actor.size)
    spots, _ = yield from floor.list_spots(actor.place, actor.place - reach, actor.place + reach)
    spots = spots[np.argsort(norm(spots - actor.place), kind="stable")][:: 1 + len(spots) // STARTS]
    offsets = to_xyz(np.exp(1j * (actor.heading + HEADINGS))[:, None] * space_evenly(0, length, floor.build.radius))
    for start in (actor.place, *spots):
        lines = (start + offsets).reshape(-1, 3)
        gaps = measure_gaps(posts, lines, floor.build.height) - floor.build.radius
        room = np.minimum((yield from floor.measure_room(lines)), gaps).reshape(offsets.shape[:2])
        if (is_clear := room[:, 1:].min(axis=1) >= floor.build.spare).any():
            return start + offsets[is_clear.argmax(), [0, -1]]
        yield Progress("Finding room", 0)
    raise StridepathError(f"{name!r} takes {length:.1f} m of clear floor, and there is none near {actor.name}")
