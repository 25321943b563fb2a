"""The denoiser, its in-betweens and its engine."""

import numpy as np
import pytest
from denoising import library, model
from learning import trained
from making import BODY, driver, follow, peak_acceleration, samples, slide, track, twisted
from stridepath.core.arrays import Z, norm, to_xy
from stridepath.core.body.parts import PARTS, PIECES, assign_pieces
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.engines.diffusion.engine import DIFFUSION
from stridepath.core.engines.diffusion.pose_code import ReferenceTrack, WorldPoses
from stridepath.core.generate.inbetween import Inbetweening, estimate_floor
from stridepath.core.learn.run import TrainingRun
from stridepath.core.motion import quat
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy

WALK = samples()["walk"].motion[20:]


def blocked(motion, keep):
    at = np.interp(np.arange(keep[-1] + 1), keep, np.arange(len(keep)))
    poses = motion[np.array(keep)].at(at)
    return BODY.pose(poses.rotations, BODY.hips(poses.positions))


def filled(motion, keep, parts=None, seed=0, fps=30):
    kept = np.isin(np.arange(len(motion)), keep)
    return run(Inbetweening(model(), make_retargeter(BODY, BODY), motion, kept, Clock(1, fps), parts).result(seed))


def error(motion, truth):
    return norm(motion.positions - truth.positions[: len(motion)]).mean()


def test_the_code_gives_back_the_pose_about_any_track():
    code, rng = model().trained.code, np.random.default_rng(0)
    frames = library().frames[rng.integers(len(library()), size=50)]
    root = ReferenceTrack(rng.normal(size=50) * 100 + 40j, rng.uniform(-9, 9, 50))
    rotations, hips = code.decode(code.encode(WorldPoses.of(BODY, BODY.pose(*frames.to_world(*root))), root))
    assert error(BODY.pose(rotations, hips), BODY.pose(frames.rotations, frames.hips)) < 0.01


def test_a_gap_gets_steps_far_nearer_the_truth_than_interpolation():
    keep = [*range(10), 40, 41]
    plain = blocked(WALK, keep)
    made = filled(plain, keep).motion
    assert np.array_equal(made.positions[keep], plain.positions[keep])
    assert error(made, WALK) < 0.6 * error(plain, WALK)
    assert slide(BODY, made) < 0.2 * slide(BODY, plain)


def test_a_short_gap_joins_on_smoothly_to_poses_that_no_clip_has():
    odd, keep = twisted(WALK[:17], 35), [*range(10), 15, 16]
    plain = blocked(odd, keep)
    made = filled(plain, keep).motion
    assert error(made, odd) < 0.7 * error(plain, odd) and peak_acceleration(made) < 1.5 * peak_acceleration(odd)


def test_what_the_gap_held_has_no_say_and_nor_has_the_place():
    keep = [0, 15, 30, 45]
    made = filled(blocked(WALK, keep), keep).motion
    turn, shift = quat.about(Z, 3.0), np.array([40.0, -7, 2])
    elsewhere = filled(WALK[:46].transform(turn).translate(shift), keep).motion
    assert error(elsewhere, made.transform(turn).translate(shift)) < 1e-3


def test_a_stepped_pose_before_the_first_kept_one_has_no_say():
    stepped = WALK[np.repeat([0, 10, 40], [10, 30, 1])]
    made = filled(stepped, [*range(11), 40]).motion
    assert error(made[10:], filled(stepped[10:], [0, 30]).motion) < 0.005


def test_seeds_differ_and_each_repeats():
    first, again, other = (filled(WALK[:46], [0, 45], seed=seed).motion for seed in (1, 1, 2))
    assert error(first, again) == 0 and error(first, other) > 1e-3


@pytest.mark.faults("skid")
@pytest.mark.parametrize("fps", [12, 24, 30, 60])
def test_any_keys_at_any_rate_give_whole_motion(fps):
    rng = np.random.default_rng(fps)
    motion = WALK.at(np.arange(3 * fps) * 30 / fps)
    for share in (0.0, 0.1, 0.5, 0.9):
        keep = np.flatnonzero(np.r_[True, False, rng.random(len(motion) - 3) < share, True])
        made = filled(motion, keep, fps=fps).motion
        assert np.array_equal(made.rotations[keep], motion.rotations[keep])
        assert np.allclose(norm(made.rotations), 1) and error(made, motion) < 0.2


@pytest.mark.faults("skid")
def test_a_long_gap_is_walked_facing_the_way():
    stand = samples()["idle"].motion[:1]
    ends = type(stand).concatenate([stand, stand.translate(np.array([0, 6.0, 0]))])
    made = filled(ends.at(np.linspace(0, 1, 181)), [0, 180])
    ankles = to_xy(made.motion.positions[40:140, [leg.ankle for leg in BODY.legs]]).imag
    assert np.count_nonzero(np.diff(ankles[:, 0] > ankles[:, 1])) >= 4, "the feet pass each other"
    assert np.abs(WorldPoses.of(BODY, made.motion).facing[60:120] - np.pi / 2).max() < 0.4
    assert peak_acceleration(made.motion) < 4 * peak_acceleration(WALK)


@pytest.mark.parametrize(("shift", "count"), [((0, 0.5, 0), 40), ((-0.3, 0, 0), 30), ((0.7, 0.2, 0), 200)])
def test_a_stand_that_is_moved_steps_there(shift, count):
    stand = samples()["idle"].motion[:1]
    ends = type(stand).concatenate([stand, stand.translate(np.array(shift))])
    made = filled(ends.at(np.linspace(0, 1, count + 1)), [0, count]).motion
    assert BODY.soles(made)[..., 2].min(axis=2).max(axis=0).min() > 0.01, "each foot is lifted"
    assert slide(BODY, made) < 5


@pytest.mark.parametrize("parts", PARTS)
def test_one_part_is_made_and_the_rest_is_left(parts):
    made = filled(WALK[:46], [0, 45], parts).motion
    turned = quat.angle(made.rotations, WALK.rotations[:46]).max(axis=0)
    own = np.isin(PIECES, PARTS[parts])[assign_pieces(BODY)]
    assert turned[~own].max() < 1e-6 < turned[own].max()
    assert np.allclose(BODY.hips(made.positions), BODY.hips(WALK.positions[:46]))


@pytest.mark.parametrize(
    ("heights", "floors"), [((0, 0.5, 0), (0, 0, 0)), ((2, 2.1, 2.05), (2, 2, 2)), ((0, 0.5, 1), (0, 0.5, 1))]
)
def test_the_floor_is_told_from_a_leap_and_follows_a_climb(heights, floors):
    keep = [0, 20, 40]
    motion = (
        samples()["idle"].motion[np.zeros(41, np.int64)].translate(Z * np.interp(range(41), keep, heights)[:, None])
    )
    assert estimate_floor(BODY, motion, np.isin(range(41), keep), 30)[keep] == pytest.approx(floors, abs=0.01)


def test_a_saved_run_plays_as_it_did():
    finished = trained(DIFFUSION, library(), 2)
    models = [run(DIFFUSION.model(library(), each)) for each in (finished, TrainingRun.from_bytes(finished.to_bytes()))]
    first, second = (follow(library(), [0, 2], engine="diffusion", model=each).motion for each in models)
    assert error(first, second) == 0


def test_the_engine_makes_its_own_starts_stops_and_turns():
    cues = [Cue(0, wait=0.5), Cue(3, wait=0.5, facing=1.5), Cue(6, wait=0.5)]
    take = follow(library(), [0, 6], engine="diffusion", model=model(), cues=cues)
    assert take.report.engine_share == 1 and take.report.path_error_before_cm < 4
    assert abs(track(take)[-1] - 6) < 0.05 and slide(BODY, take.motion) < 5


def test_the_engine_leads_into_a_clip_and_out_of_it():
    take = follow(library(), [0, 6], engine="diffusion", model=model(), cues=[Cue(3, clip="Wave")])
    assert "Wave" in {source.clip for source in take.report.sources}
    assert peak_acceleration(take.motion) < 4 * peak_acceleration(WALK)


def test_the_engine_drives():
    steered = driver(library(), "diffusion", model=model())
    for velocity in [1.2j] * 90 + [0j] * 60:
        steered.step(velocity)
    assert steered.places[-1].imag > 2.5 and abs(steered.places[-1].real) < 1
    contacts = np.concatenate([frame.contacts for frame in steered.frames])
    assert np.count_nonzero(np.diff(contacts[:90, 0])) >= 3 and contacts[-1].all()
