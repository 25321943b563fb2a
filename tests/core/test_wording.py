"""Words for order, direction, speed and stopping become ordinary cues. The graph stands in for the model."""

import math
from dataclasses import replace

import numpy as np
import pytest
from making import BODY, performer, sample_library, speeds, track
from stridepath.core.body import stance
from stridepath.core.clips.frames import RATE
from stridepath.core.errors import StridepathError
from stridepath.core.generate.prompts import Prompting
from stridepath.core.generate.wording import spell_out, steers
from stridepath.core.locomotion.stride import gait_limits
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.request.clauses import Act, Clause, read_clauses
from stridepath.core.request.prompts import Prompt
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.take.solve import solve
from stridepath.core.take.words import Outset, plan_words
from stridepath.core.timeline.stride_warp import _measure_steady_speed
from stridepath.core.work import run

WALK, RUN, HALT = Clause(Act.TRAVEL, "walk"), Clause(Act.TRAVEL, "run"), Clause(Act.STOP, halts=True)
AROUND = Clause(Act.TURN, turn=math.pi)


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("walk then run", [WALK, RUN]),
        ("Walk.\r\nRun!", [WALK, RUN]),
        ("run after a walk", [WALK, RUN]),
        ("Before a run, walk", [WALK, RUN]),
        ("run to a stop", [RUN, HALT]),
        ("stop the run", [RUN, HALT]),
        ("an old, tired walk", [Clause(Act.TRAVEL, "old tired walk")]),
        ("walk, turn around and walk back", [WALK, AROUND, WALK]),
        ("walk, then come back", [WALK, replace(WALK, turn=math.pi)]),
        ("walk back", [replace(WALK, direction="backward")]),
        ("walk, turn right, run 5m", [WALK, replace(RUN, turn=-math.pi / 2, metres=5)]),
        ("turn 45° left", [Clause(Act.TURN, turn=math.pi / 4)]),
        ("take three steps to the right", [Clause(Act.TRAVEL, direction="sideways right", steps=3)]),
        ("walk at 1,5 m/s for half a minute", [replace(WALK, speed=1.5, seconds=30)]),
        ("walk and wave", [replace(WALK, meanwhile="wave")]),
        ("walk, stop to wave", [WALK, HALT, Clause(Act.OTHER, "wave")]),
        ("wait 2 seconds, then run", [Clause(Act.STOP, seconds=2), RUN]),
        ("move the left arm", [Clause(Act.OTHER, "move left arm")]),
        ("look around", [Clause(Act.OTHER, "look around")]),
    ],
)
def test_a_text_is_read_in_the_order_that_it_is_to_be_done(text, clauses):
    assert read_clauses(text) == clauses


def without_manner(shot):
    shot = Prompting.of(sample_library(), shot.cues).steer_shot(shot)
    return replace(shot, cues=[cue for cue in shot.cues if not isinstance(cue, Prompt)])


def planned(*prompts, seconds=None):
    prompts = [Prompt(each) if isinstance(each, str) else each for each in prompts]
    outset = Outset(np.zeros(3), 0.0, None)
    ground = make_level_ground(0)
    return plan_words(sample_library(), 1.0, prompts, Clock(1, RATE), seconds, outset, lambda _: ground).shot


def performed(shot):
    return run(solve(performer(sample_library()), without_manner(shot)))


def on_a_line(*cues, metres=16):
    shot = Shot(make_path([(0, 0), (metres, 0)]), make_level_ground(0), Clock(1, RATE), cues)
    return performed(spell_out(sample_library(), 1.0, shot))


def turned(result):
    headings = np.unwrap(stance.measure_headings(result.motion.positions, BODY.roles))
    return np.degrees(headings[-5:].mean() - headings[:5].mean())


@pytest.mark.parametrize(
    ("text", "degrees"),
    [("turn left", 90), ("turn around", 180), ("turn right around", -180), ("turn 270 degrees", 270)],
)
def test_a_turn_is_made_on_the_spot_and_the_way_that_is_said(text, degrees):
    result = performed(planned(text))
    assert turned(result) == pytest.approx(degrees, abs=15) and np.abs(track(result)).max() < 0.4


def test_a_way_is_laid_out_by_its_lengths_and_turns():
    result = performed(planned("walk 3 m, turn right, then run 6 m"))
    assert abs(track(result)[-1] - (3 - 6j)) < 0.2 and speeds(result).max() > 2 and speeds(result)[-5:].max() < 0.2


def test_a_jump_in_mid_run_is_the_ordinary_cue():
    result = performed(planned("run, jump, then stop"))
    assert BODY.soles(result.motion)[..., 2].min(axis=(1, 2)).max() > 0.2 and speeds(result)[-5:].max() < 0.2


def test_a_stop_is_over_within_the_time_that_is_given():
    moving = speeds(performed(planned("run then stop", seconds=6)))
    assert moving[:RATE].mean() > 2 and moving[5 * RATE + 15 : 6 * RATE].max() < 0.2


def test_prompts_with_frames_keep_to_them():
    moving = speeds(performed(planned(Prompt("walk slowly", frames=(1, 90)), Prompt("run", frames=(91, 210)))))
    assert moving[15:75].mean() < 1.2 and moving[140:200].mean() > 2


def test_along_a_curve_clauses_share_their_span_and_the_rest_is_as_it_was():
    usual = speeds(on_a_line()).mean()
    result = on_a_line(Prompt("walk slowly then wait 2 s", along=(3, 8)))
    x, moving = track(result).real, speeds(result)
    assert moving[(x > 4) & (x < 7)].mean() < 0.85 * usual and moving[x > 11].mean() == pytest.approx(usual, rel=0.1)
    assert (moving[abs(x - 8) < 0.2] < 0.15).sum() >= 1.9 * RATE


def test_along_a_curve_clauses_share_their_frames():
    moving = speeds(on_a_line(Prompt("run then stop for 3 s", frames=(31, 210)), metres=25))
    assert moving[40:100].mean() > 2 and moving[175:205].max() < 0.2


def test_words_that_do_not_fit_say_what_they_need():
    with pytest.raises(StridepathError, match=r"needs over 5\.0 s"):
        planned("wait 5 s then walk", seconds=3)
    with pytest.raises(StridepathError, match=r"needs over 20\.0 m"):
        on_a_line(Prompt("walk 20 m then run"))


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_clauses_gives_a_sound_take_and_leaves_only_manners(seed):
    rng = np.random.default_rng(seed)
    phrases = ["walk", "run 5 m", "walk slowly for 2 s", "turn left", "turn around", "stop", "wait 1 s", "go right"]
    shot = planned(str(rng.choice([", then ", ". ", " and then "])).join(rng.choice(phrases, 4)))
    assert not any(steers(cue) for cue in shot.cues if isinstance(cue, Prompt))
    assert not performed(shot).report.faults


def test_a_change_to_a_run_does_not_count_in_the_speed_of_the_walk_before_it():
    limits = gait_limits(sample_library(), sample_library().find_gait("walk"))
    steps = np.r_[np.full(30, 0.9), np.linspace(0.9, 3.5, 40)] / RATE
    frames = replace(sample_library().frames[: len(steps)], step=steps + 0j)
    assert _measure_steady_speed(frames, limits) == pytest.approx(0.9, rel=0.2)
