"""Clips from video, from generators and keyed by hand, and what a refusal says of them."""

import numpy as np
import pytest
from making import BODY, follow, library_from, read, real_library, samples, slide, stooped, twisted
from roughing import STANCE, as_from_video, drifting, jittered, keyed_cycle, tilted
from stridepath.core.arrays import Y, Z, norm, runs, smoothstep, to_xy
from stridepath.core.clips import cleanup
from stridepath.core.clips.capture import find_usable_range
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import ClipMark
from stridepath.core.clips.jitter import remove_jitter
from stridepath.core.clips.labels import JUMP, OTHER, RUN, WALK
from stridepath.core.errors import StridepathError
from stridepath.core.library.inspection import Inspection
from stridepath.core.motion import quat

PLAIN = samples()["walk"].motion
NAMES = ("walk", "walk turn 135", "walk stop", "walk start", "run", "walk to run", "idle")
FAULTS = {
    "white": lambda body, motion, rng: jittered(body, motion, rng, 2, 0.012),
    "slow": lambda body, motion, rng: jittered(body, motion, rng, 1.5, 0.02, sigma=4),
    "drift": lambda body, motion, rng: drifting(body, motion, rng, 0.25),
    "wrong travel": lambda body, motion, rng: drifting(body, motion, rng, 0, rng.choice([0.7, 1.3])),
    "tilt": lambda body, motion, rng: tilted(motion, rng, 5),
    "all": as_from_video,
}


def steps(contacts):
    return sum(len(runs(leg)) for leg in contacts.T)


def assert_like_clean(clips, fault, seed):
    rng = np.random.default_rng(seed)
    clean = [prepare_clip(body, "", motion).frames for body, motion in clips]
    rough = [prepare_clip(body, "", FAULTS[fault](body, motion, rng)).frames for body, motion in clips]
    pairs = list(zip(clean, rough, strict=True))
    agreement = [(a.contacts == b.contacts).mean() for a, b in pairs]
    assert np.mean(agreement) > 0.93 and min(agreement) > 0.8
    assert np.mean([(a.label == b.label).mean() for a, b in pairs]) > 0.9
    miscounted = sum(abs(steps(a.contacts) - steps(b.contacts)) for a, b in pairs)
    assert miscounted < 0.15 * sum(steps(a.contacts) for a in clean)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("fault", FAULTS)
def test_noisy_samples_have_the_clean_ones_contacts_and_labels(fault, seed):
    assert_like_clean([(BODY, samples()[name].motion) for name in NAMES], fault, seed)


@pytest.mark.parametrize("fault", FAULTS)
def test_noisy_captures_have_the_clean_ones_contacts_and_labels(fault, mocap):
    files = [next(mocap.glob(f"accad_male1/Male1_{n}_*")) for n in ("A2", "B2", "B6", "B12", "C04")]
    captures, _ = read(*files, mocap / "cmu_16/16_21.bvh", mocap / "cmu_16/16_02.bvh")
    clips = [(c.body, c.motion[slice(*find_usable_range(c.motion, c.body.roles))]) for c in captures]
    assert_like_clean(clips, fault, 0)


@pytest.mark.parametrize("name", NAMES)
def test_a_clean_clip_is_neither_smoothed_nor_moved(name):
    motion = samples()[name].motion
    assert remove_jitter(BODY, motion) is motion and cleanup.remove_drift(BODY, motion) is motion


def test_jitter_is_mostly_taken_out():
    noisy = jittered(BODY, PLAIN, np.random.default_rng(0), 2, 0.01)
    before, after = (norm(m.positions - PLAIN.positions).mean() for m in (noisy, remove_jitter(BODY, noisy)))
    assert after < 0.65 * before


def test_a_step_up_is_no_tilted_floor():
    rise = 0.2 * smoothstep((np.arange(len(PLAIN)) - len(PLAIN) / 2) / 10)
    assert prepare_clip(BODY, "", PLAIN.translate(rise[:, None] * Z)).climbs


def random_cycle(rng):
    fps = int(rng.choice([24, 25, 30, 60]))
    frames = round(rng.uniform(0.45, 2) * fps)
    return {
        "frames": frames,
        "fps": fps,
        "closed": bool(rng.integers(2)),
        "stride": min(rng.uniform(0.35, 0.9), 1.4 * STANCE * frames / fps),
        "lurch": rng.choice([0, rng.uniform(-1, 1.3)]),
        "stiff": rng.random() < 0.25,
        "phase": rng.random(),
        "travels": rng.random() < 0.3,
    }


@pytest.mark.parametrize("seed", range(40))
def test_a_keyed_cycle_loops_as_a_walk_with_one_plant_a_foot(seed):
    keyed = random_cycle(np.random.default_rng(seed))
    clip = prepare_clip(BODY, "", keyed_cycle(**keyed))
    frames, cycles, seconds = clip.frames, len(runs(clip.origin == 0)) - 1, keyed["frames"] / keyed["fps"]
    assert clip.loops and (len(frames) - 1) / cycles == pytest.approx(30 * seconds, abs=1.1)
    assert (frames.label == WALK).all() and frames.contacts.any(axis=1).all()
    assert all(len(runs(leg)) in (cycles, cycles + 1) for leg in frames.contacts.T)
    assert np.abs(frames.step).mean() * 30 == pytest.approx(keyed["stride"] / STANCE / seconds, rel=0.3)


@pytest.mark.parametrize("seed", range(4))
def test_a_keyed_cycle_follows_a_line_on_planted_feet(seed):
    library = library_from({"cycle": keyed_cycle(**random_cycle(np.random.default_rng(seed)))})
    result = follow(library, [0, 5])
    assert slide(BODY, result.motion) < 0.5 and abs(to_xy(BODY.hips(result.motion.positions[-1])) - 5) < 0.1
    assert all(span.start <= span.end for span in Inspection(library).dropped("cycle"))


@pytest.mark.parametrize("share", [0.5, 0.7, 0.8, 1.25, 1.5])
@pytest.mark.parametrize("phase", [0, 0.15, 0.3])
def test_more_or_less_than_a_cycle_is_no_loop(share, phase):
    cycle = keyed_cycle(frames=40, phase=phase)
    assert cleanup.find_loop_period(BODY, cycle[np.arange(round(40 * share)) % 40]) is None


def test_plain_motion_overrules_a_name():
    def labels(name, motion):
        return set(prepare_clip(BODY, name, motion).frames.label)

    assert labels("test_run_2", PLAIN) == labels("walk_to_lift", PLAIN) == {WALK}
    assert labels("walk_03", samples()["run"].motion) == {RUN}
    rotations, forearm = PLAIN.rotations.copy(), BODY.skeleton.subtree(BODY.roles["forearm.L"])
    rotations[:, forearm] = quat.multiply(quat.about(Y, -1.6), rotations[:, forearm])
    assert labels("walk_to_lift", BODY.pose(rotations, BODY.hips(PLAIN.positions))) == {OTHER}


def test_a_stooped_walk_with_its_chest_turned_is_a_walk():
    assert (prepare_clip(BODY, "", stooped(twisted(PLAIN, 38), 50)).frames.label == WALK).all()


def test_feet_that_skate_on_the_floor_do_not_jump(mocap):
    assert JUMP not in real_library(mocap / "odd/milad.bvh").frames.label


@pytest.mark.parametrize(
    ("name", "motion", "marks", "gait", "told"),
    [
        ("a", samples()["idle"].motion, (), None, "'a' was taken for idle, as it stays on the spot"),
        ("Push", PLAIN, (), "walk", "'Push' was taken for other, as its name says an action"),
        ("a", samples()["run"].motion, (), "walk", "'a' was taken for run, as it is fast"),
        ("a", PLAIN, [ClipMark(0, 999, "run")], "walk", "'a' was taken for run, as it is labelled so"),
        ("a", PLAIN[:15], (), "walk", "walking pace, but with no whole stride in its 0.5 s"),
    ],
)
def test_a_refusal_says_what_a_clip_was_taken_for_and_why(name, motion, marks, gait, told):
    with pytest.raises(StridepathError, match=told):
        library_from({name: motion}, marks={name: marks}).find_gait(gait)
