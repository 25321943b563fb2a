"""Turns a route's gazes into Look cues."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Z
from ..body.body import Body
from ..path.ground import Probe, level
from ..pose.acting.look import TURN_SECONDS
from ..request.acting import Look
from ..request.aims import Aim, Point
from ..request.route import Gaze, Route, Track
from ..request.shot import Clock

EYES_OVER_HEAD = 0.08  # metres over the head's joint, for a body of adult size
SAMPLES = 5  # a second, of a walker who is looked at


@dataclass(frozen=True)
class _OnTrack:
    track: Track
    zero: Clock

    def at(self, frame: Array, near: Array) -> Array:
        return self.track.at((frame - self.zero.frame_start) / self.zero.fps)


def looks_of(gazes: Sequence[Gaze], body: Body, zero: Clock) -> list[Look]:
    """`zero` starts at their time zero. A body with no head to turn has none."""
    looks = []
    for gaze in gazes if body.neck else ():
        assert not isinstance(gaze.target, int | np.integer), "`with_eyes_found` comes first"
        aim: Aim = _OnTrack(gaze.target, zero) if isinstance(gaze.target, Track) else Point(gaze.target)
        first, last = (zero.frame_start + round(seconds * zero.fps) for seconds in (gaze.first, gaze.last))
        if first < last:
            looks.append(Look(aim=aim, frames=(first, last), is_glance=True))
    return looks


def gazes_within(route: Route) -> list[Gaze]:
    """Cut to its own times."""
    return [Gaze(target, max(first, route.times[0]), min(last, route.times[-1])) for target, first, last in route.gazes]


def with_eyes_found(route: Route, routes: Sequence[Route], bodies: Sequence[Body], probe: Probe | None) -> Route:
    """Its gazes at other walkers become tracks of their eyes, so that it can be made without them."""

    def found(gaze: Gaze) -> Gaze:
        if not isinstance(gaze.target, int | np.integer):
            return gaze
        first, last = np.clip([gaze.first - TURN_SECONDS, gaze.last + TURN_SECONDS], *route.times[[0, -1]])
        times = np.linspace(first, last, 2 + int((last - first) * SAMPLES))
        points = routes[gaze.target].track.at(times)
        points[:, 2] = replace(level(routes[gaze.target].points[0, 2]), probe=probe).traced(points)
        return gaze._replace(target=Track(times, points + eye_height(bodies[gaze.target]) * Z))

    return replace(route, gazes=tuple(map(found, route.gazes)))


def eye_height(body: Body) -> float:
    """Over the floor, standing."""
    rest = body.skeleton.rest
    head = rest[body.neck[-1] if body.neck else body.chest, 2] - body.hips(rest)[2] + body.hip_height
    return float(head) + EYES_OVER_HEAD * body.scale
