"""Draws poses from a trained flow, a frame at a time."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...arrays import TINY, Array
from ...clips.frames import RATE, WINDOW, Frames
from ...learn.autodiff import sigmoid
from ...learn.poses import PoseCode
from ...learn.run import TrainingRun
from ...library.library import MotionLibrary
from ..rollout import GeneratedFrame, NetworkOutput, Rollout
from ..stochastic import StochasticModel
from ..trained import TrainedNetwork
from ..trajectory_features import NEXT, OFFSETS, TrajectoryFeatures
from .flow import InverseStep
from .network import GRAIN, STATE, MoGlowNetwork, PoseDistribution, PoseHistory

NOISE_LEVEL = 0.85  # that the flow is told to have of its own poses. With less it drifts, and with more it shakes
TEMPERATURES = (0.04, 0.6, 0.95)  # the spread of the noise at a variety of 0, a half and 1. With more it stumbles
NOISE_SECONDS = 0.2  # the time constant of each of the two easings that smooth the noise
REACH = 0.13  # in the code's metres: the furthest that noise with a spread of 1 may move a pose
MOST_SPREADS = 12  # that a component may be from its mean
WALK_BLUR = 0.25  # the weight in a pose of the one before, and of the one after
RUN_BLUR = 0.12
AHEAD = (OFFSETS[NEXT + 1] - 1) / 2  # frames by which the mean of the next span leads its first step
COMPONENTS = (8, 48)  # of a pose, at least and at most


def trim_code(code: PoseCode) -> PoseCode:
    """Drops the components that the grain would drown. All that the flow could draw for them is that noise."""
    count = int(np.clip(np.count_nonzero(code.spreads > GRAIN / 2), *COMPONENTS))
    return replace(code, axes=np.ascontiguousarray(code.axes[:, :count]), spreads=code.spreads[:count])


class TrainedFlow(TrainedNetwork):
    def __init__(self, library: MotionLibrary, run: TrainingRun) -> None:
        super().__init__(library, run)
        self.code = trim_code(self.code)
        self.network = MoGlowNetwork(self.code.spreads, len(self.labels), len(library.body.legs))

    @cached_property
    def inverses(self) -> list[InverseStep]:
        return [step.make_inverse(self.weights) for step in self.network.flow]


class SmoothNoise:
    """Rows of noise that start from zero and soon have a spread of 1. Fresh noise on each frame would be jitter."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.once, self.twice = np.zeros((2, 1, size), np.float32)

    def draw(self) -> Array:
        kept = math.exp(-1 / (NOISE_SECONDS * RATE))
        self.once = kept * self.once + self.rng.standard_normal(self.once.shape, np.float32)
        self.twice = kept * self.twice + self.once
        return self.twice * math.sqrt((1 - kept**2) ** 3 / (1 + kept**2))


class PoseSampler:
    """Draws one pose after another, keeping the recurrent state and the codes of the last two."""

    def __init__(self, trained: TrainedFlow, codes: Array, trajectory: TrajectoryFeatures) -> None:
        """Leads on from these codes, of which there may be only one."""
        self.trained = trained
        self.state = np.zeros((1, STATE), np.float32)
        self.codes = codes[[0, 0], None]
        self.is_seen = np.array([False, True]).reshape(2, 1, 1)
        for code in codes[1:]:
            self.draw(trajectory, np.zeros_like(code[None]))
            self.codes[-1] = code

    def draw(self, trajectory: TrajectoryFeatures, noise: Array) -> tuple[Array, Array]:
        """Draws the next code, and the chance that each foot is down: a row of each."""
        trained, past = self.trained, PoseHistory.of(self.codes, self.is_seen, NOISE_LEVEL)
        expected = trained.network.predict(trained.weights, trajectory.rows()[None], past, self.state)
        code = self._limit_to_centre(expected, noise)
        self.state = expected.states[0]
        self.codes = np.concatenate([self.codes[1:], code])
        self.is_seen[0] = True
        return code[0], sigmoid(expected.contacts[0])

    def _limit_to_centre(self, expected: PoseDistribution, noise: Array) -> Array:
        """Maps noise to a pose near the centre. Away from its examples the flow widens, and would drift further."""
        network = self.trained.network
        middle, drawn = network.from_noise(self.trained.inverses, np.concatenate([0 * noise, noise]), expected)
        reach = REACH * np.linalg.norm(noise) / math.sqrt(network.size)
        code = middle + min(float(reach / (np.linalg.norm(drawn - middle) + TINY)), 1.0) * (drawn - middle)
        bound = MOST_SPREADS * network.spreads
        return np.minimum(np.maximum(code, -bound), bound)[None, None]


class FlowRollout(Rollout):
    """A rollout that draws a frame ahead, so that each pose can be blended with both of its neighbours."""

    def __init__(self, model: StochasticModel[TrainedFlow], recent: Frames, trajectory: TrajectoryFeatures) -> None:
        self.trained = trained = model.trained
        poses = trained.code.poses(recent[-WINDOW:])
        self.sampler = PoseSampler(trained, trained.code.encode(poses), trajectory)
        self.noise = SmoothNoise(trained.network.size, model.rng_after(recent))
        self.temperature = float(np.interp(model.variety, (0, 0.5, 1), TEMPERATURES))
        self.next_contacts = recent.contacts[-1] * 1.0
        super().__init__(trained, poses[-1], self._predict_frame(trajectory).pose)

    def step(self, trajectory: TrajectoryFeatures) -> GeneratedFrame:
        """Makes a frame whose root goes exactly as desired. Moved by the feet, it would shake with their noise."""
        forward, leftward, turn = (trajectory.next_moves()[0] / RATE).tolist()
        step = complex(forward, leftward) * np.exp(-1j * AHEAD * turn) * self.trained.library.body.scale
        return super().step(trajectory)._replace(step=step)

    def _predict_frame(self, trajectory: TrajectoryFeatures) -> NetworkOutput:
        """Draws a pose. There is no noise at rest, where it would only move the feet about."""
        before, now = self.sampler.codes
        after, contacts = self.sampler.draw(trajectory, self.temperature * trajectory.activity() * self.noise.draw())
        blur = WALK_BLUR + (RUN_BLUR - WALK_BLUR) * float(trajectory.gaits[0, self.trained.runs].sum())
        pose = self.trained.code.decode(now + blur * (before + after - 2 * now))[0]
        guess = NetworkOutput(pose, np.zeros(3), self.next_contacts)
        self.next_contacts = contacts[0]
        return guess
