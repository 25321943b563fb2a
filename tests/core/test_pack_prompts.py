"""Short prompts on a game pack, whose moves are loops or are cut into several clips."""

from functools import cache

import numpy as np
import pytest
from making import BODY, library_from, samples, stooped, walk_loop
from stridepath.core.arrays import Y, Z, smoothstep
from stridepath.core.body import ik
from stridepath.core.generate.drafts import make_draft
from stridepath.core.generate.prompts import Prompting
from stridepath.core.library.matches import list_unknown_words, match_prompt
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.request.prompts import Prompt
from stridepath.core.request.shot import Clock, Shot


def raised(motion, rises):
    """Below zero the knees bend, and above it the feet leave the floor."""
    moved, rotations = motion.translate(np.outer(rises, Z)), motion.rotations.copy()
    for leg in BODY.legs:
        ankle = motion.positions[:, leg.ankle] + np.outer(np.maximum(rises, 0), Z)
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), moved, ankle, np.zeros(len(motion)), rotations)
    return BODY.pose(rotations, BODY.hips(moved.positions))


def standing(rises):
    return raised(samples()["idle"].motion[np.zeros(len(rises), int)], np.array(rises))


@cache
def pack():
    idle, run, walk = samples()["idle"].motion[:60], samples()["run"].motion, walk_loop()
    ramp, upright = smoothstep(np.arange(40) / 32), standing(np.zeros(40))
    fallen = quat.multiply(quat.about(Y, -ramp * np.pi / 2)[:, None], upright.rotations)
    swaying = stooped(standing(np.full(31, -0.4)), (3 - 3 * np.cos(np.linspace(0, 2 * np.pi, 31)))[:, None])
    return library_from(
        {
            "Crouch_Fwd_Loop": raised(walk, np.full(len(walk), -0.3)),
            "Crouch_Idle_Loop": raised(idle, np.full(len(idle), -0.3)),
            "Death": BODY.pose(fallen, BODY.hips(upright.positions) - np.outer(0.8 * ramp, Z)),
            "Idle_Loop": idle,
            "Jog_Fwd_Loop": run,
            "Jump_Land": standing(-0.35 * (1 - ramp)),
            "Jump_Start": standing([-0.35, -0.33, -0.25, -0.14, -0.03, 0.06, 0.13, 0.18, 0.2]),
            "Sitting_Enter": standing(-0.4 * ramp),
            "Sitting_Idle_Loop": swaying,
            "Sprint_Loop": samples()["fast run"].motion,
            "Walk_Loop": walk,
        }
    )


def drafted(text):
    return make_draft(pack(), match_prompt(pack(), text), 150).frames


@pytest.mark.parametrize(
    ("text", "clip"),
    [
        ("walk", "Walk_Loop"),
        ("run", "Jog_Fwd_Loop"),
        ("sprint", "Sprint_Loop"),
        ("crouch", "Crouch_Idle_Loop"),
        ("crouch walk", "Crouch_Fwd_Loop"),
        ("she sneaks", "Crouch_Fwd_Loop"),
        ("sit", "Sitting_Idle_Loop"),
        ("jump", "Jump_Start"),
        ("lands", "Jump_Land"),
        ("stands still", "Idle_Loop"),
    ],
)
def test_a_few_words_find_the_plainest_clip(text, clip):
    found = match_prompt(pack(), text)
    assert pack().clips[pack().clip_of[found.frames[0]]].name == clip
    assert found.unknown == list_unknown_words(pack(), text) == []


@pytest.mark.parametrize(("text", "gait"), [("crouch", "crouch"), ("walk crouching", "crouch"), ("sit", None)])
def test_along_a_curve_a_word_for_a_stand_and_a_gait_sets_the_gait(text, gait):
    shot = Shot(make_path(np.array([[0.0, 0], [5, 0]])), make_level_ground(0), Clock(1, 30))
    assert Prompting(pack(), [Prompt(text)]).steer_shot(shot).label == gait


def test_a_death_holds_its_end():
    heights = drafted("death").hips[:, 2]
    assert heights[0] > 0.8 and heights[40:].max() < 0.3


def test_sitting_down_goes_on_into_its_loop():
    frames = drafted("sitting enter")
    heads = BODY.pose(frames.rotations, frames.hips).positions[60:, BODY.roles["head"]]
    assert frames.hips[40:, 2].max() < frames.hips[0, 2] - 0.35 and np.ptp(heads[:, 0]) > 0.02


def test_a_jump_flies_from_its_start_to_its_landing():
    frames = drafted("jump")
    heights = frames.hips[:, 2]
    top = heights.argmax()
    assert heights[top] > BODY.hip_height + 0.25 and not frames.contacts[top].any()
    assert np.diff(heights[top - 4 : top + 5], 2) * 30**2 == pytest.approx(-9.81, abs=0.1)
    assert heights[top:].min() < heights[-1] - 0.25 and frames.contacts[-1].all()
