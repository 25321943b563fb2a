"""Prompts: what they match, and what the denoiser makes of them."""

import numpy as np
import pytest
from denoising import library, model
from making import BODY, follow, library_from, peak_acceleration, samples, slide, track
from stridepath.core.arrays import Y, unit
from stridepath.core.clips.corpus import ClipMark
from stridepath.core.engines.diffusion.engine import DIFFUSION
from stridepath.core.errors import StridepathError
from stridepath.core.generate.prompts import Prompting
from stridepath.core.learn.clips import find_changed_clips, fingerprint_clips
from stridepath.core.library.matches import match_prompt
from stridepath.core.motion import quat
from stridepath.core.request.prompts import Prompt
from stridepath.core.request.shorthand import Cue
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy


def prompted(*cues, metres=8):
    return follow(library(), [0, metres], engine=DIFFUSION.name, model=model(), cues=cues)


def stoop(motion):
    trunk = unit(motion.positions[:, BODY.roles["head"]] - BODY.hips(motion.positions))
    return np.degrees(np.arccos(trunk[:, 2]))


def hand_height(motion):
    return motion.positions[:, [BODY.roles["hand.L"], BODY.roles["hand.R"]], 2].max(axis=1)


def clip_for(text, corpus=None):
    corpus = corpus or library()
    return corpus.clips[corpus.clip_of[match_prompt(corpus, text).frames[0]]].name


@pytest.mark.parametrize(
    ("text", "clip"),
    [
        ("walking", "Walk"),
        ("An OLD man walks.", "Walk_Old"),
        ("old", "Walk_Old"),
        ("she waved", "Wave"),
        ("waving", "Wave"),
    ],
)
def test_a_prompt_finds_its_clip_however_its_words_end(text, clip):
    assert clip_for(text) == clip


@pytest.mark.parametrize("text", ["a wavy backflip", "the", "!!!", "踊る"])
def test_a_prompt_that_describes_nothing_is_refused_with_the_nearest(text):
    with pytest.raises(StridepathError, match="nearest descriptions are '" + ("wave" if "wavy" in text else "")):
        match_prompt(library(), text)


def test_a_clip_is_found_by_its_description_or_its_tags_and_a_model_is_then_out_of_date():
    motions = {"01": samples()["walk"].motion, "02": samples()["wave"].motion}
    marks = {"01": [ClipMark(0, 0, tags="jaunty")], "02": [ClipMark(0, 0, description="He greets a friend")]}
    described, bare = library_from(motions, marks=marks), library_from(motions, marks={"01": marks["01"]})
    assert (clip_for("greeting", described), clip_for("jaunty", described)) == ("02", "01")
    assert find_changed_clips(fingerprint_clips(bare), described) == ["02"]


def test_a_prompt_holds_through_its_span_and_unknown_words_are_noted():
    take = prompted(Prompt("a grumpy old walk", along=(5, 10)), metres=10)
    names, x = np.array(library().labels)[take.label], track(take).real
    assert set(names[x < 2.5]) == {"walk"} and set(names[x > 5]) == {"old walk"}
    assert any("'grumpy'" in note for note in take.report.notes)


def test_a_style_shows_in_the_body():
    old, plain = (stoop(prompted(Prompt(text), metres=2).motion).mean() for text in ("an old walk", "a walk"))
    assert old > plain + 4


def test_motion_on_the_floor_is_refused_along_a_curve():
    stand = samples()["idle"].motion[:40].transform(quat.about(Y, np.pi / 2))
    lying = library_from({"Walk": samples()["walk"].motion, "Lie": stand.translate(np.array([0, 0, 0.15]))})
    with pytest.raises(StridepathError, match="on the floor"):
        Prompting(lying, [Prompt("he lies")]).check()


def test_arms_wave_over_legs_that_walk_old():
    take = prompted(Prompt("wave", "arms", frames=(40, 130)), Prompt("walk, old", "legs"))
    high, plain = hand_height(take.motion), prompted(Prompt("walk, old", "legs"))
    assert high[40:130].max() > high[:15].max() + 0.3
    legs = [leg.ankle for leg in BODY.legs]
    assert np.allclose(take.motion.positions[:, legs], plain.motion.positions[:, legs], atol=1e-3)


def test_a_gesture_is_made_in_a_wait():
    take = prompted(Cue(3, wait=4), Prompt("wave", along=(3, 3)), metres=6)
    high = hand_height(take.motion)
    assert high[abs(track(take) - 3) < 0.1].max() > high[:20].max() + 0.4
    assert slide(BODY, take.motion) < 5


def test_with_no_curve_one_prompt_follows_another():
    prompting = Prompting(library(), [Prompt("walk", frames=(1, 90)), Prompt("wave", frames=(91, 220))])
    frames = run(prompting.generate_freely(model(), np.arange(1.0, 221), 0))
    places, headings = frames.track()
    motion = BODY.pose(*frames.to_world(places, headings))
    assert abs(places[80]) > 2.5 and abs(places[-1] - places[130]) < 0.2
    assert hand_height(motion)[110:].max() > hand_height(motion)[:70].max() + 0.4
    assert peak_acceleration(motion) < 5 * peak_acceleration(samples()["walk"].motion)


@pytest.mark.parametrize(
    ("cue", "message"),
    [
        (Prompt("walk"), "takes no prompts"),
        (Prompt(" "), "needs a text"),
        (Prompt("walk", "tail"), "`parts`"),
        (Prompt(3), "`text`"),
    ],
)
def test_mistakes_are_refused(cue, message):
    with pytest.raises(StridepathError, match=message):
        follow(library(), [0, 3], cues=[cue])
