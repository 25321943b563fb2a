"""The choice between an engine's captured moves and procedural ones."""

import numpy as np
import pytest
from making import BODY, follow, model_of, pack, sample_library, speeds, track
from stridepath.core.arrays import runs, wrap
from stridepath.core.body import stance
from stridepath.core.engines.contract import Model
from stridepath.core.engines.goals import PassThrough, Stop, Travel, Turn
from stridepath.core.engines.segment import Segment
from stridepath.core.errors import NoPlanFound, StridepathError
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face


class Flawed(Model):
    """The graph, which notes its goals. It stands on for `delay` frames before some, and fails at others."""

    def __init__(self, delay=0, delays=Travel, failure=None):
        self.graph, self.goals = model_of(sample_library(), "graph"), []
        self.delay, self.delays, self.failure = delay, delays, failure

    def controller(self, history, gaits):
        return self.graph.controller(history, gaits)

    def generate(self, history, goal):
        self.goals.append(goal)
        if self.failure and isinstance(goal, Travel) and isinstance(goal.ending, Stop):
            raise self.failure("No stop")
        segment = yield from self.graph.generate(history, goal)
        if not (self.delay and isinstance(goal, self.delays) and history.standing):
            return segment
        held = history.frames[np.full(self.delay, -1)].remove_root_motion()
        return Segment.concatenate([Segment.on_the_spot("graph", history, held), segment])

    def travels(self):
        return [goal for goal in self.goals if isinstance(goal, Travel)]


def walk(model, *cues, metres=6):
    return follow(sample_library(), [0, metres], model=model, cues=[Cue(0, wait=1), *cues])


def test_clips_that_suit_a_goal_are_searched_once_and_kept():
    model = Flawed()
    result = walk(model, Cue(6, wait=1))
    assert [goal.ending for goal in model.travels()] == [Stop()]
    assert not any("start" in note or "stop" in note for note in result.report.notes)


def test_a_long_stand_before_a_captured_start_is_cut_without_another_search():
    prompt, dawdling = Flawed(), Flawed(delay=90)
    assert len(walk(dawdling).motion) - len(walk(prompt).motion) < 20
    assert len(dawdling.travels()) == 1


def test_a_turn_that_takes_its_time_gives_way_to_small_steps():
    usual, slow = (walk(Flawed(delay, Turn), Cue(6, wait=1, facing=2.0)) for delay in (0, 120))
    assert abs(len(slow.motion) - len(usual.motion)) < 30


def test_a_move_that_the_engine_finds_no_plan_for_is_procedural_and_any_other_error_is_raised():
    model = Flawed(failure=NoPlanFound)
    result = walk(model, Cue(6, wait=1))
    assert abs(track(result)[-1] - 6) < 0.02 and speeds(result)[-20:].max() < 0.1
    assert [goal.ending for goal in model.travels()] == [Stop(), PassThrough()]
    with pytest.raises(StridepathError, match="No stop"):
        walk(Flawed(failure=StridepathError), Cue(6, wait=1))


def test_time_to_spare_is_spent_in_a_wait_with_no_second_search_of_the_way_on():
    model = Flawed()
    result = walk(model, Cue(6, frame=400))
    assert abs(track(result)[399] - 6) < 0.01
    assert len(model.travels()) == 1
    assert len(runs(speeds(result) > 0.2)) == 1


def test_a_stop_where_keep_facing_begins_turns_to_the_target_before_it_waits():
    target = 2j
    face = Face((0, 2), along=(3, 4.5), places=lambda frames: np.full(len(frames), target))
    result = follow(pack(), [0, 7], cues=[Cue(3, wait=2), Cue(4.5, wait=1), face])
    chest = np.angle(stance.find_chest_direction(result.motion.positions, BODY.roles))
    off = np.abs(wrap(chest - np.angle(target - track(result))))
    assert (off[np.abs(track(result) - 3) < 0.1] < np.radians(15)).sum() > 60
