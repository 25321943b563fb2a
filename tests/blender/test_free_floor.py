"""Driving, wandering, joined clips and timed routes keep out of a set's walls and furniture."""

import numpy as np
import pytest
from making import samples, write_bvh
from staging import box, contents, every_head
from stridepath import api
from stridepath.core.arrays import to_xy

SOLIDS = {
    "West": ((-3.1, -3, 0), (-3, 3, 2.6)),
    "North": ((-3, 3, 0), (7, 3.1, 2.6)),
    "South": ((-3, -3.1, 0), (7, -3, 2.6)),
    "East": ((7, -3, 0), (7.1, 3, 2.6)),
    "Partition": ((2, -3, 0), (2.1, 0.5, 2.6)),
    "Jamb": ((2, 1.4, 0), (2.1, 3, 2.6)),
    "Table": ((-1.5, 0.8, 0), (-0.5, 1.8, 0.75)),
}


@pytest.fixture
def rooms():
    """Two, with a door between them at (2, 0.95)."""
    things = [box((-9, -9, -0.2), (9, 9, 0))]
    for name, corners in SOLIDS.items():
        things.append(box(*corners))
        things[-1].name = name
    return things


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    for name in ("idle", "walk", "walk veer 30", "walk turn 90", "run"):
        write_bvh(folder / f"{name}.bvh", samples()[name].motion)
    return folder


@pytest.fixture
def library(pack):
    return api.import_clips(pack)


def clear_track(take):
    """The complex places of the hips, once it is seen that no joint is in a solid and that the feet are planted."""
    points = every_head(take.armature, range(take.frame_start, take.frame_end + 1, 2))
    for name, (low, high) in SOLIDS.items():
        assert np.maximum(low - points, points - high).max(axis=-1).min() > 0, name
    assert take.report.foot_slide_cm_s < 0.5
    return to_xy(take.track)


def drive(library, ground, engine, keys):
    driver = api.driver(library, engine, ground=ground)
    for count, velocity in keys:
        for _ in range(count):
            driver.step((velocity.real, velocity.imag))
    return driver.bake()


@pytest.mark.parametrize(("engine", "speed"), [("matching", 1.3), ("matching", 3.2), ("graph", 1.3)])
def test_a_driven_character_stops_before_a_wall_that_it_faces(engine, speed, library, rooms):
    track = clear_track(drive(library, rooms, engine, [(170, -1j * speed)]))
    assert -2.75 < track[-1].imag < -2 and abs(track[-1].real) < 0.3 and abs(track[-1] - track[-25]) < 0.05


def test_a_driven_character_slides_along_a_wall_and_through_its_door(library, rooms):
    track = clear_track(drive(library, rooms, "matching", [(200, 1.25 + 0.35j), (100, 0.9 + 0.9j)]))
    assert track[-1].real > 6 and track[-1].imag > 2


def test_no_keys_drive_a_character_into_the_set(library, rooms):
    rng = np.random.default_rng(3)
    keys = [(45, rng.choice([1.3, 3.2]) * np.exp(1j * angle)) for angle in rng.uniform(0, 7, 10)]
    assert np.abs(np.diff(clear_track(drive(library, rooms, "matching", keys)))).sum() > 8


def test_a_driven_character_stops_at_a_drop(library):
    take = drive(library, [box((-2, -2, -0.2), (2, 2, 0)), box((-9, -9, -3.2), (9, 9, -3))], "matching", [(120, -1.3j)])
    assert -1.9 < take.track[-1, 1] < -1


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.faults("skid")  # in the tightest turns of a small room
def test_a_wanderer_keeps_to_the_free_floor_and_keeps_going(seed, library, rooms):
    take = api.wander(library, 15, ground=rooms, radius=5, seed=seed)
    track = clear_track(take)
    assert len(track) == take.report.frames == 451 and take.report.sources[-1].frame_end <= take.frame_end
    assert abs(track[0]) < 0.1 and np.abs(track).max() < 5.3 and np.abs(np.diff(track)).sum() > 11


def test_a_wanderer_on_an_open_floor_goes_as_with_no_ground(library):
    floor = box((-60, -60, -0.2), (60, 60, 0))
    tracks = [to_xy(api.wander(library, 4, ground=ground).track) for ground in (None, floor)]
    assert np.abs(tracks[0] - tracks[1]).max() < 0.01


def test_joined_clips_are_turned_clear_and_keep_their_travel(library, rooms):
    free = to_xy(api.join_clips(library, "walk", "walk turn 90").track)
    track = clear_track(api.join_clips(library, "walk", "walk turn 90", ground=rooms))
    assert np.abs(np.diff(track)).sum() == pytest.approx(np.abs(np.diff(free)).sum(), rel=0.03)


def test_joined_clips_may_leave_a_ground_that_is_too_small(library):
    take = api.join_clips(library, "walk", "walk", ground=box((-0.6, -0.6, -0.1), (0.6, 0.6, 0)))
    assert take.track[-1, 1] < -3


def test_a_cupboard_has_no_room_to_wander_or_to_join_clips(library, rooms):
    rooms += [box((x - 0.05, -0.6, 0), (x + 0.05, 0.6, 2)) for x in (-0.6, 0.6)]
    rooms += [box((-0.6, y - 0.05, 0), (0.6, y + 0.05, 2)) for y in (-0.6, 0.6)]
    before = contents()
    with pytest.raises(api.StridepathError, match=r"no room to wander.*'Cube"):
        api.wander(library, 5, ground=rooms)
    with pytest.raises(api.StridepathError, match=r"no room for the.*'Cube"):
        api.join_clips(library, "walk", "walk", ground=rooms)
    assert contents() == before


def follow(library, ground, folder, rows):
    file = folder / "routes.csv"
    file.write_text("agent,time,x,y\n" + "".join(f"anna,{time},{x},{y}\n" for time, x, y in rows))
    return api.follow_routes(library, file, ground=ground)[0]


@pytest.mark.parametrize(
    ("rows", "obstacle"),
    [
        ([(0, -2.3, 1.2), (3.5, 1.3, 1.3)], "Table"),
        ([(0, 0, -1), (5, 3.5, -2), (7, 3.5, -2), (10, 6, 0)], "Partition"),
    ],
)
def test_a_timed_route_goes_round_an_obstacle_and_keeps_its_times(rows, obstacle, library, rooms, tmp_path):
    take = follow(library, rooms, tmp_path, rows)
    track = clear_track(take)
    assert max(abs(track[round(30 * time)] - complex(x, y)) for time, x, y in rows) < 0.2
    assert any(obstacle in note for note in take.report.notes)


@pytest.mark.parametrize(
    ("rows", "obstacle"), [([(0, 0, -1), (5, -5, -1)], "West"), ([(0, 1, -2), (0.9, 3, -2)], "Partition")]
)
def test_a_timed_route_with_no_way_or_no_time_is_refused_by_name(rows, obstacle, library, rooms, tmp_path):
    before = contents()
    with pytest.raises(api.StridepathError) as refusal:
        follow(library, rooms, tmp_path, rows)
    assert "'anna'" in str(refusal.value) and obstacle in str(refusal.value) and contents() == before
