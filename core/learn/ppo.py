"""Proximal policy optimisation (Schulman and others 2017) over batched environments, as one stage of a run.

A stage is a series of rounds. Each round plays new episodes, and then learns from them for some steps. Its episodes
depend only on the seed, the round's number and the weights that it began with, so a stopped run resumes exactly.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ..arrays import TINY, Array
from ..work import Progress, Work
from .adamw import AdamW
from .autodiff import Value, Weights, detach, elu
from .layers import Dense, Module
from .run import TrainingRun
from .training import Objective

FIRST_OUTPUT = 0.05  # times the usual size: a new network gives next to nothing
ROUND_BEGAN = "round began/"  # among a run's moments, before the name of each weight as it was then

T = TypeVar("T")


class StepResult(NamedTuple):
    """What one step of an environment gives, with a row for each actor."""

    rewards: Array
    ended: Array  # nothing follows this step. The environment may begin another episode in that row
    counted: Array | None = None  # the rows to learn from; by default all


class Environment(Protocol):
    """Many actors at once, whether each has a world of its own or they share some."""

    def observe(self) -> Array:
        """The (actors, inputs + privileged inputs) observations, of about unit size. Only the critic sees them all."""

    def step(self, actions: Array) -> StepResult:
        """Advances every actor by its row of the (actors, actions) array, which is unbounded."""


class MLP(Module):
    def __init__(self, name: str, sizes: Sequence[int]) -> None:
        """`sizes` goes from its inputs to its outputs."""
        *self.hidden, self.last = (Dense(f"{name}.{n}", *size) for n, size in enumerate(pairwise(sizes)))
        self.parts = [*self.hidden, self.last]

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = super().init_weights(rng)
        weights[f"{self.last.name}.matrix"] *= FIRST_OUTPUT
        return weights

    def __call__(self, weights: Weights, values: Value) -> Value:
        for layer in self.hidden:
            values = elu(layer(weights, values))
        return self.last(weights, values)


class Policy(Module):
    """An actor, which gives the mean of a Gaussian over actions, and a critic, which only training needs."""

    def __init__(self, name: str, inputs: int, actions: int, privileged_inputs: int, widths: Sequence[int]) -> None:
        self.name, self.inputs, self.actions = name, inputs, actions
        self._actor = MLP(f"{name}.actor", (inputs, *widths, actions))
        self._critic = MLP(f"{name}.critic", (inputs + privileged_inputs, *widths, 1))
        self.parts = [self._actor, self._critic]

    def act(self, weights: Weights, observations: Array) -> Value:
        """The (n, actions) mean actions. Any privileged inputs are left out."""
        return self._actor(weights, observations[:, : self.inputs].astype(np.float32, copy=False))

    def value(self, weights: Weights, observations: Array) -> Value:
        """The (n,) returns that the critic expects."""
        return self._critic(weights, observations.astype(np.float32, copy=False)).reshape(-1)


@dataclass
class OnPolicyBuffer(Generic[T]):
    """What a stage learns from, played anew every so many steps with the weights of that moment."""

    run: TrainingRun
    name: str  # with which the names of those weights begin
    length: int  # steps in a round
    play: Callable[[Weights, int, np.random.Generator], Work[T]]  # given those weights and the round's first step
    step: int = 0
    _began: int | None = None

    def prepare(self, step: int) -> Work[None]:
        self.step = step
        began = step - step % self.length
        if began == self._began:
            return
        run = self.run
        names = [name for name in run.weights if name.startswith(f"{self.name}.")]
        if step == began:
            run.moments |= {ROUND_BEGAN + name: run.weights[name].copy() for name in names}
        weights = {name: run.moments[ROUND_BEGAN + name] for name in names}
        rng = np.random.default_rng([run.seed, len(run.scores), began, 1])
        self.played: T = yield from self.play(weights, began, rng)
        self._began = began


class Experience(NamedTuple):
    """A round's steps, in any order."""

    observations: Array
    actions: Array
    noise: Array  # by which each action differed from the mean, in standard deviations
    advantages: Array  # standardised
    returns: Array
    spread: float
    reward: float  # the mean of a step


@dataclass(frozen=True)
class PPO:
    """Rewards should be scaled so that returns are of about unit size."""

    policy: Policy
    horizon: int  # steps that a round plays; episodes that are cut off there are valued by the critic
    updates: int = 32  # steps of the run in a round
    batch: int = 512
    rate: float = 1e-3
    discount: float = 0.97
    gae_lambda: float = 0.9  # the lambda of generalised advantage estimation
    clip: float = 0.2
    spreads: tuple[float, float] = (0.5, 0.2)  # the actions' standard deviation as the stage begins, and as it ends
    critic_warm_up: int = 0  # rounds in which an actor that has been taught already waits for its critic
    penalty: Callable[[Array, Value], Value] | None = None  # more loss, from a batch's observations and mean actions

    def make_objective(
        self, run: TrainingRun, stage: str, begin: Callable[[np.random.Generator], Environment]
    ) -> Objective:
        """The PPO loss on environments that `begin` makes, one a round. Its value is minus a step's mean reward."""

        def play(weights: Weights, step: int, rng: np.random.Generator) -> Work[Experience]:
            spread = float(np.interp(step, (0, run.stages[stage]), self.spreads))
            return self._play(weights, begin(rng), spread, rng)

        def loss(weights: Weights, rng: np.random.Generator) -> Value:
            experience = rounds.played
            rows = rng.integers(len(experience.returns), size=self.batch)
            errors = self.policy.value(weights, experience.observations[rows]) - experience.returns[rows]
            total = (errors * errors).mean()
            if rounds.step >= self.critic_warm_up * self.updates:
                total = total + self._actor_loss(weights, experience, rows)
            return total - detach(total) - experience.reward

        rounds = OnPolicyBuffer(run, self.policy.name, self.updates, play)
        return Objective(AdamW(self.rate, decay=0), loss, None, rounds.prepare)

    def _play(
        self, weights: Weights, environment: Environment, spread: float, rng: np.random.Generator
    ) -> Work[Experience]:
        steps = []
        for step in range(self.horizon):
            seen = environment.observe().astype(np.float32)
            noise = rng.standard_normal((len(seen), self.policy.actions), np.float32)
            actions = self.policy.act(weights, seen) + spread * noise
            rewards, ended, counted = environment.step(actions.copy())
            counted = np.ones(len(seen), bool) if counted is None else counted
            value = self.policy.value(weights, seen)
            steps.append((seen, actions, noise, value, np.array(rewards), np.array(ended), np.array(counted)))
            yield Progress("Playing", step / self.horizon)
        seen, actions, noise, values, rewards, ended, counted = map(np.stack, zip(*steps, strict=True))
        with_last = np.vstack([values, self.policy.value(weights, environment.observe())])
        gains = estimate_advantages(rewards, with_last, ended, self.discount, self.gae_lambda)[counted]
        returns = gains + values[counted]
        standard = (gains - gains.mean()) / (gains.std() + TINY)
        reward = float(rewards[counted].mean())
        return Experience(seen[counted], actions[counted], noise[counted], standard, returns, spread, reward)

    def _actor_loss(self, weights: Weights, experience: Experience, rows: Array) -> Value:
        """A loss with the clipped objective's gradient: the log likelihood's, times the ratio where that is free."""
        observations, gains = experience.observations[rows], experience.advantages[rows]
        means = self.policy.act(weights, observations)
        noise = (experience.actions[rows] - means) * (1 / experience.spread)
        log_ratio = (experience.noise[rows] ** 2 - noise * noise).sum(axis=1) * 0.5
        ratio = np.exp(detach(log_ratio))
        free = np.where(gains > 0, ratio < 1 + self.clip, ratio > 1 - self.clip)
        loss = (log_ratio * np.where(free, -gains * ratio, 0)).mean()
        return loss + self.penalty(observations, means) if self.penalty else loss


def estimate_advantages(rewards: Array, values: Array, ended: Array, discount: float, gae_lambda: float) -> Array:
    """Generalised advantage estimates for (times, actors). `values` has one time more."""
    found = np.zeros(values.shape, np.float32)
    for time in reversed(range(len(rewards))):
        ahead = values[time + 1] + gae_lambda * found[time + 1]
        found[time] = rewards[time] + discount * np.where(ended[time], 0, ahead) - values[time]
    return found[:-1]
