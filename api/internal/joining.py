"""Leads a take on from the one that its character plays just before, so that nothing jumps between them."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, Z, running_length, to_xy, to_xyz, wrap
from ...core.body import stance
from ...core.body.speeds import STANDING_SPEED
from ...core.check.seams import AROUND, measure_jump
from ...core.errors import StridepathError
from ...core.locomotion.speed import HARDEST_BRAKING, distance_to_reach
from ...core.motion.skeleton import Motion
from ...core.path.ground import Ground
from ...core.path.path import Path, make_path
from ...core.path.penetration import name_things_crossed
from ...core.request.cues import BaseCue, PlacedCue, StopAndWait
from ...core.request.route import carry_cue
from ...core.request.seats import Sit
from ...core.request.shot import Effort, Kept, Shot
from ...core.take.performer import Performer
from ...core.take.punctuality import turn_seconds
from ...core.take.solve import rehearse
from ...core.work import Work
from ...scene.keys import layers, takes
from ...scene.keys.takes import Take
from ...scene.library import playback
from ...scene.scratch import scene_fps
from ...scene.settings import END_STAND
from .character import Target
from .retakes import Subject, find_take_before
from .seated import stay_seated

# Metres, for a body of adult size.
BEGINNING = 2.0  # of a path, on which earlier motion may end. A character further than this from it is in another shot
ON_PATH = 0.3
BESIDE = 0.8  # a path, within which one who is under way merges into it and does not go to its start
BRAKING_ROOM = 0.4  # beyond what firm braking takes
KNEES = 0.5  # over the floor
SAME_FLOOR = 0.1
STOREY = 1.0  # above or below its path, beyond which a character is in another shot

FIRM_BRAKING = 3.0  # m/s^2
BRAKINGS = 4  # that are tried, from that to the hardest
VEER = np.radians(50)  # the most by which a path may leave the way that a character is going, with no room to turn
SHARP = np.radians(110)  # a corner on the way to a path, beyond which the character stops to turn
MERGING = 4.0  # metres along a timed path in which each metre of a character's distance from it is made up


class LeadIn(NamedTuple):
    """The last second that a character plays before a take."""

    take: Take
    kept: Kept
    place: complex  # of the hips, on the last frame
    heading: float
    speed: float  # zero for one who stands

    @property
    def is_standing(self) -> bool:
        return not self.speed

    def keep_seated(self, cues: Sequence[BaseCue], character: Target) -> list[BaseCue]:
        """The cues of a take that goes on from this, starting on any seat that this ends on."""
        return stay_seated(cues, self.take.action, self.take.frame_end - self.take.delay, self.kept.motion, character)

    def seconds_to_turn(self, path: Path, size: float) -> float:
        """How long the character stands to turn to the way that the path sets off in. Under way, it may not need to."""
        way = _find_way_on(path, 0, size)
        angle = abs(float(wrap(np.angle(way) - self.heading)))
        return turn_seconds(angle) if self.is_standing or angle > SHARP else 0.0


def read_lead_in(character: Target, frame: int, subject: Subject = "") -> Work[LeadIn | None]:
    """The motion before a take that starts on this frame, if the character plays an earlier take then."""
    armature, body, fps = character.present(), character.rig.body, scene_fps()
    take = find_take_before(armature, frame, subject)
    if take is None:
        return None
    frames = np.arange(frame - max(round(fps), 2), frame)
    keyed = np.clip(frames, take.frame_start, take.frame_end) - take.delay
    played = yield from playback.play(armature, character.rig.bones, take.action, keyed * 1.0, riding=True)
    motion = body.from_rest(played)
    place, velocity = _measure_end(motion, character)
    heading = float(stance.measure_headings(motion.positions[-1:], body.roles)[0])
    return LeadIn(take, Kept(motion, int(frames[0]), (0.0, 0.0)), place, heading, abs(velocity))


def note_jump_onward(
    character: Target, motion: Motion, first: int, replaced: Container[bpy.types.Action | None]
) -> Work[list[str]]:
    """A remark if the character plays a later take, which does not go on from this new motion."""
    armature, body, last = character.present(), character.rig.body, first + len(motion) - 1
    playing = (takes.read_take(armature, each) for each in layers.playing_actions(armature) if each not in replaced)
    later = [take for take in playing if take and take.frame_start > first and take.frame_end > last]
    if not later:
        return []
    take = min(later, key=lambda each: each.frame_start)
    frame = max(take.frame_start, last + 1)
    keyed = np.minimum(frame + np.arange(AROUND), take.frame_end) - take.delay
    played = yield from playback.play(armature, character.rig.bones, take.action, keyed * 1.0, riding=True)
    ending = motion[np.minimum(np.arange(frame - AROUND, frame) - first, len(motion) - 1).clip(0)]
    metres = measure_jump(body, ending, body.from_rest(played), scene_fps())
    told = f"Frame {frame}: the character jumps {100 * metres:.0f} cm into {take.action.name!r}"
    return [f"{told}. Generate that take again from frame {last + 1}, to lead it on from this one"] if metres else []


def read_last_pose(character: Target, frame: int) -> Work[Motion | None]:
    """The pose that motion with no path eases out of, if the character plays an earlier take before this frame."""
    lead_in = yield from read_lead_in(character, frame)
    return lead_in.kept.motion[-2:] if lead_in else None


def find_lead_in(
    character: Target, frame: int, path: Path, subject: Subject, further: float = 0.0
) -> Work[LeadIn | None]:
    """The motion that a take along this path leads on from. None if that ends too far from the path's start.

    One of a company may be `further` off, by the company's length.
    """
    lead_in = yield from read_lead_in(character, frame, subject)
    if lead_in is None:
        return None
    rise = character.rig.body.soles(lead_in.kept.motion[-1:])[..., 2].min() - path.points[0, 2]
    is_near = abs(lead_in.place - to_xy(path.points[0])) < BEGINNING * character.size + further
    return lead_in if is_near and abs(rise) < STOREY * character.size else None


def open_with(shot: Shot, lead_in: LeadIn, character: Target) -> Shot:
    """The shot, opening with the lead-in and with its path brought to where that ends. Its ground is not changed."""
    seated = lead_in.keep_seated(shot.cues, character)
    if (
        shot.schedule
        and not shot.schedule.is_still
        and any(isinstance(cue, Sit) and cue.starts_seated for cue in seated)
    ):
        return replace(shot, cues=seated, kept=lead_in.kept)
    if shot.schedule:
        return replace(_bend_to(shot, lead_in.place, character.size), kept=lead_in.kept)
    cues = [cue for cue in seated if lead_in.is_standing or cue != StopAndWait(0, END_STAND)]
    path, cues = lead_onto(shot, cues, lead_in.kept.motion, character)
    return replace(shot, path=path, cues=cues, kept=lead_in.kept)


def measure_delay(performer: Performer, shot: Shot, lead_in: LeadIn, character: Target) -> Work[int]:
    """How many frames longer the shot lasts for leading on from the lead-in. Zero if it cannot."""
    shot = replace(shot, effort=Effort.BACKGROUND)
    try:
        joined = yield from rehearse(performer, open_with(shot, lead_in, character))
    except StridepathError:
        return 0
    alone = yield from rehearse(performer, shot)
    return max(len(joined.distance) - len(lead_in.kept.motion) - len(alone.distance), 0)


def _bend_to(shot: Shot, place: complex, size: float) -> Shot:
    """A timed shot that starts at this place and merges into its path. Its distances and times stay as they are."""
    path, schedule = shot.path, shot.schedule
    assert schedule
    away = place - to_xy(path.points[0])
    if schedule.is_still or abs(away) < SAME_FLOOR * size:
        return shot

    def offset(distance: Array) -> Array:
        merged = np.minimum(distance / min(max(MERGING * abs(away), BEGINNING * size), path.length), 1)
        return away * (1 + np.cos(np.pi * merged)) / 2

    distance = np.union1d(path.distance, np.arange(0, path.length, SAME_FLOOR * size))
    bent = replace(path, points=path.at(distance) + to_xyz(offset(distance)), distance=distance)
    return replace(shot, path=bent, schedule=replace(schedule, places=schedule.places + offset(schedule.distance)))


def lead_onto(shot: Shot, cues: list[BaseCue], before: Motion, character: Target) -> tuple[Path, list[BaseCue]]:
    """The shot's path with a way to it from where this motion ends, if it needs one, and these cues on that.

    A character who is under way in another direction first brakes straight ahead. It stops to turn at sharp corners.
    """
    body, size, path = character.rig.body, character.size, shot.path
    if any(isinstance(cue, Sit) and cue.starts_seated for cue in cues):  # the way from its seat leads onto the path
        return path, cues
    here, velocity = _measure_end(before, character)
    floor = body.soles(before[-1:])[..., 2].min()
    if abs(floor - path.points[0, 2]) <= SAME_FLOOR:
        floor = path.points[0, 2]
    beginning = np.linspace(0, min(BEGINNING * size, path.length), 20)
    apart = np.abs(to_xy(path.at(beginning)) - here)
    nearest, is_on_path = float(beginning[apart.argmin()]), apart.min() < ON_PATH * size
    merges = bool(velocity and apart.min() < BESIDE * size)
    placed = [cue.at for cue in cues if isinstance(cue, PlacedCue) and cue.at > nearest]
    joins = min(nearest + BEGINNING * size, *placed, path.length / 2) if merges else 0.0
    way = _find_way_on(path, nearest, size) if is_on_path else to_xy(path.at(joins)) - here
    corners = [here]
    if velocity and abs(np.angle(way / velocity)) > VEER:
        corners += _find_braking_places(shot.ground, to_xyz(here, floor), velocity, size)[:1]
    if is_on_path and len(corners) == 1:
        return path, cues
    points = np.r_[to_xyz(np.array(corners), floor), path.at(np.array([joins])), path.points[path.distance > joins]]
    longer, reached = make_path(points, path.name), running_length(points)
    old = [0, joins, path.length]
    new = [reached[len(corners) - merges], reached[len(corners)], longer.length]
    ways = np.r_[np.diff(to_xy(points[: len(corners) + 1])), _find_way_on(path, joins, size)]
    is_sharp = np.abs(np.angle(ways[1:] * ways[:-1].conj())) > SHARP
    stops = [StopAndWait(at, 0) for at in reached[1 : len(corners) + 1][is_sharp].tolist()]
    return longer, [*stops, *(carry_cue(cue, np.array(old), np.array(new)) for cue in cues)]


def _find_braking_places(ground: Ground, feet: Array, velocity: complex, size: float) -> list[complex]:
    """Places straight ahead that there is room and floor to brake to, the easiest first."""
    speed, places = abs(velocity), []
    ahead, easy = to_xyz(velocity / speed), BRAKING_ROOM * size + distance_to_reach(speed, FIRM_BRAKING * size)
    for metres in np.linspace(easy, distance_to_reach(speed, HARDEST_BRAKING * size), BRAKINGS):
        line = np.array([feet, feet + (metres + BRAKING_ROOM * size) * ahead])
        has_floor = ground.probe is None or not np.isnan(ground.probe(line[1:])).any()
        knees = line + KNEES * size * Z
        if has_floor and not name_things_crossed(ground.scenery, knees[:1], knees[1:], size):
            places.append(complex(to_xy(feet + metres * ahead)))
    return places


def _find_way_on(path: Path, metres: float, size: float) -> complex:
    return complex(to_xy(path.at(metres + ON_PATH * size) - path.at(metres)))


def _measure_end(motion: Motion, character: Target) -> tuple[complex, complex]:
    """Where the hips are on the motion's last frame, and their velocity. That is zero for one who stands."""
    before, place = to_xy(character.rig.body.hips(motion.positions[[max(len(motion) - 2, 0), -1]]))
    velocity = complex(place - before) * scene_fps()
    return complex(place), velocity if abs(velocity) >= STANDING_SPEED * character.size else 0j
