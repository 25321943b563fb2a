"""Plays the decoder a frame at a time, with the policy's latents or with none but chance's."""

import numpy as np

from ...clips.frames import RATE, Frames
from ...clips.labels import IDLE
from ..pilot import Guess, Pilot
from ..wishes import Wishes
from .autoencoder import LATENTS
from .states import manners_of, states_of
from .trained import Trained

# The spreads of what is drawn by chance.
WIDEST_WHIM = 0.8  # added to the policy's latents, with the most variety
FREE_WHIMS = (0.2, 0.6)  # in place of them, with no variety and with the most
LINGERS = 0.95  # the share of it that goes on to the next frame. Drawn anew for each, it would be a tremor
# With no policy, the root's speeds would drift anywhere. They go back to the gait's in about so long.
TETHER_SECONDS = np.array([0.5, 0.5, 2.0], np.float32)
# With one, they stay within this of those wished, so that even an ill-trained policy cannot go on standing.
LEASH = np.array([0.3, 0.3, 0.5], np.float32)  # m/s, for a body of adult size, and radians a second


class LatentPilot(Pilot):
    def __init__(
        self, trained: Trained, recent: Frames, wishes: Wishes, variety: float, rng: np.random.Generator
    ) -> None:
        self.trained, self.variety, self.rng = trained, variety, rng
        state = states_of(recent[-2:], trained.code, trained.library.body.scale).pick(slice(-1, None))
        if len(recent) == 1 and recent.label[-1] != IDLE:  # one frame does not tell which way its limbs swing
            state = state._replace(change=trained.examples.states.change[trained.most_alike(wishes, state.pose)[:1]])
        self.state = state
        self.lead = float(rng.choice([-1, 1]))
        self.whim = np.zeros((1, LATENTS))
        self.is_free = False  # of the policy
        super().__init__(trained, trained.code.poses(recent[-1:])[0], trained.code.decoded(state.code)[0])

    def set_off(self, wishes: Wishes) -> None:
        self.lead = float(self.rng.choice([-1, 1]))

    def _guess(self, wishes: Wishes) -> Guess:
        trained, state, wished = self.trained, self.state, wishes.next_moves()
        self.whim = LINGERS * self.whim + np.sqrt(1 - LINGERS**2) * self.rng.standard_normal((1, LATENTS))
        if self.is_free:
            state = state._replace(move=state.move + (wished - state.move) / (TETHER_SECONDS * RATE))
            latents = np.interp(self.variety, (0, 1), FREE_WHIMS) * self.whim
        else:
            latents = trained.chooser.policy.act(trained.weights, trained.observations(state, wishes, self.lead))
            latents += WIDEST_WHIM * self.variety * wishes.stirring() * self.whim
        state = trained.stepped(state, manners_of(wishes), latents)
        ahead = state.move - wished
        if not self.is_free:
            ahead = np.minimum(np.maximum(ahead, -LEASH), LEASH)
        self.state = state._replace(move=wished + ahead)
        return Guess(trained.code.decoded(state.code)[0], ahead[0], state.contacts[0])
