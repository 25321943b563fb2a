"""The engines that are steered by a phase, each trained for a few seconds on a pack of loops."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from learning import trained
from making import BODY, driver, follow, library_from, pack, peak_acceleration, samples, slide, speeds, track, walk_loop
from stridepath.core.arrays import X, Z, norm, to_xy, wrap
from stridepath.core.body import stance
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.clips.clip import Clip, prepare_clip
from stridepath.core.clips.cycles import GaitCycle
from stridepath.core.clips.frames import Frames
from stridepath.core.clips.labels import IDLE, OTHER, RUN, WALK
from stridepath.core.engines.phased.engine import DEEP_PHASE, LOCAL_PHASE, PFNN
from stridepath.core.engines.phased.networks import PhaseFunctionedNetwork
from stridepath.core.engines.phased.phases import extract_foot_phase, extract_local_phases
from stridepath.core.engines.plans import plan_stand
from stridepath.core.engines.rollout import FootRelease
from stridepath.core.engines.trajectory_features import extract_trajectory_features
from stridepath.core.errors import StridepathError
from stridepath.core.learn.augmentation import TrainingClip, lock_feet, warp_clip
from stridepath.core.learn.poses import FootPoints, PoseCode, split_pose
from stridepath.core.learn.run import TrainingRun
from stridepath.core.learn.training_clips import find_captured_stretches, make_clip_sampler
from stridepath.core.motion import quat
from stridepath.core.path.ground import Ground, GroundProfile
from stridepath.core.pose import passes
from stridepath.core.pose.feet.live_strides import LiveStrides
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Style
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy

ENGINES = {engine.name: engine for engine in (PFNN, LOCAL_PHASE, DEEP_PHASE)}
STEPS = 700
each_engine = pytest.mark.parametrize("name", ENGINES)


@cache
def run_of(name):
    return trained(ENGINES[name], pack(), STEPS)


@cache
def tiny(name):
    return run(ENGINES[name].model(pack(), run_of(name)))


def take(name, line, **shot):
    return follow(pack(), line, engine=name, model=tiny(name), **shot)


def walking():
    return find_captured_stretches(pack(), [WALK], ["Walk"])[0]


def planted_speed(frames):
    """In cm/s: the median of the stillest planted sole's."""
    soles = to_xy(BODY.soles(BODY.pose(*frames.to_world(*frames.track()))))
    moved = np.where(frames.contacts[1:], np.abs(np.diff(soles, axis=0)).min(axis=2), np.inf)
    return 3000 * np.median(moved.min(axis=1))


def test_a_code_gives_its_pose_back_and_foot_points_are_the_bodys():
    frames = pack().frames
    code = PoseCode.fit(BODY, frames)
    hips, rotations = split_pose(code.decode(code.encode(code.poses(frames))))
    motion = BODY.pose(frames.rotations, frames.hips)
    assert norm(BODY.pose(rotations, hips).positions - motion.positions).max() < 0.005
    points = FootPoints(BODY)(frames.hips[700], frames.rotations[700])
    assert points == pytest.approx(to_xy(BODY.soles(motion)[700]), abs=1e-5)


def test_warped_copies_turn_and_climb_with_their_feet_planted():
    rng = np.random.default_rng(0)
    copies = [warp_clip(BODY, walking(), rng, cornered=True, sloping=True) for _ in range(10)]
    assert max(np.ptp(copy.floor) for copy in copies) > 0.5
    for frames, floor, _ in copies:
        assert np.ptp(frames.track()[1]) > 0.3 and planted_speed(frames) < 2
        heights = BODY.soles(BODY.pose(frames.rotations, frames.hips))[..., 2].min(axis=2) + floor[:, None]
        assert np.median(np.abs(np.diff(heights, axis=0))[frames.contacts[1:]]) < 0.001


def test_pinned_feet_do_not_slide_and_stay_as_high():
    frames = walking().frames
    skidding = replace(frames, step=frames.step + 0.005j)
    held = lock_feet(BODY, skidding)
    assert planted_speed(skidding) > 12 and planted_speed(held) < 2
    before, after = (BODY.soles(BODY.pose(each.rotations, each.hips)) for each in (skidding, held))
    assert np.abs(after - before)[..., 2].max() < 0.002


def test_drills_do_not_slide_as_their_cycle_does():
    sources = run(make_clip_sampler(pack(), [WALK], (), climbs=False))
    cycle = sources.cycles[WALK].frames
    skidding = replace(sources, cycles={WALK: GaitCycle(replace(cycle, step=cycle.step + 0.005j))})
    frames = run(skidding.draw(0, np.random.default_rng(0)))[-1].frames
    assert planted_speed(frames[40:-40]) < 2


def test_phases_keep_time_with_the_feet_and_hands():
    frames = walking().frames
    foot, local = extract_foot_phase(frames), extract_local_phases(BODY, frames)
    assert np.median(foot.advances) == pytest.approx(2 * np.pi / 30, rel=0.02)
    assert not frames.contacts[np.abs(foot.angles[:, 0]) < 0.5, 0].any()
    assert np.median(local.advances, axis=0) == pytest.approx(2 * np.pi / 30, rel=0.05)
    assert np.abs(wrap(local.angles[30:-30, 0] - local.angles[30:-30, 1])).min() > 2.8


def test_a_hand_keeps_its_own_time_and_a_resting_limb_has_no_phase():
    frames = pack().frames[np.full(120, pack().find_calmest_frame(IDLE))]
    arm, rotations = BODY.skeleton.subtree(BODY.arm("R").top), frames.rotations.copy()
    waving = quat.about(X, 0.3 * np.sin(2 * np.pi * 2 * np.arange(120) / 30) - 1)
    rotations[:, arm] = quat.multiply(waving[:, None], rotations[:, arm])
    phases = extract_local_phases(BODY, replace(frames, rotations=rotations))
    assert phases.amplitudes[30:-30].mean(axis=0) == pytest.approx([0, 0, 0, 1], abs=0.05)
    assert phases.advances[30:-30, 3].mean() == pytest.approx(2 * np.pi * 2 / 30, rel=0.02)


def test_the_spline_passes_through_its_control_points_and_closes_smoothly():
    angles = np.linspace(-2 * np.pi, 2 * np.pi, 801)[:, None]
    shares = PhaseFunctionedNetwork(1, 1, 1, 1)._shares({}, angles, angles)
    assert shares[400:800:100] == pytest.approx(np.eye(4), abs=1e-6)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert np.abs(np.diff(shares, 2, axis=0)).max() < 1e-3


@each_engine
def test_it_follows_bends_that_the_clips_lack_with_feet_that_hardly_slide(name, monkeypatch):
    finished = take(name, "slalom")
    assert finished.report.path_error_before_cm < 3
    assert slide(BODY, finished.motion) < 3
    monkeypatch.setattr(passes, "PASSES", ())
    positions = take(name, "slalom").motion.positions
    toes = np.abs(np.diff(to_xy(positions[:, [leg.toe for leg in BODY.legs]]), axis=0)).min(axis=1)
    assert 3000 * np.median(toes) < 15


@each_engine
def test_it_makes_its_own_starts_stops_turns_and_changes_of_gait(name):
    cues = [Cue(0, wait=0.5), Cue(3, wait=1, facing=np.pi / 2), Cue(7, label="run"), Cue(20, wait=1)]
    result = take(name, [0, 20], cues=cues)
    assert set(result.engine[1:]) == {name}
    assert np.sort(np.abs(track(result) - 3))[29] < 0.05 and abs(track(result)[-1] - 20) < 0.02
    facing = stance.measure_headings(result.motion.positions, BODY.roles)[np.abs(track(result) - 3) < 0.05]
    assert np.abs(facing - np.pi / 2).min() < 0.15
    running = np.abs(track(result) - 12) < 2
    assert (result.label[running] == RUN).all() and speeds(result)[running].mean() == pytest.approx(3, rel=0.1)
    assert peak_acceleration(result.motion) < 1.5 * peak_acceleration(samples()["run"].motion)


@each_engine
def test_it_keeps_a_speed_that_no_clip_has_without_warping_time(name):
    result = take(name, [0, 8], speed=0.9)
    assert 8 / result.report.duration_s == pytest.approx(0.9, rel=0.03)
    assert result.report.time_warp < 0.06


@each_engine
def test_it_takes_up_styles_and_mixes_them(name):
    def lean(style):
        positions = take(name, [0, 5], cues=[Style(style)]).motion.positions
        return (BODY.shoulders(positions) - BODY.hips(positions))[:, 0].mean()

    proud, mixed, old = lean("proud"), lean({"old": 0.5, "proud": 0.5}), lean("old")
    assert old - proud > 0.15 and mixed == pytest.approx((old + proud) / 2, abs=0.04)


@each_engine
def test_it_is_driven_from_a_stand_round_a_corner_and_to_a_stand(name):
    driven = driver(pack(), name, model=tiny(name))
    for velocity in [1.1] * 90 + [1.1j] * 120 + [0j] * 90:
        driven.step(velocity)
    places = driven.places
    assert abs(np.angle((places[130] - places[120]) / 1j)) < np.radians(15)
    assert abs((places[210] - places[150]) / 2 / 1.1j - 1) < 0.12
    assert abs(places[-1] - places[-30]) < 0.02 and driven.frames[-1].contacts.all()
    assert all(frame.source[0] < 0 for frame in driven.frames[1:])


@each_engine
def test_a_fast_run_and_its_end_do_not_sink_into_a_lunge(name):
    result = take(name, [0, 16], label="run", speed=4.2, cues=[Cue(12, label="walk", speed=1.2)])
    lowest = BODY.hips(samples()["run"].motion.positions)[:, 2].min()
    assert BODY.hips(result.motion.positions)[:, 2].min() > lowest - 0.08
    assert result.contacts[result.label == RUN].any(axis=1).mean() > 0.25


def test_only_a_runners_trailing_foot_is_let_go():
    feet, slips, down = np.array([[-0.3, -0.2], [0.2, 0.3]]) + 0j, np.full((2, 2), 1 + 0j), np.ones(2, bool)
    walker, runner = FootRelease(2), FootRelease(2)
    for _ in range(5):
        walker.update(0, 3 + 0j, feet, slips, down)
        runner.update(1, 3 + 0j, feet, slips, down)
    assert not walker.released.any() and runner.released.tolist() == [True, False]
    runner.update(1, 3 + 0j, feet, slips, ~down)
    assert not runner.released.any()


def test_a_running_pace_is_run_on_both_sides_of_a_change():
    result = take("pfnn", [0, 18], cues=[Cue(5, label="run"), Cue(14, label="walk")])
    assert speeds(result)[result.label == WALK].max() < 2.2


def test_asking_a_driven_walk_for_a_slow_run_never_slows_it():
    driven = driver(pack(), "pfnn", (WALK, RUN), tiny("pfnn"))
    for velocity in [1.7] * 120 + [2.0] * 90:
        driven.step(complex(velocity))
    paces = np.abs(np.diff(driven.places[::10])) * 3
    assert driven.frames[-1].label[0] == RUN and paces[12:].min() > 0.93 * paces[9:12].mean()
    assert paces[-3:].mean() == pytest.approx(2, rel=0.08)


def test_a_driven_run_comes_about_at_a_walk():
    driven = driver(pack(), "pfnn", (WALK, RUN), tiny("pfnn"))
    for velocity in [3] * 90 + [-3] * 120:
        driven.step(complex(velocity))
    moves = np.diff(driven.places) * 30
    assert np.abs(moves[90 + np.argmax(moves[90:].real < 0)]) < 1.5 and moves[-15:].real.mean() < -2.7


@each_engine
def test_a_stop_to_face_has_no_dead_pauses(name):
    result = take(name, [0, 6], cues=[Cue(3, wait=1, facing=np.pi / 2)])
    assert 1 < (np.abs(track(result) - 3) < 0.04).sum() / 30 < 5.5


def test_a_wait_moves_as_the_idle_does():
    def swaying(result):
        waiting = np.flatnonzero(np.abs(track(result) - 2) < 0.04)[60:-60]
        return np.ptp(result.motion.positions[waiting], axis=0).max()

    idle = samples()["idle"].motion
    lean = quat.about(X, 0.06 * np.sin(2 * np.pi * np.arange(len(idle)) / len(idle)))
    rotations, upper = idle.rotations.copy(), BODY.skeleton.subtree(BODY.chest)
    rotations[:, upper] = quat.multiply(lean[:, None], rotations[:, upper])
    library = library_from({"Idle": BODY.pose(rotations, BODY.hips(idle.positions)), "Walk": walk_loop()})
    model, cues = run(PFNN.model(library, run_of("pfnn"))), [Cue(2, wait=8)]
    learned = follow(library, [0, 4], engine="pfnn", model=model, cues=cues)
    assert swaying(learned) == pytest.approx(swaying(follow(library, [0, 4], cues=cues)), rel=0.4)
    assert swaying(learned) > 0.02 and set(learned.engine[1:]) == {"pfnn"}


@pytest.mark.parametrize("cues", [[], [Cue(0, wait=0.1)]])
def test_each_seed_gives_another_take(cues):
    takes = {take("pfnn", [0, 2], cues=cues, seed=seed).motion.positions.tobytes() for seed in range(6)}
    assert len(takes) == 6


@each_engine
def test_preparing_to_train_shows_its_progress(name):
    engine = ENGINES[name]
    begun = run(engine.begin(pack()))
    shown = []
    run(engine.advance(pack(), replace(begun, stages=dict.fromkeys(begun.stages, 2))), shown.append)
    assert len({progress.share for progress in shown if progress.stage == "Preparing to train"}) > 5


def test_a_loop_closes_and_a_mark_is_met_on_its_frame():
    ring = 2 * np.exp(2j * np.pi * np.arange(60) / 60)
    looped = take("pfnn", ring, closed=True, loop=True).motion
    assert norm(looped.positions[-1] - looped.positions[0]).max() < 1e-3
    assert peak_acceleration(looped) < 2 * peak_acceleration(walk_loop(in_place=False))
    assert abs(track(take("pfnn", [0, 8], cues=[Cue(5, frame=151)]))[150] - 5) < 0.02


def test_pfnn_lifts_its_leading_foot_for_rising_ground():
    def lead(grade):
        """How much higher the foot ahead is than the one behind, while both are down."""
        flat = plan_stand(150)._replace(places=np.arange(150) * 0.04 + 0j, labels=np.full(150, WALK))
        flown = list(tiny("pfnn")._roll_out(walking().frames[:30], flat._replace(floor=grade * flat.places.real)))[30:]
        made = [frame for frame, *_ in flown if frame.contacts.all()]
        motion = BODY.pose(np.array([each.rotations for each in made]), np.array([each.hips for each in made]))
        apart = np.diff(BODY.soles(motion)[:, :, 1], axis=1)[:, 0]
        return np.mean(apart[:, 2] * np.sign(apart[:, 0]))

    assert lead(0.25) - lead(0) > 0.05 and lead(-0.25) - lead(0) < -0.05


def driven_on(name, grade):
    """The frames of a walk that is driven along an even slope."""
    driven, ahead = driver(pack(), name, model=tiny(name)), np.array([-5.0, 5.0])
    for _ in range(100):
        driven.step(1.2 + 0j, ground=GroundProfile(ahead, grade * ahead))
    return Frames.concatenate(driven.frames[40:])


def test_a_driven_pfnn_sees_the_ground():
    def lead(grade):
        frames = driven_on("pfnn", grade)
        frames = frames[frames.contacts.all(axis=1)]
        apart = np.diff(BODY.soles(BODY.pose(frames.rotations, frames.hips))[:, :, 1], axis=1)[:, 0]
        return np.mean(apart[:, 2] * np.sign(apart[:, 0]))

    down, level, up = map(lead, (-0.25, 0, 0.25))
    assert up - level > 0.05 and down - level < -0.05


def test_live_strides_give_the_ground_ahead_and_none_where_it_is_level():
    ramp = Ground(lambda points: 0.1 * np.maximum(points[:, 0] - 5, 0), np.zeros(1), np.zeros(1), np.zeros(1, bool))
    strides, frame = LiveStrides(pack(), make_retargeter(BODY, BODY), ramp, 0j, 0.0), walking().frames[:1]
    strides.step(frame, 0.0)
    assert strides.profile is None
    while strides.places[-1].real < 7:
        strides.step(frame, 0.0)
    behind, ahead = strides.profile.at(np.array([-0.5, 0.5]))
    assert ahead - behind == pytest.approx(0.1 * strides.shares[-1], rel=0.1)


def test_a_network_that_was_shown_no_slopes_is_not_upset_by_them():
    assert np.array_equal(driven_on("local_phase", 0.3).rotations, driven_on("local_phase", 0).rotations)


def test_a_climbing_clip_is_learned_from_over_the_floor_that_its_feet_show():
    walk = samples()["walk"].motion
    frames = prepare_clip(BODY, "walk", walk).frames
    slopes = (warp_clip(BODY, TrainingClip(frames, 0), np.random.default_rng(seed), False, True) for seed in range(20))
    hill = max(slopes, key=lambda piece: np.ptp(piece.floor))
    clip = Clip("hill", replace(hill.frames, hips=hill.frames.hips + Z * hill.floor[:, None]), None, climbs=True)
    clip = replace(clip, frames=replace(clip.frames, label=np.full(len(hill.floor), OTHER)))
    library = replace(pack(), clips=(*pack().clips, clip))
    vars(library).update(gaits=pack().gaits, stands=pack().stands, _cycles={WALK: pack().cycle(WALK)})
    (climb,) = run(make_clip_sampler(library, [WALK], (), climbs=True)).climbs
    assert np.ptp(hill.floor) > 0.5 and np.median(np.abs(climb.floor - hill.floor)) < 0.03
    assert (climb.frames.label == WALK).all() and np.ptp(climb.frames.hips[:, 2]) < 0.25


def test_trajectory_features_are_the_same_wherever_the_track_lies():
    frames = warp_clip(BODY, walking(), np.random.default_rng(0), cornered=True, sloping=False).frames
    level = plan_stand(len(frames))._replace(labels=frames.label)
    here, there = (
        extract_trajectory_features(level._replace(places=places, headings=headings), [IDLE, WALK], 1).rows()
        for places, headings in (frames.track(), frames.track(5 - 3j, 2.0))
    )
    assert here == pytest.approx(there, abs=1e-5)


@each_engine
def test_training_resumes_to_the_same_model(name):
    engine, library = ENGINES[name], pack()
    whole = trained(engine, library, 8)
    stopped = replace(run(engine.begin(library)), stages=whole.stages)
    work = engine.advance(library, stopped)
    while stopped.step < whole.steps - 3:
        list(islice(work, 1))
    resumed = TrainingRun.from_bytes(stopped.to_bytes())
    run(engine.advance(library, resumed))
    assert resumed.to_bytes() == whole.to_bytes()


def test_a_model_outlives_its_clips_and_names_a_gait_that_it_never_saw():
    walks = library_from({"Idle": samples()["idle"].motion, "Walk": walk_loop()})
    fewer = run(PFNN.model(walks, run_of("pfnn")))
    assert follow(walks, [0, 4], engine="pfnn", model=fewer).report.path_error_before_cm < 3
    more = run(PFNN.model(pack(), trained(PFNN, walks, 2)))
    with pytest.raises(StridepathError, match=r"has not learned 'run'.*Train it again"):
        follow(pack(), [0, 9], engine="pfnn", model=more, label="run")


def test_a_library_that_only_stands_is_refused():
    with pytest.raises(StridepathError, match="No clip in the library travels"):
        run(PFNN.begin(library_from({"Idle": samples()["idle"].motion})))
