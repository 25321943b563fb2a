"""No entry point hands over a take that the check has not judged."""

from dataclasses import replace

import numpy as np
import pytest
from staging import contents, make_rig
from steering import shrink
from stridepath import api
from stridepath.core.learn.run import EFFORTS
from stridepath.core.motion.skeleton import Motion
from stridepath.core.pose import passes

pytestmark = pytest.mark.faults("torn")


def torn(performance):
    positions = performance.motion.positions.copy()
    positions[len(positions) // 2, performance.body.legs[0].ankle] += 1
    return replace(performance, motion=Motion(positions, performance.motion.rotations))


ENTRY_POINTS = {
    "follow_curve": lambda library, line, rigs: api.follow_curve(library, line),
    "together": api.together,
    "meet": api.meet,
    "follow_leader": lambda library, line, rigs: api.follow_leader(library, library.armature, rigs[:1]),
    "crowd": lambda library, line, rigs: api.crowd(library, line, 1),
    "standing crowd": lambda library, line, rigs: api.crowd(library, line, 1, hold=(1, 40), standing=1),
    "follow_routes": lambda library, line, rigs: api.follow_routes(library, library.armature),
    "simulate": lambda library, line, rigs: api.simulate(library, [api.Agent((0, 3), (2, 3))], seconds=3),
    "wander": lambda library, line, rigs: api.wander(library, 2),
    "join_clips": lambda library, line, rigs: api.join_clips(library, "walk", "walk veer 30"),
    "clean_up_clip": lambda library, line, rigs: api.clean_up_clip(library, clip="walk"),
    "from_words": lambda library, line, rigs: api.from_words(library, "walk", 1),
    "inbetween": lambda library, line, rigs: api.inbetween(library, library.armature, [10, 30]),
}


@pytest.fixture
def spoilt(library, monkeypatch):
    """After one sound take, every other comes out torn."""
    shrink(monkeypatch)
    line = api.create_curve([(0, 0), (6, 0)])
    api.follow_curve(library, line, output=api.Output("object"))
    monkeypatch.setattr(
        passes, "PASSES", (*passes.PASSES, passes.Pass(torn, acts=True), passes.Pass(torn, passes.Origin.GAPS))
    )
    return line


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_a_gross_take_is_refused_and_changes_nothing(name, library, spoilt, monkeypatch):
    if name != "simulate":
        monkeypatch.setitem(EFFORTS, "normal", 0.0005)
    rigs = [make_rig(), make_rig()]
    before = contents()
    with pytest.raises(api.StridepathError, match="the body comes apart"):
        ENTRY_POINTS[name](library, spoilt, rigs)
    assert contents() == before


@pytest.mark.faults("sunk", "skid")
def test_a_driven_take_is_the_artists_own_and_only_gets_a_remark(library, monkeypatch):
    def lowered(performance):
        return replace(performance, motion=performance.motion.translate(np.array([0, 0, -0.4])))

    monkeypatch.setattr(passes, "PASSES", (*passes.PASSES, passes.Pass(lowered, acts=True)))
    driver = api.driver(library)
    for _ in range(30):
        driver.step((1, 0))
    take = driver.bake()
    assert any(fault.gross for fault in take.report.faults) and "under the floor" in str(take.report)
    assert api.take_of(take.armature).report.faults == take.report.faults
