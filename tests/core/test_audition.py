"""Each gait of a trained model is compared with its clips, and one that is unlike them is left to the graph."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from learning import trained
from making import BODY, driver, follow, model_of, pack, sample_library
from stridepath.core.arrays import Y
from stridepath.core.clips.frames import RATE
from stridepath.core.clips.labels import RUN, WALK
from stridepath.core.engines import learned
from stridepath.core.engines.audition import NO_STRIDES, audition_gaits, list_faults
from stridepath.core.engines.phased.engine import PFNN
from stridepath.core.learn.run import GAIT_FAULTS, TrainingRun
from stridepath.core.learn.summary import describe_score
from stridepath.core.motion import quat
from stridepath.core.request.shorthand import Cue
from stridepath.core.work import run


@pytest.fixture
def judged(monkeypatch):
    monkeypatch.setattr(learned, "audition_gaits", audition_gaits)


@cache
def brief_run():
    return trained(PFNN, pack(), 300)


def model_that_fails(*names):
    stored = deepcopy(brief_run())
    stored.facts[GAIT_FAULTS] = {name: ["leans too far back"] for name in names}
    return run(PFNN.model(pack(), stored))


def turn_joints(frames, joints, degrees):
    rotations = frames.rotations.copy()
    rotations[:, joints] = quat.multiply(quat.about(Y, np.radians(degrees)), rotations[:, joints])
    return replace(frames, rotations=rotations)


def still_joints(frames, joints):
    rotations = frames.rotations.copy()
    rotations[:, joints] = quat.mean(rotations[:, joints])
    return replace(frames, rotations=rotations)


SPOILERS = {
    "leans too far back": lambda frames: turn_joints(frames, BODY.skeleton.subtree(BODY.spine[0]), -15),
    "sinks too low": lambda frames: replace(frames, hips=frames.hips - [0, 0, 0.1]),
    "swings its arms too little": lambda frames: still_joints(frames, BODY.arm_joints("L") + BODY.arm_joints("R")),
    "lifts its feet too little": lambda frames: still_joints(
        frames, [j for leg in BODY.legs for j in (leg.hip, leg.knee)]
    ),
    "steps too slowly": lambda frames: frames.at(np.arange(0, len(frames) - 1, 0.7)),
    "is in the air too little": lambda frames: replace(frames, contacts=lengthen_contacts(frames.contacts)),
    NO_STRIDES: lambda frames: frames.hold(len(frames)),
}


def lengthen_contacts(contacts):
    return np.any([np.roll(contacts, shift, axis=0) for shift in range(-3, 4)], axis=0)


@pytest.mark.parametrize("fault", SPOILERS)
def test_each_way_of_spoiling_a_run_is_named(fault):
    played = pack().cycle(RUN).play(0.1, 4 * RATE)
    assert list_faults(pack(), RUN, played) == []
    assert fault in list_faults(pack(), RUN, SPOILERS[fault](played))


@pytest.mark.parametrize("library", [pack, sample_library])
def test_the_clips_themselves_pass(library):
    faults = run(audition_gaits(library(), model_of(library(), "graph")))
    assert {"walk", "run"} <= faults.keys() and not any(faults.values())


def test_an_untrained_network_is_called_poor_and_the_graph_walks_for_it(judged):
    stored = TrainingRun.from_bytes(trained(PFNN, pack(), 2).to_bytes())
    assert all(stored.facts[GAIT_FAULTS].values()) and describe_score(stored).startswith("Poor: the graph will make")
    report = follow(pack(), [0, 5], engine="pfnn", model=run(PFNN.model(pack(), stored))).report
    assert report.engine_share == 0 and "The graph made 'walk', since" in str(report)


def test_a_stored_run_with_no_verdict_is_judged_when_it_is_played(judged):
    stored = trained(PFNN, pack(), 2)
    del stored.facts[GAIT_FAULTS]
    assert describe_score(stored).startswith("No verdict yet")
    assert WALK in run(PFNN.model(pack(), stored)).shortcomings


@pytest.mark.parametrize("fps", [24, 60])
def test_the_network_keeps_the_gaits_that_it_can_do(fps):
    cues = [Cue(0, wait=1), Cue(12, label="run"), Cue(26, label="walk"), Cue(34, wait=1)]
    result = follow(pack(), [0, 34], engine="pfnn", model=model_that_fails("run"), cues=cues, fps=fps)
    assert "pfnn" not in result.engine[result.label == RUN] and "graph" in result.engine[result.label == RUN]
    assert set(result.engine[(result.distance > 1) & (result.distance < 5)]) == {"pfnn"}
    assert set(result.engine[result.distance > 29]) == {"pfnn"}
    assert sum("The graph made 'run'" in note for note in result.report.notes) == 1


def test_a_take_without_that_gait_is_not_told_of_it():
    report = follow(pack(), [0, 5], engine="pfnn", model=model_that_fails("run")).report
    assert report.engine_share == 1 and "graph" not in str(report) and "along a planned track" in str(report)


def test_a_drive_goes_from_the_network_to_the_graph_and_back():
    steering, is_captured = driver(pack(), "pfnn", (WALK, RUN), model_that_fails("run")), []
    for gait in (WALK, RUN, WALK):
        for _ in range(4 * RATE):
            steering.step(complex(pack().gaits[gait].speed))
        assert steering.frames[-1].label[0] == gait
        is_captured.append(bool(steering.frames[-1].source[0] >= 0))
    assert is_captured == [False, True, False]
