"""Trains the steering: by imitation, then by reward, and last by playing chase against itself.

A gait's speed and turning are among what a policy sees, and it is trained on a wide range of them. So a run depends on
no clip, and serves whatever the library comes to hold.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...arrays import Array
from ...learn.adamw import AdamW
from ...learn.autodiff import Value, Weights
from ...learn.ppo import PPO, OnPolicyBuffer
from ...learn.run import EFFORTS, TrainingRun
from ...learn.training import PREPARING, Objective, train
from ...library.library import MotionLibrary
from ...work import Progress, Work, as_stage, ready
from . import senses
from .arenas import STEP, Arena, Chases, Errands
from .layouts import Layouts, draw_layouts
from .senses import CHASING, GOING
from .teacher import teach_velocities

IMITATING = "Imitating"
PRACTISING = "Practising"
PLAYING = "Playing chase"

ARRIVING = "arriving"  # among a run's facts: the share of agents who do, on floors that it never saw

FLOORS = 280
UNSEEN_FLOORS = 42
ERRAND_SECONDS = 60  # that an agent is given on one of those
WORLDS = 56  # in a round
TRAPPED = 0.3  # the share of agents who start in a trap, where their floor has one
HORIZON = 56  # steps in a round
IMITATION_UPDATES = 80  # steps of the run in a round
IMITATION_BATCH = 256
IMITATION_RATE = 4e-3
TAUGHT = (1.0, 0.15)  # the share of agents that the teacher drives, at first and from half way on
VEERING = 3.0
FUMBLING = 0.15  # the deviation of the noise on their actions, so that they have mistakes to mend


def _veering(observations: Array, means: Value) -> Value:
    """With nothing in the way, a bowed line costs too little time for reward to straighten it, but the eye sees it."""
    return (means[:, 1] ** 2 * observations[:, -1]).mean() * VEERING


PRACTICE = PPO(
    GOING, HORIZON, updates=50, rate=1.5e-3, gae_lambda=0.85, spreads=(0.35, 0.15), critic_warm_up=2, penalty=_veering
)
SELF_PLAY = PPO(CHASING, HORIZON, updates=50, rate=1.3e-3, gae_lambda=0.85, spreads=(0.45, 0.25), critic_warm_up=4)


class SteeringMethod:
    """What is trained and stored as a learned engine's model is."""

    name = "agents"
    stages = {IMITATING: 1280, PRACTISING: 7000, PLAYING: 3000}

    def begin(self, library: MotionLibrary, effort: str = "normal", seed: int = 0) -> Work[TrainingRun]:
        rng = np.random.default_rng(seed)
        stages = {title: round(steps * EFFORTS[effort]) for title, steps in self.stages.items()}
        weights = GOING.init_weights(rng) | CHASING.init_weights(rng)
        return ready(TrainingRun(self.name, effort, seed, {}, stages, {}, {}, weights))

    def advance(self, library: MotionLibrary, run: TrainingRun) -> Work[None]:
        layouts = yield from as_stage(draw_layouts(FLOORS, np.random.default_rng(run.seed)), PREPARING, 0, 1)
        yield from train(run, partial(_make_objective, run, layouts))

    def share_done(self, run: TrainingRun) -> float:
        return run.step / run.steps

    def fits(self, library: MotionLibrary, run: TrainingRun) -> bool:
        return True


STEERING = SteeringMethod()


def verdict(run: TrainingRun) -> str:
    """What a finished run has achieved, in words."""
    return f"{run.facts[ARRIVING]:.0%} of agents arrive with no help, on floors that it never saw"


def _share_arriving(run: TrainingRun) -> Work[float]:
    rng = np.random.default_rng([run.seed, 1])
    errands = Errands((yield from draw_layouts(UNSEEN_FLOORS, rng)), np.arange(UNSEEN_FLOORS), rng)
    return float(np.isfinite((yield from run_errands(errands, going_by(run.weights)))).mean())


def _some_floors(layouts: Layouts, rng: np.random.Generator) -> Array:
    return rng.integers(len(layouts.rooms), size=WORLDS)


def _imitation(run: TrainingRun, layouts: Layouts) -> Objective:
    """DAgger: more and more the policy drives, and the teacher says what it should have done there."""

    def play(weights: Weights, step: int, rng: np.random.Generator) -> Work[tuple[Array, Array]]:
        errands = Errands(layouts, _some_floors(layouts, rng), rng, TRAPPED)
        taught = rng.random(len(errands.going)) < np.interp(step, (0, run.stages[IMITATING] / 2), TAUGHT)
        seen, answers = [], []
        for time in range(HORIZON):
            observations = errands.seen()
            right = senses.to_actions(errands.movers, errands.aims, teach_velocities(errands))
            seen.append(observations[errands.going])
            answers.append(right[errands.going])
            actions = np.where(taught[:, None], right, GOING.act(weights, observations))
            errands.step(actions + FUMBLING * rng.standard_normal(actions.shape))
            yield Progress(IMITATING, time / HORIZON)
        return np.concatenate(seen), np.concatenate(answers)

    def loss(weights: Weights, rng: np.random.Generator) -> Value:
        seen, answers = rounds.played
        rows = rng.integers(len(seen), size=IMITATION_BATCH)
        errors = GOING.act(weights, seen[rows]) - answers[rows]
        return (errors * errors).mean()

    rounds = OnPolicyBuffer(run, GOING.name, IMITATION_UPDATES, play)
    return Objective(AdamW(IMITATION_RATE), loss, None, rounds.prepare)


def _make_objective(run: TrainingRun, layouts: Layouts, stage: str) -> Work[Objective]:
    if stage == IMITATING:
        return _imitation(run, layouts)
    if stage == PRACTISING:
        return PRACTICE.make_objective(
            run, stage, lambda rng: Errands(layouts, _some_floors(layouts, rng), rng, TRAPPED)
        )
    if ARRIVING not in run.facts:
        run.facts[ARRIVING] = yield from _share_arriving(run)
    if run.step == run.steps - run.stages[PLAYING]:
        run.weights |= _extend_to_chases(run.weights)
    old = partial(GOING.act, run.weights)
    return SELF_PLAY.make_objective(run, stage, lambda rng: Chases(layouts, _some_floors(layouts, rng), rng, old))


def _extend_to_chases(weights: dict[str, Array]) -> dict[str, Array]:
    """An actor for chases that does as the one for goals does: it takes no notice yet of what it sees of its rival."""
    carried = {}
    for name, array in weights.items():
        if name.startswith(f"{GOING.name}.actor"):
            own = name.replace(GOING.name, CHASING.name)
            carried[own] = np.zeros_like(weights[own])
            carried[own][: len(array)] = array
    return carried


def going_by(weights: Weights) -> Callable[[Arena], Array]:
    """The steering in which every agent goes for its aim by the policy for goals."""
    return lambda arena: senses.to_velocities(arena.movers, arena.aims, GOING.act(weights, arena.seen()))


def run_errands(errands: Errands, steer: Callable[[Errands], Array]) -> Work[Array]:
    """The seconds that each who has a goal takes to it, or infinity. Those who arrive stay, in the others' way."""
    seconds = np.full(len(errands.going), np.inf)
    for step in range(1, round(ERRAND_SECONDS / STEP) + 1):
        going = errands.going & np.isinf(seconds)
        if not going.any():
            break
        errands.move(steer(errands) * going)
        seconds[going & errands.arrived()] = step * STEP
        yield Progress("Trying it out", step * STEP / ERRAND_SECONDS)
    return seconds[errands.going]
