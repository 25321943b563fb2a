"""Motion that only passes for a gait: the ends of runs, sways, stunts, and the middle of a gesture."""

from dataclasses import replace

import numpy as np
from making import BODY, clips_of, driver, follow, library_from, real_library, samples, stooped, walk_loop
from stridepath.core.arrays import Z
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import ClipMark, assemble_corpus
from stridepath.core.clips.cycles import blend_cycles, find_typical_cycle
from stridepath.core.clips.labels import BACKWARD, IDLE, OTHER, RUN, WALK
from stridepath.core.library.joins import find_part_to_perform
from stridepath.core.library.styles import choose_label
from stridepath.core.motion import quat
from stridepath.core.request.shorthand import Cue
from stridepath.core.work import run


def runs_and_stunts(mocap, *more):
    return real_library(*(mocap / f"cmu_127/127_{n:02}.bvh" for n in (2, 3, 5, 6, 7, 12, 18, 19, 24)), *more)


def test_a_folder_of_runs_and_stops_runs(mocap):
    library = runs_and_stunts(mocap)
    assert WALK not in library.captured_labels and library.find_gait(None) == RUN
    assert not clips_of(follow(library, [0, 9], cues=[Cue(9, wait=1)])) & {"127_02", "127_18", "127_19", "127_24"}


def test_a_true_walk_among_them_is_the_walk(mocap):
    library = runs_and_stunts(mocap, mocap / "cmu_16/16_15.bvh")
    assert {library.clips[n].name for n in library.clip_of[library.frames.label == WALK]} - {
        clip.name for clip in library.clips if clip.synthesized
    } == {"16_15"}
    assert library.find_gait(None) == WALK


def test_a_sway_does_not_keep_a_gait_from_being_played_backward(mocap):
    library = runs_and_stunts(mocap)
    assert choose_label(library, RUN, frozenset(), np.pi) == BACKWARD and library.can_change(RUN, BACKWARD)
    assert library.gaits[BACKWARD].speed > 1


def test_a_calibration_pose_is_no_stand(mocap):
    library = runs_and_stunts(mocap)
    assert (library.frames.label[library.clip("127_02")] != IDLE).all()
    assert (library.frames.label[library.clip("127_03")] == IDLE).any()


def test_the_shuffling_in_a_chore_is_a_walk_only_for_want_of_a_true_one():
    walk = prepare_clip(BODY, "1", samples()["walk"].motion)
    labels = np.array([WALK, BACKWARD, OTHER, WALK])[np.arange(len(walk.frames)) * 4 // len(walk.frames)]
    chore = replace(walk, name="2", frames=replace(walk.frames, step=walk.frames.step / 4, label=labels))

    def labels_of_chore(*clips):
        corpus = run(assemble_corpus(BODY, clips))
        return set(corpus.frames.label[corpus.clip("2")].tolist())

    assert labels_of_chore((walk, ()), (chore, ())) == {OTHER}
    assert WALK in labels_of_chore((chore, ()))
    assert labels_of_chore((walk, ()), (chore, [ClipMark(0, 20, "walk")])) == {WALK, OTHER}


def test_a_bow_is_the_same_whatever_the_style():
    idle = samples()["idle"].motion[:150]
    degrees = 35 * np.clip(1.5 - np.abs(np.arange(150) - 75) / 25, 0, 1)
    bow = stooped(idle, degrees[:, None])
    motions = {"Idle": idle, "Walk": walk_loop(), "Walk_Old": stooped(walk_loop(), 35), "Salute": bow}
    library = library_from(motions)
    old = choose_label(library, WALK, frozenset({"old"}), None)
    (plain, point), (styled, styled_point) = (find_part_to_perform(library, "Salute", gait) for gait in (WALK, old))
    assert old != WALK and np.array_equal(plain.source, styled.source) and point == styled_point


def test_a_hand_that_two_gaits_hold_half_a_turn_apart_does_not_flip_in_their_blend():
    first = find_typical_cycle([prepare_clip(BODY, "walk", walk_loop()).frames], WALK)
    hand, rotations = BODY.roles["hand.R"], first.frames.rotations.copy()
    twist = np.pi + 0.3 * np.sin(2 * np.pi * np.arange(first.period) / first.period)
    rotations[:, hand] = quat.multiply(quat.about(Z, twist), rotations[:, hand])
    second = replace(first, frames=replace(first.frames, rotations=rotations))
    turns = blend_cycles(first, second, np.linspace(0, 1, 40), np.arange(41) / first.period).rotations[:, hand]
    assert np.degrees(quat.angle(turns[1:], turns[:-1])).max() < 20
    assert quat.angle(turns[-1], second.poses(np.array([40 / first.period])).rotations[0, hand]) < 0.01


def test_the_steps_into_a_crouch_are_not_driven_as_a_stop(mocap):
    names = ("A1_Stand", "B1_StandToWalk", "B2_WalkToStand", "B3_Walk", "B24_WalkToCrouch")
    library = real_library(*(mocap / f"accad_male1/Male1_{name}.bvh" for name in names))
    steering = driver(library, "matching")
    for speed in ([1.0] * 75 + [0.0] * 60) * 2:
        steering.step(complex(speed))
    played = np.concatenate([frame.source for frame in steering.frames])
    sinking = library.winds_up & (library.speed < 0.6)
    assert sinking.any() and not sinking[played].any()
