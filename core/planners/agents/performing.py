"""From roles to finished bodies that touch nothing: the scene is planned again, wider, for as long as any does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, derivative, smooth, to_xy
from ...body.body import Body
from ...body.skin import Skin
from ...errors import StridepathError
from ...learn.autodiff import Weights
from ...path.scenery import Scenery
from ...pose.result import Result
from ...request.cues import StopAndFace
from ...request.route import Route
from ...take.glances import glance_at
from ...work import Work, as_stage
from ..crowd.people import Hero, Heroes
from .notes import is_failure
from .planning import Story, clear_starts, plan_stories
from .rehearsal import MARGIN_REACH, STEP, LocalMargin, Margins, Scene
from .roles import Role
from .terrain import survey
from .touches import beads_of, mutual_depths, wall_touches

# Metres, for a body of adult size.
FROM_WALLS = 0.07  # beyond its radius, at first
FROM_PEOPLE = 0.05
WIDER = 0.02  # more than it was short by
TRIES = 8
OTHER_WAYS = 5  # of those, in which other timing is preferred to a margin that keeps someone from arriving
SLOWED = 0.55  # the share of its speed under which a runner leaves it to the speed to choose its gait
BRISK_WALK = 1.6  # m/s, for a body of adult size. Any faster it runs on, with shorter strides
SLOWED_SMOOTHING = 0.5  # seconds


class Player(NamedTuple):
    role: Role
    body: Body
    label: str
    slows_to_a_walk: bool
    facing: float | None = None  # as it stands at the start
    worn: Skin | None = None


def perform(
    players: Sequence[Player],
    scenery: Scenery,
    steering: Work[Weights],
    seconds: float,
    seed: int,
    bake: Callable[[list[Route], int], Work[Result]],
    heroes: Sequence[Hero],
    give_cues: Callable[[list[Route]], Work[list[Route]]],
) -> Work[list[Result]]:
    """Each agent's take, whose report says what became of it.

    `bake` makes the body for one of the routes. `steering` may take minutes, so the rest is checked first.
    The agents go round the `heroes`. `give_cues` makes of the planned routes those that are to be walked.
    """
    roles = [player.role for player in players]
    scales = np.array([role.build.scale for role in roles])
    margins = Margins(FROM_WALLS * scales, FROM_PEOPLE * scales)
    scene = Scene(roles, (yield from survey(scenery, roles, seconds)), margins, seconds, Heroes(heroes))
    clear_starts(scene)
    weights = yield from steering
    narrower, failures = scene, len(roles)
    for attempt in range(TRIES):
        times, stories = yield from plan_stories(scene, weights, seed)
        if _failures(stories) > failures and attempt < OTHER_WAYS:  # the wider margin has shut a door
            scene, seed = narrower, seed + 1
            times, stories = yield from plan_stories(scene, weights, seed)
        narrower, failures = scene, min(failures, _failures(stories))
        routes = [_route(player, times, story, stories) for player, story in zip(players, stories, strict=True)]
        routes, results, bodies = (yield from give_cues(routes)), [], []
        for n, (player, story) in enumerate(zip(players, stories, strict=True)):
            result = yield from as_stage(bake(routes, n), "Making bodies", n / len(players))
            results.append(result.noting(story.notes + scene.heroes.notes_on_bumps(routes[n], player.role.girth)))
            bodies.append(beads_of(player.body, result.motion, result.floor, player.worn))
        touches = yield from wall_touches(bodies, scene.terrain)
        depths = yield from mutual_depths(bodies)
        if not touches and not depths.any():
            return results
        scene = replace(scene, margins=_widen(scene.margins, touches, depths, scales))
    n, what = (touches[0].agent, "an obstacle") if touches else (int(depths.argmax()), "another agent")
    raise StridepathError(
        f"{roles[n].name!r} cannot be kept from touching {what}. Give it more room, or a gait that takes less"
    )


def _failures(stories: Sequence[Story]) -> int:
    return sum(is_failure(note) for story in stories for note in story.notes)


def _widen(margins: Margins, touches: Sequence[LocalMargin], depths: Array, scales: Array) -> Margins:
    """The margins, widened by as much as the finished bodies touched walls and each other."""
    local: list[LocalMargin] = []
    for n, place, metres in sorted(touches, key=lambda touch: -touch.metres):
        if not any(margin.agent == n and abs(margin.place - place) < MARGIN_REACH[0] * scales[n] for margin in local):
            local.append(LocalMargin(n, place, metres + WIDER * scales[n]))
    from_people = margins.from_people + depths / 2 + WIDER * scales * (depths > 0)
    return Margins(margins.from_walls, from_people, (*margins.local, *local))


def _route(player: Player, times: Array, story: Story, stories: Sequence[Story]) -> Route:
    """A chaser watches its quarry, who turns round when caught."""
    role = player.role
    speeds = smooth(np.abs(derivative(to_xy(story.points), 1 / STEP)), SLOWED_SMOOTHING / STEP)
    slowed = player.slows_to_a_walk & (speeds < min(SLOWED * role.speed, BRISK_WALK * role.build.scale))
    route = Route(role.name, times, story.points, tuple(np.where(slowed, "", player.label).tolist()))
    if role.rival is not None and role.chases:
        return route.with_cues(glance_at(int(role.rival)))
    if story.caught_by is not None:
        angle = float(np.angle(to_xy(stories[story.caught_by].points[-1] - story.points[-1])))
        return route.with_cues(StopAndFace(float(route.distance[-1]), angle, wait=0))
    if player.facing is not None and role.goal is None and role.rival is None:
        return route.with_cues(StopAndFace(0, player.facing, wait=0))
    return route
