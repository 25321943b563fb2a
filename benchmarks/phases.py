"""python3 benchmarks/phases.py BVH_FILE ...: each phase engine's motion before planting, with its phase and without.

It needs numpy and pytest, and no Blender. Training is at quick effort.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import conftest  # noqa: F401  (makes the source tree importable)
from making import follow, real_library
from stridepath.core.arrays import to_xy
from stridepath.core.body.anatomy import joint_pair
from stridepath.core.engines.phased.engine import DEEP_PHASE, LOCAL_PHASE, PFNN
from stridepath.core.engines.phased.phases import Phases
from stridepath.core.pose import passes
from stridepath.core.work import ready, run

DOWN = 0.02  # metres above its usual lowest, within which a foot's joint is on the floor

library = real_library(*map(Path, sys.argv[1:]))
body = library.body
passes.PASSES = ()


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


def slides(motion):
    """In cm/s, of the stillest joint of a foot on the floor."""
    feet = motion.positions[:, [joint for leg in body.legs for joint in (leg.ankle, leg.toe or leg.ankle)]]
    down = feet[..., 2] - np.percentile(feet[..., 2], 10, axis=0) < DOWN
    stillest = np.where(down[1:] & down[:-1], np.abs(np.diff(to_xy(feet), axis=0)), np.inf).min(axis=1)
    return 3000 * stillest[np.isfinite(stillest)]


def swing(motion):
    """In cm: the spread of how far one hand is ahead of the other."""
    hands, hips = (
        np.diff(to_xy(motion.positions[:, joint_pair(body.roles, part)]))[:, 0] for part in ("hand", "thigh")
    )
    return 100 * (hands * np.exp(-1j * np.angle(hips))).imag.std()


def show(name, error, motions):
    slide = np.concatenate([slides(motion) for motion in motions])
    figures = [np.median(slide), np.percentile(slide, 80), np.median([swing(motion) for motion in motions])]
    print(f"| {name} | {error} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |", flush=True)


print("| | Off the curve, cm | Slide, median cm/s | Slide, 80th percentile | Arm swing, cm |\n|---|---|---|---|---|")
captured = [clip.frames for clip in library.clips if not (clip.synthesized or clip.mirrored)]
show("The clips", "", [body.pose(*frames.to_world(*frames.track())) for frames in captured])
rows = {engine.name: engine for engine in (PFNN, LOCAL_PHASE, DEEP_PHASE)}
rows["pfnn, no phase"] = without_phase(PFNN)
rows["local_phase or deep_phase, no phase"] = without_phase(LOCAL_PHASE)  # with none, they are one network
for name, engine in rows.items():
    training = run(engine.begin(library, "quick"))
    run(engine.advance(library, training))
    model = run(engine.model(library, training))
    takes = [follow(library, line, engine=engine.name, model=model) for line in ("slalom", "circle", "eight")]
    show(name, f"{np.mean([take.report.path_error_before_cm for take in takes]):.1f}", [take.motion for take in takes])
