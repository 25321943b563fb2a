"""Puts a recording's travel on a root bone, which is where game engines look for it."""

from dataclasses import replace

import numpy as np

from ...core.arrays import Array, Z, norm, smooth, wrap
from ...core.body import stance
from ...core.clips.frames import ROOT_SMOOTHING
from ...core.motion import matrices, quat
from ..meshes import list_weighted_groups
from ..scratch import scene_fps
from .file_skeleton import LANDMARK_ROLES
from .recording import Recording

ROOT_LENGTH = 0.3  # of a leg's length: an added root is long enough to see and select
UNDER_THE_HIPS = 0.5  # of a leg's length: the furthest that a body leans or sways from what carries it
LEFT_OVER_TRAVEL = 0.05  # of a leg's length: what a carrier may leave to the hips, from first frame to last
LEFT_OVER_TURN = np.radians(10)  # likewise
UNMOVED = 1e-3  # in metres and in radians


def extract_root_motion(recording: Recording) -> Recording:
    """The same motion in the world, under a single top bone that goes along the ground and faces with the body."""
    root = recording.rest.root
    if root is None:  # a new first bone at the origin, which moves as the object does
        root, name = 0, "root"
        while name in map(str.lower, recording.rest.skeleton.names):
            name += "_motion"
        recording = recording.insert_bone(root, name, -1, np.eye(4), ROOT_LENGTH, recording.samples.carried)
    rest, samples = recording.rest, recording.samples
    bones = samples.bones.copy()
    if not _carries_the_body(recording, root):
        travel = _measure_travel(recording, root)
        riders = _find_idle_bones(recording)
        bones[:, riders] = (travel @ matrices.inverse(samples.carried))[:, None] @ bones[:, riders]
        bones[:, root] = travel
    parents = [root if parent < 0 else parent for parent in rest.skeleton.parents]
    parents[root] = -1
    rest = replace(rest, skeleton=replace(rest.skeleton, parents=tuple(parents)), root=root)
    return replace(recording, rest=rest, samples=samples._replace(bones=bones))


def _carries_the_body(recording: Recording, root: int) -> bool:
    """Whether the root goes with the body, as it does if the travel is on it or the object, or there is none."""
    rest, samples = recording.rest, recording.samples
    seen_from_root = matrices.apply(matrices.inverse(samples.bones[:, root])[:, None], samples.landmarks)
    hips = stance.midpoint(seen_from_root, LANDMARK_ROLES, "thigh")
    headings = stance.measure_headings(seen_from_root, LANDMARK_ROLES)
    return bool(
        norm(hips[:, :2] - rest.skeleton.rest[root, :2]).max() < UNDER_THE_HIPS * rest.leg_length
        and norm(hips[-1, :2] - hips[0, :2]) < LEFT_OVER_TRAVEL * rest.leg_length
        and abs(wrap(headings[-1] - headings[0])) < LEFT_OVER_TURN
    )


def _measure_travel(recording: Recording, root: int) -> Array:
    """(frames, 4, 4): takes the root along the ground under the hips, without their sway."""
    sigma = ROOT_SMOOTHING * scene_fps()
    headings = np.unwrap(stance.measure_headings(recording.samples.landmarks, LANDMARK_ROLES))
    resting_heading = stance.measure_headings(recording.rest.landmarks, LANDMARK_ROLES)
    turns = quat.about(Z, smooth(headings, sigma, keep_slope=True) - resting_heading)
    ground = smooth(recording.ground, sigma, keep_slope=True)
    return matrices.compose(ground - quat.rotate(turns, recording.rest.skeleton.rest[root]), turns)


def _find_idle_bones(recording: Recording) -> list[int]:
    """The bones that stay with the object and move no skin, such as an engine's IK bones. They go with the root."""
    samples, names = recording.samples, recording.rest.skeleton.names
    own = matrices.inverse(samples.carried)[:, None] @ samples.bones
    moved = np.ptp(own, axis=0).max(axis=(1, 2))
    still = {names[joint] for joint in np.flatnonzero(moved < UNMOVED)}
    for mesh in recording.outfit.meshes:
        if still.intersection(mesh.vertex_groups.keys()):
            still -= set(list_weighted_groups(mesh))
    return [joint for joint, name in enumerate(names) if name in still]
