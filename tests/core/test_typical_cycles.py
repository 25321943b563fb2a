"""The cycle that stands for a gait, and the mirror images that belong to it."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, library_from, read, samples, stooped, twisted, walk_loop
from stridepath.core.arrays import X, Y
from stridepath.core.body.anatomy import joint_pair
from stridepath.core.clips.capture import find_usable_range
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import assemble_corpus
from stridepath.core.clips.cycles import find_typical_cycle
from stridepath.core.clips.labels import BANNED, RUN, WALK
from stridepath.core.clips.titles import ClipTitle, read_titles
from stridepath.core.learn.clips import fingerprint_clips
from stridepath.core.learn.training_clips import make_clip_sampler
from stridepath.core.library.styles import summarize_labels
from stridepath.core.motion import quat
from stridepath.core.work import run


def corpus_of(motions, body=BODY):
    return run(assemble_corpus(body, [(prepare_clip(body, name, motion), ()) for name, motion in motions.items()]))


def test_a_run_among_starts_stops_and_turns_is_a_steady_one(mocap):
    captures, _ = read(*(mocap / "accad_male1").glob("Male1_C[012][1-7]*"))
    body = captures[0].body
    library = library_from({c.name: c.motion[slice(*find_usable_range(c.motion, body.roles))] for c in captures}, body)
    for cycle in (library.cycle(RUN), find_typical_cycle([clip.frames for clip in library.clips], RUN)):
        assert 18 <= cycle.period <= 23 and np.ptp(np.abs(cycle.frames.step)) * 30 < 0.4
    sources = run(make_clip_sampler(library, [RUN], (), climbs=False))
    runs = [piece.frames[piece.frames.label == RUN] for piece in sources.stretches if not piece.atypicality]
    assert np.median([sources._measure_atypical_posture(frames, RUN) for frames in runs if len(frames)]) < 0.2


def test_one_odd_clip_at_the_usual_speed_does_not_stand_for_the_gait():
    plain, odd = (prepare_clip(BODY, "walk", stooped(walk_loop(), degrees)).frames for degrees in (0, 25))
    cycle = find_typical_cycle(
        [odd, *(replace(plain, step=plain.step * pace) for pace in (0.94, 0.96, 1.04, 1.06))], WALK
    )
    assert quat.angle(quat.mean(cycle.frames.rotations), quat.mean(plain.rotations))[BODY.chest] < 0.05


def one_arm_out(motion):
    rotations = motion.rotations.copy()
    rotations[:, BODY.skeleton.subtree(BODY.roles["upper_arm.L"])] = quat.about(X, 0.3)
    return BODY.pose(rotations, BODY.hips(motion.positions))


def one_knee_bent(motion):
    rotations = motion.rotations.copy()
    for joint, degrees in ((BODY.legs[0].hip, -13), (BODY.legs[0].knee, 13)):
        rotations[:, joint] = quat.multiply(quat.about(Y, np.radians(degrees)), rotations[:, joint])
    return BODY.pose(rotations, BODY.hips(motion.positions))


@pytest.mark.parametrize("lopsided", [one_arm_out, one_knee_bent])
def test_a_lopsided_gait_is_not_mirrored(lopsided):
    walk = samples()["walk"].motion
    corpus = corpus_of({"walk": lopsided(walk)})
    assert (corpus.clips[0].frames.label == WALK).all() and (corpus.clips[1].frames.label == BANNED).all()
    assert (corpus_of({"walk": walk}).clips[1].frames.label == WALK).all()
    used = replace(corpus.clips[1], frames=replace(corpus.clips[1].frames, label=corpus.clips[0].frames.label))
    assert fingerprint_clips(corpus) == fingerprint_clips(
        replace(corpus, clips=(corpus.clips[0], used, *corpus.clips[2:]))
    )


def test_each_strafe_of_a_bladed_stance_keeps_its_arm_out():
    strafe = twisted(one_arm_out(walk_loop()), 47)
    library = library_from({"Walk_Rt": strafe, "Walk_Lt": strafe[::-1]})
    assert summarize_labels(library) == {"Walk_Rt": "sideways right", "Walk_Lt": "sideways"}
    for label in ("sideways", "sideways right"):
        left, right = follow(library, [0, 3], label=label).motion.positions[:, joint_pair(BODY.roles, "hand"), 2].T
        assert (left > right + 0.2).all()


@pytest.mark.parametrize(
    ("name", "degrees", "words"),
    [
        ("MF_Walk_Lt", 90, "mf"),
        ("Jog_R", -90, ""),
        ("strafeleft", 90, ""),
        ("WALKBWD", 180, ""),
        ("Run_Bck_InPlace", 180, ""),
        ("WalkFwdRt", -45, "diagonal"),
        ("Walk_BL", 135, "diagonal"),
        ("Walk_Fwd_Turn_L90", 0, ""),
        ("WalkFwdStop_LU", 0, ""),
    ],
)
def test_abbreviated_directions_are_no_styles(name, degrees, words):
    title = ClipTitle.of(name)
    assert np.degrees(title.bearing) == pytest.approx(degrees) and title.other_words == set(words.split())


@pytest.mark.parametrize(("letters", "styles"), [("FBLR", ""), ("NSEW", ""), ("ABC", "abc"), ("ABCDEF", "abcdef")])
def test_a_letter_is_a_direction_among_other_directions(letters, styles):
    titles = read_titles([f"Walk_{letter}" for letter in letters])
    assert set().union(*(title.other_words for title in titles)) == set(styles)
