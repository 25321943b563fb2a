"""The unit of an SMPL file's travel. Its rotations have none, so only the feet and the hips' height can show it."""

import numpy as np

from ...arrays import Array, dot, norm
from ...errors import StridepathError
from ..frames import RATE

METRIC_UNITS = (0.01, 0.001)  # metres
INCH = 0.0254  # metres
SPAN = 0.15  # seconds over which a move is measured, so that jitter counts for little
STUDIED_FRAMES = 2000  # spread evenly over a longer clip
STILLER = 0.7  # the most of the feet's slide that is left by a unit that is believed
HIGHEST = 10  # metres: hips that stay further above the origin are likelier in another unit
FASTEST = 25  # metres a second: travel that keeps this up is not in metres


def find_travel_unit(name: str, places: Array, feet: Array, up: Array) -> float:
    """Metres to one unit of the hips' (frames, 3) `places`, at RATE. `feet` is (frames, n, 3) metres from the hips.

    It is the metre, unless the feet slide far less in a smaller unit. Any glide slides less when it is made smaller,
    so the unit must also do better than no travel at all, or else bring the hips down from the sky.
    """
    span = min(round(SPAN * RATE), len(places) - 1)
    starts = np.arange(0, len(places) - span, 1 + len(places) // STUDIED_FRAMES, dtype=np.int64)
    steps, swings = places[starts + span] - places[starts], feet[starts + span] - feet[starts]

    def measure_slide(unit: float) -> float:
        return float(norm(unit * steps[:, None] + swings).min(axis=1).mean())

    by_feet = min((*METRIC_UNITS, INCH), key=measure_slide)
    if measure_slide(by_feet) < STILLER * min(measure_slide(0), measure_slide(1)):
        return by_feet
    heights = np.abs(dot(places, up))
    if np.median(heights) > HIGHEST:
        by_height = min(METRIC_UNITS, key=lambda unit: abs(np.log(unit * heights.max())))  # which makes it about 1 m
        if measure_slide(by_height) < STILLER * measure_slide(1):
            return by_height
    if np.median(norm(steps)) * RATE / span > FASTEST:
        raise StridepathError(
            f"{name} travels too fast to be in metres, and nothing shows its unit. Save its `trans` in metres"
        )
    return 1.0
