import numpy as np
import pytest
from building import block, distance_to, plane, scenery, turned
from making import BODY, follow, sample_library
from stridepath.core.body.clearance import BodyBuild
from stridepath.core.navigation.blockers import BlockedPathError
from stridepath.core.navigation.patches import make_walkable_patches
from stridepath.core.navigation.steering import SteeringLimits, steer_path
from stridepath.core.path.ground import Ground, find_foothold, survey_ground
from stridepath.core.path.path import make_path
from stridepath.core.planners.crowd.people import Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.ways import corridor_through
from stridepath.core.work import run

ADULT, LINE = BodyBuild.adult(), np.array([(0, 0, 0), (12, 0, 0)], float)
FLOOR = {"Floor": plane((-2, -5), (22, 5))}
STAGE = {"Stage": block((9, -5, 0), (22, 5, 0.55))}


def steer(things, angle=0.0, **allowances):
    path = make_path(turned(LINE, angle))
    return turned(
        run(steer_path(scenery(FLOOR | things, angle), ADULT, path, SteeringLimits(**allowances))).path.points, -angle
    )


@pytest.mark.parametrize(
    "low, high, others",
    [
        ((3, -0.1, 0), (7, 3, 0.65), {}),
        ((3, -0.6, 0), (9, 3, 0.3), {}),
        ((4, -1.15, 0), (6.3, 1.15, 0.55), {}),
        ((2, -0.3, 0), (10, 0.7, 0.65), {}),
        ((3, -0.2, 0), (7, 2, 0.5), STAGE),
    ],
)
@pytest.mark.parametrize("angle", [0, 0.7])
def test_a_large_low_thing_is_gone_round(low, high, others, angle):
    points = steer({"Planter": block(low, high)} | others, angle)
    assert distance_to(points, low, high).min() > ADULT.legs - 0.04 and len(points) > 2


@pytest.mark.parametrize("depth", [1, 2.3])
def test_a_hedge_or_a_bed_across_the_way_is_refused(depth):
    with pytest.raises(BlockedPathError, match=r"'Hedge' is in the way .* 0.65 m high") as refusal:
        steer({"Hedge": block((5, -5, 0), (5 + depth, 5, 0.65))})
    assert "api." not in str(refusal.value)


@pytest.mark.parametrize(
    "low, high, stops",
    [
        ((9, -1.2, 0), (13, 1.2, 0.6), []),
        ((-1, -1.2, 0), (3, 1.2, 0.6), []),
        ((3, -0.6, 0), (9, 0.6, 0.5), []),
        ((4, -5, 0), (7, 5, 0.5), []),
        ((4, -5, 0), (5.5, 5, 0.33), []),
        ((4, -1.2, 0), (6.4, 1.2, 0.5), [5.2]),
    ],
)
def test_a_platform_that_the_curve_ends_stays_or_stops_on_is_climbed(low, high, stops):
    assert np.abs(steer({"Platform": block(low, high)}, stops=stops)[:, 1]).max() < 1e-6


def test_the_overlay_leaves_out_a_large_bed_but_not_a_stage():
    things = FLOOR | STAGE | {"Bed": block((4, -1.2, 0), (6.4, 1.2, 0.45))}
    patches = run(make_walkable_patches(scenery(things), ADULT, np.zeros(1, complex)))
    assert np.unique(patches[..., 2].round(2)).tolist() == [0.01, 0.56]


def walked(things, lines, width):
    ways = [run(corridor_through(scenery(FLOOR | things), ADULT, make_path(line), width)) for line in lines]
    walkers = [Walker(n % len(ways), 1.2, 1) for n in range(8)]
    return np.concatenate([route.points for route in run(plan_routes(Crowd(ways, walkers)))])


@pytest.mark.parametrize("height", [0.6, 0.9, 2.5])
def test_a_crowd_passes_a_fountain_in_the_middle_of_its_way(height):
    box, line = ((8.5, -1.5, 0), (11.5, 1.5, height)), [(0, 0), (20, 0)]
    points = walked({"Fountain": block(*box)}, [line, line[::-1]], 8)
    beside = points[np.abs(points[:, 0] - 10) < 1, 1]
    assert distance_to(points, *box).min() > 0.25 and np.abs(points[:, 1]).max() < 4
    assert beside.min() < -1.5 and beside.max() > 1.5 and not points[:, 2].any()


def test_a_crowd_on_its_way_to_a_stage_keeps_off_a_planter():
    box = (3, 0.8, 0), (7, 3, 0.5)
    assert distance_to(walked({"Planter": block(*box)} | STAGE, [LINE], 6), *box).min() > 0.17


@pytest.mark.parametrize("height", [0.03, 0.1])
def test_a_foot_is_not_moved_far_for_a_sill_or_a_log(height):
    ground = Ground(lambda at: height * (np.abs(at[:, 0]) < 0.05), np.zeros(1), np.zeros(1), np.zeros(1, bool))
    for x in np.arange(-0.2, 0.3, 0.02):
        assert abs(find_foothold(ground, BODY.legs[0], np.array([x, 0, 0]), 0, 1).point[0] - x) < 0.1


def test_low_slabs_are_taken_with_no_lunge():
    def lowest_hips(height):
        def ground(path):
            return survey_ground(path, lambda at: height * (at[:, 0] % 1.9 > 1.3), 1)

        return BODY.hips(follow(sample_library("idle", "walk"), [0, 8], ground=ground).motion.positions)[:, 2].min()

    assert lowest_hips(0.06) > lowest_hips(0) - 0.03


def table(low, high):
    legs = [block((x, y, 0), (x + 0.05, y + 0.05, high[2])) for x in (low[0], high[0]) for y in (low[1], high[1])]
    return np.concatenate([block((*low[:2], high[2] - 0.04), high), *legs])


def test_a_long_table_is_gone_round_unless_the_curve_is_drawn_on_it():
    low, high = (3, -0.7, 0), (9, 0.7, 0.6)
    assert distance_to(steer({"Table": table(low, high)}), low, high).min() > ADULT.legs - 0.04
    over = make_path([(0, 0, 0), (2.5, 0, 0), (3.2, 0, 0.6), (8.8, 0, 0.6), (9.5, 0, 0), (12, 0, 0)])
    assert run(steer_path(scenery(FLOOR | {"Table": table(low, high)}), ADULT, over)).path is over


def test_a_wide_basin_is_no_stage():
    rims = [((3, -3), (3.2, 3)), ((8.8, -3), (9, 3)), ((3, -3), (9, -2.8)), ((3, 2.8), (9, 3))]
    basin = np.concatenate([plane((3, -3), (9, 3), 0.42), *(block((*low, 0), (*high, 0.5)) for low, high in rims)])
    with pytest.raises(BlockedPathError, match="'Basin' is in the way"):
        steer({"Basin": basin})


def test_a_refusal_with_no_obstacle_in_sight_names_a_real_place():
    things = {
        "Quay": plane((-1, -1), (3.57, 1)),
        "Post": block((2.4, -0.7, -2), (4.7, 0.9, 0.5)),
        "Boat": plane((4.4, -1), (10, 1), -1),
    }
    with pytest.raises(BlockedPathError, match=r"at \([\d.]+, -?[\d.]+, -?[\d.]+\)"):
        run(steer_path(scenery(things), ADULT, make_path([(0, 0), (8, 0)]), SteeringLimits(half_width=4)))


@pytest.mark.parametrize("top", [0.3, 0.45, 0.66, 2.4])
def test_a_foot_beside_the_path_takes_a_slope_or_a_kerb_but_not_a_table_or_a_wall(top):
    def probe(points):
        x, y = points[:, 0], points[:, 1]
        return np.select([(x < 3) & (y > 0.2), x < 6, x > 9], [top, 0.8 * np.maximum(-y, 0), 0.5], 0.15 * (y > 0.2))

    ground = survey_ground(make_path(LINE), probe, 1)
    feet = np.array([(1, 0.3, 0), (5, -0.6, 0), (7, 0.3, 0), (9.1, 0.2, 0)])
    assert ground.heights(feet) == pytest.approx([0, 0.48, 0.15, 0.5])
