"""From roles to finished bodies that touch nothing: the scene is planned again, wider, for as long as any does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, rate_of, smooth, to_xy
from ..body.body import Body
from ..crowd.route import Facing, Gaze, Route
from ..errors import StridepathError
from ..finish.result import Result
from ..learn.tape import Weights
from ..path.scenery import Scenery
from ..work import Work, as_stage
from .planning import Story, clear_starts, plan_stories
from .rehearsal import STEP, Margins, Scene
from .roles import Role
from .terrain import survey
from .touches import beads_of, depths

# Metres, for a body of adult size.
FROM_WALLS = 0.08  # beyond its radius, at first
FROM_PEOPLE = 0.05
WIDER = 0.03  # more than it was short by
TRIES = 6
SLOWED = 0.55  # the share of its speed under which a runner leaves it to the speed to choose its gait
SLOWED_SMOOTHING = 0.5  # seconds


class Player(NamedTuple):
    role: Role
    body: Body
    label: str
    slows_to_a_walk: bool
    facing: float | None = None  # as it stands at the start


class Performed(NamedTuple):
    routes: list[Route]
    results: list[Result]  # whose reports say what became of each


def perform(
    players: Sequence[Player],
    scenery: Scenery,
    steering: Work[Weights],
    seconds: float,
    seed: int,
    bake: Callable[[list[Route], int], Work[Result]],
) -> Work[Performed]:
    """`bake` makes the body for one of the routes. `steering` may take minutes, so the rest is checked first."""
    roles = [player.role for player in players]
    scales = np.array([role.build.scale for role in roles])
    scene = Scene(
        roles, (yield from survey(scenery, roles, seconds)), Margins(FROM_WALLS * scales, FROM_PEOPLE * scales), seconds
    )
    clear_starts(scene)
    weights = yield from steering
    for _ in range(TRIES):
        times, stories = yield from plan_stories(scene, weights, seed)
        routes = [_route(player, times, story, stories) for player, story in zip(players, stories, strict=True)]
        results, bodies = [], []
        for n, (player, story) in enumerate(zip(players, stories, strict=True)):
            result = yield from as_stage(bake(routes, n), "Making bodies", n / len(players))
            results.append(result.noting(story.notes))
            bodies.append(beads_of(player.body, result.motion, result.floor))
        found = yield from depths(bodies, scene.terrain)
        if not np.any(found):
            return Performed(routes, results)
        shares = Margins(found.from_walls, found.from_people / 2)
        wider = (
            margin + share + WIDER * scales * (share > 0) for margin, share in zip(scene.margins, shares, strict=True)
        )
        scene = replace(scene, margins=Margins(*wider))
    touching = int(np.max(found, axis=0).argmax())
    what = "an obstacle" if found.from_walls[touching] else "another agent"
    raise StridepathError(
        f"{roles[touching].name!r} cannot be kept from touching {what}. Give it more room, or a gait that takes less"
    )


def _route(player: Player, times: Array, story: Story, stories: Sequence[Story]) -> Route:
    """A chaser watches its quarry, who turns round when caught."""
    role = player.role
    speeds = smooth(np.abs(rate_of(to_xy(story.points), 1 / STEP)), SLOWED_SMOOTHING / STEP)
    slowed = player.slows_to_a_walk & (speeds < SLOWED * role.speed)
    route = Route(role.name, times, story.points, tuple(np.where(slowed, "", player.label).tolist()))
    if role.rival is not None and role.chases:
        return replace(route, gazes=(Gaze(role.rival, 0.0, float(times[-1])),))
    if story.caught_by is not None:
        angle = float(np.angle(to_xy(stories[story.caught_by].points[-1] - story.points[-1])))
        return replace(route, facings=(Facing(angle, first=float(times[-2])),))
    if player.facing is not None and role.goal is None and role.rival is None:
        return replace(route, facings=(Facing(player.facing),))
    return route
