"""The steering is hardly trained here, so agents go nearly straight, and the guard and the route finder do the rest."""

import json
from itertools import islice

import bpy
import numpy as np
import pytest
from staging import ball_slide, box, contents, empty, hips, joints, make_rig
from steering import shrink
from stridepath import api, cli
from stridepath.cli.plans import parse_agent
from stridepath.core.planners.agents import performing
from stridepath.scene.keys import actions
from stridepath.scene.library import models


@pytest.fixture(autouse=True)
def little_training(monkeypatch):
    shrink(monkeypatch)
    bpy.context.scene.property_unset("stridepath_agents")


def test_each_gets_an_ordinary_take_of_one_length_whose_route_can_be_edited(library):
    rig, pillar, goal = make_rig(), box((1.7, -0.2, 0), (2.3, 0.4, 2)), empty(location=(4, 3, 0))
    rig.location = (0, 3, 0)
    takes = api.simulate(library, [api.Agent((0, 0), (4, 0)), api.Agent(rig, goal)], pillar, 7, frame_start=11)
    assert [(take.frame_start, take.frame_end) for take in takes] == [(11, 221)] * 2
    assert [take.armature.name for take in takes] == ["Agent 1", rig.name]
    body = joints(takes[0])
    assert abs(hips(body)[-1] - 4) < 0.15 and ball_slide(body) < 0.5
    assert np.abs(body[..., :2] - (2, 0.1)).max(axis=-1).min() > 0.3

    curve = api.route_curve(rig)
    curve.location.y += 1
    again = api.redo_walker(library, rig, curve)
    assert np.allclose(again.track[-1, :2], (4, 4), atol=0.15) and again.frame_end == 221
    assert not any("hide" in fcurve.data_path for fcurve in actions.curves(again.action, rig))


def test_bodies_that_would_touch_are_planned_further_apart(library, monkeypatch):
    monkeypatch.setattr(performing, "FROM_PEOPLE", -0.15)
    takes = api.simulate(library, [api.Agent((0, 0), (3, 0)), api.Agent((3, 0))], seconds=4)
    one, other = map(joints, takes)
    assert np.linalg.norm(one[:, :, None] - other[:, None], axis=-1).min() > 0.06
    assert np.abs(hips(one) - hips(other)).min() > 0.35


def test_mistakes_are_refused_before_any_training(library):
    agent, pillar, rig = api.Agent((0, 0), (3, 0)), box((5, 5, 0), (7, 7, 1)), make_rig()
    floor = box((-1, -1, -1), (1, 1, 0))
    before = contents()
    for agents, options, message in (
        ([], {}, "from 1 to 200"),
        ([(0, 0)], {}, "api.Agent"),
        ([api.Agent((0, np.nan))], {}, r"start of agents\[0\]"),
        ([api.Agent((0, 0), "door")], {}, r"goal of agents\[0\]"),
        ([agent, api.Agent((0, 2), (1, 1), flee=0)], {}, "one thing"),
        ([agent, api.Agent((0, 2), chase=2)], {}, "from 0 to 1"),
        ([api.Agent((0, 2), chase=0)], {}, "itself"),
        ([api.Agent(rig), api.Agent(rig)], {}, "two of the agents"),
        ([api.Agent((0, 0), (3, 0), label="swim")], {}, "swim"),
        ([agent], {"seconds": 0}, "`seconds`"),
        ([agent], {"obstacles": "pillar"}, "obstacle"),
        ([agent], {"ground": floor}, "nowhere under or over the goal"),
        ([api.Agent((6, 6), (0, 0))], {"obstacles": pillar, "seconds": 1}, "inside an obstacle"),
    ):
        with pytest.raises(api.StridepathError, match=message):
            api.simulate(library, agents, **options)
    assert contents() == before and library.trained("agents") is None


def test_the_sidebars_agents_and_their_training_are_saved_for_the_command_line(library, files, tmp_path, capsys):
    work = library.train.work("agents")
    list(islice((0 for progress in work if progress.share > 0.2 and "Practising" in progress.stage), 1))
    work.close()
    assert 0 < models.load_runs(library.armature, "agents").stopped.step < 6
    bpy.context.scene.stridepath.library_armature = library.armature
    bpy.ops.stridepath.train_steering(resume=True)
    digest = models.digest(library.armature, "agents")
    library.clips["walk veer 30"].enabled = False
    assert library.train("agents").changed_clips == [] and "agents arrive" in library.trained("agents").verdict

    bpy.ops.object.select_all(action="DESELECT")
    for _ in range(2):
        bpy.ops.stridepath.add_agent()
    settings = bpy.context.scene.stridepath_agents
    settings.seconds, settings.agents[1].wants = 2, "FLEE"
    assert not bpy.ops.stridepath.simulate.poll()
    settings.agents[1].rival = settings.agents[0].start
    path = files.save("agents.blend")
    bpy.ops.stridepath.simulate()
    assert "'Agent 1' does not arrive" in settings.failures

    report = tmp_path / "report.json"
    assert cli.main(["simulate", "--scene", str(path), "--report", str(report), "--quiet"]) == 0
    assert "'Agent 1' does not arrive" in capsys.readouterr().out
    assert [take["frames"] for take in json.loads(report.read_text())["takes"]] == [61, 61]
    assert models.digest(api.libraries()[0].armature, "agents") == digest
    assert parse_agent("start=-1.5,2, Goal = Goal 1") == api.Agent([-1.5, 2], bpy.data.objects["Goal 1"])
    assert cli.main(["simulate", "--scene", str(path), "--agent", "start=0:0,goal=Goal 1,run=1"]) == 1
    assert "unknown key 'run'" in capsys.readouterr().err


def test_a_crowds_shards_share_one_training_of_its_steering(folder, files, tmp_path):
    crowd = {"points": ["0,0 3,0"], "count": 1, "steering": "learned"}
    (tmp_path / "job.json").write_text(json.dumps({"clips": str(folder / "walk.bvh"), "crowd": crowd}))
    assert cli.main(["batch", str(tmp_path / "job.json"), "--quiet"]) == 0
    assert len(list(tmp_path.rglob("agents-*.model"))) == 1


def test_an_agent_goes_round_a_character_who_stands_in_its_way(library):
    stander = make_rig()
    stander.location = (2.5, 0, 0)
    stander.keyframe_insert("location", frame=1)
    (take,) = api.simulate(library, [api.Agent((0, 0), (5, 0))], seconds=8)
    track = hips(joints(take))
    assert np.abs(track - 2.5).min() > 0.5 and abs(track[-1] - 5) < 0.2
