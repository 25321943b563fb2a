"""The check passes a sound take, and finds each kind of fault that is put into one."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from building import block, plane, scenery
from handling import gestures
from making import BODY, follow, follow_timed, library_from, real_library, sample_library, samples, stooped
from stridepath.core.arrays import X, Y, Z, ease_around, runs
from stridepath.core.body import ik
from stridepath.core.check.acting import find_unplayed_clips
from stridepath.core.check.evidence import Evidence
from stridepath.core.check.judge import judge
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Motion
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.pose import passes
from stridepath.core.pose.report import Report
from stridepath.core.request.acting import Carry, Layer, Look, Reach
from stridepath.core.request.aims import Point
from stridepath.core.request.cues import BeOnFrame, ChangeGait, ChangeSpeed, PerformClip, StopAndFace, StopAndWait
from stridepath.core.request.holds import Shape
from stridepath.core.request.poses import KeyPose, Pose
from stridepath.core.request.route import Route
from stridepath.core.request.seats import Seating, Sit
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.request.spans import Face

PATH = make_path([(0, 0), (10, 0)])
WAIT = StopAndWait(5, 2)


@cache
def take(*cues):
    result = follow(sample_library(), [0, 10], cues=cues)
    shot = Shot(PATH, make_level_ground(0), Clock(1, 30), cues)
    rows = result.label, result.distance, result.floor
    return Evidence(sample_library(), BODY, result.motion, 1, 30, make_level_ground(0), *rows, cues, shot)


def kinds(evidence, **changes):
    return {(fault.kind, fault.gross) for fault in judge(replace(evidence, **changes)).faults}


def turned(motion, joint, axis, angles):
    rotations, branch = motion.rotations.copy(), BODY.skeleton.subtree(joint)
    turn = quat.about(axis, np.broadcast_to(angles, len(motion)))
    rotations[:, branch] = quat.multiply(turn[:, None], rotations[:, branch])
    return BODY.pose(rotations, BODY.hips(motion.positions))


def around(motion, row, frames):
    return ease_around(np.arange(len(motion)) == row, frames)


def skidding(motion, leg, metres):
    """One foot goes on by so much in the four frames after each landing, and takes that back in the air."""
    foot, shift = BODY.skeleton.subtree(BODY.legs[leg].ankle), np.zeros(len(motion))
    for first, last in runs(BODY.soles(motion)[:, leg, :, 2].min(axis=1) < 0.003):
        shift += np.interp(np.arange(len(motion)), [first - 6, first, first + 4, last], [0, -metres, 0, 0])
    positions = motion.positions.copy()
    positions[:, foot] += shift[:, None, None] * X
    return Motion(positions, motion.rotations)


def test_a_sound_take_has_no_fault():
    verdict = judge(take(WAIT))
    assert verdict.faults == [] and verdict.foot_slide < 0.001


@pytest.mark.parametrize("leg", [0, 1])
def test_a_skid_on_each_landing_of_one_foot_is_found_and_shows_in_the_slide(leg):
    verdict = judge(replace(take(), motion=skidding(take().motion, leg, 0.1)))
    causes = [fault.cause for fault in verdict.faults if fault.kind == "skid"]
    assert len(causes) >= 6 and all(cause.startswith(f"the {('left', 'right')[leg]} foot skids") for cause in causes)
    assert 0.08 < verdict.foot_slide < 0.25


@pytest.mark.parametrize(
    ("height", "fault"), [(-0.06, ("sunk", False)), (-0.3, ("sunk", True)), (0.1, ("float", False))]
)
def test_feet_under_or_over_the_floor_are_found(height, fault):
    assert fault in kinds(take(), motion=take().motion.translate(height * Z))


def test_a_stand_with_the_hips_behind_the_feet_is_off_balance_unless_it_is_a_key_pose():
    evidence, hips = take(WAIT), BODY.hips(take(WAIT).motion.positions)
    waits = evidence.at(WAIT.at)
    rotations, behind = evidence.motion.rotations.copy(), np.outer(ease_around(waits, 20), [-0.25, 0, -0.08])
    leaning = BODY.pose(evidence.motion.rotations, hips + behind)
    for leg in BODY.legs:
        ankle = evidence.motion.positions[:, leg.ankle]
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), leaning, ankle, np.zeros(len(hips)), rotations)
    leaning = BODY.pose(rotations, hips + behind)
    assert ("balance", False) in kinds(evidence, motion=leaning)
    held = KeyPose(leaning[waits][30:31], np.ones(len(BODY.skeleton), bool), 0.0)
    assert ("balance", False) not in kinds(evidence, motion=leaning, cues=[WAIT, Pose(at=WAIT.at, key_pose=held)])


def test_a_kick_over_the_head_is_gross():
    motion = take().motion
    faults = judge(replace(take(), motion=turned(motion, BODY.legs[0].hip, Y, -2.6 * around(motion, 100, 12)))).faults
    (kick,) = [fault for fault in faults if fault.kind == "kick"]
    assert kick.gross and abs(kick.frame - 101) < 4


def test_kept_frames_are_the_artists_and_are_not_judged():
    motion, label = take().motion, take().label.copy()
    label[80:120] = -1
    assert not kinds(take(), motion=turned(motion, BODY.legs[0].hip, Y, -2.6 * around(motion, 100, 12)), label=label)


def test_pops_flips_and_a_torn_body_are_found():
    motion, arm = take().motion, BODY.arm("L")
    later = np.arange(len(motion)) > 100
    assert ("pop", False) in kinds(take(), motion=motion.translate(np.outer(later, 0.15 * Y)))
    assert ("pop", True) in kinds(take(), motion=turned(motion, arm.top, Y, 2.5 * later))
    assert ("flip", False) in kinds(take(), motion=turned(motion, arm.end, Z, 2.5 * later))
    assert ("pop", True) in kinds(take(), motion=turned(motion, arm.end, Z, 2.5 * (np.arange(len(motion)) // 5 % 2)))
    for wrong in (np.nan, 3.0):
        positions = motion.positions.copy()
        positions[100, arm.end] += wrong
        assert kinds(take(), motion=Motion(positions, motion.rotations)) == {("torn", True)}


def test_a_walk_that_is_unlike_its_clips_is_found():
    def traits(motion):
        return " ".join(fault.cause for fault in judge(replace(take(), motion=motion)).faults if fault.kind == "gait")

    motion = take().motion
    assert "lean" in traits(stooped(motion, -20))
    still = motion.rotations.copy()
    for side in "LR":
        still[:, BODY.skeleton.subtree(BODY.arm(side).top)] = still[:1, BODY.skeleton.subtree(BODY.arm(side).top)]
    assert "arm swing" in traits(BODY.pose(still, BODY.hips(motion.positions)))
    for side, angle in zip("LR", (1.2, -1.2), strict=True):
        motion = turned(motion, BODY.skeleton.parents[BODY.arm(side).top], Z, angle)
    assert "shoulder width" in traits(motion)


def test_a_wall_that_is_walked_through_is_named():
    room = scenery({"Floor": plane((-5, -5), (15, 5)), "Wall": block((5, -2, 0), (5.1, 2, 2.5))})
    (fault,) = judge(replace(take(), ground=replace(make_level_ground(0), scenery=room))).faults
    assert (
        fault.kind == "collision"
        and fault.gross
        and "'Wall'" in fault.cause
        and abs(take().distance[fault.frame - 1] - 5) < 0.5
    )


@pytest.mark.parametrize("over, is_cut", [(0.1, True), (0.3, False)])
def test_a_thin_board_that_cuts_the_skull_is_named(over, is_cut):
    height = take().motion.positions[:, BODY.roles["head"], 2].mean() + over
    ground = replace(make_level_ground(0), scenery=scenery({"Board": plane((5, -1), (5.4, 1), height)}))
    causes = [fault.cause for fault in judge(replace(take(), ground=ground)).faults]
    assert causes == ["the skull passes through 'Board'"] * is_cut


def test_a_carried_thing_that_goes_through_a_lintel_is_named():
    pole = Carry("Pole", aim=Point((0, 0, 1)), radius=0.02, height=1.5)
    ground = replace(make_level_ground(0), scenery=scenery({"Lintel": block((5, -3, 2), (6, 3, 2.3))}))
    assert not kinds(take(), ground=ground)
    (fault,) = judge(replace(take(), ground=ground, cues=[pole])).faults
    assert fault.cause.startswith("the carried") and "'Lintel'" in fault.cause and not fault.gross


def test_a_hanging_case_whose_top_is_level_with_a_slab_is_named():
    shape = Shape((0.22, 0.08, 0.19), 0.0, ((0.22, 0, 0), (-0.22, 0, 0), (0, 0.08, 0), (0, -0.08, 0), (0, 0, 0.19)))
    case = Carry((0, 0, 1), aim=Point((0, 0, 1)), shape=shape, height=0.19)
    carried = take(case)
    middles, _ = case.locate_in_hand(BODY, carried.motion, np.full(len(carried), "R"))
    _, y, z = middles.mean(axis=0)
    ground = replace(carried.ground, scenery=scenery({"Slab": block((4, -2, z + 0.1), (6, y + 0.05, z + 0.17))}))
    assert any(fault.cause.startswith("the carried") for fault in judge(replace(carried, ground=ground)).faults)


def test_an_arm_or_a_carried_thing_inside_the_trunk_is_found():
    evidence, arm = take(), BODY.arm("R")
    rotations = evidence.motion.rotations.copy()
    ik.bend_limb(BODY.skeleton, arm, evidence.motion, evidence.hips + 0.2 * Z, 0.0, rotations)
    inside = replace(evidence, motion=BODY.pose(rotations, evidence.hips))
    causes = {fault.cause for fault in judge(inside).faults}
    assert "the right forearm is inside the trunk" in causes
    cup = Carry((0, 0, 1), aim=Point((0, 0, 1)), radius=0.04, height=0.05)
    assert "'(0, 0, 1)' is inside the body" in {fault.cause for fault in judge(replace(inside, cues=[cup])).faults}


def _seating():
    return Seating(5, 4, 0, np.array([5, 1, 0.55]), np.array([5, 0.6, 0]), False, np.inf, (None, None, None))


@pytest.mark.parametrize(
    ("cue", "kind"),
    [
        (StopAndWait(5, 8), "wait"),
        (BeOnFrame(8, 40), "mark"),
        (StopAndFace(5, 1.5), "facing"),
        (Face(np.pi / 2, along=(1, 4)), "facing"),
        (Look((9, 5, 1.6), aim=Point((9, 5, 1.6)), along=(1, 4)), "look"),
        (Reach((5.4, -0.2, 1.2), aim=Point((5.4, -0.2, 1.2)), along=(5, 5)), "reach"),
        (Sit(5, "Chair", seating=_seating()), "sit"),
        (Pose(at=2, key_pose=KeyPose(BODY.skeleton.still(), np.ones(len(BODY.skeleton), bool), 0)), "pose"),
    ],
)
def test_a_cue_that_the_take_ignores_is_found(cue, kind):
    assert kind in {found for found, _ in kinds(take(WAIT), cues=[WAIT, cue])}


@pytest.mark.parametrize("cue", [ChangeGait(0, "run"), ChangeSpeed(0, 1.9)])
def test_a_gait_or_a_speed_that_is_ignored_is_found(cue):
    assert kinds(take(), cues=[cue]) == {("pace", False)}


def test_a_clip_that_does_not_show_is_found():
    idle, arm = samples()["idle"].motion[:60], BODY.arm("L")
    bow = turned(stooped(idle, 70), arm.middle, Y, -2.0)
    library = library_from({"idle": idle, "walk": samples()["walk"].motion, "bow": bow})
    label = np.full(len(take()), library.label("walk"))
    assert kinds(take(), library=library, label=label, cues=[PerformClip(5, "bow")]) == {("clip", False)}
    for parts, found in (("upper", {("layer", False)}), ("arm.L", {("layer", False)}), ("arm.R", set())):
        assert kinds(take(), library=library, label=label, cues=[Layer("bow", parts=parts)]) == found


def test_a_gesture_that_held_arms_wipe_out_is_found():
    stands = replace(take(WAIT), library=gestures(), cues=[PerformClip(5, "hail")], shot=None)
    still = turned(stands.motion, BODY.roles["upper_arm.R"], X, 0)
    still.rotations[:, BODY.arm_joints("R")] = still.rotations[:, [BODY.chest]]
    still = BODY.pose(still.rotations, stands.hips)
    raised = turned(
        still, BODY.roles["upper_arm.R"], X, -2.2 * around(still, int(np.median(np.where(stands.at(5)))), 25)
    )
    assert [len(list(find_unplayed_clips(replace(stands, motion=each)))) for each in (still, raised)] == [1, 0]


def test_a_seat_that_is_only_half_under_the_hips_is_found():
    still = take(WAIT)
    hips = np.median(still.hips[still.at(5)], axis=0)
    seating = replace(_seating(), hips=hips)
    for left, found in ((0.3, set()), (0.0, {("sit", False)})):
        faces = block(hips - (0.2, 0.3, 0.5), hips + np.array([0.2, left, -0.1]))
        assert kinds(still, cues=[Sit(5, "Stool", 1, faces=faces, seating=seating)]) == found


def test_what_no_cue_asked_for_is_found():
    assert kinds(take(WAIT), cues=[]) == {("stand", False)}
    assert kinds(take(StopAndFace(5, 3.0)), cues=[StopAndWait(5, 6)]) >= {("turn", False)}
    assert kinds(take(Face(np.pi)), cues=[]) == {("turn", False)}
    assert kinds(take(), motion=take().motion.translate(0.8 * Y)) == {("astray", False)}


def test_captures_have_no_fault_but_that_their_feet_are_not_planted(mocap):
    library = real_library(*sorted((mocap / "accad_male1").glob("Male1_[BC]*1_*.bvh")))
    for clip in library.clips:
        frames, flat = clip.frames, np.zeros(len(clip.frames))
        motion = library.body.pose(*frames.to_world(*frames.track()))
        found = kinds(Evidence(library, library.body, motion, 1, 30, make_level_ground(0), frames.label, flat, flat))
        assert found <= {("skid", False), ("sunk", False)}, clip.name


def spoil(monkeypatch, takes, angle):
    """The first so many takes that are finished swing a leg up by this angle. Returns a list that counts them."""
    finished = []

    def kick(performance):
        finished.append(None)
        motion = performance.motion
        angles = -angle * around(motion, 60, 15) * (len(finished) <= takes)
        return replace(performance, motion=turned(motion, BODY.legs[0].hip, Y, angles))

    monkeypatch.setattr(passes, "PASSES", (*passes.PASSES, passes.Pass(kick, acts=True)))
    return finished


@pytest.mark.faults("kick", "pop", "skid", "sunk", "gait")
class TestRetakes:
    def test_a_sound_take_is_made_once(self, monkeypatch):
        finished = spoil(monkeypatch, 0, 2.6)
        assert follow(sample_library(), [0, 5]).report.faults == [] and len(finished) == 1

    def test_a_faulty_take_is_made_again(self, monkeypatch):
        finished = spoil(monkeypatch, 2, 2.6)
        assert follow(sample_library(), [0, 5]).report.faults == [] and len(finished) == 3

    def test_what_stays_gross_is_refused_with_its_frame_and_cause(self, monkeypatch):
        finished = spoil(monkeypatch, 9, 2.6)
        with pytest.raises(StridepathError, match=r"on frame 6\d, a foot swings 1\d\d cm off the floor"):
            follow(sample_library(), [0, 5])
        route = Route("Anna", np.array([0, 4.0]), np.array([[0, 0, 0], [5.0, 0, 0]]))
        with pytest.raises(StridepathError, match=r"Anna.* a foot swings"):
            follow_timed(sample_library(), route)
        assert len(finished) == 6

    def test_a_blemish_is_a_remark_that_is_stored(self, monkeypatch):
        monkeypatch.setattr(
            passes, "PASSES", (*passes.PASSES, passes.Pass(lambda p: replace(p, motion=p.motion.translate(-0.06 * Z))))
        )
        report = follow(sample_library(), [0, 5]).report
        assert "foot is 6 cm under the floor" in report.remarks()[0] and "more faults" in report.remarks()[5]
        assert Report.from_dict(report.as_dict()) == report
