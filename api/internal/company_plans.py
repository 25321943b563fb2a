"""Checks what a company is asked to do, and makes its plan."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import bpy
import numpy as np

from ...core.arrays import Array, X, to_xy
from ...core.check.bumps import Torso
from ...core.errors import StridepathError
from ...core.generate.wording import spell_out
from ...core.library.styles import parse_style_mix
from ...core.path.ground import Ground
from ...core.path.path import Path, make_path
from ...core.planners.company.doors import share_doors
from ...core.planners.company.formation import Room, measure_file
from ...core.planners.company.meeting import Meeting, MeetingPart, plan_meeting
from ...core.planners.company.members import RoutedPart, clear_for_all, largest_build, naming
from ...core.planners.company.plan import (
    Company,
    dodges_for_all,
    find_order,
    list_bulks,
    list_rooms_to_perform,
    plan_company,
    reserve_stops,
)
from ...core.planners.company.seating import share_seats
from ...core.planners.company.touches import Touch, aim_touch
from ...core.planners.company.trailing import fall_in_behind, routes_behind, trail_of
from ...core.planners.cued_walker import PACING
from ...core.planners.reservations import reserve
from ...core.planners.route_cues import apply_cues
from ...core.request import values
from ...core.request.acting import Carry, Look, Reach
from ...core.request.cues import MAX_SECONDS, BaseCue, StopAndFace, StopAndWait
from ...core.request.doors import DoorCue
from ...core.request.jumps import Jump
from ...core.request.limits import check_duration, check_take_length, estimate_seconds
from ...core.request.route import MovingPoint, Route
from ...core.request.seats import Sit
from ...core.request.shot import Effort, Shot
from ...core.request.spans import Face, Style
from ...core.take.duration import check_shot_length
from ...core.take.glances import aim_glances
from ...core.take.punctuality import turn_seconds
from ...core.take.scheduling import shot_of_route
from ...core.work import Work, collect
from ...scene.crowd import heroes
from ...scene.props.kept_carries import held_before
from ...scene.scratch import exists, require, scene_fps
from ...scene.sets import leaders
from ...scene.sets import targets as aims
from ...scene.sets.curves import read_path
from ...scene.sets.doors import list_door_objects
from ...scene.settings import (
    END_STAND,
    AbreastSettings,
    CurveSettings,
    FollowingSettings,
    MeetingSettings,
    TakeSettings,
)
from ..scene_plan import ScenePlan
from .casting import MOST_MEMBERS, CompanyCast, Libraries, check_armatures, check_independent
from .joining import BEGINNING, LeadIn, measure_delay
from .kept_frames import find_first_frame
from .walkers import Targets, check_cues, cue_walkers, find_companion, look_at_companion


def plan_formation(
    formation: str,
    library: Libraries,
    way: bpy.types.Object,
    targets: Targets,
    settings: TakeSettings,
    along: CurveSettings,
    own: AbreastSettings | MeetingSettings | FollowingSettings,
) -> Work[ScenePlan]:
    """The plan for any formation, whose settings are `own`. `way` is the curve, or the leader to follow."""
    if isinstance(own, FollowingSettings):
        return (yield from _plan_following(library, way, targets, settings, along, own))
    if isinstance(own, MeetingSettings):
        along = replace(along, end_standing=along.start_standing)  # the second starts from the curve's end
    armatures = check_armatures(targets, 2, 2 if isinstance(own, MeetingSettings) else MOST_MEMBERS)
    bpy.context.view_layer.update()  # a script may have just moved something
    first = find_first_frame(armatures, settings, require(way, "CURVE", "path").name)
    path = read_path(way, first)[0]
    cues = along.cues_on(path)
    check_duration(cues, first, scene_fps())
    check_take_length(estimate_seconds(cues, path, first, scene_fps()), first, scene_fps())
    cast = yield from CompanyCast.of(library, armatures, replace(settings, frame_start=first), [path])
    shot = replace(cast.shot(path, cues), label=along.label, speed=along.speed)  # whose cues are not yet aimed
    check_shot_length(cast.characters[0].library, cast.characters[0].retargeter.ratio, shot)
    members = yield from collect(member.fit_to(replace(shot, cues=[])) for member in cast.members)
    cast = replace(cast, members=members)
    if isinstance(own, MeetingSettings):
        return (yield from _plan_meeting(cast, shot, way.name, own))
    return (yield from _plan_together(cast, shot, way.name, own, single_file=formation == "file"))


def _measure_rise(cast: CompanyCast, shot: Shot, n: int, lead_in: LeadIn | None) -> float:
    """The seconds that one of the company needs to get onto the path from a seat that its take before ends on."""
    if lead_in is None or not (sits := lead_in.keep_seated([], cast.characters[n])):
        return 0.0
    rising = replace(shot, cues=[cast.aim(cue, shot.path, n) for cue in sits])
    return sum(each.seconds or 0 for each in reserve(cast.members[n].performer, rising)[1])


def _start_as_they_are(cast: CompanyCast, shot: Shot, lead_ins: Sequence[LeadIn | None]) -> Shot:
    """The shot, setting off as its characters' takes just before end: under way, or from rest with time to turn."""
    led = [(lead_in, each.size) for lead_in, each in zip(lead_ins, cast.characters, strict=True) if lead_in]
    cues = [cue for cue in shot.cues if cue != StopAndWait(0, END_STAND)]
    if rising := max(_measure_rise(cast, shot, n, lead_in) for n, lead_in in enumerate(lead_ins)):
        return replace(shot, cues=[*cues, StopAndWait(0, rising)])
    if not led or any(isinstance(cue, StopAndWait | StopAndFace) and cue.at == 0 for cue in cues):
        return shot
    turning = max(lead_in.seconds_to_turn(shot.path, size) for lead_in, size in led)
    if turning or all(lead_in.is_standing for lead_in, _ in led):
        cues.append(StopAndWait(0, END_STAND + turning))
    return replace(shot, cues=cues)


def _plan_together(
    cast: CompanyCast, shot: Shot, follows: str, own: AbreastSettings, single_file: bool
) -> Work[ScenePlan]:
    """Those who come from takes just before keep their order, unless the first has things to handle and can pass."""
    file_length = measure_file(list_bulks(cast.members, shot), own.gap)[-1]
    lead_ins, starts = yield from cast.find_lead_ins(shot.path, follows, file_length)
    shot = _start_as_they_are(cast, shot, lead_ins)
    if all(lead_ins):
        order, can_pass = yield from find_order(cast.members, shot, own.gap, single_file, starts)
        if not (can_pass and any(isinstance(cue, Reach | Carry) for cue in shot.cues)):
            cast, starts = cast.put_in_order(order), starts[order]
    first = cast.characters[0]
    worded = replace(shot, cues=(yield from first.interpret_prompts(shot.cues)))
    asked = spell_out(first.library, first.retargeter.ratio, worded).cues
    holder = cast.order.index(0) if cast.order else 0
    in_hand = held_before(cast.armatures[holder], shot.frame_start) if holder else {}
    held = [cue for cue in asked if isinstance(cue, Carry) and cue.target in in_hand]
    asked = [cue for cue in asked if cue not in held]
    steering = replace(shot, cues=[each for cue in asked for each in _aim_for_rehearsal(cue, cast, shot)])
    backs = measure_file(list_bulks(cast.members, steering), own.gap)
    sittings = list(share_seats(cast.members, steering, backs, None if single_file else own.gap))
    rooms = [Room(each.as_own().at, each.cue.at, in_file=True) for each in sittings if each.behind]
    rooms += list_rooms_to_perform(cast.members, steering.cues, asked)
    duties, by_doors = share_doors(cast.members, steering, backs)
    rooms += by_doors
    plain = [cue for cue in steering.cues if not isinstance(cue, DoorCue)]
    steering = replace(steering, cues=[*plain, *(stop for duty in duties for stop in duty.stops)])
    steering = reserve_stops(cast.members, steering, sittings)
    dodges, waits = yield from dodges_for_all(cast.members, steering)
    steering, notes = yield from clear_for_all(cast.members, steering, dodges.poses)
    bodies = [character.retargeter.target for character in cast.characters]

    def part_in(company: Company, n: int = 0) -> RoutedPart:
        routes = company.routes()
        cues = [each for cue in asked for each in _aim_for_member(cue, cast, company, n)]
        cues += [cue for cue in steering.cues if n == 0 and isinstance(cue, Reach | Carry)]
        cues += [cast.aim(cue, shot.path, n) for cue in held if n == holder]
        cues += [each.cue for each in sittings if each.member == n]
        cues += [cue for duty in duties for cue in duty.list_cues(n)]
        cues = [company.carry_to(n, cue) for cue in (*cues, *(company.turns if n == 0 else ()))]
        route = routes[n].with_cues(*(company.glances(n) if own.glances else ()), *cues)
        route = aim_glances(route, routes, bodies, cast.probe, cast.clock)
        return RoutedPart(_make_shot(cast, n, route, shot), partial(company.on_curve, n))

    company = yield from plan_company(cast.members, steering, own.gap, single_file, waits, part_in, rooms, starts)
    parts = [part_in(company, n) for n in range(len(bodies))]
    return cast.plan("Together", parts, follows, notes + dodges.notes + company.notes(own.gap))


def _aim_for_rehearsal(cue: BaseCue, cast: CompanyCast, shot: Shot) -> list[BaseCue]:
    """The cue aimed for the first of the company. Of one that is aimed at a companion, only its time is left."""
    companion = find_companion(cue, cast.armatures)
    if companion is None:
        return [cast.aim(cue, shot.path, 0)]
    if isinstance(cue, StopAndFace):
        turns = 1 + (0 < cue.at < shot.path.length)
        return [StopAndWait(cue.at, cue.wait + turns * turn_seconds(np.pi / 2))]
    if isinstance(cue, Look | Face | Reach):
        return []
    raise StridepathError(
        f"The {cue} is aimed at {cast.members[companion].name!r}, who is one of the company. Choose another target"
    )


def _aim_for_member(cue: BaseCue, cast: CompanyCast, company: Company, n: int) -> list[BaseCue]:
    """A cue that all share, aimed for this one. Its route has the pace and the styles already."""
    if touch := _read_touch(cue, cast):
        return [*aim_touch(touch, company, n)]
    if isinstance(cue, (*PACING, Style, Sit, Reach, Carry, DoorCue)):
        return []
    companion = find_companion(cue, cast.armatures)
    if isinstance(cue, StopAndFace):
        return [_turn_at_stop(cue, cast, company, n)]
    if isinstance(cue, Look) and companion is not None:
        return look_at_companion(cue, companion, n)
    if isinstance(cue, Face) and companion is not None:
        seen = MovingPoint(cast.clock.frame_start + company.times * cast.clock.fps, company.faced_by(n, companion))
        return [replace(cue, facing_object=None, places=lambda frames: to_xy(seen.at(frames, seen.points)))]
    return [cast.aim(cue, company.shot.path, n)]


def _read_touch(cue: BaseCue, cast: CompanyCast) -> Touch | None:
    """The cue with the joint that it is aimed at, if it is a Reach at one of the company."""
    if not isinstance(cue, Reach) or (n := find_companion(cue, cast.armatures)) is None:
        return None
    return Touch(cue, n, aims.find_reached_joint(cue, cast.armatures[n], cast.characters[n].rig))


def _make_shot(cast: CompanyCast, n: int, route: Route, whole: Shot) -> Shot:
    """One member's shot, which is checked against the set of the `whole` company's."""

    def ground_under(path: Path) -> Ground:
        return replace(cast.ground_under(path, n), scenery=whole.ground.scenery)

    seed = cast.settings.seed_of(n)
    return shot_of_route(cast.members[n].performer, route, ground_under, cast.clock, seed, Effort.FULL)


def _turn_at_stop(cue: StopAndFace, cast: CompanyCast, company: Company, n: int) -> BaseCue:
    """The cue, turned to its target from where this one stands."""
    row, faced = company.middle_row_of_stop(cue), find_companion(cue, cast.armatures)
    place = company.points[n, row]
    if faced is not None:
        return StopAndFace(
            cue.at, float(np.angle(to_xy(company.faced_by(n, faced)[row] - place))), wait=cue.wait, idle=cue.idle
        )
    aimed = aims.aim_cue(replace(cue, at=0), make_path([place, place + X]), cast.clock.frame_at(company.times[row]))
    assert isinstance(aimed, StopAndFace)
    return StopAndFace(cue.at, aimed.facing, wait=cue.wait, idle=cue.idle)


def _plan_meeting(cast: CompanyCast, shot: Shot, follows: str, own: MeetingSettings) -> Work[ScenePlan]:
    if own.frame is not None:
        values.check_whole(own.frame, "frame", shot.frame_start + 1, shot.clock.frame_at(MAX_SECONDS))
    reaches = [cue for cue in shot.cues if _read_touch(cue, cast)]
    shot = replace(shot, cues=[cue for cue in shot.cues if cue not in reaches])
    for cue in shot.cues:
        if (companion := find_companion(cue, cast.armatures)) is not None:
            raise StridepathError(
                f"The {cue} is aimed at {cast.members[companion].name!r}, who is one of the two. "
                "Remove it: they look at each other as it is"
            )

    ends = to_xy(shot.path.points[[0, -1]])
    _, starts = yield from cast.find_lead_ins(shot.path, follows, shot.path.length)
    apart = np.abs(starts[:, None] - ends)
    if apart.trace() > apart[::-1].trace() and apart.diagonal().max() < BEGINNING * cast.characters[0].size:
        cast = cast.put_in_order([1, 0])  # or else they would walk through each other to their ends

    touches = [touch for cue in reaches if (touch := _read_touch(cue, cast))]
    handshakes = [touch for touch in touches if touch.is_at_hand(cast.characters[touch.touched].rig.body)]
    touches = [touch for touch in touches if touch not in handshakes]

    def plan(frame: int | None) -> Work[list[MeetingPart]]:
        meeting = Meeting(own.gap, own.at, frame, own.wait, handshakes[0].cue.hand if handshakes else "", touches)
        seeds = [cast.settings.seed_of(n) for n in (0, 1)]
        return plan_meeting(cast.members, shot, meeting, seeds, lambda cue, n: cast.aim(cue, shot.path, n))

    parts, delay = (yield from plan(own.frame)), 0
    for n, (character, member, part) in enumerate(zip(cast.characters, cast.members, parts, strict=True)):
        if own.frame is None and (lead_in := (yield from cast.find_lead_in(n, part.shot.path, follows))):
            delay = max(delay, (yield from measure_delay(member.performer, part.shot, lead_in, character)))
    if delay:
        parts = yield from plan(parts[0].arrival + delay)
    return cast.plan("Meeting", parts, follows)


def _plan_following(
    library: Libraries,
    leader: bpy.types.Object,
    targets: Targets,
    settings: TakeSettings,
    along: CurveSettings,
    own: FollowingSettings,
) -> Work[ScenePlan]:
    gap, label = own.gap, along.label
    armatures = check_armatures(targets, 1)
    leader = _check_leader(leader, armatures)
    first, last = _check_followed_frames(leader, own.frames)
    styled = Style(along.style or "")
    cast = yield from CompanyCast.of(library, armatures, replace(settings, frame_start=first))
    bulks = [member.bulk([label]) for member in cast.members]
    way, ahead = yield from leaders.read_leader_route(leader, first, last, bulks[0].size)
    doors = list_door_objects(values.as_list(along.cues))
    trail = yield from trail_of(way, [ahead, *bulks], gap, cast.scenery([leader, *doors]), largest_build(cast.members))
    styled.check(trail.path)
    for member in cast.members:
        with naming(member.name):
            member.performer.library.find_gait(label)
            parse_style_mix(member.performer.library, styled.shares)
    cues = check_cues(along.cues, trail.distance[-1] - trail.distance[0], trail.path.name)
    jumps = [replace(cue, at=cue.at + trail.distance[0]) for cue in cues if isinstance(cue, Jump)]
    shot, notes = yield from clear_for_all(cast.members, replace(cast.shot(trail.path, doors=doors), cues=jumps))
    routes = routes_behind(replace(trail, path=shot.path), cast.members, shot.ground, label, cast.clock)
    routes = [route.with_cues(*([styled] if styled.shares else [])) for route in routes]
    alongs = [route.distance - trail.gaps[: n + 1].sum() for n, route in enumerate(routes)]
    _, starts = yield from cast.find_lead_ins(trail.path, leader.name, 2 * trail.gaps.sum())
    for n in np.flatnonzero(~np.isnan(starts)):
        routes[n] = yield from fall_in_behind(trail, routes[n], starts[n], cast.members[n], cast.shot)
    if cues:
        routes, later = yield from _cue_followers(cast, routes, cues, alongs)
        notes += later
    parts = [RoutedPart(_make_shot(cast, n, route, shot)) for n, route in enumerate(routes)]
    others = [Torso.upright(leader.name, first, way.points, ahead.size)]
    return replace(cast.plan("Following", parts, leader.name, notes), others=others)


def _cue_followers(
    cast: CompanyCast, routes: list[Route], cues: list[BaseCue], alongs: Sequence[Array]
) -> Work[tuple[list[Route], list[str]]]:
    """The routes with the artist's cues, whose metres count from where the leader starts, and notes."""
    asked, first = [cues] * len(routes), cast.clock.frame_start
    walkers = yield from cue_walkers(routes, cast.characters, asked, first, cast.probe, cast.armatures, alongs)
    cued = yield from apply_cues(walkers, cast.clock, keep_up=True)
    routes, bodies = [each.route for each in cued], [character.retargeter.target for character in cast.characters]
    aimed = [aim_glances(route, routes, bodies, cast.probe, cast.clock) for route in routes]
    return aimed, [note for each in cued for note in each.notes]


def _check_leader(leader: bpy.types.Object, followers: Sequence[bpy.types.Object]) -> bpy.types.Object:
    """The leader, checked. A skinned mesh stands for its character."""
    if not exists(values.check_instance(leader, "leader", bpy.types.Object, "an animated character or object")):
        raise StridepathError("The leader has been deleted")
    (leader,) = heroes.list_heroes(leader)
    if leader in followers:
        raise StridepathError(f"{leader.name!r} cannot follow itself. Choose another leader")
    check_independent(leader, followers)
    return leader


def _check_followed_frames(leader: bpy.types.Object, frames: Sequence[int] | None) -> tuple[int, int]:
    first, last = (values.check_frame(frame, "frames") for frame in frames or leaders.find_frame_range(leader))
    if not 0 < last - first <= MAX_SECONDS * scene_fps():
        raise StridepathError(
            f"{leader.name!r} cannot be followed from frame {first} to {last}. "
            "That takes two frames or more of its animation, and at most an hour"
        )
    return first, last
