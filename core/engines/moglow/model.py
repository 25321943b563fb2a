"""Meets goals and controls with poses that are drawn from the flow."""

import numpy as np

from ...arrays import Array
from ...clips.frames import RATE, Frames
from ..varied import VariedModel
from ..wishes import Wishes
from .pilot import FlowPilot, Sampler, Trained

RUN_IN = 2 * RATE  # frames in which the flow falls into a gait, before a take opens
OPENING_FRAMES = 3  # between one opening and the next


class FlowModel(VariedModel[Trained]):
    def pilot(self, recent: Frames, wishes: Wishes, rank: int = 0) -> FlowPilot:
        return FlowPilot(self.trained, recent, wishes, self.variety, self.rng_after(recent))

    def _example(self, wishes: Wishes, rank: int) -> tuple[Array, Array]:
        """Where the flow has got to, some time after it was first given these wishes."""
        sampler = Sampler(self.trained, np.zeros((1, self.trained.network.size), np.float32), wishes)
        no_noise = np.zeros_like(sampler.codes[0])
        return [sampler.drawn(wishes, no_noise) for _ in range(RUN_IN + OPENING_FRAMES * rank)][-1]
