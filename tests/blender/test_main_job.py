import shutil

import bpy
import numpy as np
import pytest
import stridepath
from making import BODY, samples, write_bvh
from staging import assert_follows, contents, heads, hips, joints, keys_of, make_rig
from stridepath import api
from stridepath.core.motion.skeleton import Motion
from stridepath.core.transitions import minima
from stridepath.scene.keys import actions
from stridepath.scene.library import building, cache


@pytest.mark.versions
def test_clips_and_a_curve_give_a_plain_action_beside_the_earlier_ones(library, curve):
    assert len(library.clips) == 4 and api.add_mannequin(library.armature).find_armature() == library.armature
    first = api.follow_curve(library, curve, frame_start=11)
    assert first.frame_start == 11 == first.action.frame_range[0] and first.frame_end == first.action.frame_range[1]
    body = assert_follows(first, curve)
    second = api.follow_curve(library, curve, seed=1, lock=(11, 60), output=api.Output(markers=True, nla=True))
    assert keys_of(first.action, 12, 60) == keys_of(second.action, 12, 60) and first.action.users
    assert library.armature.animation_data.action is None and len(second.action.pose_markers) > 10
    assert np.abs(assert_follows(second, curve)[:50] - body[:50]).max() < 1e-4


def test_the_action_plays_without_the_add_on(library, curve):
    take = api.follow_curve(library, curve)
    body, names = joints(take), api.bone_map(take.armature)
    stridepath.unregister()
    try:
        assert not hasattr(bpy.context.scene, "stridepath") and np.array_equal(joints(take, names), body)
    finally:
        stridepath.register()


@pytest.mark.parametrize("fps", [30, 100, 120])
def test_the_scenes_rate_range_and_camera_are_left_alone(fps, tmp_path):
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.frame_end, scene.frame_current = 24, 1.001, 77, 5
    camera = bpy.data.objects.new("Camera", None)
    scene.collection.objects.link(camera)
    camera.keyframe_insert("location", frame=9)
    keys = keys_of(camera.animation_data.action)
    library = api.import_clips([write_bvh(tmp_path / "walk.bvh", samples()["walk"].motion, fps)])
    take = api.follow_curve(library, api.create_curve([(0, 0), (10, 0)]))
    assert (scene.render.fps, scene.frame_end, scene.frame_current) == (24, 77, 5) and keys_of(
        camera.animation_data.action
    ) == keys
    assert (take.frame_end - take.frame_start) / 23.976 == pytest.approx(10 / 1.25, rel=0.02)
    assert np.ptp(library.clips[0].action.frame_range) / 23.976 == pytest.approx(119 / 30, abs=0.04)


def test_a_t_pose_never_reaches_a_take(tmp_path, curve):
    motion = Motion.concatenate([BODY.skeleton.still()[np.zeros(45, np.int64)], samples()["walk"].motion])
    library = api.import_clips(str(write_bvh(tmp_path / "walk.bvh", motion)))
    assert library.clips[0].start == 46
    assert joints(api.follow_curve(library, curve, start_standing=True))[:, 12:, 2].max() < 1.1


def test_trims_labels_bans_and_switches_decide_what_is_used(library, curve):
    def used(**options):
        return [source for source in api.follow_curve(library, curve, **options).report.sources if not source.made]

    library.label("walk veer 130", "My Own")
    assert {source.clip for source in used(label="my own")} == {"walk veer 130"}
    library.clips["walk veer 30"].enabled = False
    library.clips["walk"].start = 30
    library.ban("walk turn 90", 1, 100)
    assert all(s.clip_start >= {"walk": 30, "walk turn 90": 101}[s.clip] for seed in range(3) for s in used(seed=seed))


def test_floor_contacts_and_format_can_be_overridden(library):
    def clip():
        built = api.run(library.built()).library
        return built.frames[built.clip("walk")]

    before, old = clip(), library.clips["walk"].action
    library.set_contact("walk", "foot.L", False, 1, 60)
    library.clips["walk"].use_floor, library.clips["walk"].floor = True, 0.02
    assert not clip().contacts[:60, 0].any() and before.contacts[:60, 0].any()
    assert np.mean(before.hips[:, 2] - clip().hips[:, 2]) == pytest.approx(0.02, abs=0.003)
    api.reload_clip(library, "walk", fps=60)
    assert library.clips["walk"].end == len(before) // 2 and old.use_fake_user
    assert np.abs(clip().step).mean() == pytest.approx(2 * np.abs(before.step).mean(), rel=0.02)


def test_bad_files_are_named_and_the_good_ones_load(folder, tmp_path):
    for name, content in (
        ("empty.bvh", b""),
        ("picture.bvh", b"\x89PNG\r\n"),
        ("model.fbx", b"no"),
        ("model.glb", b"no"),
        ("._junk.bvh", b""),
    ):
        (tmp_path / name).write_bytes(content)
    write_bvh(tmp_path / "pose.bvh", samples()["walk"].motion[:1])
    before = contents()
    with pytest.raises(api.StridepathError, match=r"empty\.bvh, line 1.*model\.fbx.*2 more"):
        api.import_clips([tmp_path])
    assert contents() == before
    library = api.import_clips([tmp_path, folder / "walk.bvh", tmp_path / "absent.bvh"])
    assert library.clips.keys() == ["walk"] and len(library.messages) == 6
    assert "already" in api.import_clips(folder, library).messages[0] and len(library.clips) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "swim"}, "'swim'"),
        ({"engine": "magic"}, "'magic'"),
        ({"seed": -1}, "seed"),
        ({"cues": [api.Cue(5, frame=20)]}, "earliest frame"),
        ({"cues": [(5, "run")]}, "api.Cue"),
        ({"target": "Rig"}, "must be an armature"),
        ({"ground": "Floor"}, "must be a mesh"),
        ({"loop": True}, "cyclic"),
        ({"lock": (500, 600)}, "not a range within"),
        ({"pushes": {30: (1, 0)}}, "engine 'field'"),
        ({"output": api.Output(travel="root")}, "no root bone"),
    ],
)
def test_a_refused_request_changes_nothing(library, curve, options, message):
    before, action = contents(), library.armature.animation_data.action
    with pytest.raises(api.StridepathError, match=message):
        api.follow_curve(library, curve, **options)
    assert contents() == before and library.armature.animation_data.action == action


def test_an_empty_library_and_a_one_frame_clip_are_named(library, curve):
    library.clips["walk"].end = 1
    with pytest.raises(api.StridepathError, match="'walk' is no more than a single pose"):
        api.follow_curve(library, curve)
    for clip in library.clips:
        clip.enabled = False
    with pytest.raises(api.StridepathError, match="'Mocap' has no clips switched on"):
        api.follow_curve(library, curve)


@pytest.mark.parametrize("job", ["import", "follow", "crowd"])
def test_work_dropped_at_any_point_leaves_nothing(job, folder, library, curve):
    start = {
        "import": lambda: api.import_clips.work(folder),
        "follow": lambda: api.follow_curve.work(library, curve),
        "crowd": lambda: api.crowd.work(library, [curve], 2),
    }[job]
    library.build()
    steps = sum(1 for _ in start())
    before = contents()
    for stop in {*range(1, steps, 1 + steps // 8), steps - 1, steps}:
        work = start()
        for _ in range(stop):
            next(work)
        work.close()
        assert contents() == before


@pytest.mark.parametrize("victim", ["curve", "character"])
def test_deleting_things_mid_run_leaves_nothing(victim, library, curve):
    target, names = make_rig(), set(bpy.data.actions.keys())
    work = api.follow_curve.work(library, curve, target)
    next(progress for progress in work if progress.stage == "Fitting")
    bpy.data.objects.remove(curve if victim == "curve" else target)
    with pytest.raises(api.StridepathError, match="has been deleted"):
        api.run(work)
    assert set(bpy.data.actions.keys()) == names


def test_only_what_changed_is_built_again(library, curve, monkeypatch):
    first, calls = api.follow_curve(library, curve), []
    for name in ("prepare_clip", "build_graph"):
        monkeypatch.setattr(
            building, name, lambda *given, name=name, real=getattr(building, name): calls.append(name) or real(*given)
        )
    cache.memory.kinds.clear()  # as after reopening the file
    assert keys_of(api.follow_curve(library, curve).action) == keys_of(first.action) and not calls
    library.clips["walk"].start = 7.25
    library.build()
    assert calls == ["prepare_clip", "build_graph"]

    library.clips["walk"].start = 1
    cache.memory.kinds.clear()
    for file in cache.folder("cache").iterdir():
        file.write_bytes(file.read_bytes()[:-40])
    assert keys_of(api.follow_curve(library, curve).action) == keys_of(first.action)


def test_edited_keys_reach_the_next_take(library, curve):
    api.follow_curve(library, curve)
    for clip in library.clips:
        for fcurve in actions.curves(clip.action):
            if fcurve.data_path == 'pose.bones["Head"].rotation_quaternion':
                fcurve.keyframe_points.foreach_set(
                    "co",
                    [
                        (1 + n // 2, (0.8, 0.6, 0, 0)[fcurve.array_index])[n % 2]
                        for n in range(2 * len(fcurve.keyframe_points))
                    ],
                )
    take = api.follow_curve(library, curve)
    heads(take.armature, [], [30])
    assert take.armature.pose.bones["Head"].rotation_quaternion.x == pytest.approx(0.6, abs=0.03)


def test_the_cache_is_bounded(library, monkeypatch):
    library.build()
    monkeypatch.setattr(cache, "DISK_BYTES", 300_000)
    cache.trim()
    assert sum(file.stat().st_size for file in cache.folder("cache").iterdir()) <= 300_000


def test_a_file_from_a_newer_version_is_refused(library, curve):
    bpy.context.scene.stridepath.version += 1
    with pytest.raises(api.StridepathError, match="newer Stridepath"):
        api.follow_curve(library, curve)


def test_joining_wandering_and_driving_make_takes():
    library = api.load_sample()
    library.armature.location = (3, 4, 1)
    joined = api.join_clips(library, "synthetic idle", "synthetic run")
    assert [joined.report.sources[n].clip for n in (0, -1)] == ["synthetic idle", "synthetic run"]
    roaming = api.wander(library, 5, radius=3)
    assert (
        roaming.frame_end == 151
        and abs(hips(joints(roaming))[0] - (3 + 4j)) < 0.1
        and joints(roaming)[:, 6:8, 2].min() == pytest.approx(1.025, abs=0.01)
    )
    bpy.context.scene.render.fps, before = 24, contents()
    driver = api.driver(library, target=make_rig(size=0.5))
    for _ in range(96):
        driver.step((0.6, 0))
    assert len(contents()) == len(before) + 2 and set(driver.costs) >= {"trajectory", "facing"}
    take = driver.bake()
    assert take.frame_end == 97 and abs(hips(joints(take))[-1] - complex(*driver.position)) < 0.05
    assert take.costs(96) != take.costs(2) and np.diff(hips(joints(take))[[-25, -1]])[0] == pytest.approx(0.6, abs=0.1)


@pytest.mark.faults("pop")  # a push is a jolt
def test_a_push_on_a_frame_staggers_a_field_take(library):
    line = api.create_curve([(0, 0), (8, 0)])
    calm, pushed = (
        joints(api.follow_curve(library, line, engine="field", pushes=pushes)) for pushes in (None, {60: (0, 2)})
    )
    assert np.abs(calm[:25] - pushed[:25]).max() < 0.02 and (pushed[60:75, 8, 1] - calm[60:75, 8, 1]).max() > 0.15


def test_a_trim_or_a_new_clip_searches_only_its_own_transitions_whatever_is_cached(curve, tmp_path, monkeypatch):
    files = [write_bvh(tmp_path / f"{name}.bvh", sample.motion) for name, sample in samples().items() if "walk" in name]
    library, searched, real = api.import_clips(files[1:]), [], minima._find_near_pairs
    monkeypatch.setattr(building, "LARGE", 0)
    monkeypatch.setattr(
        minima, "_find_near_pairs", lambda *given: searched.extend(given[0].clip_of[given[2]]) or real(*given)
    )
    library.build()
    library.clips["walk"].start, searched[:] = 20, []
    api.import_clips(files[0], library)
    built = api.run(library.built()).library
    assert {built.clips[n].name for n in set(searched) if not built.clips[n].synthesized} == {"walk", files[0].stem}
    first = api.follow_curve(library, curve)
    cache.memory.kinds.clear()
    shutil.rmtree(cache.folder("cache"))
    assert keys_of(api.follow_curve(library, curve).action) == keys_of(first.action)
