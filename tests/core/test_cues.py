import re

import numpy as np
import pytest
from making import BODY, clips_of, follow, peak_acceleration, real_library, sample_library, slide, speeds, track
from stridepath.core.arrays import smooth, wrap
from stridepath.core.body.stance import measure_headings
from stridepath.core.clips.labels import IDLE, OTHER, RUN, WALK
from stridepath.core.engines.graph import free
from stridepath.core.engines.graph.engine import GraphModel
from stridepath.core.errors import StridepathError
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Kept
from stridepath.core.work import run


@pytest.fixture
def accad(mocap):
    return real_library(*sorted((mocap / "accad_male1").glob("*.bvh")))


@pytest.mark.parametrize("fps", [24, 30])
@pytest.mark.parametrize("seconds", [5, 6.5, 7.3, 8, 8.8, 11, 13, 20])
def test_a_mark_is_hit_on_its_frame_with_little_warping(seconds, fps):
    frame = round(seconds * fps)
    result = follow(sample_library(), [0, 12], cues=[Cue(10, frame=frame)], fps=fps)
    assert abs(track(result)[frame - 1] - 10) < 0.02 and result.report.time_warp <= 0.25
    assert (result.label == IDLE).any() == (seconds > 12) and slide(BODY, result.motion, fps) < 0.5


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.lengthy
def test_any_feasible_script_keeps_its_marks_and_waits(seed):
    rng = np.random.default_rng(seed)
    places, cues, frame = np.cumsum(rng.uniform(3, 6, 4)), [], 1
    for at, way in zip(places, np.diff(places, prepend=0), strict=True):
        frame += round(30 * (way / 1.2 + rng.uniform(2, 5)))
        cues.append(Cue(at, frame=frame, wait=1.0 if rng.random() < 0.5 else None))
        frame += 30
    result = follow(sample_library(), [0, 30], cues=cues, seed=seed)
    for cue in cues:
        assert np.abs(track(result)[cue.frame - 1 : cue.frame + 30 * bool(cue.wait)] - cue.at).max() < 0.05
    assert result.report.time_warp <= 0.35 and peak_acceleration(result.motion) < 90


@pytest.mark.parametrize("wait", [None, 1])
def test_a_mark_on_a_corner_is_hit(wait):
    result = follow(sample_library(), [0, 5, 5 + 5j], cues=[Cue(5, frame=150, wait=wait)])
    assert np.abs(track(result)[149 : 150 + 30 * bool(wait)] - 5).max() < 0.05


def test_no_frame_after_the_earliest_is_refused():
    for frame in range(88, 150, 4):
        assert abs(track(follow(sample_library("walk"), [0, 4], cues=[Cue(3.8, frame=frame)]))[frame - 1] - 3.8) < 0.05


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("seed", range(10))
def test_a_mark_with_time_to_spare_is_always_met(seed, engine):
    rng = np.random.default_rng(seed)
    radius, at = rng.uniform(2, 8), rng.uniform(0.3, 5)
    frame = round(30 * (at / 1.25 + rng.exponential(1.5))) + 2
    ring = radius * np.exp(1j * np.linspace(0, 6, 100) / radius)
    result = follow(sample_library("walk"), ring, cues=[Cue(at, frame=frame)], engine=engine, seed=seed)
    assert abs(track(result)[frame - 1] - radius * np.exp(1j * at / radius)) < 0.03
    assert result.report.time_warp < 0.5 and slide(BODY, result.motion) < 0.5


def test_stands_too_near_to_walk_between_are_stepped_between():
    result = follow(sample_library("idle", "walk"), [0, 4], cues=[Cue(at, wait=1) for at in (0, 0.2, 0.7)])
    for at in (0, 0.2, 0.7):
        assert (np.abs(track(result) - at) < 0.03).sum() >= 30
    assert slide(BODY, result.motion) < 0.5 and peak_acceleration(result.motion) < 60


def test_a_range_searches_each_metre_about_once():
    library, asked = sample_library(), []
    model = GraphModel(library)
    generate = model.generate
    model.generate = lambda history, goal: asked.append(goal.end - goal.start) or generate(history, goal)
    result = follow(library, [0, 120], cues=[Cue(label="run", frames=(150, 230))], model=model)
    assert (result.label[149:230] == RUN).all() and sum(asked) < 1.5 * 120


def test_too_soon_is_refused_with_a_frame_that_works():
    with pytest.raises(
        StridepathError, match=r"earliest frame that would work is (\d+), or sooner with the label 'run'"
    ) as refusal:
        follow(sample_library(), [0, 12], cues=[Cue(10, frame=20)])
    earliest = int(re.search(r"work is (\d+)", str(refusal.value))[1])
    assert abs(track(follow(sample_library(), [0, 12], cues=[Cue(10, frame=earliest)]))[earliest - 1] - 10) < 0.02
    with pytest.raises(StridepathError):
        follow(sample_library(), [0, 12], cues=[Cue(10, frame=earliest - 8)])


@pytest.mark.parametrize("degrees", [10, 50, -90, 135, 180])
@pytest.mark.parametrize("clips", [(), ("walk", "walk veer 30")])
def test_stop_wait_and_face(degrees, clips):
    result = follow(sample_library(*clips), [0, 9], cues=[Cue(4, wait=2, facing=np.radians(degrees))])
    there = np.abs(track(result) - 4) < 0.05
    facing = np.abs(wrap(measure_headings(result.motion.positions, BODY.roles) - np.radians(degrees))) < np.radians(5)
    assert 60 <= (there & facing & (speeds(result) < 0.15)).sum() <= 120
    assert slide(BODY, result.motion) < 0.5 and result.report.foot_slide_cm_s < 0.5


def test_gait_and_speed_change_at_their_cues():
    result = follow(sample_library(), [0, 40], cues=[Cue(6, speed=1.6), Cue(14, label="Run "), Cue(30, label="walk")])
    for start, end, label, speed in ((1, 5, WALK, 1.25), (7, 11, WALK, 1.6), (16, 26, RUN, 3), (32, 39, WALK, 1.25)):
        within = (result.distance > start) & (result.distance < end)
        assert (result.label[within] == label).all() and np.median(speeds(result)[within]) == pytest.approx(
            speed, rel=0.12
        )


@pytest.mark.parametrize(("label", "index"), [("run", RUN), ("idle", IDLE)])
def test_a_label_holds_through_a_range_of_frames(label, index):
    result = follow(sample_library(), [0, 30], cues=[Cue(label=label, frames=(150, 230))])
    assert (result.label[149:230] == index).all() and result.label[30] == result.label[-1] == WALK


@pytest.mark.parametrize(
    ("cues", "message"),
    [
        ([Cue(13)], "from 0 to 12.00 m"),
        ([Cue(3, label="swim")], "No frame has the label 'swim'. The library has: idle, walk, run"),
        ([Cue(3, label="idle")], "use a cue with a wait"),
        ([Cue(3, clip="cartwheel")], "no clip named 'cartwheel'"),
        ([Cue(3, speed=3)], r"nearest that would work is 2\.\d+ m/s, or the label 'run'"),
        ([Cue(3, wait=-1)], "must be from 0"),
        ([Cue(3, wait="2")], "must be a number"),
        ([Cue(3, frame=90), Cue(3, frame=99)], "disagree on `frame`"),
        ([Cue(3, frame=200), Cue(6, frame=100)], "cue at 6.* earliest frame"),
        ([Cue(label="run", frames=(900, 950))], "outside the take"),
        ([Cue(label="idle", frames=(30, 900_000))], "more than 60 minutes"),
        ([Cue(label="run")], "needs `at`"),
        ([Cue(0.2, clip="walk turn 45")], "would work at"),
    ],
)
def test_impossible_cues_are_refused_with_the_reason(cues, message):
    with pytest.raises(StridepathError, match=message):
        follow(sample_library(), [0, 12], cues=cues)


def test_nobody_crawls_or_picks_up_a_box_unasked(mocap):
    """The clips are numbered, so that only their motion says what they are."""
    files = sorted((mocap / "accad_male1").glob("*.bvh"))
    library = real_library(*files, numbered=True)
    cues = [Cue(0, wait=1), Cue(5, wait=3, facing=2), Cue(14, label="run"), Cue(28, wait=1)]
    for seed in range(3):
        result = follow(library, [0, 8, 8 + 20j], cues=cues, seed=seed)
        assert set(result.label) == {IDLE, WALK, RUN}
        assert result.motion.positions[:, library.body.roles["head"], 2].min() > 1.25  # over the box it is under 1
        played = {files[int(name)].stem for name in clips_of(result) if name.isdigit()}
        assert not any("Crawl" in name for name in played)


@pytest.mark.parametrize("extra", [{}, {"wait": 1}, {"frame": 200}, {"facing": 1.5}])
def test_a_clip_is_performed_at_its_cue(accad, extra):
    body = accad.body
    result = follow(accad, [0, 10], cues=[Cue(4, clip="Male1_A5_PickUpBox", **extra)])
    lowest = result.motion.positions[:, body.roles["head"], 2].argmin()
    assert result.label[lowest] == OTHER and abs(track(result, body)[lowest] - 4) < 0.15
    assert abs(lowest + 1 - extra.get("frame", lowest)) < 12
    assert peak_acceleration(result.motion) < 110 and slide(body, result.motion) < 0.5


def test_a_leap_leaves_the_ground_at_its_cue(accad):
    result = follow(accad, [0, 14], cues=[Cue(7, clip="Male1_B18_Walk2Leap2Walk")])
    assert abs(result.distance[~result.contacts.any(axis=1)].mean() - 7) < 0.7


def test_joining_plays_both_clips_by_a_short_route():
    library = sample_library()
    frames = free.join_clips(library, "idle", "fast run")
    first, second = (np.arange(len(library))[library.clip(name)] for name in ("idle", "fast run"))
    assert np.array_equal(frames.source[: len(first)], first) and np.array_equal(frames.source[-100:], second[-100:])
    assert len(frames) - len(first) - len(second) < 120
    assert peak_acceleration(BODY.pose(*frames.to_world(*frames.track()))) < 250


def test_wandering_keeps_to_its_label_time_and_radius():
    frames = run(free.wander(sample_library(), "walk", 40, 4, np.random.default_rng(0)))
    assert len(frames) == 1201 and (frames.label == WALK).all() and 2 < np.abs(frames.track()[0]).max() < 4.5


@pytest.mark.parametrize("engine", ["graph", "matching"])
def test_gaits_with_no_clip_between_them_change_in_step_without_a_halt(engine, mocap):
    library = real_library(*(mocap / f"cmu_16/16_{n}.bvh" for n in (22, 23, 15, 17, 12, 13, 45, 54, 46)))
    result = follow(library, [0, 30], engine=engine, cues=[Cue(6, label="run"), Cue(22, label="walk")])
    speed = smooth(speeds(result, library.body), 5)
    assert speed.min() > 0.8 and np.median(speed[(result.distance > 10) & (result.distance < 18)]) > 2.4
    assert np.abs(np.diff(speed)).max() * 30 < 4.5 and slide(library.body, result.motion) < 0.5


def test_time_to_spare_before_walking_frames_that_are_locked_is_not_spent_standing_at_them():
    library = sample_library()
    walk = follow(library, [0, 9])

    def kept(first, last, frame):
        return Kept(walk.motion[first:last], frame, tuple(walk.distance[[first, last - 1]]))

    result = follow(library, [0, 9], kept=kept(0, 30, 1), locks=[kept(100, 140, 150)])
    assert speeds(result)[135:155].min() > 0.4


def test_a_slow_captured_turn_gives_way_to_a_quick_one_before_a_mark_is_refused(accad):
    cues = [Cue(0.5, wait=0.5, facing=3.0), Cue(1.5, frame=180)]
    result = follow(accad, [0, 3], cues=cues)
    facing = wrap(measure_headings(result.motion.positions, accad.body.roles) - 3.0)
    assert abs(track(result, accad.body)[179] - 1.5) < 0.05 and np.abs(facing).min() < 0.2
