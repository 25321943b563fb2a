"""Waits: their idle motion, a chosen idle, and that the length of one changes nothing after it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from data import need
from making import (
    BODY,
    clips_of,
    library_from,
    model_of,
    pack,
    peak_acceleration,
    performer,
    points,
    real_library,
    sample_library,
    samples,
    slide,
    walk_loop,
)
from stridepath.core.arrays import X, Z, norm, to_xy
from stridepath.core.body import ik
from stridepath.core.body.idling import IdleMotion, IdleShares
from stridepath.core.clips.frames import Frames
from stridepath.core.clips.labels import IDLE, WALK
from stridepath.core.errors import StridepathError
from stridepath.core.library.stands import make_stand_pose
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.request.acting import Look, Reach
from stridepath.core.request.aims import Point
from stridepath.core.request.route import Route
from stridepath.core.request.seats import Sit
from stridepath.core.request.shorthand import Cue, as_shorthand, checked_cues
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.take.scheduling import shot_of_route
from stridepath.core.take.solve import solve
from stridepath.core.timeline.driver import start_steering
from stridepath.core.work import run

LONG_WAIT = Cue(2, frame=120, wait=12)
WAITING = slice(150, 450)
DEPTH = 0.3


def take(library, line, cues, liveliness=1.0, engine="graph", fps=30, closed=False, **options):
    path = make_path(points(line), closed=closed)
    shot = Shot(path, make_level_ground(0), Clock(1, fps), checked_cues(cues, path), **options)
    return run(solve(replace(performer(library, engine), liveliness=liveliness), shot))


def hips(motion):
    return BODY.hips(motion.positions)


def sway(motion):
    return norm(np.ptp(hips(motion)[:, :2], axis=0))


def head_yaws(motion):
    return np.degrees(np.angle(to_xy(quat.rotate(motion.rotations[:, BODY.head], X))))


def idled(seconds, seed=0, liveliness=1.0, exertion=0.0, shares=IdleShares(1, 1, 1, 1)):
    stand = make_stand_pose(sample_library(), IDLE).hold(seconds * 30).to_motion(BODY)
    times = np.arange(len(stand)) / 30
    return IdleMotion(BODY, [seed], liveliness, exertion).add_to(stand, times, 0 * times, shares)


@cache
def game_pack():
    """With a crouch that loops, one that goes down and gets up again, and an idle that nods."""
    idle = samples()["idle"].motion
    held = idle[np.r_[0:60, 60:-1:-1]]
    down = np.interp(np.arange(len(held)), (5, 30, 90, 115), (0, DEPTH, DEPTH, 0))
    crouched, ducking = (
        ik.solve_legs(BODY, held.translate(-np.outer(depth, Z)), ik.find_feet(BODY, held))
        for depth in (np.full(len(held), DEPTH), down)
    )
    rotations = held.rotations.copy()
    nod = quat.about(X, np.radians(25) * np.sin(np.linspace(0, 4 * np.pi, len(held))))
    BODY.skeleton.turn_subtree(rotations, BODY.head, nod)
    motions = {"Idle": idle, "Walk": walk_loop(), "Run": samples()["run"].motion, "Crouch_Idle": crouched}
    return library_from(motions | {"Duck": ducking, "Idle_Look": BODY.pose(rotations, hips(held))})


@pytest.mark.parametrize("seed", range(3))
def test_idle_motion_shifts_the_weight_both_ways_over_feet_that_stay(seed):
    motion = idled(60, seed)
    aside = hips(motion)[:, 1] - hips(motion)[0, 1]
    assert aside.min() < -0.03 and aside.max() > 0.03
    assert np.ptp(BODY.soles(motion), axis=0).max() < 0.001 and peak_acceleration(motion) < 5


def test_no_three_seconds_of_idle_motion_come_again():
    rotations = idled(120).rotations[::6]
    poses = quat.to_vector(rotations).reshape(len(rotations), -1)
    windows = np.lib.stride_tricks.sliding_window_view(poses, 15, axis=0).reshape(len(poses) - 14, -1)
    nearest = min(np.abs(windows[lag:] - windows[:-lag]).max(axis=1).min() for lag in range(15, len(windows), 2))
    assert nearest > np.radians(0.3)


def test_a_runner_breathes_harder_for_a_while():
    def depth(exertion, rows):
        chest = idled(60, exertion=exertion, shares=IdleShares(1, 0, 0, 0)).rotations[rows, BODY.chest]
        return np.ptp(quat.to_vector(chest)[:, 1])

    assert depth(1, slice(150)) > 1.4 * depth(0, slice(150)) > np.radians(1)
    assert depth(1, slice(900, None)) == pytest.approx(depth(0, slice(900, None)), rel=0.15)


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("seed", range(3))
def test_a_wait_is_alive_on_feet_that_stay(engine, seed):
    motion = take(pack(), [0, 4], [LONG_WAIT], engine=engine, seed=seed).motion[WAITING]
    wrists = motion.positions[:, [BODY.arm(side).end for side in "LR"]]
    assert 0.03 < sway(motion) < 0.15 and norm(np.ptp(wrists, axis=0)).max() > 0.04
    assert np.ptp(head_yaws(motion)) > 12 and np.ptp(BODY.soles(motion), axis=0).max() < 0.001


def test_liveliness_widens_a_wait_and_changes_nothing_else():
    still, calm, usual, restless = (take(pack(), [0, 4], [LONG_WAIT], each).motion for each in (0, 0.4, 1, 2))
    assert np.ptp(still[WAITING].positions, axis=0).max() < 0.002
    assert 0.01 < sway(calm[WAITING]) < 0.6 * sway(usual[WAITING]) and sway(usual[WAITING]) < sway(restless[WAITING])
    travel = np.r_[45:110, 490 : len(still)]
    assert norm(still.positions[travel] - restless.positions[travel]).max() < 0.002


def test_time_to_spare_before_a_mark_is_alive_too():
    motion = take(pack(), [0, 4], [Cue(3, frame=500)]).motion[30:350]
    assert 0.03 < sway(motion) < 0.15 and np.ptp(head_yaws(motion)) > 12


@pytest.mark.parametrize(
    ("library", "engine", "fps", "first"),
    [
        (sample_library, "graph", 24, {}),
        (sample_library, "matching", 30, {"facing": 2.0}),
        (pack, "graph", 60, {}),
        (game_pack, "matching", 24, {"idle": "Crouch_Idle"}),
    ],
)
def test_a_longer_wait_moves_what_follows_and_changes_none_of_it(library, engine, fps, first):
    short, *longer = (
        take(library(), [0, 5, 5 + 5j], [Cue(3, wait=wait, **first), Cue(7, wait=3)], engine=engine, fps=fps)
        for wait in (0.6, 2.37, 31)
    )
    before, after = (short.distance < 2.9).sum(), (short.distance > 3.001).sum()
    for other, more in zip(longer, (1.77, 30.4), strict=True):
        assert abs(len(other.motion) - len(short.motion) - more * fps) <= 1
        for rows in (slice(before), slice(-after, None)):
            assert norm(other.motion.positions[rows] - short.motion.positions[rows]).max() < 0.001


@pytest.mark.parametrize("engine", ["graph", "matching"])
@pytest.mark.parametrize("idle", ["Crouch_Idle", "Duck"])
def test_it_runs_into_a_chosen_idle_and_rises_into_its_run(idle, engine):
    result = take(game_pack(), [0, 14], [Cue(8, wait=3, idle=idle)], engine=engine, label="run")
    there = np.abs(hips(result.motion)[:, 0] - 8) < 0.35
    is_low = hips(result.motion)[:, 2] < BODY.hip_height - 0.8 * DEPTH
    assert (there & is_low).sum() >= 90 and (there & ~is_low).sum() < 45 and not is_low[result.distance > 10].any()
    assert idle in clips_of(result) and slide(BODY, result.motion) < 0.5


def lowered_pack(name, hips_move, feet_moves):
    """With a clip that stands, moves its hips and its feet so, stays there, and stands again."""
    held = samples()["idle"].motion[np.zeros(150, np.int64)]
    share = np.interp(np.arange(len(held)), (15, 40, 110, 135), (0, 1, 1, 0))
    ankles = [held.positions[:, leg.ankle] + np.outer(share, to) for leg, to in zip(BODY.legs, feet_moves, strict=True)]
    feet = [ik.FootTarget(ankle, held.rotations[:, leg.ankle]) for leg, ankle in zip(BODY.legs, ankles, strict=True)]
    lowered = ik.solve_legs(BODY, held.translate(np.outer(share, hips_move)), feet)
    return library_from({"Idle": samples()["idle"].motion, "Walk": walk_loop(), name: lowered})


def test_a_kneel_is_waited_in_though_a_sole_is_off_the_floor_and_a_knee_in_it():
    library = lowered_pack("Fixing", (-0.25, 0, -0.5), [(0, 0, 0), (-0.65, 0, 0.06)])
    result = take(library, [0, 4], [Cue(2, wait=3, idle="Fixing")])
    assert (hips(result.motion)[:, 2] < BODY.hip_height - 0.35).sum() >= 90
    assert library.points[..., 2].min() < 0 < result.motion.positions[:, BODY.legs[1].knee, 2].min()


@pytest.mark.faults("balance")
def test_an_idle_that_sits_on_nothing_is_remarked_on():
    result = take(lowered_pack("Rest", (-0.42, 0, -0.38), np.zeros((2, 3))), [0, 4], [Cue(2, wait=3, idle="Rest")])
    assert any("sits on nothing" in fault.cause for fault in result.report.faults)


def test_a_seat_is_taken_from_standing_upright_whatever_the_gait():
    corners = np.array([[x, y, z] for x in (2.78, 3.22) for y in (1, 1.44) for z in (0, 0.45)])
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    faces = corners[[each for a, b, c, d in sides for each in ((a, b, c), (a, c, d))]]
    walk = walk_loop()
    crouched = ik.solve_legs(BODY, walk.translate(-DEPTH * Z), ik.find_feet(BODY, walk))
    library = library_from({"Idle": samples()["idle"].motion, "Walk": walk, "Crouch_Walk": crouched})
    result = take(library, [0, 6], [Sit(3, "box", 1, faces=faces)], label="crouch")
    assert hips(result.motion)[np.abs(result.distance - 3) < 0.01, 2].max() > BODY.hip_height - DEPTH / 3


def test_each_wait_has_its_own_idle_however_near_the_last():
    cues = [Cue(0, wait=1, idle="Duck"), Cue(0.3, wait=1), Cue(3, wait=1), Cue(3.3, idle="Duck", facing=1.5)]
    result = take(game_pack(), [0, 6], cues)
    low = hips(result.motion)[:, 2] < BODY.hip_height - 0.8 * DEPTH
    for at, crouches in ((0, True), (0.3, False), (3, False), (3.3, True)):
        assert ((np.abs(result.distance - at) < 0.01) & (low == crouches)).sum() >= 30


@pytest.mark.parametrize(("idle", "reason"), [("Walk", "cannot be waited in"), ("Nap", "no clip named"), (3, "a name")])
def test_a_clip_that_is_no_idle_is_refused(idle, reason):
    with pytest.raises(StridepathError, match=reason):
        take(game_pack(), [0, 4], [Cue(2, wait=1, idle=idle)])


@pytest.mark.parametrize("cue", [Cue(2, wait=1), Cue(2, wait=1, idle="Duck"), Cue(2, wait=1, facing=1.0, idle="Duck")])
def test_an_idle_goes_through_the_shorthand(cue):
    assert [as_shorthand(each) for each in cue.split()] == [cue]


@pytest.mark.faults("idle")
def test_the_check_finds_an_idle_that_does_not_show():
    result, walker = take(game_pack(), [0, 4], [Cue(2, wait=2)]), performer(game_pack())
    finisher = replace(walker.finisher(make_level_ground(0), Clock(1, 30)), cues=Cue(2, idle="Crouch_Idle").split())
    assert [fault.kind for fault in finisher.check(result).report.faults] == ["idle"]


def test_a_long_wait_plays_the_idles_that_only_look_about():
    long, short = (take(game_pack(), [0, 4], [Cue(2, wait=wait)]) for wait in (20, 3))
    assert clips_of(long) - clips_of(short) == {"Idle_Look"}
    tilt = quat.rotate(long.motion.rotations[:, BODY.head], Z)[:, 1]
    assert np.ptp(tilt) > np.sin(np.radians(35))


def test_a_look_has_the_head_while_the_weight_still_shifts():
    look = Look("lamp", along=(2, 2), aim=Point((8, 3, 1.6)))
    motion = take(game_pack(), [0, 4], [LONG_WAIT, look]).motion[WAITING]
    assert np.abs(head_yaws(motion) - np.degrees(np.arctan2(3, 6))).max() < 4 and sway(motion) > 0.03


def test_the_body_keeps_still_under_a_hand_that_reaches():
    reach = Reach("bell", along=(2, 2), aim=Point((2.55, -0.2, 1.3)))
    alive, still = (take(pack(), [0, 4], [LONG_WAIT, reach], each).motion[180:450] for each in (1, 0))
    assert norm(hips(alive) - hips(still)).max() < 0.02 and np.ptp(head_yaws(alive)) < 6


def test_one_who_sits_breathes_and_glances_as_far_as_there_is_liveliness():
    corners = np.array([[x, y, z] for x in (2.78, 3.22) for y in (1, 1.44) for z in (0, 0.45)])
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    seat = Sit(3, "Seat", 10, faces=corners[[each for a, b, c, d in sides for each in ((a, b, c), (a, c, d))]])
    alive, still = (take(pack(), [0, 6], [seat], liveliness).motion for liveliness in (1, 0))
    seated = np.flatnonzero(hips(still)[:, 2] < 0.65)[60:-60]
    assert np.ptp(still.positions[seated], axis=0).max() < 0.002
    assert np.ptp(head_yaws(alive[seated])) > 12 and sway(alive[seated]) < 0.002
    assert np.ptp(BODY.soles(alive[seated]), axis=0).max() < 0.001


def test_a_dog_sways_and_looks_about_on_paws_that_stay():
    library = real_library(*sorted((need("mocap") / "dog").glob("*.bvh")))
    body, motion = library.body, take(library, [0, 4], [Cue(2, frame=150, wait=12)]).motion[180:480]
    turned = np.angle(to_xy(quat.rotate(motion.rotations[:, body.head], X)))
    assert 0.01 < np.ptp(body.hips(motion.positions)[:, 1]) / body.scale < 0.15 and np.ptp(turned) > np.radians(12)
    assert np.ptp(body.soles(motion)[:, :, 1], axis=0).max() < 0.003


def test_a_loop_that_waits_at_its_seam_ends_as_it_begins():
    ring = 2 * np.exp(2j * np.pi * np.arange(24) / 24)
    motion = take(pack(), ring, [Cue(0, wait=6), Cue(12.53, wait=6)], closed=True, loop=True).motion
    assert sway(motion[:170]) > 0.02 and peak_acceleration(motion[np.r_[-10:-1, 0:10]]) < 5


def test_no_two_who_only_stand_are_in_step():
    def stand(seed):
        route = Route("stander", np.array([0.0, 12.0]), np.zeros((2, 3)))
        shot = shot_of_route(performer(pack()), route, lambda _: make_level_ground(0), Clock(1, 30), seed)
        return run(solve(performer(pack()), shot)).motion

    motions = [stand(seed) for seed in range(8)]
    assert min(map(sway, motions)) > 0.03 and np.ptp([hips(each)[0, 0] for each in motions]) > 0.03
    turning = [np.diff(head_yaws(each)) for each in motions]
    assert np.triu(np.corrcoef(turning), 1).max() < 0.7


@pytest.mark.parametrize("engine", ["graph", "matching"])
def test_a_driven_wait_is_as_lively_as_asked_and_fades_as_it_sets_off(engine):
    def drive(liveliness):
        steering = run(start_steering(pack(), model_of(pack(), engine), [WALK], 0j, 0.0, 0, liveliness))
        for velocity in [0j] * 300 + [1.2 + 0j] * 40:
            steering.step(velocity)
        return Frames.concatenate(steering.frames).to_motion(BODY)

    alive, still = drive(1), drive(0)
    assert sway(alive[:300]) > 0.03 and np.ptp(still.positions[45:300], axis=0).max() < 1e-4
    assert np.array_equal(alive.positions[320:], still.positions[320:])
