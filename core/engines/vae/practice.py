"""The policy's second lesson, by reward: to keep to paths, sticks and targets, on feet that do not slide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, dot, norm
from ...clips.frames import RATE
from ...learn.poses import hips_and_rotations
from ...learn.ppo import PPO, Outcome
from ...learn.products import product
from ...learn.run import Run
from ...learn.tape import Value
from ...learn.training import Lesson
from ..wishes import Wishes
from .states import State, manners_of
from .trained import Trained

BODIES = 128
HORIZON = 40  # frames
UPDATES = 20
LEARNING_RATE = 4e-4
DISCOUNT = 0.9
TRACE = 0.8
SPREADS = (0.35, 0.25)
CRITIC_FIRST = 4  # rounds
TAUGHT = "taught/"  # among a run's moments, before the name of each of the policy's weights as its first lesson left it
LOYALTY = 0.3  # the cost of a latent's squared distance from the one that was taught
CANDIDATES = 1500  # examples among which each episode's first state is chosen
# Costs of a frame, for a body of adult size.
LAG_COST = 1.5  # for each m/s or radian a second that the root is not moving as wished
ASTRAY_COST = 1.0  # for each metre or radian that it is off its track
SLIP_COST = 2.0  # for each m/s of the stillest foot
ENERGY_COST = 1.0  # for each spread of the poses by which their change changes
MOST_COST = 3.0


@dataclass(frozen=True, eq=False)
class Practice:
    trained: Trained  # whose examples' paths are followed, as well as the courses
    courses: Sequence[Wishes]

    @cached_property
    def wishes(self) -> Wishes:
        return Wishes.joined([self.trained.examples.wishes, *self.courses])

    @cached_property
    def firsts(self) -> Array:
        """The rows of those from which a whole episode can be played."""
        lefts = [self.trained.examples.left, *(np.arange(len(course.turns))[::-1] for course in self.courses)]
        return np.flatnonzero(np.concatenate(lefts) > HORIZON)

    def lesson(self, run: Run, stage: str) -> Lesson:
        policy = self.trained.chooser.policy
        names = [name for name in run.weights if name.startswith(f"{policy.name}.")]
        taught = {name: run.moments.setdefault(TAUGHT + name, run.weights[name].copy()) for name in names}

        def disloyalty(observations: Array, latents: Value) -> Value:
            """Rewards say nothing of how a gait looks, so it must keep near what the examples taught."""
            apart = latents - policy.act(taught, observations)
            return (apart * apart).sum() * (LOYALTY / len(observations))

        ppo = PPO(
            policy,
            HORIZON,
            UPDATES,
            rate=LEARNING_RATE,
            discount=DISCOUNT,
            trace=TRACE,
            spreads=SPREADS,
            critic_first=CRITIC_FIRST,
            penalty=disloyalty,
        )
        return ppo.lesson(run, stage, lambda rng: Episodes(self, rng))


class Episodes:
    """Bodies that each follow a stretch of wishes, from the state of an example that was going much as those do."""

    def __init__(self, practice: Practice, rng: np.random.Generator) -> None:
        self.trained, self.all_wishes = practice.trained, practice.wishes
        self.rows = rng.choice(practice.firsts, BODIES)
        self.leads = rng.choice([-1.0, 1.0], BODIES)
        self.astray, self.askew = np.zeros(BODIES, complex), np.zeros(BODIES)
        self._look_ahead()
        self.state = self._suiting(rng.integers(len(self.trained.examples.left), size=CANDIDATES))
        self.feet = self._feet()

    def observe(self) -> Array:
        return self.trained.observations(self.state, self.wishes, self.leads)

    def step(self, actions: Array) -> Outcome:
        before, feet = self.state, self.feet
        self.state = self.trained.stepped(before, manners_of(self.wishes), actions)
        self.feet = self._feet()
        step, turn = _step_and_turn(self.state.move)
        planned_step, planned_turn = _step_and_turn(self.planned.next_moves())
        self.astray = (self.astray + planned_step * np.exp(1j * self.askew) - step) * np.exp(-1j * turn)
        self.askew = self.askew + planned_turn - turn

        slips = np.abs(step[:, None] + self.feet * np.exp(1j * turn[:, None]) - feet).min(axis=1) * RATE
        running = self.wishes.gaits[:, self.trained.runs].sum(axis=1)
        planted = np.clip(self.state.contacts.max(axis=1), 1 - running, 1)
        costs = (
            LAG_COST * norm(self.state.move - self.wishes.next_moves())
            + ASTRAY_COST * np.hypot(np.abs(self.astray), self.askew)
            + SLIP_COST * slips * planted
            + ENERGY_COST * norm(self.state.change - before.change) / self.trained.code.spread
        )
        self.rows = self.rows + 1
        self._look_ahead()
        return Outcome(-(1 - DISCOUNT) * np.minimum(costs, MOST_COST), np.zeros(BODIES, bool))

    def _look_ahead(self) -> None:
        self.planned = self.all_wishes.at(self.rows)
        self.wishes = self.planned.catching_up(self.astray, self.askew)

    def _suiting(self, rows: Array) -> State:
        offered = self.trained.wished[rows]
        wanted = self.trained.units.wished(self.wishes, self.leads)
        return self.trained.examples.states.pick(
            rows[(dot(offered, offered) - 2 * product(wanted, offered.T)).argmin(1)]
        )

    def _feet(self) -> Array:
        """(bodies, points) complex, for a body of adult size."""
        places = self.trained.foot_points(*hips_and_rotations(self.trained.code.decoded(self.state.code)))
        return places.reshape(BODIES, -1) / self.trained.library.body.scale


def _step_and_turn(moves: Array) -> tuple[Array, Array]:
    return (moves[:, 0] + 1j * moves[:, 1]) / RATE, moves[:, 2] / RATE
