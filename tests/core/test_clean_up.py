import generating as make
import making
import numpy as np
import pytest
from making import BODY, samples, slide
from roughing import as_from_video, jittered
from stridepath.core.arrays import X, Y, Z, norm, runs, smooth, to_xy
from stridepath.core.body import ik
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.clips.capture import find_up_when_lying
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import assemble_corpus
from stridepath.core.clips.jitter import remove_jitter
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.pose.single_clip import CLIMBS, finish_single_clip
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

WALK = samples()["walk turn 90"].motion


def cleaned(motion, body=BODY, fps=30):
    corpus = run(assemble_corpus(body, [(prepare_clip(body, "clip", motion), ())], mirror=False))
    return run(
        finish_single_clip(
            corpus, len(motion), make_retargeter(body, body), make_level_ground(0), Clock(1, fps), np.zeros(3), 0.0
        )
    )


def captured(file):
    (capture,), _ = making.read(file)
    return capture.body, capture.motion[1:]


def jerk(body, motion):
    return norm(np.diff(motion.positions[:, body.landmarks], 3, axis=0)).mean()


@pytest.mark.parametrize("seed", range(4))
def test_a_clip_from_video_comes_out_steady_and_planted_on_the_floor(seed):
    result = cleaned(as_from_video(BODY, WALK, np.random.default_rng(seed)))
    assert len(result.motion) == len(WALK)
    assert slide(BODY, result.motion) < 0.5
    assert jerk(BODY, result.motion) < 1.6 * jerk(BODY, WALK)
    assert BODY.soles(result.motion)[..., 2].min() > -0.005


def test_jitter_that_was_made_at_20_fps_is_removed(tmp_path):
    joints = make.in_file(WALK, fps=20).positions
    noisy = joints + np.random.default_rng(0).normal(0, 0.006, joints.shape)
    (capture,), _ = make.read(make.saved(tmp_path / "noisy", noisy))
    result = cleaned(capture.motion, capture.body)
    assert jerk(capture.body, result.motion) < 0.5 * jerk(capture.body, capture.motion)
    assert slide(capture.body, result.motion) < 0.5


@pytest.mark.parametrize("seed", range(4))
def test_a_sudden_stop_stays_sudden_when_jitter_is_removed(seed):
    """The body drops for 0.4 s, and stops dead."""
    time = np.arange(90) / 30
    height = np.clip(0.8 - 0.5 * 9.81 * np.maximum(time - 1, 0) ** 2, 0, None)
    drop = samples()["idle"].motion[:90].translate(Z * height[:, None])
    noisy = jittered(BODY, drop, np.random.default_rng(seed), 0.5, 0.003)
    steady = remove_jitter(BODY, noisy)
    impacts = [np.diff(BODY.hips(motion.positions)[:, 2], 2).max() for motion in (steady, drop)]
    assert impacts[0] > 2 / 3 * impacts[1]
    assert jerk(BODY, steady[55:]) < 0.15 * jerk(BODY, noisy[55:])


@pytest.mark.parametrize("name", ["cmu_16/16_05", "accad_male1/Male1_C20_Run2Jump2Walk", "accad_male1/Male1_C03_Run"])
def test_a_clean_capture_keeps_its_landings(name, mocap):
    body, motion = captured(mocap / f"{name}.bvh")
    assert remove_jitter(body, motion) is motion
    before, after = (
        np.diff(body.hips(each.positions)[:, 2], 2).max() for each in (motion, cleaned(motion, body).motion)
    )
    assert after > 0.9 * before


@pytest.mark.parametrize("axis", [X, Y, -Y])
def test_a_fallen_body_lies_on_the_floor_with_its_feet_as_they_fell(axis):
    idle = samples()["idle"].motion[:90]
    angle = np.pi / 2 * np.clip(np.arange(90) / 30 - 1, 0, 1) ** 2
    tilt = quat.about(axis, angle)
    hips = quat.rotate(tilt, BODY.hips(idle.positions) * [0, 0, 1])
    fall = BODY.pose(quat.multiply(tilt[:, None], idle.rotations), hips)
    lying = cleaned(fall).motion[70:]
    assert 0 < lying.positions[..., 2].min() < 0.08
    for leg in BODY.legs:
        assert np.abs(quat.rotate(lying.rotations[:, leg.ankle], Z)[:, 2]).max() < 0.3


def test_a_crawl_keeps_its_knees_and_hands_above_the_floor(mocap):
    body, motion = captured(mocap / "accad_male1/Male1_A11_CrawlForward.bvh")
    joints = [body.roles[f"{part}.{side}"] for part in ("shin", "hand") for side in "LR"]
    lowest = cleaned(motion, body).motion.positions[:, joints, 2].min(axis=0)
    assert (lowest > 0).all() and (lowest < 0.08).all()


@pytest.mark.parametrize("name", ["A7_Crouch", "A8_CrouchToLie", "A9_LieDown", "A10_LieToCrouch", "A12_CrawlBackward"])
def test_a_clip_with_no_standing_frame_is_understood_as_it_is_beside_one(name, mocap):
    """These files' rest pose is no body pose, so only the motion can show the stance."""
    file, stand = (mocap / f"accad_male1/Male1_{each}.bvh" for each in (name, "A1_Stand"))
    alone, beside = (
        make_retargeter(c.body, BODY)(c.motion) for c in (making.read(file)[0][0], making.read(file, stand)[0][0])
    )
    degrees = np.degrees(quat.angle(alone.rotations, beside.rotations)).mean(axis=0)
    assert degrees[[BODY.pelvis, BODY.chest, *(leg.ankle for leg in BODY.legs)]].max() < 25


@pytest.mark.parametrize("seed", range(3))
def test_someone_who_stands_above_the_floor_near_an_axis_is_not_taken_to_lie(seed):
    rng, idle = np.random.default_rng(seed), samples()["idle"].motion[:30]
    for heading in np.arange(4) * np.pi / 2:
        turned = idle.transform(quat.about(Z, heading))
        beside = turned.translate(
            Z * rng.uniform(0.1, 2) + Y * (rng.uniform(0.02, 0.2) - turned.positions[..., 1].min())
        )
        assert find_up_when_lying(beside, BODY.roles, "Z") is None


@pytest.mark.faults("sunk")  # it begins astride two treads, and the report leaves that out
def test_a_climb_keeps_its_heights_and_holds_its_feet():
    """Each step lands 12 cm above the last."""
    walk = samples()["walk"].motion[:120]
    contacts = prepare_clip(BODY, "walk", walk).frames.contacts[:120]
    treads = np.full(contacts.shape, np.nan)
    plants = sorted((*span, side) for side in (0, 1) for span in runs(contacts[:, side]))
    for n, (first, last, leg) in enumerate(plants):
        treads[first:last, leg] = 0.12 * n
    climb = on_treads(walk, treads)
    result = cleaned(climb)
    assert CLIMBS in result.report.notes
    heights = [np.ptp(BODY.hips(motion.positions)[:, 2]) for motion in (result.motion, climb)]
    assert heights[0] == pytest.approx(heights[1], abs=0.01) and heights[0] > 0.5
    moves = np.abs(np.diff(to_xy(BODY.soles(result.motion)[:, :, 1]), axis=0))
    assert np.percentile(moves[result.contacts[1:] & result.contacts[:-1]], 80) < 1e-4


def on_treads(walk, treads):
    frames = np.arange(len(walk))
    lifts = np.array([np.interp(frames, frames[~np.isnan(own)], own[~np.isnan(own)]) for own in treads.T])
    raised = walk.translate(Z * (smooth(lifts.min(axis=0), 3)[:, None] - 0.05))
    rotations = raised.rotations.copy()
    for leg, lift in zip(BODY.legs, lifts, strict=True):
        ankle = walk.positions[:, leg.ankle] + Z * lift[:, None]
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), raised, ankle, np.zeros(len(walk)), rotations)
    return BODY.pose(rotations, BODY.hips(raised.positions))


@pytest.mark.parametrize("count", [2, 3, 9, 17])
@pytest.mark.parametrize("fps", [24, 30, 60])
def test_the_shortest_clips_are_finished_too(count, fps):
    result = cleaned(jittered(BODY, WALK[30 : 30 + count], np.random.default_rng(0), 1, 0.005), fps=fps)
    assert len(result.motion) == max(int((count - 1) * fps / 30), 1) + 1
    assert np.isfinite(result.motion.positions).all()
