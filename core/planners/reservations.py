"""The room and the time that cues take on a character's way, which a planner must keep free for it."""

from typing import NamedTuple

import numpy as np

from ..clips.frames import RATE
from ..path.path import Path
from ..request.cues import PerformClip, waypoints_of
from ..request.jumps import list_jump_plans
from ..request.shot import Shot
from ..request.waypoints import in_order
from ..take.doors import plan_doors
from ..take.jumps import plan_jumps
from ..take.performer import Performer
from ..take.poses import plan_poses
from ..take.punctuality import find_detours, measure_clip, seconds_to_face
from ..take.seats import plan_seats

AROUND_A_STOP = np.array([-0.1, 0, 0.1])  # metres, over which the way there and the way on are taken


class Reservation(NamedTuple):
    """Time that a cue takes. At a stop, `first` and `last` are the same."""

    first: float  # metres along the path
    last: float
    seconds: float | None  # None where the character only passes
    frame: int | None  # on which it is to be there

    @property
    def stops(self) -> bool:
        return self.seconds is not None and self.first == self.last


def reserve(performer: Performer, shot: Shot) -> tuple[Path, list[Reservation]]:
    """The shot's path with its detours to seats and doors, and in order the time that its aimed cues take.

    A stop has the time of its turns, of a clip that is played from it, and of the extra way to a seat.
    """
    placed = plan_jumps(performer, plan_seats(performer, plan_doors(performer, plan_poses(performer, shot))))
    way, speed = placed.path, performer.library.gaits[performer.library.find_gait(shot.label)].speed * performer.ratio
    detours = [] if way is shot.path else find_detours(shot.path, way)
    reservations = []
    for waypoint in in_order(waypoints_of(placed.cues), way):
        at, seconds = waypoint.at, (waypoint.wait or 0)
        if waypoint.facing is not None and not waypoint.is_acted:
            seconds += seconds_to_face(way, at + AROUND_A_STOP, waypoint.facing)
        for first, last in detours:
            if first <= at <= last and (waypoint.facing is not None or waypoint.is_acted):
                walked = float(np.ptp(np.interp([first, last], way.distance, way.floor_distance)))
                seconds += max(walked - (last - first), 0) / speed
        clip = waypoint.clip and measure_clip(performer, PerformClip(at, waypoint.clip), shot.label)
        if jump := next((plan for plan in list_jump_plans(placed.cues) if plan.move is waypoint.move), None):
            reservations += [Reservation(at, at, seconds, waypoint.frame)] * bool(seconds)
            reservations.append(Reservation(at, jump.end, len(jump.move.frames) / RATE, None))
        elif clip and not (clip.from_rest or waypoint.stops):
            reservations.append(Reservation(clip.first, clip.last, clip.seconds, waypoint.frame))
        elif clip or waypoint.stops:
            reservations.append(Reservation(at, at, seconds + (clip.seconds if clip else 0), waypoint.frame))
        elif waypoint.frame is not None:
            reservations.append(Reservation(at, at, None, waypoint.frame))
    return way, reservations
