import numpy as np
import pytest
from building import block, plane, quad, turned
from stridepath.core.navigation.clutter import MeshInstances, separate_clutter, split_loose_parts
from stridepath.core.path.scenery import SetObject
from stridepath.core.work import run

TIP, ROOTS = (0.02, 0, 0.4), [(0.02, 0, 0), (-0.01, 0.017, 0), (-0.01, -0.017, 0)]
BLADE = np.array([[(0, -0.01, 0), (0, 0.01, 0), (0.1, 0, 0.4)]])
MEADOW = np.random.default_rng(0).uniform((0, 0, 0), (4, 4, 0), (150, 3))
ROW = np.arange(30)[:, None] * [0.12, 0, 0]


def panel(width, height):
    return quad((-width / 2, 0, 0), (width / 2, 0, 0), (width / 2, 0, height), (-width / 2, 0, height))


def lattice(counts, pitch):
    return np.indices(counts).reshape(3, -1).T * pitch


def share_of_clutter(faces, places, is_realized):
    """Every triangle has corners of its own, as in a game's file."""
    if is_realized:
        faces, places = (faces + places[:, None, None]).reshape(-1, 3, 3), np.zeros((1, 3))
    matrices = np.tile(np.eye(4), (len(places), 1, 1))
    matrices[:, :3, 3] = places
    shape = run(split_loose_parts(faces.reshape(-1, 3), np.arange(3 * len(faces)).reshape(-1, 3)))
    scenery = run(separate_clutter([MeshInstances(SetObject("Land"), shape, matrices)]))
    assert len(scenery.faces) == len(faces) * len(places) == len(scenery.firm(0.1).faces)
    return 1 - len(scenery.firm(1).faces) / len(scenery.faces)


CLUTTER = {
    "blades": BLADE,
    "tall blades": BLADE * 2.5,
    "flat blades": BLADE[..., ::-1] * [1, 1, 0.1],
    "strips": panel(0.03, 0.4),
    "solid blades": np.array([[ROOTS[n - 1], ROOTS[n], TIP] for n in range(3)]),
    "crossed cards": np.r_[panel(0.6, 0.5), turned(panel(0.6, 0.5), 1.5)],
    "flowers": np.r_[block((0, 0, 0), (0.004, 0.004, 0.4)), block((-0.02, -0.02, 0.4), (0.02, 0.02, 0.43))],
    "pebbles": block((0, 0, -0.01), (0.08, 0.06, 0.05)),
    "leaves": block((0, 0, 0), (0.15, 0.06, 0.008)),
}
FIRM = {
    "balusters": (block((0, 0, 0), (0.012, 0.012, 0.9)), ROW),
    "poles": (block((0, 0, 0), (0.02, 0.02, 2)), MEADOW),
    "chair legs": (block((0, 0, 0), (0.025, 0.025, 0.43)), MEADOW),
    "flat pickets": (panel(0.08, 0.8), ROW),
    "fence panels": (panel(1.2, 1), 10 * ROW),
    "wires": (block((0, 0, 0.5), (1.2, 0.004, 0.504)), 10 * ROW),
    "a low screen": (panel(0.8, 0.5), ROW[:1]),
    "crates": (block((0, 0, 0), (0.3, 0.3, 0.3)), 5 * ROW),
    "treads": (plane((0, 0), (0.28, 0.8)), np.arange(25)[:, None] * [0.28, 0, 0.17]),
    "stepping stones": (block((0, 0, 0), (0.22, 0.22, 0.02)), 5 * ROW),
    "cobbles": (block((0, 0, 0), (0.09, 0.09, 0.06)), lattice((23, 17, 1), 0.1)),
    "slats": (plane((0, 0), (0.03, 1)), lattice((60, 1, 1), 0.05)),
    "a hedge of leaves": (panel(0.08, 0.08), lattice((20, 5, 10), 0.1)),
}


@pytest.mark.parametrize("is_realized", [False, True])
@pytest.mark.parametrize("name", CLUTTER)
def test_grass_leaves_and_pebbles_are_clutter(name, is_realized):
    assert share_of_clutter(CLUTTER[name], MEADOW, is_realized) == 1


@pytest.mark.parametrize("is_realized", [False, True])
@pytest.mark.parametrize("name", FIRM)
def test_what_is_built_or_packed_together_is_firm(name, is_realized):
    assert share_of_clutter(*FIRM[name], is_realized) < 0.01
