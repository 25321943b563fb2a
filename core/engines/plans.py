"""Where the root should be on each frame to meet a goal, moving as a body can. The network makes a body do it."""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, smooth, smoothstep, wrap
from ..body.speeds import UNDER_WAY
from ..clips.frames import RATE, ROOT_SMOOTHING
from ..clips.labels import IDLE
from ..clips.ramps import PIVOT_PACE
from ..clips.spot_steps import STEP_ANGLE, STEP_FRAMES
from ..learn.training_clips import label_idle_by_speed
from ..library.library import MotionLibrary
from ..locomotion.speed import SLOWEST_IN_A_BEND, AccelerationLimits, bend_speeds, speed_profile
from ..locomotion.stride import is_a_run
from .goals import IntoFrames, IntoGait, Stand, Stop, Travel, Turn
from .segment import History

PAST, FUTURE = 12, 26  # frames of track on either side of now that a network may be told of
SPEED_SHARES = (0.65, 1.2)  # of a gait's slow and fast speeds, which the warped copies reach
# For a body of adult size.
LIMITS = AccelerationLimits((1.1, 2.2), (1.1, 2.2), (1.8, 4.5), paces=(1.2, 3.0))  # which networks are trained to
QUICKEST_TURN = 2.8  # radians a second, of the direction of travel
COURSE_SMOOTHING = 3  # samples of the guide, so that even a way straight back takes some room to turn in
CHANGE_SECONDS = 1.0  # at least, from one gait to another
OVERRUN_SECONDS = 2.0  # planned past an end that is not stopped at
LEAD = 12  # frames of standing before a start and after a stop, into which smoothing spreads them
OVERTURN = np.radians(10)  # of a turn on the spot, which is not worth another pair of steps
REJOINING = 30  # frames over which the body comes back to the guide and its direction
SIGMA = ROOT_SMOOTHING * RATE


class RootTrack(NamedTuple):
    """The root on each frame."""

    places: Array
    headings: Array
    floor: Array
    labels: Array


class TravelPlan(NamedTuple):
    """The root's track for a stretch of travel. Its first frame is the history's last."""

    track: RootTrack
    along: Array
    stops: bool


def plan_travel(library: MotionLibrary, history: History, goal: Travel) -> TravelPlan:
    guide, ending = goal.guide, goal.ending
    first_speed = 0.0 if history.standing else float(np.abs(history.frames.step[-3:]).mean()) * RATE
    last_speed = _last_speed(library, goal)
    end = max(goal.end, history.along + guide.spacing)
    braking = LIMITS.at(max(goal.speed, last_speed), guide.scale).braking
    changing = float(abs(last_speed**2 - goal.speed**2) / (2 * braking))
    if isinstance(ending, IntoGait):
        changing = max(changing, CHANGE_SECONDS * (goal.speed + last_speed) / 2)
    far = end + OVERRUN_SECONDS * last_speed
    grid = np.linspace(history.along, far, 3 + int((far - history.along) / guide.spacing))
    courses = smooth(np.unwrap(guide.direction(grid)), COURSE_SMOOTHING)
    cruising = np.interp(grid, (end - changing - 1e-9, end), (goal.speed**2, last_speed**2))
    if isinstance(ending, IntoGait):  # a body slows to turn round, as it does in the drills
        pivoting = np.interp(grid, (end - changing, end - changing / 2, end), (0, 1, 0))
        cruising *= (1 - (1 - PIVOT_PACE) * pivoting * abs(_bearing_change(library, goal.gait, ending)) / np.pi) ** 2
    speeds = _speeds(grid, courses, np.sqrt(cruising), first_speed, guide.scale)
    along = _distances_by_frame(grid, speeds, history.standing)

    gaits = np.full(len(along), goal.gait, np.int64)
    bearings = np.full(len(along), library.gaits[goal.gait].bearing)
    if isinstance(ending, IntoGait):
        gaits[_is_in_next_gait(library, goal.gait, ending.gait, along, end - changing / 2)] = ending.gait
        bearings += _bearing_change(library, goal.gait, ending) * smoothstep(1 + (along - end) / changing)
    if (before := int(history.frames.label[-1])) != IDLE and before in library.gaits:
        gaits[: min(round(CHANGE_SECONDS * RATE / 2), int(np.searchsorted(along, end)) // 2)] = before

    overrun = np.maximum(along - guide.length, 0)  # the guide goes straight on past its end
    places = guide.sample(guide.points, along) + overrun * guide.tangents[-1]
    headings = smooth(np.interp(along, grid, courses) - bearings, SIGMA)
    rejoining = 1 - smoothstep(np.arange(len(along)) / min(REJOINING, len(along) - 1))
    places += (history.place - places[0]) * rejoining
    headings += 2 * np.pi * round((history.heading - headings[0]) / (2 * np.pi))
    headings += (history.heading - headings[0]) * rejoining
    floor = smooth(guide.floor(along), SIGMA, keep_slope=True)
    labels = label_idle_by_speed(gaits, np.gradient(along), guide.scale)
    return TravelPlan(RootTrack(places, headings, floor, labels), along, last_speed == 0)


def plan_stay(goal: Turn | Stand) -> RootTrack:
    """Plans a stand at the origin, or a turn there in as many steps as the drills take."""
    if isinstance(goal, Stand):
        return plan_stand(2 + int(goal.seconds * RATE))
    frames = 2 * STEP_FRAMES * max(int(np.ceil((abs(goal.angle) - OVERTURN) / STEP_ANGLE)), 1)
    turned = smooth(np.clip(np.arange(-LEAD, frames + LEAD + PAST) / frames, 0, 1), SIGMA)
    return plan_stand(len(turned))._replace(headings=goal.angle * (turned - turned[0]) / (turned[-1] - turned[0]))


def plan_stand(count: int) -> RootTrack:
    return RootTrack(np.zeros(count, complex), np.zeros(count), np.zeros(count), np.full(count, IDLE, np.int64))


def _is_in_next_gait(library: MotionLibrary, before: int, after: int, along: Array, middle: float) -> Array:
    """The frames that are in the next gait: those past the middle of the change, but a running pace is always run."""
    changed = along > middle
    if is_a_run(library, before) == is_a_run(library, after):
        return changed
    between = np.sqrt(library.gaits[before].speed * library.gaits[after].speed)
    is_fast = np.gradient(along) * RATE > between
    if is_a_run(library, after):
        return np.logical_and.accumulate((is_fast | changed)[::-1])[::-1]
    return np.logical_or.accumulate(changed & ~is_fast)


def _last_speed(library: MotionLibrary, goal: Travel) -> float:
    ending = goal.ending
    if isinstance(ending, IntoGait):
        return library.gaits[ending.gait].speed
    if isinstance(ending, IntoFrames):
        speed = abs(ending.frames.step[0]) * RATE
        return float(speed) if speed > UNDER_WAY * goal.guide.scale else 0.0
    return 0.0 if isinstance(ending, Stop) else goal.speed


def _speeds(grid: Array, courses: Array, cruising: Array, first_speed: float, scale: float) -> Array:
    """The speed at each distance: no faster than `cruising`, nor than bends and easy acceleration allow."""
    curvature, top = np.abs(np.gradient(courses, grid)) + TINY, float(cruising.max())
    turning = np.maximum(QUICKEST_TURN / curvature, SLOWEST_IN_A_BEND * scale)
    ceiling = np.min([cruising, turning, bend_speeds(curvature, LIMITS.at(top, scale), scale)], axis=0)
    return speed_profile(grid, ceiling, LIMITS.at(max(top, first_speed), scale), first_speed)


def _distances_by_frame(grid: Array, speeds: Array, from_a_stand: bool) -> Array:
    """The distance on each frame, as smooth in time as a clip's root is."""
    times = np.r_[0, np.cumsum(2 * np.diff(grid) / (speeds[1:] + speeds[:-1]))] * RATE
    margin = FUTURE  # on either side, for the smoothing to run over
    first = -LEAD if from_a_stand else 0
    frames = np.arange(first - margin, int(times[-1]) + LEAD + PAST + margin)
    moves = np.interp(frames, times, speeds) / RATE
    along = np.cumsum(smooth(moves, SIGMA))[margin:-margin]
    along -= along[0]
    if speeds[-1] < 1e-6:  # exactly on the mark
        along *= (grid[-1] - grid[0]) / along[-1]
    return grid[0] + along


def _bearing_change(library: MotionLibrary, gait: int, ending: IntoGait) -> float:
    """How far the direction of travel turns about the body."""
    before, after = library.gaits[gait].bearing, library.gaits[ending.gait].bearing
    if ending.through is None:
        return wrap(after - before)
    return wrap(ending.through - before) + wrap(after - ending.through)
