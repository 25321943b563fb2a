"""A learned engine that trains in a moment, and real ones trained for only a few steps."""

from dataclasses import replace

import numpy as np
from stridepath.core.engines.contract import Store
from stridepath.core.engines.learned import InitialModel, LearnedEngine, Trainer
from stridepath.core.engines.registry import find_engine
from stridepath.core.learn.adamw import AdamW
from stridepath.core.learn.clips import choose_held_out_clips
from stridepath.core.learn.layers import Dense
from stridepath.core.learn.training import Objective
from stridepath.core.work import ready, run


class Guessing(Trainer):
    """Learns to tell speed from a pose, and then height. It leaves the moving to the graph."""

    stages = {"Learning speed": 40, "Learning height": 40}

    def __init__(self, rate=0.02):
        self.rate = rate

    def begin(self, library, rng):
        weights = {
            name: array for stage in self.stages for name, array in _layer(library, stage).init_weights(rng).items()
        }
        return ready(InitialModel({"held_out": choose_held_out_clips(library, rng)}, {}, weights))

    def make_objective(self, library, run, stage):
        poses = library.points.reshape(len(library), -1)
        answers = library.speed if stage == "Learning speed" else library.frames.hips[:, 2]
        held = np.array([clip.name in run.facts["held_out"] for clip in library.clips])[library.clip_of]

        def loss_on(frames):
            def loss(weights, rng):
                batch = rng.choice(frames, 32)
                return ((_layer(library, stage)(weights, poses[batch]) - answers[batch, None]) ** 2).mean()

            return loss if len(frames) else None

        return ready(Objective(AdamW(self.rate), loss_on(np.flatnonzero(~held)), loss_on(np.flatnonzero(held))))

    def model(self, library, run):
        graph = find_engine("graph")
        return graph.prepare(library, graph.Settings(), Store())


def _layer(library, stage):
    return Dense(stage, library.points[0].size, 1)


GUESSING = LearnedEngine.of("guessing", "Guessing", "Learns a little, and moves as the graph does", Guessing())


def trained(engine, library, steps=None, seed=0):
    """A finished run. With `steps`, each stage takes that many."""
    begun = run(engine.begin(library, seed=seed))
    if steps:
        begun = replace(begun, stages=dict.fromkeys(begun.stages, steps))
    run(engine.advance(library, begun))
    return begun
