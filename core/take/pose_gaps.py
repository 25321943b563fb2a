"""Has a generative engine make the way into and out of a key pose, where it has learned moves that are like it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import to_xy, to_xyz
from ..body.parts import find_pieces_outside
from ..body.retarget import make_retargeter
from ..body.single_pose import measure_yaw_between, place_pose
from ..clips.frames import WINDOW, Frames
from ..engines.contract import GenerativeModel
from ..motion import quat
from ..motion.skeleton import Motion
from ..request.cues import BaseCue
from ..request.poses import KeyPose, Pose
from ..request.shot import Clock
from ..timeline.timeline import Timeline
from ..work import Work
from .performer import Performer
from .poses import IN_A_STRIDE, key_pose_of, measure_mismatch

GAP = 22  # frames that are made on either side of a pose
MOST_COMPARED = 8000  # frames of the library


def generate_through_poses(
    performer: Performer, timeline: Timeline, cues: Sequence[BaseCue], clock: Clock, seed: int
) -> Work[Timeline]:
    """Generates the frames around each whole-body pose that is passed through alone, and is no plain stride."""
    model, at = performer.model, timeline.on_scene_frames(clock.fps)
    if not isinstance(model, GenerativeModel):
        return timeline
    poses = [
        (round(at[cue.struck[0] - clock.frame_start]), cue) for cue in cues if isinstance(cue, Pose) and cue.struck
    ]
    reach, frames = GAP + WINDOW, timeline.frames
    for row, cue in poses:
        is_alone = sum(abs(other - row) < 2 * reach for other, _ in poses) == 1
        if not (is_alone and reach <= row < len(frames) - reach and cue.pause is None):
            continue
        key_pose = key_pose_of(cue)
        if key_pose.posed[performer.body.landmarks].all() and _is_learned(performer, key_pose, frames, row):
            pose = make_retargeter(performer.body, performer.library.body)(key_pose.motion)
            made = yield from _fill_around(model, frames[row - reach : row + reach + 1], pose, seed)
            frames = Frames.concatenate([frames[: row - reach], made, frames[row + reach + 1 :]])
    return replace(timeline, played=replace(timeline.played, frames=frames))


def _is_learned(performer: Performer, key_pose: KeyPose, frames: Frames, row: int) -> bool:
    """Whether the clips have legs like the pose's, and the travel has not."""
    rows = np.flatnonzero(~performer.library.synthesized)
    captured = performer.library.frames[rows[:: 1 + len(rows) // MOST_COMPARED]]
    in_travel, in_clips = (
        measure_mismatch(performer, key_pose, each).min() for each in (frames[row : row + 1], captured)
    )
    return bool(in_clips < IN_A_STRIDE < in_travel)


def _fill_around(model: GenerativeModel, frames: Frames, pose: Motion, seed: int) -> Work[Frames]:
    """The frames made anew on the same track, with the pose on the middle one."""
    body, middle = model.library.body, len(frames) // 2
    places, headings = frames.track()
    travel = body.pose(*frames.to_world(places, headings))
    own = travel[middle : middle + 1]
    pose = place_pose(body, pose, complex(to_xy(body.hips(own.positions))[0]), measure_yaw_between(body, pose, own))
    apart = np.abs(np.arange(len(frames)) - middle)
    given, known = Motion.concatenate([travel[:middle], pose, travel[middle + 1 :]]), (apart == 0) | (apart > GAP)
    motion, contacts = yield from model.inpaint(given, known, find_pieces_outside(None), np.random.default_rng(seed))
    hips = body.hips(motion.positions)
    return replace(
        frames,
        hips=to_xyz((to_xy(hips) - places) * np.exp(-1j * headings), hips[:, 2]),
        rotations=quat.rotate_about_z(motion.rotations, -headings[:, None]).astype("f4"),
        contacts=np.where(apart[:, None] > GAP, frames.contacts, contacts),
        source=np.where(apart > GAP, frames.source, -1),
    )
