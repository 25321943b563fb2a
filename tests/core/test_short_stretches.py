"""A gait that has little room between its cues."""

import numpy as np
import pytest
from making import BODY, follow, pack, peak_acceleration, sample_library, slide, speeds, track
from stridepath.core.arrays import runs, smooth, wrap
from stridepath.core.body import stance
from stridepath.core.clips.labels import RUN
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face


def run_span(result):
    ((first, last),) = runs(result.label == RUN)
    return track(result).real[[first, last - 1]]


@pytest.mark.parametrize("make", [pack, sample_library])
def test_a_run_shortly_before_a_stop_is_a_slower_run(make):
    result = follow(make(), [0, 5.4], cues=[Cue(3, label="run"), Cue(5.4, wait=0.3)])
    assert run_span(result)[0] == pytest.approx(3, abs=0.6) and 1.6 < smooth(speeds(result), 3).max() < 2.7
    assert abs(track(result)[-1] - 5.4) < 0.05 and slide(BODY, result.motion) < 0.5
    assert not any("no room" in note for note in result.report.notes)


def test_a_run_with_no_room_at_all_is_noted():
    result = follow(pack(), [0, 4], cues=[Cue(3.4, label="run"), Cue(4, wait=0.3)])
    assert "The cue at 3.4 m leaves no room for 'run' before the stop at 4.0 m" in result.report.notes


def test_several_changes_just_before_a_stop_are_all_left_to_it():
    result = follow(pack(), [0, 9], label="run", cues=[Cue(8.6, label="walk"), Cue(8.8, label="run"), Cue(9, wait=0.3)])
    assert abs(track(result)[-1] - 9) < 0.05 and sum("no room" in note for note in result.report.notes) == 2


@pytest.mark.parametrize("seed", range(4))
def test_a_short_run_between_walks_lies_between_its_cues(seed):
    rng = np.random.default_rng(seed)
    first, length = rng.uniform(2, 3), rng.uniform(1.6, 2.2)
    cues = [Cue(first, label="run"), Cue(first + length, label="walk")]
    result = follow(pack(), [0, 8], engine=("graph", "matching")[seed % 2], cues=cues)
    assert run_span(result) == pytest.approx([first, first + length], abs=0.4)
    assert smooth(speeds(result), 3).max() < 2.8 and peak_acceleration(result.motion) < 200


def test_a_short_run_past_a_target_keeps_it():
    place = 3 + 1j
    result = follow(pack(), [0, 6], label="run", speed=3, cues=[Face(places=lambda rows: np.full(len(rows), place))])
    chest = smooth(np.unwrap(np.angle(stance.find_chest_direction(result.motion.positions, BODY.roles))), 6)
    assert np.degrees(np.abs(wrap(chest - np.angle(place - track(result))))).max() < 20
    assert result.label[0] == RUN and any("so the character walks" in note for note in result.report.notes)
