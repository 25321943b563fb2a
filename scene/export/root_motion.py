"""Puts a recording's travel on a root bone, which is where game engines look for it."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import Array, Y, Z, norm, smooth, wrap
from ...core.body import stance
from ...core.clips.frames import ROOT_SMOOTHING
from ...core.motion import matrices, quat
from ...core.motion.skeleton import Skeleton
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
    if recording.rest.root is None:
        recording = _add_root(recording)
    rest, samples = recording.rest, recording.samples
    assert rest.root is not None
    bones = samples.bones.copy()
    if not _carries_the_body(recording, rest.root):
        travel = _measure_travel(recording, rest.root)
        riders = _find_idle_bones(recording)
        bones[:, riders] = (travel @ matrices.inverse(samples.carried))[:, None] @ bones[:, riders]
        bones[:, rest.root] = travel
    parents = [rest.root if parent < 0 else parent for parent in rest.skeleton.parents]
    parents[rest.root] = -1
    skeleton = replace(rest.skeleton, parents=tuple(parents))
    return replace(recording, rest=replace(rest, skeleton=skeleton), samples=samples._replace(bones=bones))


def _add_root(recording: Recording) -> Recording:
    """A new first bone at the origin, which moves as the object does."""
    rest, samples, old = recording.rest, recording.samples, recording.rest.skeleton
    taken = {name.lower() for name in old.names}
    name = "root"
    while name in taken:
        name += "_motion"
    skeleton = Skeleton(
        (name, *old.names),
        (-1, *(parent + 1 for parent in old.parents)),
        np.vstack([np.zeros(3), old.rest]),
        np.vstack([ROOT_LENGTH * rest.leg_length * Y, old.tips]),
    )
    rest = replace(rest, skeleton=skeleton, z_axes=np.vstack([Z, rest.z_axes]), root=0)
    bones = np.concatenate([samples.carried[:, None], samples.bones], axis=1)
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
        still -= _find_weighted_groups(mesh, still)
    return [joint for joint, name in enumerate(names) if name in still]


def _find_weighted_groups(mesh: bpy.types.Object, among: set[str]) -> set[str]:
    names = {group.index: group.name for group in mesh.vertex_groups if group.name in among}
    if not names:
        return set()
    used = {entry.group for vertex in mesh.data.vertices for entry in vertex.groups if entry.weight > 0}
    return {name for index, name in names.items() if index in used}
