"""Variety, seeds and wandering, with a Motion VAE that has hardly been trained."""

import bpy
import pytest
from stridepath import api
from stridepath.core.engines.vae.engine import VaeTrainer
from stridepath.scene.library import models


@pytest.mark.faults("skid")  # the model has had only a few steps of training
def test_variety_and_seeds_reach_the_engine_and_train_nothing(library, monkeypatch):
    def driven(**options):
        driver = api.driver(library, "vae", **options)
        for _ in range(20):
            driver.step((1, 0))
        return driver.pose().positions.tobytes()

    monkeypatch.setattr(VaeTrainer, "stages", dict.fromkeys(VaeTrainer.stages, 2))
    first = driven()
    trained = models.digest(library.armature, "vae")
    monkeypatch.setattr(VaeTrainer, "begin", None)
    assert len({first, driven(), driven(seed=1), driven(tuning=api.Tuning(variety=1))}) == 3
    assert models.digest(library.armature, "vae") == trained

    settings = bpy.context.scene.stridepath
    settings.library_armature, settings.tuning.variety = library.armature, 0.2
    for chosen, used in (("vae", "vae"), ("matching", "graph")):
        settings.engine = chosen
        bpy.ops.stridepath.wander(seconds=1)
        assert api.take_of(library.armature).report.engine == used


def test_an_engine_that_cannot_wander_is_refused_before_any_training(library):
    with pytest.raises(api.StridepathError, match="Wander with 'graph' or 'vae'"):
        api.wander(library, 2, engine="pfnn")
    assert library.trained("pfnn") is None
