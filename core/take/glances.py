"""The Look cues with which planned characters glance at each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Z
from ..body.body import Body
from ..path.ground import Probe, make_level_ground
from ..pose.goals import GAZE_SECONDS
from ..request.acting import Look
from ..request.cues import BaseCue
from ..request.route import MovingPoint, Route
from ..request.shot import Clock

EYES_OVER_HEAD = 0.08  # metres over the head's joint, for a body of adult size
SAMPLES = 5  # a second, of a walker who is looked at


def glance_at(other: int, frames: tuple[int, int] | None = None) -> Look:
    """A look at the walker of another route of the same plan, by its index. `aim_glances` finds its eyes."""
    return Look(other, frames=frames, is_glance=True)


def aim_glances(
    route: Route, routes: Sequence[Route], bodies: Sequence[Body], probe: Probe | None, zero: Clock
) -> Route:
    """The route with its looks at other walkers aimed at their eyes, so that it can be solved without them.

    `zero` starts at the routes' time zero.
    """

    def aim(cue: BaseCue) -> BaseCue:
        if not (isinstance(cue, Look) and isinstance(cue.target, int)):
            return cue
        first, last = map(zero.seconds, cue.frames) if cue.frames else route.times[[0, -1]]
        first, last = np.clip([first - GAZE_SECONDS, last + GAZE_SECONDS], *route.times[[0, -1]])
        times, other = np.linspace(first, last, 2 + int((last - first) * SAMPLES)), routes[cue.target]
        points = other.at(times)
        points[:, 2] = replace(make_level_ground(other.points[0, 2]), probe=probe).trace_floor(points)
        eyes = MovingPoint(zero.frame_start + times * zero.fps, points + eye_height(bodies[cue.target]) * Z)
        return replace(cue, target=None, aim=eyes)

    return replace(route, cues=tuple(map(aim, route.cues)))


def eye_height(body: Body) -> float:
    """Metres from the floor to the eyes of a body that stands."""
    rest = body.skeleton.rest
    head = rest[body.head, 2] - body.hips(rest)[2] + body.hip_height
    return float(head) + EYES_OVER_HEAD * body.scale
