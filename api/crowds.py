"""Crowds: reads their ways and heroes, and has the planner route their walkers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import bpy
import numpy as np

from ..core.body.clearance import BodyBuild, Clearance
from ..core.body.idling import LIVELINESS
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public_class
from ..core.path.path import MAX_METRES, Path
from ..core.path.scenery import Scenery
from ..core.planners.agents.crowds import make_learned_steering
from ..core.planners.crowd.floors import across_set
from ..core.planners.crowd.flow import Way
from ..core.planners.crowd.glances import with_glances
from ..core.planners.crowd.people import Hero, Heroes
from ..core.planners.crowd.plan import estimate_total, list_names, plan_routes, routes_if_they_fit
from ..core.planners.crowd.simulation import Crowd
from ..core.planners.crowd.steering import Steering, avoiding
from ..core.planners.crowd.trails import Hold, PlannedRoute
from ..core.planners.crowd.ways import corridor, corridor_through
from ..core.planners.route_cues import apply_cues, distances_along
from ..core.request import values
from ..core.request.cues import MAX_SECONDS, BaseCue
from ..core.request.jumps import Jump
from ..core.request.limits import check_take_length
from ..core.request.shorthand import Cues, checked_cues
from ..core.work import Work, collect
from ..scene.crowd import heroes as scene_heroes
from ..scene.crowd.background import Background
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import exists, scene_fps
from ..scene.sets.curves import read_path
from ..scene.sets.doors import list_door_objects
from ..scene.sets.ground import Meshes, list_objects, load_scenery, read_solid_scenery
from ..scene.sets.scenery import read_triangles
from ..scene.settings import MAX_WALKERS, CrowdSettings, Shares, TakeSettings
from ..scene.store.cues import read_cues
from .agents import train_steering
from .background import commit_as_background
from .internal.character import Character
from .internal.mixtures import Mixture
from .internal.walkers import (
    CastRoutes,
    Targets,
    check_cues,
    cue_walkers,
    find_jumped_on,
    load_characters,
    probe_ground,
)
from .job import Job
from .library import Library
from .scene_plan import ScenePlan


@public_class
@dataclass(frozen=True)
class Areas:
    """A way from the floor that one mesh covers to the floor that another does, around `obstacles`."""

    start: bpy.types.Object
    goal: bpy.types.Object
    obstacles: Meshes | None = ()


Ways: TypeAlias = bpy.types.Object | Areas | Iterable[bpy.types.Object | Areas]


@Job
def crowd(
    library: Library,
    curves: Ways,
    count: int,
    width: float = 2.0,
    seed: int = 0,
    *,
    hold: tuple[int, int] | None = None,
    standing: float | None = None,
    groups: float | None = None,
    heroes: Meshes | None = None,
    steering: str = "orca",
    labels: Shares = None,
    styles: Shares = None,
    cues: Cues = (),
    curve_cues: bool = False,
    speed_spread: float = 0.1,
    targets: Targets = None,
    ground: Meshes | None = None,
    full: bool = False,
    over: float = 0.0,
    engine: str = FOR_CURVES,
    frame_start: int = 1,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
    background: bool = False,
) -> Work[list[Take] | Background]:
    """`count` walkers in all, shared among `curves` (curve objects, or `Areas`).

    With `hold`, a first and a last frame, `count` are there at once on all of those frames. The shares who are
    `standing` and in `groups` are then 0.2 and 0.3 by default, and otherwise zero. Everyone keeps clear of `heroes`,
    which by default are the scene's animated characters. Every walker takes the `cues`, and with `curve_cues` those
    that are stored on its curve. A `background` plays through instancing, and has no takes.
    """
    background, curves = values.check_switch(background, "background"), values.as_list(curves)
    settings = TakeSettings(
        seed, engine, frame_start, ground=ground, output=output, tuning=tuning, liveliness=liveliness
    )
    own = CrowdSettings(
        count,
        hold,
        standing,
        groups,
        width,
        labels,
        styles,
        steering,
        speed_spread,
        full,
        over,
        curve_cues,
        heroes,
        values.as_list(cues),
    )
    plan = yield from plan_crowd(library, curves, targets, settings, own)
    if background:
        return (yield from commit_as_background(plan))
    takes = yield from plan.commit()
    scene_heroes.note_ways(takes[0].armature.users_collection[0], list(filter(exists, _list_way_marks(curves))))
    return takes


def _map_ways(
    asked: Sequence[Path | Areas],
    width: float,
    builds: Sequence[BodyBuild],
    settings: TakeSettings,
    cues: Sequence[list[BaseCue]],
) -> Work[list[Way]]:
    """The ways that were asked for, with room for the largest of the characters."""
    frame = settings.frame_start
    build = BodyBuild(*np.max([(each.scale, each.radius, each.height) for each in builds], axis=0).tolist())
    ground = None if settings.ground is None else (yield from read_solid_scenery(settings.ground, frame))
    ground = ground and ground.without({door.name for own in cues for door in list_door_objects(own)})
    ways: list[Way] = []
    for given, own in zip(asked, cues, strict=True):
        if isinstance(given, Areas):
            ways.append((yield from _map_between(given, ground, build, frame)))
        elif ground is None:
            ways.append(corridor(given, width, build.scale))
        else:
            jumped = find_jumped_on(given, own, ground, build.scale)
            ways.append((yield from corridor_through(ground, build, given, width, jumped)))
    return ways


def _map_between(areas: Areas, ground: Scenery | None, build: BodyBuild, frame: int) -> Work[Way]:
    start = read_triangles(list_objects(areas.start, "start area"), frame)
    goal = read_triangles(list_objects(areas.goal, "goal area"), frame)
    if not len(start) or not len(goal):
        raise StridepathError("The start and goal areas must be meshes with faces, such as planes")
    obstacles = [obj for obj in list_objects(areas.obstacles or (), "obstacle") if obj not in (areas.start, areas.goal)]
    scenery = load_scenery(obstacles, frame)
    return (yield from across_set(start, goal, scenery if ground is None else ground + scenery, build))


def plan_crowd(
    library: Library, curves: list, targets: Targets, settings: TakeSettings, crowd: CrowdSettings
) -> Work[ScenePlan]:
    """The plan in which copies of the targets walk these ways, and keep clear of each other."""
    count, full, mixture = crowd.count, crowd.full, Mixture(crowd)
    named = None if crowd.heroes is None else scene_heroes.list_heroes(crowd.heroes)
    first, last = crowd.hold or (settings.frame_start, None)
    if last is not None and not 0 < last - first <= MAX_SECONDS * scene_fps():
        raise StridepathError(
            f"`hold` runs from frame {first} to {last}. Its last frame must come after its first, by an hour at most"
        )
    settings = replace(settings, frame_start=first)
    zero = settings.clock

    bpy.context.view_layer.update()  # a script may have just moved something
    asked = [given if isinstance(given, Areas) else read_path(given, zero.frame_start)[0] for given in curves]
    if not asked:
        raise StridepathError("A crowd needs at least one curve, or a start and a goal area")
    paths = [way for way in asked if isinstance(way, Path)]
    cues = _read_way_cues(crowd, curves, asked)
    characters = yield from load_characters(library, targets, settings.output, paths)
    clearances = yield from collect(each.measure_worn_clearance(mixture.gaits_in(each.library)) for each in characters)
    held = None if last is None else Hold(zero.seconds(last), zero.fps)
    if named is None:
        sources = [library.armature, *(character.present() for character in characters)]
        acting, idling, parked = yield from scene_heroes.find_heroes(sources, zero, last)
        others = yield from scene_heroes.other_crowds(_list_way_marks(curves), zero, last)
        avoided, spared = (acting, [parked, idling, others]) if held else ([], [parked, idling, others, acting])
    else:
        avoided, spared = (yield from scene_heroes.track_heroes(named, zero, last)), []
    sets = [settings.ground or (), *(way.obstacles or () for way in asked if isinstance(way, Areas))]
    spared.insert(0, (yield from scene_heroes.moving_things(sets, zero, last)))

    steering: Steering = avoiding
    if crowd.steering == "learned":
        steering = make_learned_steering((yield from train_steering(library, characters[0])))

    def plan_with(clearances: Sequence[Clearance]) -> Work[tuple[list[PlannedRoute], tuple[str, ...]]]:
        casting = mixture.casting(characters, clearances, len(asked), settings.seed)
        walkers = casting.walkers(count)
        if not held and not any(walker.speed for walker in walkers):
            raise StridepathError(
                "Everyone stands, so nothing says how long the crowd lasts. Give `hold`, or let some walk"
            )
        for walker in () if held else walkers:
            if walker.speed and isinstance(way := asked[walker.way], Path):
                check_take_length(way.length / walker.speed, zero.frame_start, zero.fps)
        builds = [each.build for each in clearances]
        ways = yield from _map_ways(asked, crowd.width, builds, settings, cues)
        if held:
            _check_total(estimate_total(ways, walkers, held), count)
        whole = Crowd(ways, walkers, full, settings.seed, held, avoided, steering, casting.walkers)
        return (yield from _plan_clear_of(whole, spared))

    try:
        routes, notes = yield from plan_with(clearances)
    except StridepathError:
        if not (crowded := _note_props(characters, clearances)):
            raise
        routes, notes = yield from plan_with([Clearance(each.body) for each in clearances])
        notes += (crowded,)
    _check_total(len(routes), count)
    probe, own_notes = probe_ground(settings, characters), {}
    if any(cues):
        people = [route.person.walker for route in routes]
        # The cues' metres count along a walker's curve, or between areas along its own route.
        ways = [asked[walker.way] for walker in people]
        alongs = [
            distances_along(way, route) if isinstance(way, Path) else None
            for way, route in zip(ways, routes, strict=True)
        ]
        cast, own = [characters[walker.character] for walker in people], [cues[walker.way] for walker in people]
        walkers = yield from cue_walkers(routes, cast, own, zero.frame_start, probe, alongs=alongs)
        walkers = [replace(each, girth=each.route.person.walker.girth) for each in walkers]
        heroes = [*avoided, *(hero for group in spared for hero in group)]
        cued = yield from apply_cues(walkers, zero, heroes, bool(held), held.seconds if held else None)
        routes, table = [each.route for each in cued], Heroes(heroes)
        for n, each in enumerate(cued):
            own_notes[n] = each.notes + table.notes_on_bumps(each.route, each.route.person.walker.girth)
    routes = with_glances(routes, zero, np.random.default_rng(settings.seed))
    cast = [characters[route.person.walker.character] for route in routes]  # cues may have left some out
    seen = {}
    if settings.ground is not None and any(isinstance(cue, Jump) for own in cues for cue in own):
        doors = {door.name for own in cues for door in list_door_objects(own)}
        # A rail is no part of the floor.
        seen = {each: each.obstacles(settings.ground, first).without(doors) for each in characters}
    return (yield from CastRoutes(routes, cast, settings, probe, own_notes, seen).plan("Crowd", notes))


def _read_way_cues(crowd: CrowdSettings, curves: list, ways: Sequence[Path | Areas]) -> list[list[BaseCue]]:
    """The checked cues that the walkers of each way take."""
    shared = check_cues(crowd.cues, max(way.length if isinstance(way, Path) else MAX_METRES for way in ways))
    return [
        [*checked_cues(read_cues(curve, way), way), *shared] if crowd.curve_cues and isinstance(way, Path) else shared
        for curve, way in zip(curves, ways, strict=True)
    ]


def _list_way_marks(curves: list) -> list[bpy.types.Object]:
    """The curve or the start area of each way."""
    return [way.start if isinstance(way, Areas) else way for way in curves]


def _check_total(total: float, count: int) -> None:
    if total > MAX_WALKERS:
        raise StridepathError(
            f"Holding {count:,} people for so long takes about {total:,.0f} walkers in all, and the limit is "
            f"{MAX_WALKERS:,}. Hold fewer, or for fewer frames, or give them a longer way"
        )


def _note_props(characters: Sequence[Character], clearances: Sequence[Clearance]) -> str:
    """The note for a crowd that has room for its bodies alone. It is empty if no prop reaches beyond them."""
    character, widest = max(zip(characters, clearances, strict=True), key=lambda pair: pair[1].reach)
    if widest.reach <= Clearance(widest.body).girth:
        return ""
    return (
        f"What {character.present().name!r} wears and holds reaches {widest.reach:.1f} m from its hips, and there is "
        "room for the bodies alone, so props may touch. Ask for fewer, give them more room, or hide those props"
    )


def _plan_clear_of(crowd: Crowd, spared: Sequence[Sequence[Hero]]) -> Work[tuple[list[PlannedRoute], tuple[str, ...]]]:
    """Plans routes that avoid the `spared` too. If those leave no way they are given up by groups, with a note."""
    groups, given_up = [group for group in spared if group], []
    while groups:
        heroes = [*crowd.heroes, *(hero for group in groups for hero in group)]
        if routes := (yield from routes_if_they_fit(replace(crowd, heroes=heroes))):
            break
        given_up += [hero.name for hero in groups.pop(0)]
    else:
        routes = yield from plan_routes(crowd)
    note = f"There is no room to keep clear of {list_names(given_up)}, so the crowd does not. Widen its way, or move it"
    return routes, (note,) if given_up else ()
