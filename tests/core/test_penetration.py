from dataclasses import replace

import numpy as np
import pytest
from building import block, plane, quad
from stridepath.core.path.penetration import measure_set_penetration
from stridepath.core.path.scenery import Scenery
from stridepath.core.path.triangle_bvh import TriangleBvh

ROOM = Scenery.of(
    {
        "Floor": plane((-5, -5), (5, 5)),
        "Top": block((0, 0, 0.7), (1, 1, 0.74)),
        "Sheet": quad((3, -1, 0), (3, 1, 0), (3, 1, 2), (3, -1, 2)),
    }
)


@pytest.mark.parametrize("count", [0, 1, 5, 300])
def test_the_tree_finds_the_crossings_that_solving_every_pair_does(count):
    rng = np.random.default_rng(count)
    faces, starts = rng.random((count, 1, 3)) + rng.normal(0, 0.2, (count, 3, 3)), rng.random((200, 3))
    ends, wanted = starts + rng.normal(0, 0.3, starts.shape), set()
    for face, (a, b, c) in enumerate(faces):
        sides = np.stack(np.broadcast_arrays(b - a, c - a, starts - ends), axis=-1)
        u, v, t = np.linalg.solve(sides, (starts - a)[..., None])[..., 0].T
        wanted |= {(n, face) for n in np.flatnonzero((u > 0) & (v > 0) & (u + v < 1) & (t > 0) & (t < 1))}
    found = TriangleBvh.of(faces).find_crossings(starts, ends)
    assert set(zip(found.segment, found.face, strict=True)) == wanted


@pytest.mark.parametrize(
    "start, end, depth, name",
    [
        ((2, 2, 0.4), (2, 2, -0.06), 0.06, "Floor"),
        ((2, 2, 0.4), (2, 2, 0), 0, ""),
        ((2, 2, 0.4), (2, 2, 0.4), 0, ""),
        ((0.5, 0.5, 0.6), (0.5, 0.5, 1), 0.14, "Top"),
        ((0.5, 0.995, 0.5), (0.5, 0.995, 1), 0.01, "Top"),
        ((0.2, 0.5, 0.6), (0.8, 0.5, 0.6), 0, ""),
        ((2.8, 0, 1), (3.1, 0, 1), 0.1, "Sheet"),
    ],
)
def test_a_bone_is_as_deep_as_its_shortest_way_out(start, end, depth, name):
    found = measure_set_penetration(ROOM, np.array([[start]], float), np.array([[end]], float), np.array([1]), 1)
    assert found.depth[0, 0] == pytest.approx(depth) and found.name[0, 0] == name


def test_a_thing_that_moves_is_met_only_where_it_is_on_that_frame():
    def slid(names, frames):
        matrices = np.tile(np.eye(4), (len(names), len(frames), 1, 1))
        matrices[..., 0, 3] = frames
        return matrices

    room, frames = replace(ROOM, moving=frozenset({"Sheet"}), animation=slid), np.arange(3)
    starts = np.tile([[2.9, 0, 1], [4.9, 0, 1]], (3, 1, 1))
    found = measure_set_penetration(room, starts, starts + [0.3, 0, 0], frames, 1)
    assert found.name.tolist() == [["Sheet", ""], ["", ""], ["", "Sheet"]]
