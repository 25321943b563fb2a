"""Locked ranges that cut a move in two, and cues among locked frames."""

import numpy as np
import pytest
from staging import box, keys_of
from stridepath import api


def line(*xs):
    return api.create_curve([(x, 0) for x in xs])


def standing(take):
    return take.frame_start + np.flatnonzero(np.diff(take.record["distance"]) < 1e-4)


def distances(take):
    return np.array(take.record["distance"])


@pytest.mark.parametrize("metres", [0.1, 2.8, 2.97, 3.05])
def test_a_range_that_ends_anywhere_near_a_turn_is_locked_and_the_wait_stays_whole(metres, library):
    curve, cues = line(0, 7), [api.Cue(3, wait=1, facing=2.0)]
    first = api.follow_curve(library, curve, cues=cues)
    last = int(np.argmax(distances(first) > metres)) + 2
    lock = (max(last - 20, 2), last)
    take = api.follow_curve(library, curve, cues=cues, lock=lock, seed=1)
    assert keys_of(take.action, *lock) == keys_of(first.action, *lock)
    assert len(standing(take)) == pytest.approx(len(standing(first)), abs=25)
    assert keys_of(take.action, take.frame_end - 30, take.frame_end) != keys_of(
        first.action, take.frame_end - 30, take.frame_end
    )


def test_a_range_that_ends_on_a_seat_is_locked(library):
    curve, cues = line(0, 6), [api.Sit(2, box((1.8, 0.6, 0), (2.2, 1, 0.45)), wait=1)]
    first = api.follow_curve(library, curve, cues=cues)
    seated = int(np.median(standing(first)))
    take = api.follow_curve(library, curve, cues=cues, lock=(seated - 10, seated), seed=1)
    assert keys_of(take.action, seated - 10, seated) == keys_of(first.action, seated - 10, seated)


def test_a_range_is_not_widened_over_a_wait_that_has_changed(library):
    curve = line(0, 7)
    first = api.follow_curve(library, curve, cues=[api.Cue(3, wait=1)])
    last = int(np.argmax(distances(first) > 2.7)) + 1
    take = api.follow_curve(library, curve, cues=[api.Cue(3, wait=3)], lock=(1, last))
    assert len(standing(take)) == pytest.approx(len(standing(first)) + 60, abs=20)


def test_a_pose_among_locked_frames_is_refused_unless_they_were_made_with_it(library):
    curve = line(0, 7)
    plain = api.follow_curve(library, curve)
    pose = api.Pose(plain.action, 20, at=3)
    with pytest.raises(api.StridepathError, match="pose cue at 3 m lies in the locked frames 40 to 110"):
        api.follow_curve(library, curve, cues=[pose], lock=(40, 110))
    posed = api.follow_curve(library, curve, cues=[pose])
    take = api.follow_curve(library, curve, cues=[pose], lock=(40, 110), seed=1)
    assert keys_of(take.action, 40, 110) == keys_of(posed.action, 40, 110)


def test_a_pose_among_locked_frames_of_an_action_that_is_no_take_is_refused(library):
    curve = line(0, 7)
    action = api.follow_curve(library, curve).action
    del action["stridepath"]
    with pytest.raises(api.StridepathError, match="lies in the locked frames 40 to 110"):
        api.follow_curve(library, curve, cues=[api.Pose(action, 20, at=3)], lock=(40, 110))
