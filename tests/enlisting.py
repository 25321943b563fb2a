"""Puts the engine that trains in a moment among the add-on's own."""

from learning import GUESSING
from stridepath.core.engines import registry
from stridepath.core.learn import training

ENGINES, TAKE_STEP = registry.ENGINES, training._take_step


def enlist(monkeypatch, engine=GUESSING):
    """Returns a list that gets the number of each step of training as it is taken."""
    steps = []

    def take_step(run, *more):
        steps.append(run.step)
        TAKE_STEP(run, *more)

    monkeypatch.setattr(registry, "ENGINES", (*ENGINES, engine))
    monkeypatch.setattr(training, "_take_step", take_step)
    return steps
