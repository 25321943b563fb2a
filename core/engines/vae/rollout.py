"""Plays the decoder a frame at a time, with the policy's latents or with none but chance's."""

import numpy as np

from ...clips.frames import RATE, Frames
from ...clips.labels import IDLE
from ...work import Progress, Work
from ..autoregressive import RolloutController
from ..contract import ControlInput
from ..rollout import NetworkOutput, Rollout
from ..springs import WIDEST_TURN, measure_turning_radii
from ..stepping import FRAMES_PER_SLICE
from ..stochastic import StochasticModel
from ..trajectory_features import TrajectoryFeatures
from .autoencoder import LATENTS
from .states import extract_states, gait_features
from .trained import TrainedVae

# The spreads of what is drawn by chance.
POLICY_NOISE = 0.8  # added to the policy's latents, with the most variety
FREE_NOISE = (0.2, 0.6)  # in place of them, with no variety and with the most
NOISE_CORRELATION = 0.95  # the share of it that goes on to the next frame. Drawn anew for each, it would be a tremor
# With no policy, the root's speeds would drift anywhere. They go back to the gait's in about so long.
RETURN_SECONDS = np.array([0.5, 0.5, 2.0], np.float32)
# With one, they stay within this of the desired ones, so that even an ill-trained policy cannot go on standing.
MOST_SPEED_ERROR = np.array([0.3, 0.3, 0.5], np.float32)  # m/s, for a body of adult size, and radians a second

# Wandering.
TURNS = np.linspace(np.radians(25), WIDEST_TURN)  # that a control may ask for. The wider, the more the body slows
CIRCLE = 0.42  # of the radius, at most, on which it turns back: under a half, so that there is room to turn either way
REACTION = 0.5  # seconds that it goes straight on for before a turn takes hold
TURNED_BACK = np.radians(40)  # from the way to the middle, within which it is let go in any case
LET_GO = 0.9  # seconds of going straight on that there must be room for, to be let go again


class VaeRollout(Rollout):
    def __init__(self, model: StochasticModel[TrainedVae], recent: Frames, trajectory: TrajectoryFeatures) -> None:
        self.trained = trained = model.trained
        self.variety, self.rng = model.variety, model.rng_after(recent)
        state = extract_states(recent[-2:], trained.code, trained.library.body.scale).pick(slice(-1, None))
        if len(recent) == 1 and recent.label[-1] != IDLE:  # one frame does not tell which way its limbs swing
            nearest = trained.rank_examples(trajectory, state.pose)[:1]
            state = state._replace(change=trained.examples.states.change[nearest])
        self.state = state
        self.lead = float(self.rng.choice([-1, 1]))
        self.latent_noise = np.zeros((1, LATENTS))
        self.is_free = False  # of the policy
        super().__init__(trained, trained.code.poses(recent[-1:])[0], trained.code.decode(state.code)[0])

    def on_start(self, trajectory: TrajectoryFeatures) -> None:
        self.lead = float(self.rng.choice([-1, 1]))

    def _predict_frame(self, trajectory: TrajectoryFeatures) -> NetworkOutput:
        trained, state, desired = self.trained, self.state, trajectory.next_moves()
        fresh = np.sqrt(1 - NOISE_CORRELATION**2) * self.rng.standard_normal((1, LATENTS))
        self.latent_noise = NOISE_CORRELATION * self.latent_noise + fresh
        if self.is_free:
            state = state._replace(move=state.move + (desired - state.move) / (RETURN_SECONDS * RATE))
            latents = np.interp(self.variety, (0, 1), FREE_NOISE) * self.latent_noise
        else:
            latents = trained.policy.act(trained.weights, trained.observations(state, trajectory, self.lead))
            latents += POLICY_NOISE * self.variety * trajectory.activity() * self.latent_noise
        state = trained.step(state, gait_features(trajectory), latents)
        ahead = state.move - desired
        if not self.is_free:
            ahead = np.minimum(np.maximum(ahead, -MOST_SPEED_ERROR), MOST_SPEED_ERROR)
        self.state = state._replace(move=desired + ahead)
        return NetworkOutput(trained.code.decode(state.code)[0], ahead[0], state.contacts[0])


def wander(controller: RolloutController, gait: int, seconds: float, radius: float) -> Work[Frames]:
    """Wanders by chance from the origin, facing +X and under way in the gait. The policy only turns it back."""
    rollout, library = controller.rollout, controller.trained.library
    assert isinstance(rollout, VaeRollout)
    speed, bearing = library.gaits[gait].speed, library.gaits[gait].bearing
    straight_on = ControlInput(speed * np.exp(1j * bearing), gait)
    circles = measure_turning_radii(speed, library.body.scale, TURNS)
    gentlest = min(np.count_nonzero(circles > CIRCLE * radius), len(TURNS) - 1)
    turn, circle = float(TURNS[gentlest]), float(circles[gentlest])
    place, heading, side = 0j, 0.0, 1
    frames = []
    rollout.is_free = True
    for count in range(round(seconds * RATE) + 1):
        course = np.exp(1j * (heading + bearing))
        homeward = float(np.angle(-place / course))
        if rollout.is_free:
            side = 1 if homeward >= 0 else -1
        ahead = speed * (REACTION if rollout.is_free else LET_GO)
        pivot = place + course * (ahead + 1j * side * circle)
        rollout.is_free = abs(homeward) < TURNED_BACK or abs(pivot) + circle < radius
        turning = ControlInput(straight_on.velocity * np.exp(1j * side * turn), gait, side * turn)
        frames.append(controller.step(straight_on if rollout.is_free else turning))
        place += frames[-1].step[0] * np.exp(1j * heading)
        heading += frames[-1].turn[0]
        if count % FRAMES_PER_SLICE == 0:
            yield Progress("Wandering", count / (seconds * RATE))
    return Frames.concatenate(frames)
