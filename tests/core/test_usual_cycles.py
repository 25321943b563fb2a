"""What networks are drilled in where the clips of one gait differ, and the detail that examples keep."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from making import BODY, library_from, pack, samples, stooped
from stridepath.core.clips.cycles import GaitCycle
from stridepath.core.clips.labels import WALK
from stridepath.core.learn.resampling import SharpCycle, resample_sharply
from stridepath.core.learn.strides import measure_stride
from stridepath.core.learn.training_clips import make_clip_sampler
from stridepath.core.learn.usual_cycles import find_usual_cycle, find_usual_figures
from stridepath.core.motion import quat
from stridepath.core.work import run


def with_still_arms(motion):
    local, arms = BODY.to_local(motion.rotations), BODY.arm_joints("L") + BODY.arm_joints("R")
    local[:, arms] = quat.mean(local[:, arms])
    return BODY.pose(BODY.from_local(local), BODY.hips(motion.positions))


@cache
def varied_walks():
    walk = samples()["walk"].motion
    return library_from({"1": with_still_arms(walk), "2": walk, "3": stooped(walk, 1), "4": stooped(walk, -1)})


def test_the_usual_cycle_swings_its_arms_as_most_walks_do(monkeypatch):
    library = varied_walks()
    still, swinging = (library.clips[n].frames[30:60] for n in (0, 1))
    monkeypatch.setitem(library._cycles, WALK, GaitCycle(still))
    wanted = measure_stride(BODY, swinging).swing
    assert measure_stride(BODY, still).swing < wanted / 2
    assert measure_stride(BODY, find_usual_cycle(library, WALK).frames).swing == pytest.approx(wanted, rel=0.1)


def test_of_two_ways_that_are_as_common_the_livelier_is_usual():
    still, swinging = (measure_stride(BODY, varied_walks().clips[n].frames[30:60]) for n in (0, 1))
    assert find_usual_figures(np.array([still] * 5 + [swinging] * 4)) == swinging
    assert find_usual_figures(np.array([still] * 7 + [swinging] * 2)) == still


def test_a_walk_with_still_arms_is_marked_as_odd():
    library = varied_walks()
    sampler = run(make_clip_sampler(library, [WALK], (), climbs=False))
    still, swinging = (sampler._measure_atypical_posture(library.clips[n].frames, WALK) for n in (0, 1))
    assert still > 0.9 and swinging < 0.1


def test_a_cycle_that_leans_is_brought_towards_the_steady_strides(monkeypatch):
    library = varied_walks()
    upright = library.cycle(WALK).frames
    leaning = replace(upright, rotations=stooped(upright.to_motion(BODY), 5).rotations)
    monkeypatch.setitem(library._cycles, WALK, GaitCycle(leaning))
    leans = [measure_stride(BODY, frames).lean for frames in (upright, find_usual_cycle(library, WALK).frames, leaning)]
    assert abs(leans[1] - leans[0]) < 0.5 * abs(leans[2] - leans[0])


@pytest.mark.parametrize("share", [0.0, 0.3, 0.5])
def test_resampling_keeps_a_quick_ripple(share):
    def ripple(frames):
        return 0.01 * np.sin(2 * np.pi * frames / 4)

    frames, at = pack().frames[:1].hold(40), np.arange(8, 32) + share
    frames = replace(frames, hips=frames.hips + ripple(np.arange(40))[:, None])
    assert resample_sharply(frames, at).hips[:, 2] - frames.hips[0, 2] == pytest.approx(ripple(at), abs=3e-4)


def test_a_sharp_cycle_is_the_same_cycle_whatever_signs_its_quaternions_have():
    cycle, phases = pack().cycle(WALK), np.linspace(0, 1, 77)
    signs = np.random.default_rng(0).choice(np.array([-1, 1], "f4"), (*cycle.frames.rotations.shape[:2], 1))
    sharp = SharpCycle(replace(cycle.frames, rotations=cycle.frames.rotations * signs))
    assert np.degrees(quat.angle(sharp.poses(phases).rotations, cycle.poses(phases).rotations)).max() < 3
