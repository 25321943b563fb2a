"""Random scenes and requests, each compared with what Blender plays. STRIDEPATH_SOAK sets how many."""

import os

import bpy
import numpy as np
import pytest
from staging import animate, assert_plays, empty, every_head, keys_of, make_rig, push_down
from stridepath import api

SEEDS = range(int(os.environ.get("STRIDEPATH_SOAK", "12")))
MODES = ("XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE")
STARTS = (1, 1, 60, 150, 300)


def pick(rng, options):
    return options[rng.integers(len(options))]


def two_keys(rng, make):
    first = int(pick(rng, (-20, 1, 1, 40, 220)))
    return {first: make(), first + int(rng.integers(20, 90)): make()}


def add_parent(rng, rig, unit):
    parent = empty(location=rng.normal(size=3) / unit, parent=rig.parent)
    rig.parent = parent
    if rng.random() < 0.7:
        animate(parent, "location", two_keys(rng, lambda: rng.normal(size=3) / unit))
    if rng.random() < 0.5:
        animate(parent, "rotation_euler", two_keys(rng, lambda: (0, 0, rng.uniform(-4, 4))))
    if rng.random() < 0.3:
        animate(parent, "scale", two_keys(rng, lambda: [rng.uniform(0.9, 1.1)] * 3))


def add_deltas(rng, rig, unit):
    rig.delta_location, rig.delta_rotation_euler.z = rng.normal(size=3) / unit, rng.uniform(-3, 3)


def pose_a_bone(rng, rig, _unit):
    pick(rng, rig.pose.bones).rotation_quaternion = rng.normal(size=4)


def add_action(rng, rig, unit):
    if rig.animation_data and rig.animation_data.action:
        push_down(rig)
    if rng.random() < 0.5:
        animate(rig, pick(rng, ("location", "delta_location")), two_keys(rng, lambda: rng.normal(size=3) / unit))
    animate(pick(rng, rig.pose.bones), "rotation_quaternion", two_keys(rng, lambda: rng.normal(size=4)))
    animate(rig.pose.bones["root"], "location", two_keys(rng, lambda: rng.normal(size=3)))


def add_strip(rng, rig, unit):
    add_action(rng, rig, unit)
    track = push_down(rig)
    track.mute = bool(rng.random() < 0.15)
    track.strips[0].blend_type = pick(rng, ("REPLACE", "COMBINE"))
    track.strips[0].extrapolation = pick(rng, ("HOLD", "HOLD_FORWARD", "NOTHING"))


def set_blending(rng, rig, _unit):
    data = rig.animation_data or rig.animation_data_create()
    data.action_blend_type = pick(rng, ("REPLACE", "COMBINE"))
    data.action_influence = pick(rng, (1, 0.4))
    data.action_extrapolation = pick(rng, ("HOLD", "HOLD_FORWARD", "NOTHING"))


CHANGES = (add_parent, add_deltas, pose_a_bone, add_action, add_action, add_strip, add_strip, set_blending)


def make_take(rng, library, rig, start):
    output = api.Output(pick(rng, ("root", "hips", "object")), pick(rng, (0, 0, 0.02)), nla=bool(rng.random() < 0.25))
    kind = pick(rng, ("curve", "curve", "far curve", "wander", "join", "drive"))
    if kind == "wander":
        return api.wander(library, 2, target=rig, frame_start=start, output=output)
    if kind == "join":
        return api.join_clips(library, "walk", "walk veer 30", rig, frame_start=start, output=output)
    if kind == "drive":
        driver = api.driver(library, target=rig, frame_start=start)
        for _ in range(60):
            driver.step((1, 0.5))
        return driver.bake(start, output)
    ends = rng.normal(size=2) + np.array([(0, 0), (2.5, 1)]) + (800 if kind == "far curve" else 0)
    return api.follow_curve(library, api.create_curve(ends), rig, frame_start=start, output=output)


def settings_of(rig):
    data = rig.animation_data or rig.animation_data_create()
    return rig.parent, rig.rotation_mode, data.action_blend_type, data.action_influence, data.action_extrapolation


def session(seed, library, unit, playhead):
    """Makes a scene and some takes in it, checking each. Returns all that was seen."""
    rng = np.random.default_rng(seed)
    rig = make_rig(size=1 / unit, root=True, seed=seed)
    rig.rotation_euler.z, rig.rotation_mode = rng.uniform(-3, 3), pick(rng, MODES)
    for _ in range(rng.integers(1, 6)):
        pick(rng, CHANGES)(rng, rig, unit)
    takes, seen = [], []
    for _ in range(3):
        start = pick(rng, STARTS)
        replaces = any(take.frame_start >= start for take in takes)  # and with it, the pose that it held before
        earlier = np.arange(1, start, 7)
        before, settings = every_head(rig, earlier), settings_of(rig)
        keys = {action.name: keys_of(action) for action in bpy.data.actions if action.name.startswith(rig.name)}
        data = rig.animation_data
        is_plain = not data.action and all(track.mute for track in data.nla_tracks) and np.all(before == before[:1])
        bpy.context.scene.frame_set(playhead)
        take = make_take(rng, library, rig, start)
        seen.append(assert_plays(take, unit))
        if not replaces and not is_plain:  # a lone action holds its first pose before it starts
            assert np.abs(every_head(rig, earlier) - before).max(initial=0) * unit < 1e-3
        takes = [other for other in takes if other.frame_end < start or other.frame_start > take.frame_end]
        for other in takes:
            assert_plays(other, unit)
        assert settings_of(rig) == settings
        assert all(keys_of(bpy.data.actions[name]) == keys[name] and bpy.data.actions[name].users for name in keys)
        takes.append(take)
    return seen


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.faults("jump")  # its curves begin anywhere
def test_random_takes_in_random_scenes_play_as_promised_wherever_the_playhead_is(seed, folder):
    unit = bpy.context.scene.unit_settings.scale_length = (1, 1, 0.01)[seed % 3]
    library = api.import_clips(folder)
    for one, other in zip(session(seed, library, unit, 1), session(seed, library, unit, 77), strict=True):
        assert one.shape == other.shape and np.abs(one - other).max() < 1e-3
