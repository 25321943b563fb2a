"""One small denoiser for all the tests that need it to have learned something."""

from functools import cache

from learning import trained
from making import library_from, samples, stooped
from stridepath.core.engines.diffusion.engine import DIFFUSION
from stridepath.core.work import run

STEPS = 220


@cache
def library():
    walk = samples()["walk"].motion
    motions = {"Idle": samples()["idle"].motion, "Walk": walk, "Walk_Old": stooped(walk, 24)}
    return library_from(motions | {"Wave": samples()["wave"].motion})


@cache
def model():
    return run(DIFFUSION.model(library(), trained(DIFFUSION, library(), STEPS)))
