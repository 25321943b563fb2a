"""The footwork that joins a sit to its walks, settling back, footrests, and things that a hand moves."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, pack
from seating import CHAIR, SOFA, deepest, faces_of, in_seat_space, sit_on
from stridepath.core.arrays import Z, norm, runs, to_xy, wrap
from stridepath.core.path.penetration import measure_set_penetration
from stridepath.core.path.scenery import Scenery
from stridepath.core.pose.acting.footwork import TURNS, Footwork, take_steps
from stridepath.core.request.prop_moves import PropMove, animate_scenery
from stridepath.core.request.seats import Stance

FOOTWORK = Footwork.of(BODY)


def test_footwork_reaches_any_stance_nearby_in_a_few_steps_and_never_twists_the_legs():
    rng = np.random.default_rng(0)
    for _ in range(200):
        feet = [FOOTWORK.place(leg, 0j, 0.0) for leg in (0, 1)]
        stance = Stance(complex(*rng.uniform(-0.3, 0.3, 2)), rng.uniform(-np.pi, np.pi))
        steps = FOOTWORK.plan(feet, stance)
        for n in range(1, len(steps) + 1):
            left, right = take_steps(feet, steps[:n])
            assert -TURNS[0] - 0.2 < left.facing - right.facing < TURNS[1] + 0.2 and abs(left.place - right.place) > 0.1
        assert len(steps) <= 6 and abs(wrap(left.facing - stance.facing)) < 1e-9
        assert (left.place + right.place) / 2 == pytest.approx(stance.place)


@pytest.mark.parametrize("facing", [-np.pi / 2, np.pi, 0.4])
def test_it_does_not_freeze_between_the_walk_and_the_seat(facing):
    motion = follow(pack(), [0, 8], cues=[sit_on(CHAIR, place=4 + 1.4j, facing=facing)]).motion
    hips = BODY.hips(motion.positions)
    down = np.flatnonzero(hips[:, 2] < 0.65)
    near = np.flatnonzero(np.abs(to_xy(hips - hips[down[0] + 20])) < 0.8)
    is_still = norm(np.diff(motion.positions[:, BODY.landmarks], axis=0)).max(axis=1) * 30 < 0.12
    is_still[down[0] : down[-1]] = False
    assert max((last - first for first, last in runs(is_still[near[0] : near[-1]])), default=0) <= 5


@pytest.mark.parametrize(("wait", "leans"), [(2, False), (7, True)])
def test_only_a_long_sit_settles_against_the_back(wait, leans):
    motion = in_seat_space(follow(pack(), [0, 8], cues=[sit_on(SOFA, wait=wait)]))
    down = np.flatnonzero(BODY.hips(motion.positions)[:, 2] < 0.6)
    from_back = BODY.shoulders(motion.positions)[down, 0] + 0.6
    assert (np.median(from_back) < 0.18) == leans and from_back.min() > 0.06 and from_back[-10] > 0.3


def test_a_footrest_bears_the_feet_only_of_one_who_is_seated():
    recliner = [((-0.55, -0.35, 0), (0, 0.35, 0.45)), ((-0.7, -0.35, 0), (-0.55, 0.35, 1.1))]
    recliner.append(((0, -0.35, 0.14), (0.55, 0.35, 0.22)))
    motion = in_seat_space(follow(pack(), [0, 8], cues=[sit_on(recliner, place=4 + 1.6j)]), 4 + 1.6j)
    soles, is_down = BODY.soles(motion), BODY.hips(motion.positions)[:, 2] < 0.6
    is_over = (np.abs(soles[..., 0] - 0.275) < 0.275) & (np.abs(soles[..., 1]) < 0.35)
    assert not is_over[~is_down].any() and deepest(motion, recliner) < 0.01
    assert soles[int(np.median(np.flatnonzero(is_down)))][..., 2] == pytest.approx(0.22, abs=0.005)


def test_a_chair_at_a_table_is_held_twice_and_ends_where_it_began():
    table = Scenery.of({"Table": faces_of([((0, -0.8, 0.7), (0.9, 0.8, 0.74))], 4 + 1.6j, np.pi / 2)})
    sit = replace(sit_on(CHAIR, place=4 + 1.6j, facing=np.pi / 2), neighbours=table, is_movable=True)
    (move,) = follow(pack(), [0, 8], cues=[sit]).prop_moves
    assert len(move.holds) == 2 and move.shifts[:, 1].min() < -0.35 and not move.shifts[[0, -1]].any()


def test_a_thing_that_swings_on_a_hinge_is_in_the_way_where_it_is_on_each_frame():
    leaf = Scenery.of({"Door": faces_of([((1, 1.98, 0), (1.9, 2.02, 2))], 0, 0)})
    swing = PropMove("Door", ("Door",), 10, np.array([1.0, 2, 0]), np.zeros((11, 3)), np.linspace(0, np.pi / 2, 11))
    frames = np.array([0, 10, 20, 50])
    assert swing.carry(np.array([1.9, 2, 1]), frames)[-1] == pytest.approx([1, 2.9, 1])
    bones = np.tile([[[1.5, 1.8, 0], [1.5, 2.2, 0]], [[0.8, 2.5, 0], [1.2, 2.5, 0]]] + Z, (4, 1, 1, 1))
    depth = measure_set_penetration(animate_scenery(leaf, [swing]), bones[:, :, 0], bones[:, :, 1], frames, 1).depth
    assert (depth > 0).tolist() == [[True, False]] * 2 + [[False, True]] * 2
