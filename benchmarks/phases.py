"""python3 benchmarks/phases.py BVH_FILE ...: each phase engine's motion before planting, with its phase and without.

It needs numpy and pytest, and no Blender. Training is at quick effort.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from own_motion import measure_slides, print_head, print_row, travel

# isort: split
from making import real_library
from stridepath.core.engines.phased.engine import DEEP_PHASE, LOCAL_PHASE, PFNN
from stridepath.core.engines.phased.phases import Phases
from stridepath.core.work import ready, run

library = real_library(*map(Path, sys.argv[1:]))


def without_phase(engine):
    class Phaseless(type(engine.method)):
        def phases(self, library, run, frames):
            return ready(Phases(*np.zeros((3, len(frames), self.channels))))

        def model(self, library, run):
            model = yield from super().model(library, run)
            predictor = model.trained.predictor
            network = predictor.network
            vars(predictor)["network"] = lambda weights, inputs, angles, _: network(weights, inputs, *[0 * angles] * 2)
            return model

    return replace(engine, method=Phaseless())


print_head("", "Slide, median cm/s", "Slide, 80th percentile")
rows = {engine.name: engine for engine in (PFNN, LOCAL_PHASE, DEEP_PHASE)}
rows["pfnn, no phase"] = without_phase(PFNN)
rows["local_phase or deep_phase, no phase"] = without_phase(LOCAL_PHASE)  # with none, they are one network
for name, engine in rows.items():
    training = run(engine.begin(library, "quick"))
    run(engine.advance(library, training))
    model = run(engine.method.model(library, training))
    walks = [travel(library, model, line, library.find_gait(None)) for line in ("slalom", "circle", "eight")]
    slides = np.concatenate([measure_slides(library.body, frames) for frames in walks])
    print_row(name, *(f"{figure:.1f}" for figure in np.percentile(slides, (50, 80))))
