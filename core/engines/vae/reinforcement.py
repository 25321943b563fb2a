"""The policy's reinforcement stage: rewards for keeping to paths, sticks and targets, on feet that do not slide."""

from functools import partial

import numpy as np

from ...arrays import Array, concatenate_rows, dot, norm
from ...clips.frames import RATE
from ...learn.autodiff import Value
from ...learn.poses import split_pose
from ...learn.ppo import PPO, StepResult
from ...learn.products import product
from ...learn.training import Objective
from ...work import Work
from ..trajectory_features import TrajectoryFeatures
from .states import FrameState, gait_features
from .tasks import draw_task_trajectories
from .trained import TrainedVae

BODIES = 128
HORIZON = 40  # frames
UPDATES = 20
LEARNING_RATE = 4e-4
DISCOUNT = 0.9
GAE_LAMBDA = 0.8
SPREADS = (0.35, 0.25)
CRITIC_WARM_UP = 4  # rounds
TAUGHT = "taught/"  # among a run's moments, before the name of each of the policy's weights as imitation left it
IMITATION_WEIGHT = 0.3  # the cost of a latent's squared distance from the one that was taught
CANDIDATES = 1500  # examples among which each episode's first state is chosen
# Costs of a frame, for a body of adult size.
LAG_COST = 1.5  # for each m/s or radian a second that the root is not moving as desired
ASTRAY_COST = 1.0  # for each metre or radian that it is off its track
SLIP_COST = 2.0  # for each m/s of the stillest foot
ENERGY_COST = 1.0  # for each spread of the poses by which their change changes
MOST_COST = 3.0


def make_practice_objective(trained: TrainedVae, stage: str) -> Work[Objective]:
    """Makes the objective of following the examples' paths, and as many frames of random tasks."""
    run, policy, examples = trained.run, trained.policy, trained.examples
    tasks = yield from draw_task_trajectories(trained, len(examples.left), np.random.default_rng(run.seed))
    trajectory = concatenate_rows([examples.trajectory, *tasks])
    left = np.concatenate([examples.left, *(np.arange(len(task.turns))[::-1] for task in tasks)])
    names = [name for name in run.weights if name.startswith(f"{policy.name}.")]
    taught = {name: run.moments.setdefault(TAUGHT + name, run.weights[name].copy()) for name in names}

    def imitation_penalty(observations: Array, latents: Value) -> Value:
        """Keeps the policy near what imitation taught it, since rewards say nothing of how a gait looks."""
        apart = latents - policy.act(taught, observations)
        return (apart * apart).sum() * (IMITATION_WEIGHT / len(observations))

    ppo = PPO(
        policy,
        HORIZON,
        UPDATES,
        rate=LEARNING_RATE,
        discount=DISCOUNT,
        gae_lambda=GAE_LAMBDA,
        spreads=SPREADS,
        critic_warm_up=CRITIC_WARM_UP,
        penalty=imitation_penalty,
    )
    return ppo.make_objective(run, stage, partial(TrackingEnvironment, trained, trajectory, left))


class TrackingEnvironment:
    """Bodies that each follow a stretch of trajectory, from the state of an example that was going much that way."""

    def __init__(self, trained: TrainedVae, paths: TrajectoryFeatures, left: Array, rng: np.random.Generator) -> None:
        """`left` has the frames that follow each row of `paths` in its piece."""
        self.trained, self.paths = trained, paths
        self.rows = rng.choice(np.flatnonzero(left > HORIZON), BODIES)
        self.leads = rng.choice([-1.0, 1.0], BODIES)
        self.astray, self.askew = np.zeros(BODIES, complex), np.zeros(BODIES)
        self._look_ahead()
        self.state = self._choose_first_states(rng.integers(len(self.trained.examples.left), size=CANDIDATES))
        self.feet = self._feet()

    def observe(self) -> Array:
        return self.trained.observations(self.state, self.trajectory, self.leads)

    def step(self, actions: Array) -> StepResult:
        before, feet = self.state, self.feet
        self.state = self.trained.step(before, gait_features(self.trajectory), actions)
        self.feet = self._feet()
        step, turn = _step_and_turn(self.state.move)
        planned_step, planned_turn = _step_and_turn(self.planned.next_moves())
        self.astray = (self.astray + planned_step * np.exp(1j * self.askew) - step) * np.exp(-1j * turn)
        self.askew = self.askew + planned_turn - turn

        slips = np.abs(step[:, None] + self.feet * np.exp(1j * turn[:, None]) - feet).min(axis=1) * RATE
        running = self.trajectory.gaits[:, self.trained.runs].sum(axis=1)
        planted = np.clip(self.state.contacts.max(axis=1), 1 - running, 1)
        costs = (
            LAG_COST * norm(self.state.move - self.trajectory.next_moves())
            + ASTRAY_COST * np.hypot(np.abs(self.astray), self.askew)
            + SLIP_COST * slips * planted
            + ENERGY_COST * norm(self.state.change - before.change) / self.trained.code.spread
        )
        self.rows = self.rows + 1
        self._look_ahead()
        return StepResult(-(1 - DISCOUNT) * np.minimum(costs, MOST_COST), np.zeros(BODIES, bool))

    def _look_ahead(self) -> None:
        self.planned = self.paths.at(self.rows)
        self.trajectory = self.planned.correct_drift(self.astray, self.askew)

    def _choose_first_states(self, rows: Array) -> FrameState:
        offered = self.trained.example_inputs[rows]
        wanted = self.trained.units.trajectory_inputs(self.trajectory, self.leads)
        nearest = (dot(offered, offered) - 2 * product(wanted, offered.T)).argmin(axis=1)
        return self.trained.examples.states.pick(rows[nearest])

    def _feet(self) -> Array:
        """The (bodies, points) heels and balls, as complex places in the root's space, for a body of adult size."""
        places = self.trained.foot_points(*split_pose(self.trained.code.decode(self.state.code)))
        return places.reshape(BODIES, -1) / self.trained.library.body.scale


def _step_and_turn(moves: Array) -> tuple[Array, Array]:
    return (moves[:, 0] + 1j * moves[:, 1]) / RATE, moves[:, 2] / RATE
