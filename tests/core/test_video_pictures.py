import numpy as np
import pytest
from stridepath.core.video.pictures import draw_depth, draw_pose
from stridepath.core.video.presets import count_pictures, sample_times


def person(count=18, **places):
    points = np.full((1, count, 2), np.nan)
    for name, place in places.items():
        points[0, int(name[1:])] = place
    return points


def test_a_limb_is_a_dim_ellipse_under_bright_discs():
    picture = draw_pose(person(p2=(10, 20), p3=(90, 20), p10=(50, 50)), (100, 60))
    assert picture[20, 50].tolist() == [153, 102, 0]
    assert picture[20, [10, 90]].tolist() == [[255, 170, 0], [255, 255, 0]]
    assert np.flatnonzero(picture[:40, 50, 0]).tolist() == list(range(16, 24))
    assert picture[40:].any(axis=2).sum() == pytest.approx(np.pi * 4**2, abs=3)


def test_wan_animate_has_toes_and_thin_lines():
    picture = draw_pose(person(20, p13=(100, 100), p18=(200, 100), p10=(100, 300), p19=(200, 300)), (1280, 720))
    assert picture[[100, 300], 150].tolist() == [[153, 0, 51], [120, 120, 0]]
    assert picture[[100, 300], 200].tolist() == [[200, 200, 0], [100, 100, 0]]
    assert picture[:200, 150].any(axis=1).sum() == 4


@pytest.mark.parametrize("seed", range(20))
def test_a_limb_has_an_ellipses_area_at_any_angle_and_is_cut_off_at_the_edge(seed):
    start, end = np.random.default_rng(seed).uniform(0, 200, (2, 2))
    whole = draw_pose(person(p2=start + 10, p3=end + 10), (220, 220))
    discs = 2 * np.pi * 4**2
    assert whole.any(axis=2).sum() == pytest.approx(np.pi * 2 * np.hypot(*(end - start)) + discs / 2, abs=discs / 2)
    assert np.array_equal(draw_pose(person(p2=start, p3=end), (200, 200)), whole[10:-10, 10:-10])


def test_a_limb_seen_end_on_and_a_flat_depth_are_drawn():
    assert draw_pose(person(p2=(0, 0), p3=(0, 0)), (16, 16))[0, 0].tolist() == [255, 255, 0]
    assert not draw_depth(np.zeros((2, 2)), 0, 0).any()


@pytest.mark.parametrize("seed", range(50))
def test_the_count_is_the_most_that_obeys_the_rule_and_fits(seed):
    rng = np.random.default_rng(seed)
    span, step = int(rng.integers(0, 400)), int(rng.choice([1, 4, 8]))
    scene_fps, fps = rng.choice([16, 24, 24 / 1.001, 25, 30, 60], 2)
    count = count_pictures(span, scene_fps, fps, step)
    times = sample_times(-7, count + step, scene_fps, fps)
    assert (count - 1) % step == 0 and times[0] == -7 and times[count - 1] <= span - 7 < times[-1]
