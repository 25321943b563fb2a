"""Bodies on timed routes keep a natural tempo, whatever their clips' starts and stops are like."""

import numpy as np
import pytest
from making import follow_timed, model_of, sample_library, speeds, track
from stridepath.core.arrays import to_xyz
from stridepath.core.body.clearance import BodyBuild
from stridepath.core.engines.contract import Model
from stridepath.core.engines.goals import Travel
from stridepath.core.engines.segment import Segment
from stridepath.core.planners.agents import performing
from stridepath.core.planners.agents.planning import Story
from stridepath.core.planners.agents.roles import Role
from stridepath.core.request.cues import StopAndFace
from stridepath.core.request.route import Route


def straight(*speeds_at):
    """From pairs of a time and a speed."""
    times = np.arange(0, speeds_at[-1][0] + 0.05, 0.1)
    return Route("agent", times, to_xyz(np.cumsum(np.interp(times, *zip(*speeds_at, strict=True))) * 0.1 + 0j, 0))


class Dawdler(Model):
    """The graph, with clips that stand on for a while before each start."""

    def __init__(self, frames):
        self.graph, self.frames = model_of(sample_library(), "graph"), frames

    def controller(self, history, gaits):
        return self.graph.controller(history, gaits)

    def generate(self, history, goal):
        segment = yield from self.graph.generate(history, goal)
        if not (isinstance(goal, Travel) and history.standing):
            return segment
        held = history.frames[np.full(self.frames, -1)].remove_root_motion()
        return Segment.concatenate([Segment.on_the_spot("graph", history, held), segment])


@pytest.mark.parametrize("seed", range(2))
def test_a_start_that_the_route_has_no_time_for_is_not_rushed(seed):
    route = straight((0, 0), (0.4, 0), (1.3, 1.2), (5, 1.2), (6.2, 0), (7, 0))
    result, _ = follow_timed(sample_library(), route, seed=seed, model=Dawdler(35))
    assert result.report.time_warp < 0.35
    assert np.abs(np.diff(speeds(result))).max() * 30 < 6


def test_a_turn_that_the_route_has_no_time_for_is_cut_short_and_not_rushed():
    route = straight((0, 1.2), (3, 1.2), (4.2, 0), (4.8, 0))
    result, _ = follow_timed(sample_library(), route.with_cues(StopAndFace(route.distance[-1], np.pi, wait=0)))
    assert len(result.motion) == result.report.frames == 145
    assert abs(track(result)[-1] - route.points[-1, 0]) < 0.06
    assert result.report.time_warp < 0.35


def test_a_runner_runs_on_through_a_bend_that_is_too_fast_to_walk():
    planned = straight((0, 3), (2, 2), (5, 2), (6, 1), (9, 1))
    role = Role("agent", BodyBuild.of(sample_library().body), 4.0, 2.0, planned.points[0])
    story = Story(planned.points, [], None)
    route = performing._route(
        performing.Player(role, sample_library().body, "run", True), planned.times, story, [story]
    )
    assert set(route.labels[:45]) == {"run"} and set(route.labels[65:]) == {""}


def test_a_runner_with_no_walk_keeps_a_slow_route_steadily():
    library = sample_library("idle", "run")
    slow = 0.18 * library.gaits[library.find_gait(None)].speed
    result, _ = follow_timed(library, straight((0, slow), (6, slow)))
    assert np.abs(speeds(result)[30:-30] / slow - 1).max() < 0.5
