"""Judges a rehearsal, and finds what would help those who did badly in it."""

import numpy as np

from ...arrays import Array, direction_of, norm, running_length, to_xy
from .rehearsal import STEP, Playthrough, Scene, Tactics

REACTIONS = (0.3, 0.8)  # seconds after which each sets off
WAITS = (2.0, 7.0)  # seconds more, for those who are to let others by first
LESS_WAIT = 0.6  # the share of their waits that is tried next, if those made someone too late
ROUNDABOUT = 1.25  # times the route finder's way
ROUNDABOUT_ALONE = 1.15  # likewise, for one who meets nobody
DITHERING = np.radians(120)  # of turning to either side with nobody near, beyond the way's own
CIRCLING = np.radians(200)  # of winding, beyond the way's own
JAMMED = 1.6  # times the time that its way takes at its own speed
DAWDLING = 3.0  # seconds, beyond that
STALLED = 3.0  # seconds before the end, since when it has got no nearer
GIVING_IN = 1.2  # seconds before it would be caught
HALTED = 0.3  # of its speed

# Metres, for a body of adult size.
STRAYING = 1.0  # beyond ROUNDABOUT
STRAYING_ALONE = 0.4
ELBOW_ROOM = 2.5  # within which another is a reason to swerve
NEAR_ENOUGH = 0.4  # to the nearest that it ever gets, for giving up there

# What each is as bad as, in seconds of delay.
LOST_COST = 8.0
HALT_COST = 3.0
TURN_COST = 1.5  # a second of turning at a radian a second


def _find_troubles(scene: Scene, played: Playthrough) -> tuple[Array, Array, Array]:
    """For each agent who has a way: whether it got lost, whether it is late for how far it got, and the metres left."""
    lost, late, left = np.zeros((3, len(scene.roles)))
    for n, (role, way) in enumerate(zip(scene.roles, scene.terrain.ways, strict=True)):
        if way is None:
            continue
        ended = min(played.succeeded[n], scene.seconds)
        walked = played.points[: round(ended / STEP) + 1]
        winding = np.ptp(np.unwrap(np.angle(np.diff(to_xy(way)))))
        circled = not role.chases and played.turned[n] > winding + CIRCLING
        if role.chases:
            way = np.r_[way, walked[:, role.rival]]
        left[n] = 0.0 if np.isfinite(played.succeeded[n]) else _left(way, walked[-1:, n])[0]
        headway = running_length(to_xy(way))[-1] - left[n]
        gone = running_length(to_xy(walked[:, n]))[-1]
        lost[n] = circled or gone > ROUNDABOUT * headway + STRAYING * role.build.scale
        if role.goal is not None and _wanders(scene, walked, n, way, headway):
            lost[n] = True
        late[n] = ended - played.tactics.sets_off[n] > JAMMED * headway / role.speed + DAWDLING
    return lost, late, left


def _wanders(scene: Scene, walked: Array, n: int, way: Array, headway: float) -> bool:
    """Whether it zigzags, or goes a long way round, with nobody to make room for."""
    role, steps = scene.roles[n], np.diff(to_xy(walked[:, n]))
    others = np.delete(walked, n, axis=1)
    alone = norm(others - walked[:, n, None]).min(axis=1, initial=np.inf)[1:] > ELBOW_ROOM * role.build.scale
    moving = np.abs(steps) > 0
    turning = (_turns(steps[moving]) * alone[moving][1:]).sum()
    if turning > _turns(np.diff(to_xy(way))).sum() + DITHERING:
        return True
    return bool(np.abs(steps[alone]).sum() > ROUNDABOUT_ALONE * headway + STRAYING_ALONE * role.build.scale)


def _turns(steps: Array) -> Array:
    """Radians to either side, from each step to the next."""
    return np.abs(np.angle(steps[1:] * steps[:-1].conj()))


def with_help(scene: Scene, played: Playthrough, rng: np.random.Generator) -> Tactics | None:
    """Signposts first. If that is not enough, those in trouble who go one way wait for those who go the other."""
    tactics = played.tactics
    lost, late, _ = _find_troubles(scene, played)
    troubled = np.logical_or(lost, late)
    if (troubled & ~tactics.guided).any():
        return tactics._replace(guided=tactics.guided | troubled)
    troubled &= scene.has_goal
    has_waited = tactics.sets_off > WAITS[0]
    if not troubled.any() and (has_waited & np.isinf(played.succeeded)).any():
        return tactics._replace(sets_off=np.where(has_waited, LESS_WAIT * tactics.sets_off, tactics.sets_off))
    if not troubled.any() or len(scene.roles) == 1:
        return None
    bearings = direction_of(np.array([0j if way is None else to_xy(way[-1] - way[0]) for way in scene.terrain.ways]))
    waits = troubled & ((bearings * rng.choice(bearings[troubled]).conjugate()).real > 0)
    reactions = rng.uniform(*REACTIONS, len(waits))
    delays = rng.uniform(*WAITS) + rng.uniform(0, WAITS[0], len(waits))
    return tactics._replace(sets_off=reactions + waits * delays)


def score_rehearsal(scene: Scene, played: Playthrough) -> tuple[float, ...]:
    """Counts those who fail, and then the seconds that are wasted or look bad. The least is the best."""
    lost, _, left = _find_troubles(scene, played)
    speeds = scene.limits.speed
    steps = np.diff(to_xy(played.points), axis=0)
    moving = np.abs(steps) > HALTED * speeds * STEP
    turns = np.angle(steps[1:] * steps[:-1].conj()) * (moving[1:] & moving[:-1]) / STEP
    halts = (moving[:-1] & ~moving[1:]).sum()
    seconds = np.minimum(played.succeeded, scene.seconds).sum() + (left / speeds).sum()
    blemishes = LOST_COST * lost.sum() + HALT_COST * halts + TURN_COST * (turns**2).sum() * STEP
    return np.isinf(played.succeeded).sum(), seconds + blemishes


def _left(way: Array, points: Array) -> Array:
    """Metres from each point to the nearest of the way, and along it to its end."""
    apart = norm(points[:, None] - way)
    along = running_length(to_xy(way))
    return apart.min(axis=1) + along[-1] - along[apart.argmin(axis=1)]


def when_to_give_up(scene: Scene, played: Playthrough, n: int) -> float:
    """One who never gets there stops as near as it gets, and does not mill about.

    One who is about to be caught gives in, so that its chaser comes to one clean stop.
    """
    role, way, points = scene.roles[n], scene.terrain.ways[n], played.points[:, n]
    if np.isfinite(played.succeeded[n]):
        return np.inf
    if role.flees:
        return played.caught[n] - GIVING_IN
    if role.goal is not None:
        left = norm(points - role.goal) if way is None else _left(way, points)
    elif role.chases and way is None:
        left = norm(points - played.points[:, role.rival])
    else:
        return np.inf
    time = STEP * int(np.argmax(left < left.min() + NEAR_ENOUGH * role.build.scale))
    return time if time < scene.seconds - STALLED else np.inf
