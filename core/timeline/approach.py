"""Plans the approach to existing motion, a clip or kept frames: a stop, or a change to the gait that it has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..clips.frames import RATE
from ..clips.labels import WALK
from ..errors import StridepathError
from ..library import joins
from ..library.library import MotionLibrary
from ..locomotion.procedural import advance_of
from ..locomotion.room import GaitSpan
from ..locomotion.stride import is_a_run
from ..path.guide import Guide
from ..request.waypoints import Waypoint
from .moves import is_at_rest
from .resolve import PerformedClip, ResolvedCue

# Metres, for a body of adult size.
OVERHANG = 0.5  # by which a clip may be too long for its place
ON_THE_SPOT = 0.3  # that a clip may travel with no direction to speak of
OPENS = 0.3  # a clip that begins nearer than this to the start opens the take

SIDEWAYS = np.radians(45)  # off the line of the way, from where a clip is turned for


def read_clips(library: MotionLibrary, cues: Sequence[ResolvedCue]) -> list[ResolvedCue]:
    """Gives each Perform Clip cue the part of its clip that it plays, and each fitted move its frames."""
    read = []
    for cue in cues:
        if cue.waypoint.clip is not None:
            frames, point = joins.find_part_to_perform(library, cue.waypoint.clip, cue.gait)
            travel = frames.track()[0][-1] * np.exp(-1j * library.gaits[cue.gait].bearing)
            sign = -1 if travel.real < 0 else 1
            advance = sign * advance_of(frames)
            askew = float(np.angle(sign * travel)) if abs(travel) > ON_THE_SPOT * library.body.scale else 0.0
            begin = float(cue.along - advance[point])
            cue = replace(cue, performs=PerformedClip(frames, point, begin, begin + float(advance[-1]), askew))
        elif move := cue.waypoint.move:
            end = cue.along + float(move.measure_advance()[-1] if move.track else advance_of(move.frames[1:])[-1])
            cue = replace(cue, performs=PerformedClip(move.frames[1:], 0, cue.along, end, 0.0))
        read.append(cue)
    return read


def add_approaches(
    library: MotionLibrary, guide: Guide, cues: Sequence[ResolvedCue], start: float | None
) -> list[ResolvedCue]:
    """Adds the cues that lead up to each clip and to kept frames. `start` is where earlier kept frames end."""
    planned: list[ResolvedCue] = []
    for cue in cues:
        if cue.kept and not cue.halts:
            planned = _arrive_in_gait(library, planned, cue, int(cue.kept.frames.label[0]), start)
            continue
        if not (clip := cue.performs):
            planned.append(cue)
            continue
        held = [each for each in planned if _is_held(each)]
        reached = held[-1].left_at if held else start or 0.0
        _check_fits(guide, cue, clip, reached)
        begin = min(max(clip.begin, reached), guide.length)
        if opens := start is None and not held and not cue.stops and begin < OPENS * guide.scale:
            planned = []
        while planned and planned[-1].along > begin:  # a change within the clip's own travel comes after it
            cue = cue.with_gait_of(planned.pop())
        if not opens:
            if not planned and start is None:
                planned.append(replace(cue, waypoint=Waypoint(0.0), along=0.0, due=None, performs=None))
            approach = _approach(library, guide, cue, clip, begin)
            planned = _arrive_in_gait(library, planned, approach, _gait_into(library, approach), start)
        planned.append(replace(cue, waypoint=replace(cue.waypoint, wait=None, facing=None)))
    return planned


def _is_held(cue: ResolvedCue) -> bool:
    """Whether the cue must be met just where it is."""
    return cue.stops or cue.performs is not None or cue.due is not None


def _approach(library: MotionLibrary, guide: Guide, cue: ResolvedCue, clip: PerformedClip, begin: float) -> ResolvedCue:
    """The cue where a clip begins: a stop, if the clip begins at rest or goes another way.

    For a clip that goes sideways the character turns there, so that it stays on the path.
    """
    waypoint = replace(cue.waypoint, clip=None, frame=None)
    if abs(clip.askew) > SIDEWAYS and not cue.stops:
        waypoint = replace(waypoint, facing=guide.course(begin) - library.gaits[cue.gait].bearing - clip.askew)
    approach = replace(cue, waypoint=waypoint, along=begin, next_gait=cue.gait, due=None, performs=None)
    is_under_way = waypoint.move and waypoint.move.gait is not None
    if waypoint.stops or clip.end < clip.begin or (not is_under_way and is_at_rest(library, clip.frames[:1])):
        return replace(approach, waypoint=replace(waypoint, wait=waypoint.wait or 0.0))
    return replace(approach, enters=clip.frames)


def _gait_into(library: MotionLibrary, approach: ResolvedCue) -> int:
    """The gait in which to reach a clip: a run slows for one that begins at a walk."""
    if approach.enters and approach.waypoint.move and approach.waypoint.move.gait is not None:
        return approach.waypoint.move.gait
    if not approach.enters or WALK not in library.gaits or not is_a_run(library, approach.gait):
        return approach.gait
    between = (library.gaits[WALK].speed * library.gaits[approach.gait].speed) ** 0.5
    return WALK if abs(approach.enters.step[0]) * RATE < between else approach.gait


def _arrive_in_gait(
    library: MotionLibrary, earlier: Sequence[ResolvedCue], cue: ResolvedCue, gait: int, start: float | None
) -> list[ResolvedCue]:
    """The earlier cues and this one, with a change to the gait that is over in good time.

    Other changes that would come after that one are left out.
    """
    planned, arrival = list(earlier), replace(cue, gait=gait, next_gait=gait, speed=None, pace=(1.0, 1.0))
    while gait != cue.gait:
        along = cue.along - GaitSpan(library, cue.gait, gait, gait).entering() - 2 * library.gaits[gait].step_length
        if along > (planned[-1].left_at if planned else start or 0.0):
            change = ResolvedCue(Waypoint(cue.waypoint.at), along, cue.gait, cue.speed, gait, cue.stand, pace=cue.pace)
            return [*planned, change, arrival]
        if not planned or _is_held(planned[-1]) or planned[-1].along == 0:
            return [*planned[:-1], *(replace(last, next_gait=gait) for last in planned[-1:]), arrival]
        passed = planned.pop()
        cue = replace(cue.with_gait_of(passed), next_gait=passed.gait)
    return [*planned, cue]


def _check_fits(guide: Guide, cue: ResolvedCue, clip: PerformedClip, reached: float) -> None:
    too_late, too_early = clip.end - guide.length, reached - clip.begin
    if max(too_late, too_early) > OVERHANG * guide.scale:
        fits = guide.metres(cue.along + (too_early if too_early > too_late else -too_late))
        raise StridepathError(
            f"The clip {cue.waypoint.clip!r} travels too far to be performed at {cue.waypoint.at:.1f} m. "
            f"It would work at {fits:.1f} m, or on a longer curve"
        )
