import numpy as np
import pytest
from building import block, distance_to, house, plane, quad, scenery, spiral, turned
from stridepath.core.arrays import to_xy
from stridepath.core.body.clearance import BodyBuild
from stridepath.core.errors import StridepathError
from stridepath.core.navigation.bezier_fit import fit_bezier
from stridepath.core.navigation.blockers import BlockedPathError
from stridepath.core.navigation.elastic_band import solve_springs
from stridepath.core.navigation.mapping import map_near
from stridepath.core.navigation.patches import make_walkable_patches
from stridepath.core.navigation.steering import SteeringLimits, steer_path
from stridepath.core.navigation.wayfinding import find_way
from stridepath.core.path.path import make_path
from stridepath.core.planners.crowd.floors import across_set
from stridepath.core.planners.crowd.people import Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.ways import corridor_through
from stridepath.core.work import run

ADULT, DOG = BodyBuild.adult(), BodyBuild(0.5, 0.17, 0.7)
UPSTAIRS = [(0, 0, 0), (13, 2, 2.04)]
FLOOR = {"Floor": plane((-3, -5), (12, 5))}
TABLE, WALLS = ((2, 0), (3, 1.4)), [((5, -4), (5.15, 1.05)), ((5, 1.95), (5.15, 4))]


def way(things, stops, angle=0.0, build=ADULT):
    return turned(run(find_way(scenery(things, angle), build, turned(stops, angle))), -angle)


def steer(things, points, closed=False, **allowances):
    path = make_path(points, closed=closed)
    return path, run(steer_path(scenery(things), ADULT, path, SteeringLimits(**allowances))).path


def degrees_off_x(line, rows):
    steps = np.diff(to_xy(line))[rows[1:]]
    return np.degrees(np.abs(np.arctan(steps.imag / steps.real))).max()


def test_springs_are_solved_as_a_dense_system_is():
    rng = np.random.default_rng(0)
    for count in (3, 4, 30):
        holds, ties, forces = rng.random(count), rng.random(count - 1), rng.normal(size=count)
        first, second = (np.diff(np.eye(count), order, axis=0) for order in (1, 2))
        matrix = np.diag(holds) + first.T @ np.diag(ties) @ first + 2.5 * second.T @ second
        assert solve_springs(holds, ties, 2.5, forces) == pytest.approx(np.linalg.solve(matrix, forces))


@pytest.mark.parametrize("angle", [0, 0.5, np.pi / 4])
def test_clearance_and_widths_are_the_true_distances_at_any_angle(angle):
    walkmap = run(map_near(scenery(house(), angle), ADULT, turned([(0, 0, 0), (7, 0, 0)], angle), 3))
    points = np.random.default_rng(1).uniform((0, -2, 0), (6.4, 2.4, 0), (400, 3))
    true = np.min([distance_to(points, *box) for box in (TABLE, *WALLS)], axis=0)
    found = walkmap.clearance(turned(points, angle))
    assert np.abs(found - np.minimum(true, walkmap.sight))[true > 0.15].max() < 0.03
    assert not found[distance_to(points, *TABLE) == 0].any()
    widths = walkmap.measure_widths(turned([(5.07, 1.4, 0)], angle), np.exp([1j * angle]), 2)
    assert widths[0] == pytest.approx([0.55, 0.35], abs=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_a_way_is_clear_smooth_and_square_to_the_door_and_the_stairs(seed):
    rng = np.random.default_rng(seed)
    things = house(table=rng.uniform(0.28, 0.8), open_treads=seed % 2)
    things = {name: faces[:, :: rng.choice([1, -1])] for name, faces in things.items()}
    line = way(things, UPSTAIRS[:: rng.choice([1, -1])], rng.uniform(0, 7))
    assert sorted(line[[0, -1]].round(3).tolist()) == [list(stop) for stop in UPSTAIRS]
    assert min(distance_to(line, *box).min() for box in (TABLE, *WALLS)) > 0.39
    steps = np.diff(to_xy(line))
    assert np.abs(steps).sum() < 22.5 and np.abs(np.angle(steps[1:] / steps[:-1])).max() < 0.45
    assert degrees_off_x(line, np.abs(line[:, 0] - 5.07) < 0.2) < 12
    assert degrees_off_x(line, (line[:, 2] > 0.1) & (line[:, 2] < 1.9)) < 12
    assert len(fit_bezier(line, 0.035).points) <= 11


def test_a_door_in_a_wall_with_no_thickness_is_found():
    def panel(first, last, bottom):
        return quad((5, first, bottom), (5, last, bottom), (5, last, 2.6), (5, first, 2.6))

    line = way(
        {**FLOOR, "Wall": np.r_[panel(-5, 2, 0), panel(2, 2.65, 2), panel(2.65, 5, 0)]}, [(0, 0, 0), (9, 0, 0)], 1
    )
    assert np.interp(5, *line.T[:2]) == pytest.approx(2.325, abs=0.03)


def test_a_spiral_stair_leads_to_the_place_right_above_the_start():
    line = way(spiral(), [(3, 2, 0), (3, 2, 2.88)])
    assert np.abs(np.diff(line[:, 2])).max() < 0.37 and line[-1] == pytest.approx([3, 2, 2.88], abs=1e-3)


def test_a_ramp_leads_onto_a_bridge_over_the_way():
    things = {**FLOOR, "Bridge": block((4, -1, 2.2), (6, 5, 2.4))}
    things["Ramp"] = quad((-3, 3.5, 0), (4, 3.5, 2.4), (4, 5, 2.4), (-3, 5, 0))
    assert not way(things, [(0, 0, 0), (9, 0, 0)])[:, 2].any()
    assert way(things, [(5, 0, 0), (5, 0, 2.4)])[:, 0].min() < -2


def test_rugs_and_kerbs_are_walked_over_and_a_stage_is_reached_by_its_step():
    things = {**FLOOR, "Rug": block((1, -1, 0), (3, 1, 0.02)), "Kerb": block((5, -5, 0), (12, 5, 0.15))}
    assert np.abs(way(things, [(0, 0, 0), (8, 0, 0.15)])[:, 1]).max() < 0.05
    things = {**FLOOR, "Stage": block((5, -5, 0), (12, 5, 0.34))}
    assert np.abs(way(things, [(0, 0, 0), (8, 0, 0.34)])[:, 1]).max() < 0.05
    things["Step"] = block((4.7, 2, 0), (5, 3.2, 0.17))
    assert 2.3 < np.interp(4.85, *way(things, [(0, 0, 0), (8, 0, 0.34)]).T[:2]) < 2.9


def test_each_body_has_its_own_map():
    things = house(door=0.45, lintel=1)
    assert way(things, UPSTAIRS, build=DOG)[-1, 2] == pytest.approx(2.04)
    with pytest.raises(StridepathError, match="no way"):
        way(things, UPSTAIRS)


def test_a_huge_floor_is_mapped_as_far_as_the_way_needs():
    things = {"Floor": plane((-5e3, -5e3), (5e3, 5e3)), "Wall": block((2, -14, 0), (2.2, 12, 3))}
    assert 12.3 < way(things, [(0, 0, 0), (4, 0, 0)])[:, 1].max() < 13
    with pytest.raises(StridepathError, match="past the limit"):
        way(things, [(0, 0, 0), (4.9e3, 4e3, 0)])


def test_a_way_goes_through_each_stop_and_needs_no_heights():
    line = way(house(), [(0, 0, np.nan), (4, -3, np.nan), (7, 3, 0), (0, 3, np.nan)])
    assert all(np.abs(to_xy(line) - stop).min() < 1e-6 for stop in (4 - 3j, 7 + 3j, 3j))


@pytest.mark.parametrize(
    "things, goal, message",
    [
        (house(door=0.4), UPSTAIRS[1], r"the gap in 'Wall' at .* is 0.40 m wide, and this character needs 0.56"),
        (house(lintel=1.5), UPSTAIRS[1], "'Lintel' leaves 1.50 m of headroom"),
        ({**house(), "Door": block((5.05, 1.05, 0), (5.09, 1.95, 2.1))}, UPSTAIRS[1], "'Door' is in the way"),
        ({**house(), "Stairs": np.zeros((0, 3, 3))}, UPSTAIRS[1], "'Gallery' is 2.04 m above 'Floor'"),
        (house(table=0.3), (2.5, 0.7, 0.3), "'Table' .* 0.30 m high"),
        (house(), (1, 2, 2), "mid-air, 2.00 m above 'Floor'"),
        (house(), (5.07, -2, 0), "inside 'Wall'"),
        (house(), (30, 2, 0), "no floor under it"),
        ({"Wall": quad((1, 0, 0), (1, 1, 0), (1, 1, 2), (1, 0, 2))}, (3, 0, 0), "The start.*no floor"),
    ],
)
def test_with_no_way_the_message_names_what_blocks_it(things, goal, message):
    with pytest.raises(StridepathError, match=message):
        way(things, [(0, 0, 0), goal])


def test_a_graze_is_steered_round_and_keeps_the_curves_ends_and_distances():
    drawn, path = steer(house(), [(-1, 0.2), (4.5, 0.2)])
    assert distance_to(path.points, *TABLE).min() > 0.28 and path.length == drawn.length
    assert path.points[[0, -1]] == pytest.approx(drawn.points, abs=0.005)
    _, ring = steer(house(), [(1.9, -0.1), (3.1, -0.1), (3.1, 1.5), (1.9, 1.5)], closed=True)
    assert distance_to(ring.points, *TABLE).min() > 0.25 and (ring.points[0] == ring.points[-1]).all()
    _, past = steer(house(), [(3.5, 1.9), (8, 1.9)])
    assert min(distance_to(past.points, *wall).min() for wall in WALLS) > 0.38


def test_a_long_low_sofa_is_gone_round_and_not_along():
    _, path = steer({**FLOOR, "Sofa": block((2, -0.4, 0), (4.4, 0.4, 0.38))}, [(-1, 0), (8, 0)])
    assert distance_to(path.points, (2, -0.4), (4.4, 0.4)).min() > ADULT.legs + ADULT.spare / 2


def test_a_stop_beside_a_table_stays_where_it_is():
    _, path = steer(house(table=0.75), [(-1, -0.3), (4.4, -0.3)], stops=[3.5])
    assert path.at(3.5) == pytest.approx([2.5, -0.3, 0], abs=0.01)


@pytest.mark.parametrize(
    "things, points",
    [
        (house(), [(6, -3), (13, -3), (13, 2)]),
        (house(), [(-1, 0.7), (1.8, 0.7)]),
        (
            {
                **FLOOR,
                "Steep": np.concatenate(
                    [block((2 + 0.3 * n, -0.5, 0.25 * n), (2.3 + 0.3 * n, 0.5, 0.25 * n + 0.25)) for n in range(10)]
                ),
                "Loft": plane((5, -3), (9, 3), 2.5),
            },
            [(0, 0), (8, 0)],
        ),
        (house(), [(-5, -2), (1, -2), (1, -7)]),
        ({**FLOOR, "Stage": block((5, -5, 0), (12, 5, 0.55))}, [(0, 0), (8, 0), (8, 2), (0, 2)]),
        (
            {"Bank": np.r_[plane((-3, -3), (2, 3)), quad((2, -3, 0), (3, -3, 1.5), (3, 3, 1.5), (2, 3, 0))]},
            [(0, 0), (2.9, 0)],
        ),
    ],
)
def test_a_curve_that_can_be_walked_is_left_alone(things, points):
    drawn, path = steer(things, points)
    assert path is drawn


@pytest.mark.parametrize(
    "things, points, name",
    [
        (house(), [(3, -2.5), (7, -2.5)], "Wall"),
        (house(), [(3.8, 0.4), (8, 0.4)], "Wall"),
        (house(lintel=1.5), [(3.5, 1.5), (8, 1.5)], "Lintel"),
        (house(), [(-1, 0.7), (2.5, 0.7)], "Table"),
        (house(), [(2.5, 0.7), (-1, 0.7)], "Table"),
        (house(), [(13, 0, 2.04), (9, 0, 2.04)], "Gallery"),
        ({**FLOOR, "Sofa": block((5, -5, 0), (5.8, 5, 0.42))}, [(0, 0), (8, 0)], "Sofa"),
    ],
)
def test_a_curve_through_something_is_refused_by_its_name(things, points, name):
    with pytest.raises(BlockedPathError, match=f"'{name}'.*Find the Way"):
        steer(things, points)


def test_the_overlay_covers_floors_and_stairs_but_no_furniture():
    patches = run(make_walkable_patches(scenery(house()), ADULT, np.zeros(1, complex)))
    assert len(np.unique(patches[..., 2].round(2))) == 13
    assert distance_to(patches.reshape(-1, 3), *TABLE).min() > 0.03


def test_a_crowd_goes_through_the_door_and_up_the_stairs():
    areas = plane((-1.5, -3), (0, 3)), plane((12, 1), (13.7, 3.5), 2.04)
    floor = run(across_set(*areas, scenery(house(door=1.2)), ADULT))
    routes = run(plan_routes(Crowd([floor], [Walker(0, 1.2, 1)] * 4)))
    for points in (route.points for route in routes):
        assert points[-1, 2] == pytest.approx(2.04) and np.abs(np.diff(points[:, 2])).max() < 0.35
        assert distance_to(points, *TABLE).min() > 0.17
        assert np.abs(points[np.abs(points[:, 0] - 5.07) < 0.1, 1] - 1.5).max() < 0.33


def test_a_corridor_narrows_at_a_door():
    corridor = run(corridor_through(scenery(house(door=1.2)), ADULT, make_path([(-1, 1.9), (5, 1.5), (10, 1.5)]), 3))
    every = np.concatenate([route.points for route in run(plan_routes(Crowd([corridor], [Walker(0, 1.2, 1)] * 6)))])
    assert np.abs(every[np.abs(every[:, 0] - 5.07) < 0.15, 1] - 1.5).max() < 0.33
    assert distance_to(every, *TABLE).min() > 0.2 and np.ptp(every[every[:, 0] < 0, 1]) > 1
