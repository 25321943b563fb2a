from itertools import islice

import numpy as np
import pytest
from stridepath.core.learn.ppo import PPO, Policy, StepResult, estimate_advantages
from stridepath.core.learn.run import TrainingRun
from stridepath.core.learn.training import train
from stridepath.core.work import ready, run

GRID = ["....G", ".#.#.", "...#.", ".#...", "....."]  # falling into a # ends it, as reaching G does
SIDE = len(GRID)
CELLS = np.array(list("".join(GRID)))
ENDS = CELLS != "."
REWARDS = np.select([CELLS == "G", CELLS == "#"], [1.0, -1.0], -0.02)  # for entering each cell
SLIP = 0.1  # the chance of a move at random
DISCOUNT = 0.95
PLACES = np.stack(np.divmod(np.arange(SIDE**2), SIDE), axis=1)
NEXT = np.clip(PLACES[:, None] + [(0, 1), (1, 0), (0, -1), (-1, 0)], 0, SIDE - 1) @ [SIDE, 1]
POLICY = Policy("grid", SIDE**2, 4, 0, (32,))


class Grid:
    """The largest of four numbers chooses the move."""

    def __init__(self, rng):
        self.rng = rng
        self.cells = self.starts()

    def starts(self):
        return self.rng.choice(np.flatnonzero(~ENDS), 128)

    def observe(self):
        return np.eye(SIDE**2)[self.cells]

    def step(self, actions):
        slips = self.rng.random(len(actions)) < SLIP
        cells = NEXT[self.cells, np.where(slips, self.rng.integers(4, size=len(actions)), actions.argmax(axis=1))]
        self.cells = np.where(ENDS[cells], self.starts(), cells)
        return StepResult(REWARDS[cells], ENDS[cells])


def exact_return(moves=None):
    """From a start at random, by value iteration: of these moves, or of the best."""
    values = np.zeros(SIDE**2)
    for _ in range(300):
        after = (REWARDS + DISCOUNT * values * ~ENDS)[NEXT]
        worth = (1 - SLIP) * after + SLIP * after.mean(axis=1, keepdims=True)
        values = worth.max(axis=1) if moves is None else worth[np.arange(SIDE**2), moves]
    return values[~ENDS].mean()


def begun(steps, seed=0):
    return TrainingRun(
        "grid", "normal", seed, {}, {"Playing": steps}, {}, {}, POLICY.init_weights(np.random.default_rng(seed))
    )


def training(learner):
    ppo = PPO(POLICY, horizon=12, updates=10, batch=256, rate=0.01, discount=DISCOUNT)
    return train(learner, lambda stage: ready(ppo.make_objective(learner, stage, Grid)))


def return_of(learner):
    return exact_return(POLICY.act(learner.weights, np.eye(SIDE**2)).argmax(axis=1))


@pytest.mark.parametrize("seed", [0, 1])
def test_ppo_comes_within_5_percent_of_value_iteration(seed):
    learner = begun(300, seed)
    assert return_of(learner) < 0.5 * exact_return()
    run(training(learner))
    assert return_of(learner) > 0.95 * exact_return()
    assert learner.losses[-1] < learner.losses[0]


@pytest.mark.parametrize("slices", [5, 17, 22, 27, 40])
def test_stopped_at_any_point_it_resumes_exactly(slices):
    whole, stopped = begun(25), begun(25)
    run(training(whole))
    list(islice(training(stopped), slices))
    resumed = TrainingRun.from_bytes(stopped.to_bytes())
    run(training(resumed))
    assert resumed.losses == whole.losses
    assert all(np.array_equal(resumed.weights[name], array) for name, array in whole.weights.items())


def test_a_whole_trace_gives_the_return_up_to_an_end_or_the_critics_guess():
    rewards = np.array([[1.0, 1.0], [2.0, 2.0], [4.0, 4.0]])
    values = np.array([[0.5, 0.5], [3.0, 3.0], [7.0, 7.0], [8.0, 8.0]])
    ended = np.array([[False, False], [False, True], [False, False]])
    returns = estimate_advantages(rewards, values, ended, 0.5, 1.0) + values[:-1]
    assert returns.tolist() == [[4, 2], [6, 2], [8, 8]]
