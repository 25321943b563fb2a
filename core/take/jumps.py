"""Plans a shot's Jump cues: the frames of each, and the path and the ground that lead over its site."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array, Z, derivative, runs, smooth, smoothstep, to_xy, to_xyz, within_spans
from ..body.speeds import UNDER_WAY
from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..errors import StridepathError
from ..jumps.choice import FittedJump, JumpApproach, Jumper
from ..jumps.course import Hurdle, HurdleCourse, NoJumpFits
from ..jumps.refusals import explain_refusal
from ..jumps.slots import UNBOUNDED, Bound
from ..path.ground import Ground
from ..path.guide import Guide
from ..path.jump_sites import FOOTING, JumpSite, survey_sites, to_distance, to_run
from ..path.path import Path
from ..path.stairs import StrideScales
from ..request.cues import BaseCue, waypoints_of
from ..request.jumps import HandPlant, Jump, JumpPlan, list_jump_plans
from ..request.shot import Shot
from ..request.waypoints import SAME_PLACE, FittedMove, in_order
from ..timeline.timeline import Timeline
from .performer import Performer

# Metres, for a body of adult size.
BESIDE_SITE = 0.7  # before and after its edges, in which the path is not steered
STRIDE_EASING = 0.8  # before and after a jump, in which strides come to their full length
STRAIGHT = 0.01  # by which a path may leave the line of a flight

TURNING_BACK = 1.2 * SAME_PLACE  # metres past a stop with a facing of its own, so that a jump has another
HELD_SECONDS = 0.3  # before and after a flight, that keep their own tempo too
MAKING_UP = 1.5  # seconds about those, in which time is made up
TEMPOS = (0.5, 2.0)  # between which it is


def list_jumps(cues: Sequence[BaseCue]) -> list[Jump]:
    """The Jump cues in order, one for each place."""
    return sorted(
        {round(cue.at / SAME_PLACE): cue for cue in cues if isinstance(cue, Jump)}.values(), key=lambda c: c.at
    )


def find_jumped_spans(path: Path, ground: Ground, cues: Sequence[BaseCue], scale: float) -> list[tuple[float, float]]:
    """The first and last distance of each thing that is to be jumped, which the path is therefore not led round."""
    sites = survey_sites(path, ground, [cue.at for cue in list_jumps(cues)], scale)
    spans = [
        to_distance(path, np.array([site.first, site.last]) + np.array([-1, 1]) * BESIDE_SITE * scale) for site in sites
    ]
    return [(float(first), float(last)) for site, (first, last) in zip(sites, spans, strict=True) if site.width]


def level_barriers(ground: Ground, spans: Sequence[tuple[float, float]]) -> Ground:
    """The ground, with its floor going neither over a barrier nor into a pit in these spans. A ledge stays a step."""
    floor = ground.floor.copy() if spans else ground.floor
    for span in spans:
        rows = within_spans(ground.distance, [span])
        floor[rows] = floor[rows].clip(*np.sort(ground.along(np.array(span))))
    return replace(ground, floor=floor) if spans else ground


def plan_jumps(performer: Performer, shot: Shot) -> Shot:
    """Fills in each Jump's `plan`. The path is straight through each flight, and the floor runs straight under it."""
    if not (cues := list_jumps(shot.cues)):
        return shot
    if performer.body.legs[0].paw or performer.library.body.legs[0].paw:
        raise StridepathError(f"The {cues[0]} needs a body on two legs. For an animal, perform a clip of its jump")
    others = [cue for cue in shot.cues if not isinstance(cue, Jump)]
    shot, drawn, planned = replace(shot, cues=others, ground=replace(shot.ground, jumped=None)), shot.path, []
    for cue, (jump, is_kept) in zip(cues, _fit_jumps(performer, shot, cues), strict=True):
        plan = replace(_make_plan(drawn, jump), is_kept=is_kept)
        planned.append(replace(cue, plan=plan))
        soles = to_distance(drawn, np.array([min(jump.soles[0], jump.takeoff), max(jump.soles[1], jump.touchdown)]))
        path = _straighten(shot.path, soles, performer.size)
        shot = replace(shot, path=path, ground=_bridge(shot.ground, path, plan, soles, performer.size))
    return replace(shot, cues=[*others, *planned])


def _fit_jumps(performer: Performer, shot: Shot, cues: Sequence[Jump]) -> list[tuple[FittedJump, bool]]:
    """Each cue's jump, and whether it lies in kept frames."""
    jumper, path = Jumper(performer.library, performer.retargeter), shot.path
    sites = survey_sites(path, shot.ground, [cue.at for cue in cues], performer.size)
    for n, (site, following) in enumerate(pairwise(sites)):
        if following.first < site.last:
            raise StridepathError(f"The {cues[n]} and the {cues[n + 1]} are for the same {site.kind.value}. Remove one")
    fixed, kept, obstacles = _list_bounds(performer, shot), [_is_kept(shot, path, site) for site in sites], []
    for n, (cue, site) in enumerate(zip(cues, sites, strict=True)):
        after, before = UNBOUNDED if kept[n] else _find_bounds(fixed, site)
        if (
            n + 1 < len(sites) and not kept[n] and before.run > sites[n + 1].first
        ):  # the two share the room between them
            before = Bound((site.last + sites[n + 1].first) / 2, is_jump=True)
        obstacles.append(Hurdle(site, _find_approach(performer, shot, cue.at), after, before))
    try:
        return list(zip(HurdleCourse(jumper, obstacles).fit(fixed[-1].run), kept, strict=True))
    except NoJumpFits as error:
        site, approach, *_ = obstacles[error.number]
        raise explain_refusal(jumper, path, cues[error.number], site, approach, error.bounds) from None


def _find_approach(performer: Performer, shot: Shot, at: float) -> JumpApproach:
    """The gait and the speed that are asked for at this distance."""
    gait, speed = performer.library.find_gait(shot.label), shot.speed
    for waypoint in (each for each in in_order(waypoints_of(shot.cues), shot.path) if each.at <= at):
        following = performer.library.find_gait(waypoint.label) if waypoint.label else gait
        gait, speed = following, waypoint.speed or (speed if following == gait else None)
    return JumpApproach(gait, speed)


def _is_kept(shot: Shot, path: Path, site: JumpSite) -> bool:
    """Whether kept frames go over the site."""
    spans = (to_run(path, np.array(kept.distance)) for kept in shot.all_kept)
    return any(first < site.first and last > site.last for first, last in spans)


def _list_bounds(performer: Performer, shot: Shot) -> list[Bound]:
    """The stops, the clips, the edges of kept frames, and lastly the ends of the path."""
    stops = [each for each in waypoints_of(shot.cues) if each.stops or each.clip]
    fixed = [(each.at, IDLE) for each in stops]
    fixed += [(each.at + TURNING_BACK, IDLE) for each in stops if each.facing is not None or each.clip]
    if shot.schedule:
        fixed += [(shot.schedule.distance[first], IDLE) for first, _ in runs(shot.schedule.stands)]
    for kept in shot.all_kept:
        speeds = np.abs(derivative(to_xy(performer.body.hips(kept.motion.positions)), shot.clock.fps))[[0, -1]]
        for at, is_moving in zip(kept.distance, speeds > UNDER_WAY * performer.size, strict=True):
            fixed.append((at, _find_approach(performer, shot, at).gait if is_moving else IDLE))
    ends = [Bound(run, is_end=not shot.loop) for run in (0.0, float(shot.path.floor_distance[-1]))]
    return [*(Bound(float(to_run(shot.path, at)), gait) for at, gait in fixed), *ends]


def _find_bounds(bounds: Sequence[Bound], site: JumpSite) -> tuple[Bound, Bound]:
    """The nearest of these before a site and after it. Of two in one place, the first counts."""
    middle = min((site.first + site.last) / 2 + 2 * SAME_PLACE, bounds[-1].run - SAME_PLACE)
    after = max((each for each in bounds if each.run <= max(middle, 0)), key=lambda each: each.run)
    return after, min((each for each in bounds if each.run > middle), key=lambda each: each.run)


def _make_plan(path: Path, jump: FittedJump) -> JumpPlan:
    begin, takeoff, touchdown, end = to_distance(
        path, np.array([jump.begin, jump.takeoff, jump.touchdown, jump.end.run])
    ).tolist()
    heading = float(np.angle(to_xy(path.at(end) - path.at(begin))))
    hands = []
    for press, span, (run, left, height) in jump.palms:
        place = to_xyz(to_xy(path.at(to_distance(path, run))) + 1j * left * np.exp(1j * heading), height)
        first, last = to_distance(path, np.array(span)).tolist()
        hands.append(HandPlant(press.side, (first, last), place, heading))
    move = FittedMove(jump.frames, None if jump.gait == IDLE else jump.gait)
    return JumpPlan(
        move, begin, takeoff, touchdown, end, heading if jump.gait == IDLE else None, jump.floors, tuple(hands)
    )


def _straighten(path: Path, span: Array, scale: float) -> Path:
    """The path, made straight between two distances as seen from above. Distances along it stay as they were."""
    distance = np.union1d(path.distance, span)
    distance = distance[np.r_[np.diff(distance) > 1e-6, True]]
    points = path.at(distance)
    chord = np.interp(to_run(path, distance), to_run(path, span), to_xy(path.at(span)))
    shift = (chord - to_xy(points)) * ((distance > span[0]) & (distance < span[1]))
    return (
        replace(path, points=points + to_xyz(shift), distance=distance)
        if np.abs(shift).max() > STRAIGHT * scale
        else path
    )


def _bridge(ground: Ground, path: Path, plan: JumpPlan, soles: Array, scale: float) -> Ground:
    """The ground, with its floor running straight through one flight, and traced afresh from the landing on."""
    if ground.probe is None:
        return ground
    run, points = to_run(path, ground.distance), path.at(ground.distance)
    flown = np.interp(run, to_run(path, np.array([plan.takeoff, plan.touchdown])), (0, 1))
    rise, floor = flown * (plan.floors[1] - plan.floors[0]), ground.floor.copy()
    is_over, is_after = (ground.distance >= soles[0]) & (ground.distance <= soles[1]), ground.distance > soles[1]
    floor[is_over] = plan.floors[0] + rise[is_over]
    if is_after.any() and abs(floor[is_after][0] - plan.floors[1]) > FOOTING * scale / 2:  # it went under a ledge
        floor[is_after] = ground.trace_floor(points[is_after] + Z * (plan.floors[1] - points[is_after][0, 2]))
    jumped = rise if ground.jumped is None else ground.jumped + rise
    bridged = replace(ground, floor=floor, missing=ground.missing & ~is_over, jumped=jumped)
    return bridged.attach_track(to_xy(points), floor, scale)


def keep_full_strides(strides: StrideScales | None, cues: Sequence[BaseCue], scale: float) -> StrideScales | None:
    """The strides, at their full length through each jump, whose frames are fitted already."""
    for plan in list_jump_plans(cues) if strides else ():
        assert strides
        outside = np.maximum(plan.begin - strides.distance, strides.distance - plan.end)
        share = 1 + (strides.share - 1) * smoothstep(outside / (STRIDE_EASING * scale))
        flights = tuple(each[(each < plan.begin) | (each > plan.end)] for each in strides.flights)
        strides = StrideScales(strides.distance, share, tuple(each for each in flights if len(each) > 1))
    return strides


def keep_flight_times(timeline: Timeline, guide: Guide, cues: Sequence[BaseCue]) -> Timeline:
    """The timeline with each flight at its own tempo, since gravity cannot be hurried. Marks keep their times."""
    if not (plans := list_jump_plans(cues)):
        return timeline
    distance, seconds = guide.sample(guide.distance, timeline.played.along), timeline.seconds.copy()
    in_air = np.any([plan.is_in_air(distance) for plan in plans], axis=0)
    is_held = np.convolve(in_air, np.ones(2 * round(HELD_SECONDS * RATE) + 1), "full")[round(HELD_SECONDS * RATE) :] > 0
    is_held = is_held[: len(seconds)]
    marks = sorted({0, *timeline.marks, len(seconds) - 1})
    for first, last in pairwise(marks):
        rows = slice(first + 1, last + 1)
        owed = (seconds[rows] - 1 / RATE) * is_held[rows]
        free = smooth(is_held[rows] * 1.0, MAKING_UP * RATE) * seconds[rows] * ~(is_held | timeline.rigid)[rows]
        if free.any():
            changed = seconds[rows] - owed + owed.sum() * free / free.sum()
            is_easy = (changed > TEMPOS[0] * seconds[rows]) & (changed < TEMPOS[1] * seconds[rows])
            seconds[rows] = changed if is_easy[free > 0].all() else seconds[rows]
    return replace(timeline, seconds=seconds)


def note_made_jumps(cues: Sequence[BaseCue]) -> list[str]:
    """Says so if no clip lent its poses to the jumps."""
    plans = [plan for plan in list_jump_plans(cues) if not plan.is_kept]
    is_made = any((plan.move.frames.source < 0).any() for plan in plans)
    return ["The library has no jump, so a plain one was made"] * is_made
