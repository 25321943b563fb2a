"""Has a model fill the gaps between known frames, and keeps in each what the poses at its ends share."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, runs
from ..body.body import WALKING_HEIGHT
from ..engines.generative import GenerativeModel, InpaintedMotion
from ..motion.skeleton import Motion
from ..work import Work
from .held_poses import Gap, raise_hips


def fill_and_hold(
    model: GenerativeModel, poses: Motion, known: Array, given: Array, rng: np.random.Generator
) -> Work[InpaintedMotion]:
    """Fills the frames that are not `known`, but for the `given` pieces, and holds what each gap's poses share."""
    guess = yield from model.inpaint(poses, known, given, rng)
    motion, contacts = Motion(guess.motion.positions.copy(), guess.motion.rotations.copy()), guess.contacts.copy()
    for first, last in runs(~known):
        span = slice(first - 1, last + 1)
        before = first - 2 if first > 1 and known[first - 2] else first - 1
        after = last + 1 if known[last + 1 : last + 2].any() else last
        own = InpaintedMotion(guess.motion[span], guess.contacts[span])
        gap = Gap(model.library.body, own, poses[np.array([before, after])], given)
        if gap.lacks_steps and not given.any():
            gap = replace(gap, guess=(yield from _walk_upright(model, own.motion, given, rng)))
        held = gap.hold_poses()
        motion.positions[first:last] = held.motion.positions[1:-1]
        motion.rotations[first:last] = held.motion.rotations[1:-1]
        contacts[span] = held.contacts
    return InpaintedMotion(motion, contacts)


def _walk_upright(model: GenerativeModel, gap: Motion, given: Array, rng: np.random.Generator) -> Work[InpaintedMotion]:
    """A model that never saw a crouch has no steps for one. So it walks between upright poses, and is lowered."""
    body = model.library.body
    first, last = WALKING_HEIGHT * body.hip_height - body.hips(gap.positions)[[0, -1], 2]
    rise, frames = np.linspace(first, last, len(gap)), np.arange(len(gap))
    walked = yield from model.inpaint(raise_hips(body, gap, rise), np.isin(frames, frames[[0, -1]]), given, rng)
    return InpaintedMotion(raise_hips(body, walked.motion, -rise), walked.contacts)
