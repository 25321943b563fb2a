"""Times a planned sit: the wait that keeps room for it, and the marks that have it sit down and rise on its frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ..arrays import to_xy
from ..pose.acting.footwork import Footwork
from ..pose.acting.sit_moves import Move, moves_down_and_up
from ..pose.acting.sit_script import write_script
from ..request.cues import waypoints_of
from ..request.seats import Seating, Sit
from ..request.shot import Kept, Shot
from ..request.waypoints import SAME_PLACE, Waypoint
from ..timeline.marks import TooSoon
from .performer import Performer

# Seconds.
FIRST_STEP = 0.45  # from a walk's first lift to the mark that times a rise
SHORTEST_WAIT = 1.5
# Metres, for a body of adult size.
MARK_BEYOND = 0.25  # the stop
LAST_STRIDE = 0.5  # over which the way to the seat, or from it, is taken


def time_sit(performer: Performer, shot: Shot, cue: Sit, seating: Seating) -> Seating:
    """The seating with its wait and its marks. The shot's path has its detour already."""
    body, fps, path = performer.body, shot.clock.fps, shot.path
    perch, stand = seating.perches[0], body.skeleton.still().rotations[0]
    drop = body.hip_height - perch.hips[2] + perch.feet[2]
    down, up = moves_down_and_up(performer.library, performer.retargeter, seating.clips, stand, drop, seating.hangs)
    touches, settled = (0.0, 0.0) if cue.starts_seated else _time_way(performer, shot, seating, down, -1)
    rises, stirs = (0.0, 0.0) if cue.ends_seated else _time_way(performer, shot, seating, up, 1)

    wait, frame, departure = cue.least_seconds, cue.frame, None
    if cue.rise_frame is not None:
        at = _walk_on(shot, seating.stop, MARK_BEYOND * body.scale)
        at = max(at, seating.stop + 1.5 * SAME_PLACE)
        is_free = all(not seating.stop + SAME_PLACE < each.at < at + SAME_PLACE for each in waypoints_of(shot.cues))
        if is_free and at < path.length - SAME_PLACE:
            departure = Waypoint(at, frame=cue.rise_frame + round((rises + FIRST_STEP) * fps))
        elif frame is None and not cue.starts_seated:  # with no room for a mark, it sits for its wait before that frame
            frame = cue.rise_frame - round((cue.wait + settled - touches + stirs - rises) * fps)
        if departure is None:
            since = shot.clock.frame_start if frame is None else frame
            wait = max((cue.rise_frame - since) / fps - (settled - touches) - (stirs - rises), 0)
    arrival = None if frame is None else frame - round(touches * fps)
    return replace(seating, seconds=max(settled + wait + stirs, SHORTEST_WAIT), arrival=arrival, departure=departure)


def _walk_on(shot: Shot, at: float, metres: float) -> float:
    """The distance along the path that is so many metres of walking from another. On a detour the two differ."""
    path = shot.path
    return float(
        np.interp(np.interp(at, path.distance, path.floor_distance) + metres, path.floor_distance, path.distance)
    )


def _time_way(performer: Performer, shot: Shot, seating: Seating, move: Move, side: int) -> tuple[float, float]:
    """The seconds of the wait that the way on (-1) or off (1) takes, as far as the seat and as far as being settled.

    Which foot comes first is not known yet, so it is the mean for both.
    """
    footwork, stride = Footwork.of(performer.body), LAST_STRIDE * performer.size
    stop, beside = to_xy(shot.path.at(np.array([seating.stop, _walk_on(shot, seating.stop, side * stride)])))
    walks = abs(beside - stop) > stride / 4
    heading = float(np.angle(side * (beside - stop))) if walks else seating.facing
    scripts = []
    for first in (0, 1):
        feet = [footwork.place(leg, stop + (beside - stop) * (1 + (leg == first)), heading) for leg in (0, 1)]
        scripts.append(write_script(footwork, seating, move, feet, stop, [first, 1 - first] * int(walks)))
    touch, settled = np.mean([(script.touch, script.settled) for script in scripts], axis=0)
    return float(touch), float(settled)


def is_seated_at_start(shot: Shot, kept: Kept) -> bool:
    """Whether kept frames end on the seat that the take starts on, from which the sit itself leads on."""
    return kept.distance[1] < SAME_PLACE and any(isinstance(cue, Sit) and cue.starts_seated for cue in shot.cues)


def is_seated_at_end(shot: Shot, kept: Kept) -> bool:
    """Whether kept frames hold the sit that the take ends in."""
    is_last = kept.distance[1] > shot.path.length - SAME_PLACE
    return is_last and any(isinstance(cue, Sit) and cue.ends_seated for cue in shot.cues)


@contextmanager
def explain_late_seats(shot: Shot) -> Iterator[None]:
    """Tells of a mark that cannot be reached in the frames of the Sit that it was made for."""
    try:
        yield
    except TooSoon as error:
        for cue in shot.cues:
            if not (isinstance(cue, Sit) and cue.seating and error.frame is not None):
                continue
            sits = (cue.seating.arrival, cue.frame, "sit down on")
            leaves = cue.seating.departure.frame if cue.seating.departure else cue.seating.arrival
            for mark, frame, verb in (sits, (leaves, cue.rise_frame, "rise from")):
                if mark == error.frame and frame is not None:
                    earliest = frame + error.earliest - mark
                    told = f"The {cue} cannot {verb} {cue.seat_name!r} by frame {frame}"
                    raise TooSoon(
                        f"{told}. The earliest frame that would work is {earliest}", frame, earliest
                    ) from None
        raise
