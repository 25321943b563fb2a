"""The commands run in this Blender, so that they can be given the engine that trains in a moment."""

import json
import shutil
from dataclasses import replace

import pytest
from enlisting import enlist
from learning import GUESSING, Guessing
from stridepath import api, cli
from stridepath.cli import batch, options, training
from stridepath.core.work import Progress

ENGINE = GUESSING.name
WAITING = Progress("Waiting for another shard to train", 0)


@pytest.fixture(autouse=True)
def steps(monkeypatch, files, folder, tmp_path):
    monkeypatch.chdir(tmp_path)
    shutil.copy(folder / "walk.bvh", tmp_path)
    for option in (options.ENGINE["engine"], options.TRAIN["engine"]):
        monkeypatch.setitem(vars(option), "choices", (*option.choices, ENGINE))
    return enlist(monkeypatch)


def command(words):
    return cli.main([*words.split(), "--quiet"])


def write_job(folder, **body):
    body = body or {"shots": [{"points": f"0,0 {length},0"} for length in (2, 3, 4)]}
    (folder / "job.json").write_text(json.dumps({"clips": "walk.bvh", "engine": ENGINE, "effort": "quick", **body}))


def test_train_writes_a_file_that_needs_no_more_training(files, steps, capsys):
    files.start_afresh()
    assert command("walk --clips walk.bvh --points 0,0;2,0 -o scene.blend") == 0
    assert command(f"train --scene scene.blend --engine {ENGINE} --effort quick -o trained.blend") == 0
    assert "'guessing' is trained at quick effort" in capsys.readouterr().out
    assert command(f"walk --scene trained.blend --engine {ENGINE}") == 0
    assert command(f"train --scene trained.blend --engine {ENGINE} -o same.blend") == 0
    assert len(steps) == 20
    assert command(f"train --scene same.blend --engine {ENGINE} --afresh -o same.blend --overwrite") == 0
    assert len(steps) == 40


def test_another_command_trains_what_it_needs_and_saves_it(files, tmp_path):
    assert command(f"walk --clips walk.bvh --points 0,0;2,0 --engine {ENGINE} --effort quick -o shot.blend") == 0
    files.open(tmp_path / "shot.blend")
    assert api.libraries()[0].trained(ENGINE).effort == "quick"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"--engine {ENGINE}", "Give --output"),
        (f"--engine {ENGINE} -o model.fbx", "must end in one of .blend"),
        ("-o model.blend", "needs --engine"),
        ("--engine graph -o model.blend", "invalid choice"),
    ],
)
def test_train_refuses_before_it_trains(words, message, steps, capsys):
    assert command(f"train --clips walk.bvh {words}") == 1
    assert message in capsys.readouterr().err and not steps


@pytest.mark.parametrize("body", [{}, {"crowd": {"points": "0,0 3,0", "count": 3}}])
def test_a_batch_trains_once_for_all_its_parts_and_shards(body, files, tmp_path, steps):
    write_job(tmp_path, **body)
    for words in ("batch job.json --shard 1/2", "batch job.json --shard 2/2", "gather job.json -o all.blend"):
        assert command(words) == 0
    files.open(tmp_path / "all.blend")
    assert api.libraries()[0].trained(ENGINE) and len(steps) == 20
    assert not list(tmp_path.rglob("*.lock"))


@pytest.mark.parametrize("other_finishes", [True, False])
def test_a_shard_waits_for_one_that_is_training(other_finishes, tmp_path, steps, monkeypatch):
    monkeypatch.setattr(training, "LOOK_EVERY", 0.01)
    monkeypatch.setattr(training, "ABANDONED_AFTER", 0.05)
    write_job(tmp_path)
    assert command("batch job.json --shard 1/3") == 0
    (model,) = tmp_path.rglob("*.model")
    trained, lock = model.read_bytes(), model.rename(model.with_suffix(".lock"))
    work = batch.run("job.json", "2/3")
    assert WAITING in work
    if other_finishes:
        lock.rename(model)
    api.run(work)
    assert len(steps) == (20 if other_finishes else 40)
    assert model.read_bytes() == trained and not lock.exists()


def test_a_training_that_fails_is_not_tried_for_each_shot(tmp_path, monkeypatch, capsys):
    steps = enlist(monkeypatch, replace(GUESSING, method=Guessing(rate=1e9)))
    write_job(tmp_path)
    assert command("batch job.json") == 1
    assert "3 shots failed. Shot 1: Training of the engine 'guessing' diverged" in capsys.readouterr().err
    assert steps.count(0) == 1 and not list((tmp_path / "job parts").iterdir())
