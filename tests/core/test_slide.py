"""The report's foot slide, on motion whose slide is known."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, samples
from stridepath.core.arrays import X, Y, Z
from stridepath.core.check.feet import find_plants, measure_slide, read_soles
from stridepath.core.motion.skeleton import Motion
from stridepath.core.path.ground import make_level_ground

FPS = 30
GROUNDS = {"level": lambda x: 0 * x, "slope": lambda x: 0.3 * x, "stairs": lambda x: 0.17 * np.floor(x / 0.3)}


def foot_slide(body, motion, ground, fps):
    plants = find_plants(read_soles(body, motion, ground), body.scale, fps, np.ones(len(motion), bool))
    return measure_slide(plants, fps).speed


def dragged(motion, speeds):
    return motion.translate(np.cumsum(np.broadcast_to(speeds, len(motion)))[:, None] / FPS * Y)


@pytest.mark.parametrize("speed", [0, 0.05, 1.2])
@pytest.mark.parametrize("name", GROUNDS)
def test_a_walk_that_is_dragged_sideways_slides_at_that_speed(name, speed):
    walk, height = samples()["walk"].motion, GROUNDS[name]
    positions = walk.positions + height(walk.positions[..., :1]) * Z
    ground = replace(make_level_ground(0), probe=lambda points: height(points[:, 0]))
    slide = foot_slide(BODY, dragged(Motion(positions, walk.rotations), speed), ground, FPS)
    assert slide == pytest.approx(speed, abs=0.005)


def test_a_bad_stretch_shows_in_a_long_take():
    standing = BODY.skeleton.still()[np.zeros(30 * FPS, np.int64)]
    speeds = np.where(np.arange(len(standing)) // (4 * FPS) == 3, 0.4, 0)
    assert foot_slide(BODY, dragged(standing, speeds), make_level_ground(0), FPS) == pytest.approx(0.4)


def test_sliding_front_paws_show_while_the_hind_ones_are_planted():
    hands = [BODY.roles[f"hand.{side}"] for side in "LR"]
    front = tuple(replace(leg, ankle=hand, toe=None) for leg, hand in zip(BODY.legs, hands, strict=True))
    standing = BODY.skeleton.still()[np.zeros(FPS, np.int64)]
    standing.positions[:, hands] += np.arange(FPS)[:, None, None] / FPS * 0.3 * X
    assert foot_slide(replace(BODY, legs=BODY.legs + front), standing, make_level_ground(0), FPS) == pytest.approx(0.3)
