"""What clips are taken for, in libraries of loops and of styles."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, clips_of, follow, library_from, pack, samples, stooped, twisted, walk_loop
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import ClipMark, assemble_corpus
from stridepath.core.clips.labels import MAX_LABELS, WALK
from stridepath.core.clips.titles import ClipTitle
from stridepath.core.library.styles import list_style_names, summarize_labels
from stridepath.core.request.spans import Style
from stridepath.core.work import run


def sorted_as(motions, marks=None):
    clips = [(prepare_clip(BODY, name, motion), (marks or {}).get(name, ())) for name, motion in motions.items()]
    return summarize_labels(run(assemble_corpus(BODY, clips)))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Armature|mixamo.com|Layer0", ""),
        ("Jog_Fwd_Loop", ""),
        ("WalkTurnLeft90", ""),
        ("Walking (2)", ""),
        ("Walking_B", "b"),
        ("Happy Walk", "happy"),
        ("Sprint_Loop", "sprint"),
        ("walk müde", "müde"),
    ],
)
def test_the_words_that_may_be_a_style(name, words):
    assert ClipTitle.of(name).other_words == set(words.split())


def test_a_pack_is_sorted_by_its_names_and_its_motion():
    loop, idle = walk_loop(), samples()["idle"].motion
    motions = {
        "Idle_Loop": idle,
        "Pistol_Idle": idle,
        "Walk_Loop": loop,
        "Walk_Grumpy_Loop": stooped(loop, 15),
        "Sword_Attack": loop,
        "Hit_A": loop,
        "clip 7": twisted(loop, 55),
        "clip 8": twisted(loop, -55),
    }
    found = sorted_as(motions)
    assert [found[name] for name in list(motions)[:6]] == [
        "idle",
        "pistol idle",
        "walk",
        "grumpy walk",
        "other",
        "other",
    ]
    assert found["clip 7"].endswith("sideways right") and found["clip 8"].endswith("sideways")


def test_an_unknown_word_is_a_style_only_if_the_capture_moves_otherwise():
    walk = samples()["walk"].motion
    found = sorted_as({"walk": walk, "walk kitchen": samples()["fast walk"].motion, "walk grumpy": stooped(walk, 25)})
    assert found == {"walk": "walk", "walk kitchen": "walk", "walk grumpy": "grumpy walk"}


def test_with_no_plain_clip_the_most_neutral_stands_in():
    loop = walk_loop()
    found = sorted_as({"Zombie Walk": stooped(loop, 20), "Walking_B": stooped(loop, 5), "Walking_A": loop})
    assert found == {"Zombie Walk": "zombie walk", "Walking_B": "b walk", "Walking_A": "walk"}


def test_with_names_that_say_nothing_the_motion_decides():
    idle, walk, jog = (samples()[name].motion for name in ("idle", "walk", "run"))
    found = sorted_as({"Abwehr": twisted(idle, 60), "Stehen": idle, "Gehen": walk, "Rennen": jog})
    assert found == {"Abwehr": "abwehr idle", "Stehen": "idle", "Gehen": "walk", "Rennen": "run"}


def test_one_set_of_clips_is_plain_in_every_gait():
    loop, jog = walk_loop(), samples()["run"].motion
    found = sorted_as({"A_Walk_F_Femn": loop, "A_Walk_F_Masc": loop, "A_Run_F_Masc": jog})
    assert list(found.values()) == ["femn walk", "walk", "run"]


def test_a_few_unnamed_steps_do_not_make_a_style_of_all_the_rest():
    walks = {f"alice {name}": samples()[name].motion for name in samples() if "walk" in name and "run" not in name}
    found = sorted_as(walks | {"alice walk loop": walk_loop(), "13_01": stooped(samples()["walk"].motion, 25)})
    assert found["alice walk"] == "walk"


def test_the_jog_is_the_plain_run():
    jog, fast = samples()["slow run"].motion, samples()["fast run"].motion
    assert sorted_as({"Sprint": fast, "Jog": jog}) == {"Sprint": "sprint run", "Jog": "run"}


def test_tags_and_labels_have_their_way_over_names():
    loop = walk_loop()
    motions = dict.fromkeys(("Walk", "Walk_Old", "Walk_Sad", "Walk_Again"), loop)
    marks = {
        "Walk_Old": [ClipMark(0, 0, tags="Plain")],
        "Walk_Sad": [ClipMark(-1, np.inf, "walk")],
        "Walk_Again": [ClipMark(0, 0, tags="plain, Wounded")],
    }
    assert list(sorted_as(motions, marks).values()) == ["walk", "walk", "walk", "wounded walk"]


def test_more_styles_than_labels_leave_the_plain_walk_alone():
    loop = prepare_clip(BODY, "walk", walk_loop())
    words = [f"{first}{second}q" for first in "bcdfghjk" for second in "bcdfghjkl"]
    clips = [(replace(loop, name=f"walk {word}".strip()), ()) for word in ("", *words)]
    corpus = run(assemble_corpus(BODY, clips))
    assert len(corpus.motion_classes) == MAX_LABELS and (corpus.clips[0].frames.label == WALK).all()
    assert not any((clip.frames.label == WALK).any() for clip in corpus.clips[1 : len(clips)])


def test_a_library_names_its_styles():
    assert list_style_names(pack()) == ["old", "proud"] and list_style_names(library_from({"walk": walk_loop()})) == []


def test_a_studios_codes_keep_sets_apart_but_are_not_offered_as_styles():
    loop, idle = walk_loop(), samples()["idle"].motion
    walks = {"XM_Walk_Fwd": loop, "XF_Walk_Fwd": stooped(loop, 5), "XM_Rifle_Walk_ADS": stooped(loop, 10)}
    others = {"XM_Idle": idle, "npc_walk_shy": stooped(loop, 15), "XM_Walk_OLD": stooped(loop, 20)}
    library = library_from(walks | others)
    assert list_style_names(library) == ["old", "rifle", "shy"]
    assert clips_of(follow(library, [0, 8])) == {"XM_Walk_Fwd"}
    assert clips_of(follow(library, [0, 8], cues=[Style("xf")])) == {"XF_Walk_Fwd"}
