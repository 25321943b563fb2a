"""Any amount of varied synthetic walking, for tests and benchmarks."""

import numpy as np
from stridepath.core.arrays import smooth
from stridepath.core.clips.frames import RATE
from stridepath.core.sample.clips import SampleClip
from stridepath.core.sample.gait import synthesize_gait
from stridepath.core.sample.root_motion import GaitStyle


def make_random_walks(body, count, seconds, rng):
    """Yields walks that differ in pace, course and style. They are far denser in transitions than real capture."""
    frames = round(seconds * RATE)
    for n in range(count):
        turning = np.clip(smooth(rng.normal(size=frames), 10) * rng.choice([0.5, 2, 5]), -1.8, 1.8)
        speed = np.clip(rng.uniform(1.05, 1.45) + smooth(rng.normal(size=frames), 20), 0.8, 1.7)
        speed /= 1 + 0.25 * turning**2
        style = GaitStyle(*rng.uniform((0.95, 0.8, 0.065, -0.02), (1.05, 1.2, 0.09, 0.04)))
        yield SampleClip(f"synthetic walk {n:04}", *synthesize_gait(body, speed, turning, style))
