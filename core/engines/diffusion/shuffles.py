"""Short moves from a stand to a stand. Blocked poses often ask for them, and few clips have any."""

from dataclasses import replace

import numpy as np

from ...clips.frames import Frames, motion_to_frames
from ...clips.labels import IDLE
from ...clips.spot_steps import step_on_the_spot
from ...library.library import MotionLibrary

MOVES = 4  # in one stretch
PAUSES = (2, 16)  # frames before each
SHIFTS = (0.1, 0.6)  # metres, for a body of adult size
TURN_SPREAD = np.radians(40)
TEMPOS = (0.65, 1.1)


def make_shuffle(library: MotionLibrary, rng: np.random.Generator) -> Frames:
    """Makes a few random shuffles from one of the library's stands, of which there must be some."""
    body, stand = library.body, library.frames[rng.choice(library.stands, 1)].remove_root_motion()
    parts = []
    for _ in range(MOVES):
        shift = body.scale * rng.uniform(*SHIFTS) * np.exp(2j * np.pi * rng.random())
        move = step_on_the_spot(body, stand, shift, TURN_SPREAD * rng.standard_normal() * rng.integers(2))
        parts += [stand[np.zeros(rng.integers(*PAUSES), np.int64)], move]
    frames = Frames.concatenate(parts)
    frames = frames.at(np.arange(0, len(frames) - 1, rng.uniform(*TEMPOS)))
    smoothed = motion_to_frames(body, body.pose(*frames.to_world(*frames.track())), frames.contacts)
    return replace(smoothed, label=np.full(len(frames), IDLE, np.int64))
