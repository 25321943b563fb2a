"""Plans a shot's Pose cues: which are passed through and which are stood in, when, and on which foot."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array, Z, interpolate, norm, runs, to_xy, to_xyz
from ..body import stance
from ..body.body import Body
from ..body.retarget import make_retargeter
from ..body.single_pose import DOWN, find_feet_down, find_lowest_height
from ..clips.frames import Frames
from ..errors import StridepathError
from ..learn.training_clips import learnable_gaits
from ..library.library import MotionLibrary
from ..motion.skeleton import Motion
from ..path.guide import Guide
from ..pose.acting.pose_ground import is_on_stairs, level_key_pose
from ..pose.feet.treads import shift_onto_treads
from ..request.cues import BaseCue, waypoints_of
from ..request.poses import KeyPose, Pause, Pose
from ..request.shot import Clock, Shot
from ..request.waypoints import SAME_PLACE
from ..timeline.rephase import PhaseTarget, rephase
from ..timeline.timeline import Timeline
from .performer import Performer

# Metres, for a body of adult size.
HOVER = 0.06  # a pose that is less far off the floor is meant to be on it
HIGHEST_LEAP = 1.3  # and one that is further stands on something
IN_A_STRIDE = 0.05  # the most mismatch with a gait's legs
WRONG_FOOT = 0.05  # of mismatch, for each foot that is down in the pose and up in the gait
ON_TIPTOE = 0.1  # under a foot that may still bear weight
SIDE_BY_SIDE = 0.25  # by which one ankle is ahead
PAST_KEPT = 0.1  # beyond kept frames, from where cues count
NEXT_STEP = 0.7  # from kept frames to where a stride that was wanted at their very end is struck
# Shares of the hips' standing height.
CROUCHED = 0.78
LYING = 0.25
PLANTED_WEIGHT = 4.0  # of an ankle that is down, which is the hardest to move
LIFT_WEIGHT = 2.0  # of a height in a mismatch, since little else tells a passing foot from a planted one
# Seconds.
LEAVING = 0.4  # of standing after a pose
APART = 0.8  # between poses at one place that have no frames
TURNING = 2.5  # that are left for a turn on the spot before a pose that has a frame
WIND_UP = 0.7  # of standing before and after a jump on the spot


def plan_poses(performer: Performer, shot: Shot) -> Shot:
    """The shot, with each pose on a level floor at zero, and with a pause where it is stood in."""
    poses = sorted((cue for cue in shot.cues if isinstance(cue, Pose)), key=lambda cue: cue.at)
    if not poses:
        return shot
    others = [cue for cue in shot.cues if not isinstance(cue, Pose)]
    places: list[list[Pose]] = []
    for cue in poses:
        if not places or cue.at - places[-1][0].at >= SAME_PLACE:
            places.append([])
        places[-1].append(replace(cue, key_pose=_set_on_floor(performer.body, shot, cue)))
    return replace(
        shot, cues=[*others, *(cue for here in places for cue in _add_pauses(performer, shot, here, others))]
    )


def key_pose_of(cue: Pose) -> KeyPose:
    assert cue.key_pose, "the scene reads it"
    return cue.key_pose


def _set_on_floor(body: Body, shot: Shot, cue: Pose) -> KeyPose:
    key_pose = level_key_pose(body, key_pose_of(cue), shot.ground)
    pose = key_pose.motion
    height = find_lowest_height(body, pose)
    if not HOVER * body.scale < height < HIGHEST_LEAP * body.scale:
        pose = pose.translate(-Z * height)
        if key_pose.posed[body.top] and body.hips(pose.positions)[0, 2] < LYING * body.hip_height:
            raise StridepathError(
                f"The {cue} is down on the floor, and no walk leads there. Use Perform Clip, or In-between"
            )
    return replace(key_pose, motion=pose)


def _add_pauses(performer: Performer, shot: Shot, here: Sequence[Pose], others: Sequence[BaseCue]) -> list[Pose]:
    """The poses of one place, with a pause if they are stood in. A wait there holds the last of them."""
    body, fps, at = performer.body, shot.clock.fps, here[0].at
    beside = [each for each in waypoints_of(others) if abs(each.at - at) < SAME_PLACE]
    if any(each.clip for each in beside):
        raise StridepathError(f"The {here[0]} is where a clip is performed. Move one of them")
    if here[0].frame is None:
        marked = next((each.frame for each in beside if each.frame is not None), None)
        here = [replace(here[0], frame=marked), *here[1:]]
    if len(here) == 1 and not any(each.stops for each in beside) and not _is_stood_in(performer, key_pose_of(here[0])):
        if _is_where_kept_frames_end(shot, here[0], performer.size):
            return [replace(here[0], at=min(NEXT_STEP * performer.size, shot.path.length))]
        return list(here)

    frames = _assign_frames(here, round(APART * fps))
    in_turn = sorted(zip(frames, here, strict=True), key=lambda each: each[0])
    if len(set(frames)) < len(frames):
        raise StridepathError(f"Two poses at {at:.2f} m are on one frame. Give one of them another")
    opens_in_air, ends_in_air = (not find_feet_down(body, key_pose_of(in_turn[n][1]).motion).any() for n in (0, -1))
    begins = min(frames) - (round(WIND_UP * fps) if opens_in_air else 0)
    is_timed = any(cue.frame is not None for cue in here)
    if is_timed and any(each.facing is not None for each in beside):  # a mark's turn comes after its frame
        begins -= round(TURNING * fps)
    wait = max((each.wait or 0 for each in beside), default=0)
    length = (max(frames) - begins) / fps + wait + (WIND_UP if ends_in_air else LEAVING)
    hold = 0 if ends_in_air else wait + (LEAVING if at > shot.path.length - SAME_PLACE else 0)
    pause = Pause(begins if is_timed else None, length, 0, 0)
    return [
        replace(cue, at=at, pause=pause._replace(delay=(frame - begins) / fps, hold=hold * (frame == max(frames))))
        for frame, cue in in_turn
    ]


def _is_where_kept_frames_end(shot: Shot, cue: Pose, size: float) -> bool:
    """Whether the pose is at the start of a curve on which the take carries on from other motion."""
    return shot.kept is not None and shot.kept.distance[1] == 0 and cue.at <= PAST_KEPT * size


def _assign_frames(poses: Sequence[Pose], apart: int) -> list[int]:
    """A scene frame for each pose. One that has none follows the pose that is listed before it."""
    timed = next((n for n, cue in enumerate(poses) if cue.frame is not None), 0)
    frames = [int(poses[timed].frame or 0) - (timed + 1) * apart]
    for cue in poses:
        frames.append(frames[-1] + apart if cue.frame is None else int(cue.frame))
    return frames[1:]


def _is_stood_in(performer: Performer, key_pose: KeyPose) -> bool:
    """Whether a pose is on its feet, and is no moment of any stride."""
    library, body, pose = performer.library, performer.body, key_pose.motion
    soles = body.soles(pose)[0, :, :, 2] / body.scale
    is_crouched = body.hips(pose.positions)[0, 2] < CROUCHED * body.hip_height
    is_borne = find_feet_down(body, pose).all() or (is_crouched and soles.min(axis=1).max() < ON_TIPTOE)
    if not (key_pose.posed[body.top] and is_borne and len(library.stands)):
        return False
    in_a_stand = measure_mismatch(performer, key_pose, library.frames[library.stands]).min()
    in_a_stride = min(
        (measure_mismatch(performer, key_pose, cycle).min() for cycle in _list_gait_cycles(library)), default=np.inf
    )
    if in_a_stride < min(in_a_stand, IN_A_STRIDE):
        return False
    left, right = _find_leg_points(body, pose)[0, 1:4:2, 0] / body.scale
    is_side_by_side = abs(left - right) < SIDE_BY_SIDE and soles.max() < ON_TIPTOE
    return bool(soles.max() < DOWN or is_side_by_side or is_crouched or in_a_stand < in_a_stride)


def _list_gait_cycles(library: MotionLibrary) -> list[Frames]:
    return [cycle.frames for gait in learnable_gaits(library) if (cycle := library.cycle(gait))]


def measure_mismatch(performer: Performer, key_pose: KeyPose, frames: Frames) -> Array:
    """How far a pose's legs are from those of each frame, in metres for a body of adult size."""
    body, character = performer.library.body, performer.body
    ours = _find_leg_points(body, make_retargeter(character, body)(key_pose.motion))
    theirs = _find_leg_points(body, body.pose(frames.rotations, frames.hips))
    down = find_feet_down(character, key_pose.motion)
    weights = np.c_[np.ones(len(down)), np.where(down, PLANTED_WEIGHT, 1)].ravel()
    apart = np.average(norm(theirs - ours), axis=1, weights=weights) / body.scale
    return apart + WRONG_FOOT * (down & ~frames.contacts).sum(axis=1)


def _find_leg_points(body: Body, motion: Motion) -> Array:
    """(frames, points, 3): the knees and ankles as the hips face, with their heights over the lower ankle."""
    points = motion.positions[:, [joint for leg in body.legs for joint in (leg.knee, leg.ankle)]]
    facing = np.exp(1j * stance.measure_headings(motion.positions, body.roles))
    heights = points[..., 2] - points[:, 1::2, 2].min(axis=1, keepdims=True)
    return to_xyz(to_xy(points - body.hips(motion.positions)[:, None]) / facing[:, None], LIFT_WEIGHT * heights)


def align_steps(
    performer: Performer, shot: Shot, timeline: Timeline, guide: Guide, clock: Clock, kept: tuple[bool, bool]
) -> tuple[Timeline, list[BaseCue]]:
    """The timeline in step for its key poses and its treads, and the cues with the frames of those poses.

    On stairs the treads decide the steps. `kept` says whether kept frames come before the timeline, and after it.
    """
    body, at, wishes = performer.body, timeline.on_scene_frames(clock.fps), []
    for cue in _time_poses(performer, shot, timeline, guide, clock, kept):
        if not (isinstance(cue, Pose) and cue.struck and not cue.pause and key_pose_of(cue).posed[body.top]):
            continue
        if key_pose_of(cue).is_on_steps or not is_on_stairs(shot.ground, cue.at, body.scale):
            row = round(at[cue.struck[0] - clock.frame_start])
            wishes.append(PhaseTarget(row, measure_mismatch(performer, key_pose_of(cue), timeline.frames)))
    if wishes:
        timeline = rephase(timeline, wishes, performer.library.body.scale, kept, shot.loop)
    timeline = shift_onto_treads(performer.library.body, timeline, guide, [wish.frame for wish in wishes])
    return timeline, _time_poses(performer, shot, timeline, guide, clock, kept)


def _time_poses(
    performer: Performer, shot: Shot, timeline: Timeline, guide: Guide, clock: Clock, kept: tuple[bool, bool]
) -> list[BaseCue]:
    """The shot's cues, with a place and frames for each pose that falls on this timeline."""
    cues = list(shot.cues)
    if not any(isinstance(cue, Pose) for cue in cues):
        return cues
    at, margin = timeline.on_scene_frames(clock.fps), PAST_KEPT * performer.size
    distance = guide.sample(guide.distance, interpolate(timeline.played.along, at))
    start, end = np.where(kept, distance[[0, -1]] + [margin, -margin], [-np.inf, np.inf])
    for n, cue in enumerate(cues):
        if not isinstance(cue, Pose):
            continue
        if start < cue.at < end or (_is_where_kept_frames_end(shot, cue, performer.size) and distance[0] < 2 * margin):
            first = min(_find_row(cue, timeline, distance, at, clock), len(at) - 1)
            last = min(first + round(cue.pause.hold * clock.fps), len(at) - 1) if cue.pause else first
            place = complex(to_xy(shot.path.at(cue.at)))
            cues[n] = replace(cue, place=place, struck=(clock.frame_start + first, clock.frame_start + last))
    _check_apart([cue for cue in cues if isinstance(cue, Pose) and cue.struck])
    return cues


def _find_row(cue: Pose, timeline: Timeline, distance: Array, at: Array, clock: Clock) -> int:
    """The scene's row on which a pose is struck. `at` is the timeline's frame on each row."""
    if cue.frame is not None:
        return int(cue.frame) - clock.frame_start
    if not cue.pause:
        return int(np.abs(distance - cue.at).argmin())
    if cue.pause.frame is None:
        waits = [first for first, _ in runs(interpolate(timeline.rigid * 1.0, at) > 0)]
        begins = min(reversed(waits), key=lambda row: round(abs(distance[row] - cue.at) / SAME_PLACE))
    else:
        begins = cue.pause.frame - clock.frame_start
    return begins + round(cue.pause.delay * clock.fps)


def _check_apart(poses: Sequence[Pose]) -> None:
    for before, after in pairwise(poses):
        if before.struck and after.struck and after.struck[0] <= before.struck[1]:
            raise StridepathError(f"The {before} and the {after} fall on one frame. Move one of them")
