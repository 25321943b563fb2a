"""The pass that gives steps to a foot that is down while the body carries it off."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, runs, to_xy
from ...body import ik
from ..performance import Performance

# Metres, for a body of adult size.
DRAGGED = 0.25  # in one plant, which is more than planting can hide
DRAGGED_BETWEEN_POSES = 0.08  # likewise where both of its ends are fixed
LONGEST_STEP = 0.6
LIFT = 0.045
SWING_SECONDS = (0.25, 0.35)  # the shortest and the longest
IN_THE_AIR = 0.4  # the share of a pair of steps' way in which each foot swings, at most


def step_where_dragged(performance: Performance) -> Performance:
    """Poses may ask for a move that no clip has shown. The foot that is ahead goes first, and they take turns."""
    body, motion = performance.body, performance.motion
    balls, hips = to_xy(body.soles(motion)[:, :, 1]), to_xy(body.hips(motion.positions))
    contacts, lifts = performance.contacts.copy(), np.zeros(balls.shape)
    ahead = (balls[0, 0] - balls[0, 1]) * np.conj(hips[-1] - hips[0])
    for n, down in enumerate(performance.contacts.T):
        leads = (n + n // 2) % 2 != (ahead.real > 0)  # diagonal pairs, on four legs
        for first, last in runs(down):
            way = balls[first:last, n] - balls[first, n]
            limit = DRAGGED_BETWEEN_POSES if down.all() else DRAGGED
            if abs(way[-1]) > limit * body.scale:
                for lift, land in _swings(way, leads, body.scale, performance.fps):
                    contacts[first + lift + 1 : first + land, n] = False
                    lifts[first + lift : first + land + 1, n] = np.sin(np.linspace(0, np.pi, land - lift + 1))
    if not lifts.any():
        return performance
    ankles = motion.positions[:, [leg.ankle for leg in body.legs]] + Z * LIFT * body.scale * lifts[..., None]
    motion = ik.solve_legs(body, motion, [ik.FootTarget(ankle) for ankle in ankles.swapaxes(0, 1)])
    return replace(performance, motion=motion, contacts=contacts)


def _swings(way: Array, leads: bool, scale: float, fps: float) -> list[tuple[int, int]]:
    """The last frame down and the next, of each step along a foot's complex way from zero."""
    steps = int(np.ceil(abs(way[-1]) / (LONGEST_STEP * scale)))
    progress = steps * np.maximum.accumulate((way / way[-1]).real)
    swings = []
    for middle in np.arange(steps) + (0.25 if leads else 0.75):
        lift, top, land = np.searchsorted(progress, middle + IN_THE_AIR * np.array([-0.5, 0, 0.5])).tolist()
        least, most = (round(seconds * fps / 2) for seconds in SWING_SECONDS)
        before, after = np.clip([top - lift + 1, land - top], least, most).tolist()
        swings.append((max(top - before, 0), min(top + after, len(way) - 1)))
    return swings
