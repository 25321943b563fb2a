"""Cues that follow closely on each other, on clips, or on kept frames."""

import numpy as np
import pytest
from making import BODY, clips_of, follow, library_from, pack, samples, speeds, track, walk_loop
from stridepath.core.arrays import Y, Z, norm, smoothstep, to_xyz, wrap
from stridepath.core.body import ik
from stridepath.core.body.stance import measure_headings
from stridepath.core.clips.labels import IDLE, RUN
from stridepath.core.motion import quat
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Kept


def seconds_at(result, at, within=0.1):
    return np.count_nonzero(np.abs(track(result) - at) < within) / 30


def assert_kept(result, cues):
    for cue in cues:
        assert seconds_at(result, cue.at) >= (cue.wait or 0)
        assert cue.frame is None or abs(track(result)[cue.frame - 1] - cue.at) < 0.03


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize(
    "cues",
    [
        [Cue(0, label="run"), Cue(6, frame=75), Cue(6.3, wait=1)],
        [Cue(2, label="run"), Cue(2.5, frame=70), Cue(3, wait=1)],
        [Cue(2, label="run"), Cue(2.6, speed=3.4), Cue(3.2, wait=1)],
        [Cue(1, frame=28), Cue(2, label="run"), Cue(3, frame=200)],
        [Cue(2, frame=50), Cue(2.3, frame=150), Cue(2.6, wait=1)],
    ],
)
def test_braking_begins_before_the_cues_that_are_too_near_a_stop(cues, engine):
    assert_kept(follow(pack(), [0, 7], cues=cues, engine=engine), cues)


@pytest.mark.parametrize("seed", range(8))
def test_any_close_cues_with_time_enough_are_met(seed):
    rng = np.random.default_rng(seed)
    cues, gaits, frame = [], ["run", "walk"], 1
    for at in np.cumsum(rng.uniform(0.3, 1.3, 4)).tolist():
        frame += 110
        choices = Cue(at, wait=1), Cue(at, frame=frame), Cue(at, label=gaits[0])
        cues.append(choices[rng.integers(3)])
        if cues[-1].label:
            gaits.reverse()
    cues.append(Cue(cues[-1].at + 0.8, wait=0.5))
    assert_kept(follow(pack(), [0, cues[-1].at], cues=cues, engine=("graph", "matching")[seed % 2]), cues)


def bowing():
    idle = samples()["idle"].motion[:60]
    rotations, upper = idle.rotations.copy(), BODY.skeleton.subtree(BODY.spine[0])
    bend = quat.about(Y, 1.1 * np.sin(np.linspace(0, np.pi, len(idle))) ** 2)
    rotations[:, upper] = quat.multiply(bend[:, None], rotations[:, upper])
    return BODY.pose(rotations, BODY.hips(idle.positions))


def pack_with(**clips):
    return library_from({"Idle": samples()["idle"].motion, "Walk": walk_loop(), "Run": samples()["run"].motion} | clips)


@pytest.fixture(scope="module")
def with_a_bow():
    return pack_with(Bow=bowing())


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("label", ["walk", "run"])
def test_a_clip_on_the_spot_is_stopped_for_and_left_at_once(with_a_bow, label, engine):
    result = follow(with_a_bow, [0, 8], label=label, engine=engine, cues=[Cue(4, clip="Bow")])
    lowest = result.motion.positions[:, BODY.roles["head"], 2].argmin()
    assert "Bow" in clips_of(result) and abs(track(result)[lowest] - 4) < 0.05
    assert (
        seconds_at(result, 4, 0.3) < 4.5
        and np.abs(wrap(measure_headings(result.motion.positions, BODY.roles))).max() < 0.4
    )


def test_a_range_of_frames_does_not_crowd_out_a_clip():
    cues = [Cue(label="idle", frames=(1, 20)), Cue(3.4, clip="Run")]
    library = library_from({"Idle": samples()["idle"].motion, "Walk": walk_loop(), "Run": samples()["run"].motion[:45]})
    result = follow(library, [0, 9], cues=cues)
    assert "Run" in clips_of(result) and (result.label[:20] == IDLE).all()


@pytest.mark.parametrize("ahead", [0.01, 0.08, 0.3])
def test_a_stop_just_after_kept_frames_of_a_walk_is_made_whole(ahead):
    walk = follow(pack(), [0, 6])
    kept, at = Kept(walk.motion[:50], 1, (0, walk.distance[49])), walk.distance[49] + ahead
    result = follow(pack(), [0, 6], kept=kept, cues=[Cue(at, wait=1)])
    assert seconds_at(result, at, 0.05) >= 1


@pytest.mark.parametrize("first", [180, 185, 200])
def test_a_run_slows_to_a_walk_to_join_locked_frames_that_walk(first):
    walk = follow(pack(), [0, 12])
    lock = Kept(walk.motion[first : first + 20], first + 1, tuple(walk.distance[[first, first + 19]]), floats=True)
    result = follow(pack(), [0, 12], label="run", locks=[lock])
    joined = int(np.argmax(result.label < 0))
    assert result.label[0] == RUN and speeds(result)[joined - 10 : joined].max() < 1.5


@pytest.mark.parametrize(("travel", "most_turned"), [(-0.8, 0.3), (0.8j, 1.9)])
def test_a_clip_that_goes_another_way_is_not_spun_round(travel, most_turned):
    bow = bowing()
    places = travel * smoothstep(np.linspace(0, 1, len(bow)))
    library = pack_with(Dodge=bow.translate(to_xyz(places, 0)))
    result = follow(library, [0, 6], cues=[Cue(3, clip="Dodge")])
    facing = np.unwrap(measure_headings(result.motion.positions, BODY.roles))
    assert np.abs(facing).max() < most_turned and np.abs(np.diff(facing)).max() < np.radians(8)
    assert np.abs(track(result).imag).max() < 0.15 and abs(track(result)[-1] - 6) < 0.05


def test_the_feet_step_into_a_clips_own_stance():
    bow = bowing()
    rotations, leg = bow.rotations.copy(), BODY.legs[0]
    lowered = bow.translate(-0.08 * Z)
    for each in BODY.legs:
        ankle = bow.positions[:, each.ankle] + Y * (0.25 if each is leg else 0)
        ik.bend_limb(BODY.skeleton, BODY.limb(each), lowered, ankle, np.zeros(len(bow)), rotations)
        ik.turn_branch(BODY.skeleton, each.ankle, bow.rotations[:, each.ankle], rotations)
    wide = BODY.pose(rotations, BODY.hips(lowered.positions))
    result = follow(pack_with(Bow=wide), [0, 6], cues=[Cue(3, clip="Bow")])
    lowest = result.motion.positions[:, BODY.roles["head"], 2].argmin()
    assert feet_apart(result.motion)[lowest] == pytest.approx(feet_apart(wide)[30], abs=0.03)


@pytest.mark.faults("skid")  # there is no room to brake
@pytest.mark.parametrize("last", range(46, 62, 3))
def test_a_sudden_stop_does_not_end_in_a_lunge(last):
    walk = follow(pack(), [0, 6])
    kept = Kept(walk.motion[:last], 1, (0, walk.distance[last - 1]))
    result = follow(pack(), [0, 6], kept=kept, cues=[Cue(walk.distance[last - 1] + 0.2, wait=1)])
    assert feet_apart(result.motion)[last + 25 : last + 45].max() < 0.4


def feet_apart(motion):
    left, right = (motion.positions[:, leg.ankle] for leg in BODY.legs)
    return norm(left - right)
