"""Reconciles locked frames with a Schedule: a range moves to when it is due, and the schedule then gives way to it."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, Z, to_xy
from ..body.body import Body
from ..clips.frames import RATE
from ..errors import StridepathError
from ..path.path import Path
from ..request.schedule import Schedule
from ..request.shot import Kept, Shot

# Metres, for a body of adult size.
AT_PLACE = 0.05
SWAY = 0.15  # of the hips, from the path or from the place of a stand

DRIFT = 0.12  # the share by which the pace changes to make up time
# Seconds.
ON_TIME = 0.3  # early or late, for which a range is not moved
UNSEEN = 0.02  # and for which the schedule is not changed
STOOD = 0.1  # of a wait, that mark the end of a range as being in it
WORTH_A_STOP = 1.0
RUN_UP = 1.2  # of travel between a wait and the range that it is for
EASING = 0.4  # half of the time that a stop or a start takes


def schedule_locks(body: Body, shot: Shot) -> Shot:
    """The shot with no locked frames ahead of its schedule, and with the schedule passing through each range's ends."""
    schedule, clock, locks, since = shot.schedule, shot.clock, [], 0.0
    assert schedule
    for lock in shot.all_kept:
        if lock.frame_start < clock.frame_start:  # the end of the take before
            continue
        is_opening, lock = lock is shot.kept, _place_on_path(body, lock, shot.path)
        times = np.array([clock.seconds(lock.frame_start), clock.seconds(lock.frame_end)])
        arrivals, departures = np.transpose([_find_visit(schedule, place) for place in lock.distance])
        delay = max(*(arrivals - times), min(0, *(departures - times)))
        if not is_opening:
            shift = round(delay * clock.fps) if abs(delay) >= ON_TIME else 0
            shift = max(shift, clock.frame_at(since + 2 * EASING) - lock.frame_start) if shot.kept else shift
            locks.append(replace(lock, frame_start=lock.frame_start + shift))
            times += shift / clock.fps
        elif delay > WORTH_A_STOP and _list_stands(schedule, *lock.distance).size:
            raise StridepathError(
                f"There is now a stop on {shot.path.name} in the locked frames {lock.frame_start} to {lock.frame_end}, "
                "which were made without it. Lock other frames"
            )
        due = np.clip(times, arrivals, departures)
        if np.abs(times - due).max() > UNSEEN and not schedule.is_still:
            schedule = schedule.retime(_trace_through(schedule, lock, times, due, since, clock.fps))
        since = times[1]
    return replace(shot, schedule=schedule, locks=locks)


def _place_on_path(body: Body, lock: Kept, path: Path) -> Kept:
    """The lock with the distances at which its hips are, since a planner's line may have slid along itself."""
    places = []
    for hips, was, stood in zip(body.hips(lock.motion.positions[[0, -1]]), lock.distance, lock.stood, strict=True):
        now = path.nearest(hips - Z * body.hip_height, was)
        is_on_path = abs(to_xy(path.at(now) - hips)) < SWAY * body.scale
        places.append(now if is_on_path and (not stood or abs(now - was) > SWAY * body.scale) else was)
    return replace(lock, distance=(places[0], places[1]))


def _find_visit(schedule: Schedule, place: float) -> Array:
    """The first and the last time at which the schedule is at this distance."""
    apart = np.abs(schedule.distance - place)
    return schedule.times[apart <= apart.min() + AT_PLACE * schedule.size * schedule.stands][[0, -1]]


def _list_stands(schedule: Schedule, start: float, end: float) -> Array:
    """The distance on each row that stands between these two."""
    return schedule.distance[schedule.stands & (schedule.distance > start) & (schedule.distance < end)]


def _trace_through(schedule: Schedule, lock: Kept, times: Array, due: Array, since: float, fps: float) -> Array:
    """The distance on each row, for a way that is at the lock's ends at these `times` and not when they were `due`.

    Nothing changes before `since`. Time is lost by waiting or by a slower pace, and is made up gradually afterwards.
    """
    late, length = times - due, schedule.times[-1]
    left = np.sign(late[1]) * max(abs(late[1]) - DRIFT * (length - due[1]), 0)
    now = np.arange(round((length + left) * RATE) + 1) / RATE
    drifts_from = max(since, min(due[0], times[0]) - abs(late[0]) / DRIFT)
    knots = [drifts_from, *times, times[1] + abs(late[1]) / DRIFT]
    distance = np.interp(now - np.interp(now, knots, [0, *late, 0]), schedule.times, schedule.distance)
    if late[0] > WORTH_A_STOP and not lock.stood[0]:
        start, rows = lock.distance[0], min(round(EASING * fps), len(lock.motion) - 1)
        speed = abs(to_xy(lock.motion.positions[rows] - lock.motion.positions[0]).mean()) * fps / rows
        planned = np.interp(now, schedule.times, schedule.distance)
        earliest = float(np.interp(since, now, planned)) + (since > 0) * 2 * EASING * speed
        stands = _list_stands(schedule, max(start - 2 * RUN_UP * speed, earliest - TINY), start)
        hold = stands[-1] if stands.size else min(max(start - RUN_UP * speed, earliest), start)
        braking = 0 if stands.size else min(EASING * speed, hold, start - hold)
        setting_off = _ramp(start - hold + speed * (now - times[0]), min(EASING * speed, start - hold))
        distance = np.where(now < times[0], planned - _ramp(planned - hold, braking) + setting_off, distance)
    within = np.interp(now, times + np.array([STOOD, -STOOD]) * np.greater(lock.stood, 0), lock.distance)
    return np.maximum.accumulate(np.where((now >= times[0]) & (now <= times[1]), within, distance))


def _ramp(values: Array, width: float) -> Array:
    """The values where they are positive and else zero, with the corner rounded over this width on each side."""
    return np.where(values > width, values, np.maximum(values + width, 0) ** 2 / (4 * width + TINY))
