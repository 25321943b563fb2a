from dataclasses import replace

import numpy as np
import pytest
from making import BODY, random_rotations, read, real_library, reshaped, samples, walk_loop, write_bvh
from stridepath.core.arrays import X, Y, Z, norm, unit
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.clips.capture import find_usable_range
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import find_landmark_points
from stridepath.core.clips.labels import IDLE, LABELS, OTHER, RUN
from stridepath.core.clips.labels import WALK as WALK_LABEL
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Motion

WALK = samples()["walk turn 45"].motion


def labels_of(clip, names=LABELS):
    return {names[n] for n in np.flatnonzero(np.bincount(clip.frames.label) > 8)}


@pytest.mark.parametrize("fps", [30, 100, 120])
def test_any_frame_rate_gives_the_same_motion(fps, tmp_path):
    (capture,), _ = read(write_bvh(tmp_path / "walk.bvh", WALK, fps))
    assert capture.format.fps == fps and np.abs(capture.motion.positions[:140] - WALK.positions[:140]).max() < 0.01


def test_units_and_axes_are_worked_out_and_can_be_overridden(tmp_path):
    tip = quat.about(X, np.pi / 2)  # undoes the writer's turn to Y up
    skeleton, motion = reshaped(
        BODY.skeleton.translate(np.zeros(3), 1 / 2.54),
        WALK.transform(tip, 1 / 2.54),
        np.tile(tip, (len(BODY.skeleton), 1)),
    )
    files = write_bvh(tmp_path / "cm.bvh", WALK), write_bvh(tmp_path / "inches.bvh", motion, skeleton=skeleton)
    (cm, inches), _ = read(*files)
    assert [(c.format.unit, c.format.up) for c in (cm, inches)] == [(0.01, "Y"), (0.0254, "Z")]
    assert np.abs(cm.motion.positions - inches.motion.positions).max() < 1e-3
    assert quat.angle(cm.motion.rotations, inches.motion.rotations).max() < 0.01
    (told,), _ = read(files[0], unit=0.02, up="Y", fps=60)
    assert np.abs(told.motion.positions - 2 * WALK.positions[::2]).max() < 1e-3


@pytest.mark.parametrize(("held", "lowering"), [(1, 0), (45, 0), (45, 12)])
def test_a_t_pose_lead_in_is_trimmed(held, lowering):
    t_pose = BODY.skeleton.still()
    blend = Motion.concatenate([t_pose, WALK[:1]]).at(np.arange(1, lowering + 1) / (lowering + 1))
    first, last = find_usable_range(
        Motion.concatenate(
            [t_pose[np.zeros(held, np.int64)], BODY.pose(blend.rotations, BODY.hips(blend.positions)), WALK]
        ),
        BODY.roles,
    )
    assert held + lowering / 2 <= first <= held + lowering and last == held + lowering + len(WALK)


@pytest.mark.parametrize("seed", range(3))
def test_a_rest_pose_that_is_no_body_pose_still_retargets(seed, tmp_path):
    skeleton, motion = reshaped(BODY.skeleton, WALK, random_rotations(np.random.default_rng(seed), len(BODY.skeleton)))
    (capture,), _ = read(write_bvh(tmp_path / "odd.bvh", motion, skeleton=skeleton))
    back = make_retargeter(capture.body, BODY)(capture.motion)
    for joint in (BODY.roles[role] for role in ("shin.L", "foot.R", "toe.L", "forearm.R", "hand.L", "head")):
        ours, theirs = (
            unit(m.positions[:, joint] - m.positions[:, BODY.skeleton.parents[joint]]) for m in (back, WALK)
        )
        assert np.degrees(norm(ours - theirs).max()) < 6, BODY.skeleton.names[joint]
    assert np.degrees(quat.angle(back.rotations, WALK.rotations).mean(axis=0).max()) < 8


@pytest.mark.parametrize("name", ["walk", "walk turn 135", "walk stop", "run", "walk to run", "turn on the spot 90"])
def test_contacts_match_the_known_ones_on_a_sloping_floor(name):
    sample = samples()[name]
    tilted = sample.motion.translate(np.linspace(-0.04, 0.03, len(sample.motion))[:, None] * Z)
    frames = prepare_clip(BODY, "", tilted).frames
    assert (frames.contacts == sample.contacts).mean() > 0.9
    soles = BODY.soles(BODY.pose(frames.rotations, frames.hips))[..., 2].min(axis=2)
    assert np.abs(np.median(soles[sample.contacts])) < 0.004


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("idle", {"idle"}),
        ("fast walk", {"walk"}),
        ("slow run", {"run"}),
        ("walk start", {"idle", "walk"}),
        ("run to walk", {"run", "walk"}),
    ],
)
def test_labels_come_from_the_motion(name, labels):
    assert labels_of(prepare_clip(BODY, "take 7", samples()[name].motion)) == labels


def test_backward_motion_and_telling_names():
    assert labels_of(prepare_clip(BODY, "take 7", WALK[::-1])) == {"backward"}
    assert labels_of(prepare_clip(BODY, "WalkWithBox", WALK)) == {"other"}


def test_travel_is_recovered_for_a_loop_made_in_place():
    clip = prepare_clip(BODY, "", walk_loop())
    assert clip.loops and clip.in_place and len(clip.frames) > 90
    assert np.abs(clip.frames.step).mean() * 30 == pytest.approx(1.25, rel=0.05)
    travelling, idle = (
        prepare_clip(BODY, "", walk_loop(in_place=False)),
        prepare_clip(BODY, "", samples()["idle"].motion),
    )
    assert travelling.loops and not travelling.in_place and not idle.in_place and not prepare_clip(BODY, "", WALK).loops


def test_a_glitch_is_smoothed_and_the_rest_left_alone():
    rotations, arm = WALK.rotations.copy(), BODY.skeleton.subtree(BODY.roles["forearm.L"])
    rotations[60, arm] = quat.multiply(quat.about(Y, 0.9), rotations[60, arm])
    clean, mended = (
        find_landmark_points(BODY, prepare_clip(BODY, "", BODY.pose(r, BODY.hips(WALK.positions))).frames)
        for r in (WALK.rotations, rotations)
    )
    assert norm(mended - clean).max() < 0.07 and norm(mended - clean)[:45].max() < 1e-5


def test_mirroring_reflects_every_joint_even_with_no_sides_in_the_names():
    body = replace(BODY, skeleton=replace(BODY.skeleton, names=tuple(f"j{n}" for n in range(len(BODY.skeleton)))))
    frames = prepare_clip(body, "", WALK).frames
    one, other = (body.pose(*f.to_world(*f.track())).positions for f in (frames, frames.mirror(body)))
    assert np.abs(one * [1, -1, 1] - other[:, body.mirror_joints]).max() < 1e-5


def test_a_clip_that_climbs_is_not_flat_walking_and_keeps_its_height(mocap):
    (capture,), _ = read(mocap / "cmu_03/03_01.bvh")
    clip = prepare_clip(capture.body, capture.name, capture.motion)
    assert clip.climbs and (clip.frames.label == OTHER).all()
    assert np.ptp(clip.frames.hips[:, 2]) == pytest.approx(
        np.ptp(capture.body.hips(capture.motion.positions)[:, 2]), abs=0.02
    )


def test_a_wrong_frame_rate_is_found_from_gravity(mocap):
    (capture,), messages = read(mocap / "odd/16_01.bvh")
    assert capture.format.fps == 120 and "says 30 fps" in messages[0]


def test_real_clips_are_labelled_as_their_names_say(mocap):
    library = real_library(*sorted((mocap / "accad_male1").glob("*.bvh")))
    found = {
        clip.name.split("_")[1]: labels_of(clip, library.labels)
        for clip in library.clips
        if not (clip.synthesized or clip.mirrored)
    }
    expected = {
        "A1": "idle",
        "B3": "walk",
        "C03": "run",
        "B6": "backward",
        "B22": "sideways",
        "A7": "crouch",
        "B18": "jump",
    }
    assert all(label in found[name] for name, label in expected.items())
    assert found["A11"] == found["A5"] == found["B20"] == {"other"}


def test_bending_down_to_a_box_is_no_plain_gait_whatever_the_clip_is_called(mocap):
    (capture,), _ = read(mocap / "accad_male1/Male1_A5_PickUpBox.bvh")
    frames = prepare_clip(capture.body, "take 7", capture.motion).frames
    head = capture.body.pose(frames.rotations, frames.hips).positions[:, capture.body.roles["head"], 2]
    bent = head < 1.25
    assert bent.sum() > 20 and not np.isin(frames.label[bent], [IDLE, WALK_LABEL, RUN]).any()
    assert (frames.label == IDLE).sum() > 10
