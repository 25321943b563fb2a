"""The files in route_files/ are the simulators' own output. The README there says how they were made."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from stridepath.core.errors import StridepathError
from stridepath.core.planners.route_files import limits, read_routes
from stridepath.core.work import run

REAL = Path(__file__).parent / "route_files"
ROWS = [("a", 0, 1.5, -2), ("a", 0.5, 2, -2.25), ("b", 1, 0, 0), ("b", 62, 1000.5, 3)]
CLEAN = "agent,time,x,y\n" + "".join("{},{},{},{}\n".format(*row) for row in ROWS)
FILES = [
    ("csv", CLEAN),
    ("csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
    ("csv", "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",")),
    ("csv", "Trial 3,,,\n,,,\n" + CLEAN.replace("agent,time,x,y", '" Agent ","Time (s)","X [m]","Y [m]"') + ",,,\n\n"),
    ("csv", CLEAN.replace(",", "\t")),
    ("csv", CLEAN.replace("1000.5", '"1,000.5"')),
    ("csv", CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000")),
    ("csv", "y,note,x,t,id\n" + "".join(f'{y},"so, so",{x},{t},{a}\n' for a, t, x, y in ROWS[::-1] + ROWS[:1])),
    (
        "csv",
        "agent,time,x_cm,y_cm\n"
        + "".join(f"{a},0:{t // 60:02.0f}:{t % 60:04.1f},{100 * x},{100 * y}\n" for a, t, x, y in ROWS),
    ),
    (
        "txt",
        "#description: run\n#framerate: 10.00\n#ID FR X Y Z\n"
        + "".join(f"{a}  {10 * t:.0f} {x} {y} 0\n" for a, t, x, y in ROWS),
    ),
    (
        "txt",
        "# framerate: 10 fps\n# id frame x/cm y/cm z/cm\n"
        + "".join(f"{a}\t{10 * t}\t{100 * x}\t{100 * y}\t{t}\n" for a, t, x, y in ROWS),
    ),
    (
        "txt",
        "#framerate: 10\n#X,Y,Z: the agents coordinates (in cm)\n\n# PersID\tFrame\tX\tY\n"
        + "".join(f"{a} {10 * t} {100 * x} {100 * y}\n" for a, t, x, y in ROWS),
    ),
    *(
        ("txt", f"# {rate}\n# id frame x y\n" + "".join(f"{a} {10 * t} {x} {y}\n" for a, t, x, y in ROWS))
        for rate in ("filmed at 10 fps, 3 cameras", "camera 2 fps: 10", "run 2 fps 10", "10fps")
    ),
    ("csv", "agent,time,x,y,z\n" + "".join(f"{a},{t},{x},{y},{t / 60}\n" for a, t, x, y in ROWS)),
    ("csv", CLEAN + "c,62,9,9\n"),
    (
        "traj",
        "pedestrianId simTime endTime-PID1 startX-PID1 startY-PID1\n"
        + "".join(f"{a} {t} 9 {x} {y}\n" for a, t, x, y in ROWS),
    ),
    ("json", json.dumps([dict(zip(("agent", "time", "x", "y"), row, strict=True)) for row in ROWS])),
    (
        "json",
        json.dumps(
            {
                "version": 1,
                "agents": [
                    {"id": n, "points": [{"t": t, "x": str(x), "y": y} for a, t, x, y in ROWS if a == n]} for n in "ab"
                ],
            }
        ),
    ),
    ("json", json.dumps({n: [{"time": t, "x": x, "y": y} for a, t, x, y in ROWS if a == n] for n in "ab"})),
]


@pytest.mark.parametrize(("suffix", "text"), FILES)
def test_route_files_as_they_are_really_saved(suffix, text, tmp_path):
    (file := tmp_path / f"routes.{suffix}").write_bytes(text.encode())
    rows = [(r.name, t, *point[:2]) for r in run(read_routes(file)) for t, point in zip(r.times, r.points, strict=True)]
    assert [row[0] for row in rows] == [row[0] for row in ROWS] and np.allclose(
        [row[1:] for row in rows], [row[1:] for row in ROWS]
    )


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("csv", "", "no header row"),
        ("csv", CLEAN.partition("\n")[2], "no header row"),
        ("csv", CLEAN.replace("1.5", "n/a"), "line 2: x is 'n/a'"),
        ("csv", CLEAN.replace("1000.5", '"1,000"'), "line 5: '1,000' is unclear"),
        ("csv", CLEAN.replace("1000.5", "1,000.5"), "line 5: 5 cells under 4"),
        ("csv", 'agent,time,x,y\na,0,0,0\na,900,"1,200",0', "line 3: '1,200' is unclear"),
        ("csv", CLEAN + "a,0,9,9\n", "line 6: 'a' is in two places"),
        ("csv", CLEAN + "c,0,9,9\n", "'c' has only one row"),
        ("csv", CLEAN.replace("time", "frame"), "at no stated rate"),
        ("csv", CLEAN.replace(",x", ",x (px)"), "unit of 'x"),
        ("csv", CLEAN.replace("62", "62000"), "milliseconds"),
        ("csv", "agent,time,x,y,z\na,0,0,0,0\na,5,9,0.1,2\n", "Y may be up"),
        ("csv", "agent,time,x,y,z\na,0,0,1,0\na,5,6,1,0\nb,0,0,1,2\nb,5,6,1,2\n", "Y may be up"),
        ("csv", CLEAN.replace(",y", ",z"), "z but no y, so Y may be up"),
        ("json", json.dumps([{"id": 1, "t": t, "x": 0, "y": 0, "z": t} for t in (0, 5)]), "Y may be up"),
        ("txt", "timeStep pedestrianId x-PID1 y-PID1\n1 1 0 0\n2 1 1 0\n", "at no stated rate"),
        ("xml", "<routes/>", "holds <routes>, not SUMO's"),
        ("xml", '<!DOCTYPE a [<!ENTITY b "c">]><fcd-export/>', "has a DOCTYPE"),
        ("xml", '<fcd-export>\n<timestep time="0">', "line 2: not valid XML"),
        ("xml", '<fcd-export><timestep time="0"><person id="a" pos="1"/></timestep></fcd-export>', "has no x"),
        ("parquet", "PAR1", "is a Parquet file"),
        ("json", '[{"agent": "a", "time": 0, "x": NaN, "y": 0}]', "item 1: x is 'nan'"),
        ("json", "[1,\n2", "line 2: not valid JSON"),
        ("json", "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_unclear_route_files_name_the_cause(suffix, text, message, tmp_path):
    (file := tmp_path / f"routes.{suffix}").write_text(text)
    with pytest.raises(StridepathError, match=f"routes.{suffix}.*{message}"):
        run(read_routes(file))


def test_a_label_is_the_same_however_its_accents_are_stored(tmp_path):
    file = tmp_path / "routes.csv"
    file.write_text("agent,time,x,y,label\na,0,0,0,flân\u00e9\na,1,1,0,flâne\u0301\n", encoding="utf-8")
    (route,) = run(read_routes(file))
    assert route.labels == ("flân\u00e9",) * 2


def read(file):
    return {route.name: route for route in run(read_routes(file))}


def spans(routes):
    return {name: (route.times[0], route.times[-1]) for name, route in routes.items()}


def fastest(route):
    return (np.linalg.norm(np.diff(route.points, axis=0), axis=1) / np.diff(route.times)).max()


STREET = {"anna": (2, 7), "rider": (3, 11), "rider (2)": (21, 24), "waiter": (6, 14)}
ANNA = [5, 6.07, 7.36, 8.51, 9.62, 10.86]


@pytest.mark.parametrize(
    "name",
    [
        "street.xml",
        "street.csv",
        "street-xml2csv.csv",
        "street-plain-header.csv",
        "street-tagged.csv",
        "persons-with-vehicle.xml",
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_of_sumos_traffic_only_the_walking_is_followed(name, packed, tmp_path):
    data = (REAL / f"sumo-{name}").read_bytes()
    file = tmp_path / "fcd.out"
    file.write_bytes(gzip.compress(data) if packed else data)
    routes = read(file)
    assert spans(routes) == STREET
    assert np.allclose(routes["anna"].points, [(x, -4.8, 0) for x in ANNA])
    assert max(map(fastest, routes.values())) < 1.5  # nobody leaps to the roadside to wait


def test_sumos_cars_are_left_out_under_the_titles_of_persons():
    assert read(REAL / "sumo-person-first.csv").keys() == STREET.keys()


def test_sumos_heights_are_the_floors():
    anna = read(REAL / "sumo-slope.csv")["anna"]
    assert np.allclose(anna.points[:, 2], anna.points[:, 0] / 10, atol=0.01)


def test_sumos_degrees_become_metres():
    routes = read(REAL / "sumo-geo.csv")
    assert spans(routes) == STREET
    assert np.allclose(routes["anna"].points, [(x - ANNA[0], 0, 0) for x in ANNA], atol=0.12)


def test_a_run_that_begins_late_starts_at_zero_and_a_jump_over_a_road_parts_two_walks():
    assert spans(read(REAL / "sumo-late-junction.csv")) == {"anna": (0, 2.5), "anna (2)": (3, 5.5)}


def test_a_hop_at_a_corner_is_spread_out(tmp_path):
    file = tmp_path / "fcd.csv"
    rows = [f"{n / 10};a;{n / 10};{1.5 if n > 50 else 0};1" for n in range(101)]
    file.write_text("\n".join(["timestep_time;person_id;person_x;person_y;person_speed", *rows]))
    (route,) = read(file).values()
    assert fastest(route) < 2.1
    assert np.allclose(route.points[[0, -1]], [(0, 0, 0), (10, 1.5, 0)])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("vehicles.csv", "nobody on foot"),
        ("persons.csv", "'rider' moves at 7.5 m/s at 17 s, so is not on foot"),
        ("street-untagged.csv", "line 4 does not say whether 'car' is a person"),
    ],
)
def test_sumo_files_that_do_not_say_who_walks_are_refused(name, message):
    with pytest.raises(StridepathError, match=message):
        read(REAL / f"sumo-{name}")


@pytest.fixture
def database(tmp_path):
    return Path(shutil.copy(REAL / "jupedsim.sqlite", tmp_path / "run #1 100%.sqlite"))


def test_jupedsims_database_is_read_and_left_as_it_was(database):
    routes = read(database)
    assert spans(routes) == {"1": (0, 4), "2": (1.2, 4)}  # the third agent has one row
    assert np.allclose(routes["1"].points[[0, -1]], [(1, 2, 0), (5.8, 2, 0)], atol=0.001)
    assert list(database.parent.iterdir()) == [database]
    assert database.read_bytes() == (REAL / "jupedsim.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM metadata", "no usable 'fps'"),
        ("UPDATE metadata SET value = 'fast'", "no usable 'fps'"),
        ("DROP TABLE trajectory_data", "no table 'trajectory_data'"),
        ("ALTER TABLE trajectory_data RENAME pos_x TO east", "no such column: pos_x"),
        ("UPDATE trajectory_data SET pos_y = 'n/a'", "row 1: y is 'n/a'"),
    ],
)
def test_a_database_that_lacks_something_names_it(change, message, database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(change)
    with pytest.raises(StridepathError, match=message):
        read(database)


def test_vaderes_steps_count_to_their_ends_and_through_waits(tmp_path):
    file = tmp_path / "postvis.traj"
    file.write_text(
        "#IDXCOL=2,DATACOL=6,SEP=' '\n"
        "pedestrianId simTime endTime-PID1 startX-PID1 startY-PID1 endX-PID1 endY-PID1 targetId-PID2\n"
        "1 0.4 1.0000000000000002 0.0 8.0 0.7 8.0 3\n"
        "1 1.0 1.6 0.7000000000000001 8.0 1.4 8.0 3\n"
        "1 4.0 4.6 1.4 8.0 2.1 8.0 -1\n"
        "2 4.2 4.8 1.0 2.0 1.7 2.0 3\n"
    )
    routes = read(file)
    assert spans(routes) == {"1": (0.4, 4.6), "2": (4.2, 4.8)}
    assert np.allclose(routes["1"].times, [0.4, 1, 1.6, 4, 4.6])
    assert np.allclose(routes["1"].points[:, 0], [0, 0.7, 1.4, 1.4, 2.1])


@pytest.mark.parametrize("name", ["sumo-street.xml", "sumo-street.csv", "jupedsim.sqlite"])
def test_the_limits_hold_for_every_format(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 30)
    with pytest.raises(StridepathError, match="more than 30 rows"):
        read(REAL / name)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(StridepathError, match="holds more than"):
        read(REAL / name)


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    file = tmp_path / "fcd.xml.gz"
    file.write_bytes(gzip.compress(b" " * 2**20) * 300)
    with pytest.raises(StridepathError, match="more than 256 MB"):
        read(file)


@pytest.mark.parametrize("name", ["sumo-street.xml", "sumo-geo.csv", "sumo-street.csv.gz", "jupedsim.sqlite"])
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    data = (REAL / name.removesuffix(".gz")).read_bytes()
    if name.endswith(".gz"):
        data = gzip.compress(data, mtime=0)
    rng = np.random.default_rng(0)
    refusals = 0
    for trial, at in enumerate(rng.integers(len(data), size=150)):
        rest = data[at + 1 :] if trial % 2 else b""
        (tmp_path / name).write_bytes(data[:at] + bytes([rng.integers(128)]) + rest)
        try:
            assert all(np.isfinite(route.points).all() for route in read(tmp_path / name).values())
        except StridepathError:
            refusals += 1
    assert refusals > 10
