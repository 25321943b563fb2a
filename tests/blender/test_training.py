import base64
import struct
from copy import deepcopy
from dataclasses import replace

import bpy
import numpy as np
import pytest
from enlisting import enlist
from learning import GUESSING, Guessing
from saving import brought, overridden, second_scene, select_only
from staging import assert_follows, contents, make_rig
from stridepath import api
from stridepath.core.engines import learned
from stridepath.core.engines.audition import audition_gaits
from stridepath.core.engines.matching.engine import MATCHING
from stridepath.core.engines.phased.engine import PfnnTrainer
from stridepath.core.learn import periodic
from stridepath.core.learn.run import GAIT_FAULTS, VERSION
from stridepath.scene.library import engines, models, training

ENGINE = GUESSING.name


@pytest.fixture(autouse=True)
def steps(monkeypatch):
    """Grows by one for each step of training."""
    return enlist(monkeypatch)


@pytest.fixture
def small(folder):
    return api.import_clips(folder / "walk.bvh")


def line():
    return api.create_curve([(0, 0), (2, 0)])


def stop(work, after=30):
    while not (training.under_way and training.under_way[0].run.step >= after):
        next(work)
    work.close()


def stale(take):
    return [note for note in take.report.notes if "trained before" in note]


def push():
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message="Step")


def test_training_is_done_once_for_each_effort(library, steps):
    assert library.trained(ENGINE) is None
    trained = library.train(ENGINE, "quick")
    assert (trained.effort, len(trained.losses), len(steps)) == ("quick", 20, 20)
    assert library.train(ENGINE).effort == "normal"
    assert library.train(ENGINE, effort="quick") == library.trained(ENGINE)
    assert len(steps) == 20 + 80
    library.forget(ENGINE)
    assert library.trained(ENGINE) is None


@pytest.mark.parametrize(
    "use",
    [
        lambda library: api.follow_curve(library, line(), engine=ENGINE),
        lambda library: api.driver(library, ENGINE),
        lambda library: api.crowd(library, [line()], count=2, engine=ENGINE),
    ],
)
def test_whatever_needs_a_model_trains_it_at_the_librarys_effort(use, library, steps):
    library.settings.effort = "quick"
    for _ in range(2):
        use(library)
    assert len(steps) == 20 and library.trained(ENGINE).effort == "quick"


def test_matching_lacks_phases_only_until_it_has_learned_them(small, monkeypatch):
    monkeypatch.setattr(periodic, "STEPS", 2)
    built, tuning = api.run(small.built()), api.Tuning(phase=1)
    assert engines.lacks_phases(built, MATCHING, tuning) and not engines.lacks_phases(built, MATCHING, api.Tuning())
    api.follow_curve(small, line(), engine="matching", tuning=tuning)
    assert not engines.lacks_phases(built, MATCHING, tuning)


def test_walkers_carry_no_model(library):
    (take,) = api.crowd(library, [line()], count=1, engine=ENGINE)
    assert not take.armature.stridepath.library.models


@pytest.mark.versions
def test_a_stopped_run_goes_on_after_reopening_to_the_same_model(small, files, steps):
    whole = small.train(ENGINE)
    small.forget(ENGINE)
    stop(small.train.work(ENGINE))
    assert small.trained(ENGINE) is None
    files.reopen()
    steps.clear()
    (library,) = api.libraries()
    assert library.train(ENGINE) == whole and len(steps) == 50
    assert [record.name for record in library.settings.models if record.data] == [ENGINE]


def test_saving_in_the_middle_of_training_keeps_the_run_so_far(small, files):
    work = small.train.work(ENGINE)
    while not (training.under_way and training.under_way[0].run.step == 25):
        next(work)
    path = files.save("middle.blend")
    api.run(work)
    files.open(path)
    assert models.load_runs(bpy.data.objects["Mocap"], ENGINE).stopped.step == 25


def test_the_old_model_serves_until_a_new_one_is_finished(small, steps):
    quick = small.train(ENGINE, "quick")
    stop(small.train.work(ENGINE, "thorough"))
    api.follow_curve(small, line(), engine=ENGINE)
    assert small.trained(ENGINE) == quick and len(steps) == 20 + 30


def test_a_stopped_run_begins_again_if_clips_have_changed(small, steps):
    stop(small.train.work(ENGINE))
    small.clips["walk"].start = 5
    assert small.train(ENGINE).changed_clips == [] and len(steps) == 30 + 80


def test_with_changed_clips_the_model_is_used_and_the_report_says_so(library, steps):
    first = api.follow_curve(library, line(), engine=ENGINE)
    assert not stale(first)
    library.clips["walk veer 30"].enabled = False
    library.clips["walk"].start = 5
    driver = api.driver(library, ENGINE)
    driver.step((1, 0))
    longer = api.create_curve([(0, 0), (6, 0)])
    takes = [
        api.follow_curve(library, longer, engine=ENGINE, lock=(10, first.frame_end - 5)),
        driver.bake(),
        *api.crowd(library, [line()], count=1, engine=ENGINE),
    ]
    for take in takes:
        (note,) = stale(take)
        assert "walk, walk veer 30" in note
    assert library.trained(ENGINE).changed_clips == ["walk", "walk veer 30"] and len(steps) == 80
    library.train(ENGINE)
    assert not stale(api.follow_curve(library, line(), engine=ENGINE))


@pytest.mark.parametrize("how", ["append", "link", pytest.param("override", marks=pytest.mark.versions)])
def test_a_model_comes_with_its_armature(how, small, files, steps):
    trained = small.train(ENGINE)
    brought(files.put_away(), "Mocap", how)
    bpy.data.scenes.remove(second_scene())
    files.reopen()
    (library,) = api.libraries()
    curve = line()
    assert_follows(api.follow_curve(library, curve, make_rig(), engine=ENGINE), curve)
    assert library.train(ENGINE) == trained and len(steps) == 80


def test_an_override_keeps_its_own_training_and_forgetting(small, files):
    small.train(ENGINE, "quick")
    api.Library(brought(files.put_away(), "Mocap", "override")).train(ENGINE)
    files.reopen()
    assert api.libraries()[0].trained(ENGINE).effort == "normal"
    api.libraries()[0].forget(ENGINE)
    files.reopen()
    assert api.libraries()[0].trained(ENGINE) is None


def test_a_linked_library_is_trained_in_the_file_that_links_it(small, files, steps):
    small.train(ENGINE, "quick")
    stop(small.train.work(ENGINE))
    library = api.Library(brought(files.put_away(), "Mocap", "link"))
    with pytest.raises(api.StridepathError, match="'Mocap' is linked"):
        library.forget(ENGINE)
    library.train(ENGINE)
    files.reopen()
    (library,) = api.libraries()
    assert library.trained(ENGINE).effort == "normal" and len(steps) == 20 + 80
    assert models.load_runs(library.armature, ENGINE).stopped is None
    library = api.Library(overridden(library.armature))
    assert library.trained(ENGINE).effort == "normal"
    library.forget(ENGINE)
    assert library.trained(ENGINE) is None


def test_a_duplicate_has_a_model_of_its_own(small):
    trained = small.train(ENGINE, "quick")
    select_only(small.armature)
    bpy.ops.object.duplicate()
    twin = api.Library(bpy.context.object)
    assert twin.trained(ENGINE) == trained
    twin.train(ENGINE)
    assert small.trained(ENGINE) == trained
    small.forget(ENGINE)
    assert twin.trained(ENGINE).effort == "normal"


@pytest.mark.parametrize("is_linked", [False, True])
def test_undo_takes_back_forgetting_but_not_training(is_linked, small, files):
    if is_linked:
        brought(files.put_away(), "Mocap", "link")
    else:
        files.reopen()
    for _ in range(3):
        line()
        push()
    trained = api.libraries()[0].train(ENGINE)
    for step in (bpy.ops.ed.undo, bpy.ops.ed.undo, bpy.ops.ed.redo):
        step()
        assert api.libraries()[0].trained(ENGINE) == trained
    push()
    api.libraries()[0].forget(ENGINE)
    push()
    bpy.ops.ed.undo()
    assert api.libraries()[0].trained(ENGINE) == trained
    bpy.ops.ed.redo()
    assert api.libraries()[0].trained(ENGINE) is None


def later(data):
    return base64.b64encode(data[:16] + struct.pack("<I", VERSION + 1) + data[20:]).decode()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (later, "from a later Stridepath"),
        (lambda data: base64.b64encode(data[:-9]).decode(), "is damaged"),
        (lambda data: "é", "is damaged"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_and_kept(spoil, message, small, files):
    small.train(ENGINE, "quick")
    record = small.settings.models[ENGINE]
    record.data = spoiled = spoil(base64.b64decode(record.data))
    files.reopen()
    (library,), curve = api.libraries(), line()
    before = contents()
    for use in (lambda: api.follow_curve(library, curve, engine=ENGINE), lambda: library.train(ENGINE)):
        with pytest.raises(api.StridepathError, match=f"'guessing' on 'Mocap'.*{message}.*Forget"):
            use()
    assert contents() == before and library.settings.models[ENGINE].data == spoiled
    library.forget(ENGINE)
    assert library.train(ENGINE).effort == "normal"


def test_failed_training_changes_nothing(small, monkeypatch):
    quick, curve = small.train(ENGINE, "quick"), line()
    enlist(monkeypatch, replace(GUESSING, method=Guessing(rate=1e9)))
    with pytest.raises(api.StridepathError, match="diverged"):
        small.train(ENGINE)
    assert small.trained(ENGINE) == quick and small.settings.effort == "quick"
    small.forget(ENGINE)
    before = contents()
    with pytest.raises(api.StridepathError, match="diverged"):
        api.follow_curve(small, curve, engine=ENGINE)
    small.clips["walk"].end = 55
    with pytest.raises(api.StridepathError, match="needs at least 2 s"):
        api.follow_curve(small, curve, engine=ENGINE)
    assert contents() == before and not any(models.load_runs(small.armature, ENGINE)) and not training.under_way


def test_deleting_the_armature_while_it_trains(small):
    work = small.train.work(ENGINE)
    while not training.under_way:
        next(work)
    bpy.data.objects.remove(small.armature)
    with pytest.raises(api.StridepathError, match="deleted"):
        api.run(work)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("graph",), "needs no training"),
        ((None,), "engine must be one of"),
        ((ENGINE, "fast"), "effort must be one of quick, normal, thorough"),
        ((ENGINE, np.zeros(2)), "effort must be one of"),
        ((), "Library.train was called wrongly"),
    ],
)
def test_mistakes(arguments, message, small):
    with pytest.raises(api.StridepathError, match=message):
        small.train(*arguments)


def test_a_gait_that_a_model_cannot_do_is_named_and_made_by_the_graph(small, monkeypatch):
    monkeypatch.setattr(PfnnTrainer, "stages", dict.fromkeys(PfnnTrainer.stages, 2))
    monkeypatch.setattr(learned, "audition_gaits", audition_gaits)
    trained = small.train("pfnn")
    assert trained.verdict.startswith("Poor") and trained.gait_faults["walk"]
    driver = api.driver(small, "pfnn")
    for _ in range(60):
        driver.step((1, 0))
    followed, driven = api.follow_curve(small, line(), engine="pfnn").report, driver.bake().report
    for report in (followed, driven):
        assert report.engine_share == 0 and any("The graph made 'walk'" in note for note in report.notes)


def test_a_model_with_no_verdict_gets_one_without_training(small, steps):
    small.train(ENGINE)
    earlier = deepcopy(models.load_finished_run(small.armature, ENGINE))
    del earlier.facts[GAIT_FAULTS]
    models.store(small.armature, earlier)
    count = len(steps)
    assert small.trained(ENGINE).verdict.startswith("No verdict")
    assert not small.train(ENGINE).verdict.startswith("No verdict") and len(steps) == count
