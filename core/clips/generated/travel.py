"""The unit of an SMPL file's travel. Its rotations have none, so nothing but the feet says how far a number goes."""

import numpy as np

from ...arrays import Array, norm
from ...errors import StridepathError
from ..frames import RATE

USUAL_UNITS = np.array([0.1, 0.0254, 0.01, 0.001])  # metres
TRIED_UNITS = np.geomspace(0.0005, 0.15, 60)  # metres
SAME_UNIT = 1.35  # times, by which a performer's size may make a usual unit seem larger or smaller
SPAN = 0.15  # seconds over which a move is measured, so that jitter counts for little
STUDIED_FRAMES = 2000  # spread evenly over a longer clip
EXPLAINED = 0.7  # the most of the feet's slide that is left by a unit that is believed
FASTEST = 25  # metres a second: travel that keeps this up is not in metres


def find_travel_unit(name: str, places: Array, feet: Array) -> float:
    """Metres to one unit of the hips' (frames, 3) `places`, at RATE. `feet` is (frames, n, 3) metres from the hips.

    It is the metre, unless a much smaller unit holds the feet stiller than both metres and no travel at all do.
    """
    span = min(round(SPAN * RATE), len(places) - 1)
    starts = np.arange(0, len(places) - span, 1 + len(places) // STUDIED_FRAMES, dtype=np.int64)
    steps, swings = places[starts + span] - places[starts], feet[starts + span] - feet[starts]

    def slide(unit: float) -> float:
        return float(norm(unit * steps[:, None] + swings).min(axis=1).mean())

    best = float(min(TRIED_UNITS, key=slide))
    if slide(best) < EXPLAINED * min(slide(0), slide(1)):
        misses = np.abs(np.log(USUAL_UNITS / best))
        return float(USUAL_UNITS[misses.argmin()]) if misses.min() < np.log(SAME_UNIT) else best
    if np.median(norm(steps)) * RATE / span > FASTEST:
        raise StridepathError(
            f"{name} travels too fast to be in metres, and its feet do not show its unit. Save its `trans` in metres"
        )
    return 1.0
