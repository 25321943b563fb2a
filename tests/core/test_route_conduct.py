"""How the walker of a timed route stands, moves and looks about."""

import numpy as np
import pytest
from making import BODY, clips_of, follow_timed, pack, track
from stridepath.core.arrays import X, to_xy, to_xyz, wrap
from stridepath.core.motion import quat
from stridepath.core.request.acting import Look
from stridepath.core.request.aims import Point
from stridepath.core.request.cues import StopAndFace
from stridepath.core.request.route import Route
from stridepath.core.request.shot import Clock
from stridepath.core.request.spans import Style
from stridepath.core.take.glances import aim_glances, glance_at


def route(times, places, **conduct):
    return Route("Ann", np.array(times, float), to_xyz(np.array(places, complex)), **conduct)


def facing(result, frame):
    left, right = (result.motion.positions[frame, leg.hip] for leg in BODY.legs)
    return np.angle(to_xy(left - right) * -1j)


def sight(result, frame):
    return quat.rotate(result.motion.rotations[frame, BODY.neck[-1]], X)


def test_each_stand_has_its_facing_and_the_walk_keeps_its_time():
    facings = StopAndFace(0, 2.0), StopAndFace(3.5, -1.5)
    result, _ = follow_timed(pack(), route([0, 3, 6, 11, 14], [0, 0, 3.5, 3.5, 7], cues=facings))
    assert abs(wrap(facing(result, 5) - 2.0)) < 0.15
    assert abs(wrap(facing(result, 255) + 1.5)) < 0.15
    assert np.abs(track(result)[[135, 255, 375]] - [1.75, 3.5, 5.25]).max() < 0.2


def test_those_who_only_stand_face_their_way_and_are_out_of_step():
    standing = route([2, 5], [1j, 1j], cues=(StopAndFace(0, 1.0),))
    (one, first), (other, _) = (follow_timed(pack(), standing, seed=seed) for seed in (1, 2))
    assert (first, len(one.motion)) == (61, 91)
    assert abs(wrap(facing(one, 45) - 1.0)) < 0.15
    assert np.abs(track(one) - 1j).max() < 0.08
    assert np.abs(one.motion.positions - other.motion.positions).max() > 0.002


@pytest.mark.parametrize("shares", [{"old": 1}, {"old": 0.6}])
def test_a_style_holds_in_its_span(shares):
    plain = route([0, 8], [0, 9])
    usual, styled = (
        follow_timed(pack(), each)[0] for each in (plain, plain.with_cues(Style(shares, frames=(121, 241))))
    )
    stoop = [(r.motion.positions[:, BODY.neck[-1]] - BODY.hips(r.motion.positions))[:, 0] for r in (usual, styled)]
    assert abs(stoop[1][:60].mean() - stoop[0][:60].mean()) < 0.02
    assert stoop[1][150:].mean() - stoop[0][150:].mean() > 0.15 * shares["old"]
    assert any("Old" in clip for clip in clips_of(styled))


def test_a_gaze_finds_another_walker_and_a_point():
    other = route([0, 8], [1 + 1j, 10 + 1j])
    own = route([0, 8], [0, 9], cues=(glance_at(1, (31, 61)), Look(aim=Point((100, -100, 1.6)), frames=(181, 211))))
    result, _ = follow_timed(pack(), aim_glances(own, [own, other], [BODY, BODY], None, Clock(1, 30)))
    angles = np.angle(to_xy(sight(result, np.array([45, 120, 195]))))
    assert np.abs(angles - [np.pi / 4, 0, -np.pi / 4]).max() < 0.2
    assert abs(sight(result, 45)[2]) < 0.12
