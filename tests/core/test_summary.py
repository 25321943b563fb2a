import numpy as np
import pytest
from stridepath.core.learn import summary
from stridepath.core.learn.run import GAIT_FAULTS, TrainingRun


def run_of(losses, stages, scores=(), faults=None):
    facts = {GAIT_FAULTS: faults or {}}
    return TrainingRun(
        "any", "quick", 0, {}, stages, facts, {}, {}, {}, list(losses), dict(zip(stages, scores, strict=False))
    )


@pytest.mark.parametrize(
    ("score", "opening"),
    [
        (0.1, "Good: 100%"),
        (0.25, "Good: 95%"),
        (0.5, "Fair: 70%"),
        (0.9, "Poor: 30%"),
        (5, "Poor: 0%"),
        (None, "Good: No clip"),
    ],
)
def test_the_verdict_compares_the_last_stage_with_its_held_out_clips(score, opening):
    run = run_of([50, 9, 1.2, *[0.2] * 39], {"first": 2, "second": 40}, [9, score])
    assert summary.describe_score(run).startswith(opening)


@pytest.mark.parametrize(
    ("share", "opening"), [(0.798, "Good: 80%"), (0.794, "Fair: 79%"), (0.596, "Fair: 60%"), (0.594, "Poor: 59%")]
)
def test_the_word_goes_with_the_percentage_that_is_shown(share, opening):
    assert summary.describe_score(run_of([2, *[1] * 39], {"only": 40}, [2 - share])).startswith(opening)


@pytest.mark.parametrize(
    ("faults", "opening"),
    [
        ({"walk": [], "run": []}, "Good: all 2 gaits are like their clips. 100%"),
        (
            {"walk": [], "run": ["a", "b", "c"]},
            "Fair: the graph will make 1 of its 2 gaits, since in 'run' it a, b and c.",
        ),
        ({"walk": ["a"]}, "Poor: the graph will make"),
    ],
)
def test_no_score_makes_up_for_a_gait_that_is_unlike_its_clips(faults, opening):
    assert summary.describe_score(run_of([2, *[1] * 39], {"only": 40}, [1], faults)).startswith(opening)


@pytest.mark.parametrize("seed", range(20))
def test_the_curve_falls_as_the_loss_does_and_ends_where_the_run_is(seed):
    rng = np.random.default_rng(seed)
    steps = int(10 ** rng.uniform(0, 4))
    step = rng.integers(steps + 1)
    losses = np.geomspace(2, 0.1, steps)[:step] - rng.choice([0, 1])
    curve = (summary.draw_loss(run_of(losses, {"only": steps})) == summary.CURVE_COLOUR).all(axis=2)
    drawn = step * summary.LOSS_SIZE // steps
    assert curve.any(axis=0).tolist() == [True] * drawn + [False] * (summary.LOSS_SIZE - drawn)
    lowest = curve.argmax(axis=0)[:drawn]
    assert (np.diff(lowest) <= 0).all()
    assert min(step, drawn) < 2 or lowest[0] > lowest[-1]
