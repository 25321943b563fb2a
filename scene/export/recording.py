"""What Blender shows of a take, frame by frame, read from a double."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, norm, smooth
from ...core.body import stance
from ...core.body.anatomy import joint_pair
from ...core.clips.frames import ROOT_SMOOTHING
from ...core.motion import matrices, quat
from ...core.motion.skeleton import Skeleton
from ...core.work import Work, as_stage
from ..doubles import check_present, follow_double, make_double
from ..keys.layers import RECORD
from ..keys.takes import Take
from ..meshes import read_array
from ..rig.outfit import Outfit, find_outfits
from ..scratch import discard_new_data, scene_fps
from ..units import into_metres
from .file_skeleton import LANDMARK_ROLES, ExportSkeleton, read_export_skeleton

BONES_PER_SLICE = 10_000  # frames times bones
FEWEST_FRAMES_PER_SLICE = 30  # or making the double of a large rig would take longer than playing it
OFF_THE_GROUND = 0.35  # of a leg's length: ankles that are lifted further than this are not walking on a floor
ON_TRACK = 0.05  # of a leg's length: hips that are this near to the take's own track are still on it


class Samples(NamedTuple):
    """What Blender shows of a take, in the world and in metres. The first axis is the frame."""

    carried: Array  # (frames, 4, 4): how the object alone moves the export skeleton
    bones: Array  # (frames, joints, 4, 4): how each bone moves from its rest in the export skeleton
    landmarks: Array  # (frames, LANDMARKS, 3)
    meshes: Array  # (frames, meshes, 4, 4): from each mesh's own space
    shapes: Array  # (frames, keys): the values of all the meshes' shape keys, one mesh after another


@dataclass(frozen=True, eq=False)
class Recording:
    take: Take
    outfit: Outfit
    rest: ExportSkeleton
    samples: Samples

    @property
    def hips(self) -> Array:
        return stance.midpoint(self.samples.landmarks, LANDMARK_ROLES, "thigh")

    @property
    def ground(self) -> Array:
        """(frames, 3): the ground under the hips as they play, in metres."""
        return np.c_[self.hips[:, :2], self._find_floor()]

    def insert_bone(self, at: int, name: str, parent: int, resting: Array, length: float, moves: Array) -> "Recording":
        """With one more bone, whose rest is the (4, 4) `resting`, and whose `length` is a share of a leg's."""
        old, (head, rotation, _) = self.rest.skeleton, matrices.decompose(resting)
        _, along, z_axis = quat.to_matrix(rotation).T
        parents = [each + (each >= at) for each in old.parents]
        skeleton = Skeleton(
            (*old.names[:at], name, *old.names[at:]),
            (*parents[:at], parent, *parents[at:]),
            np.insert(old.rest, at, head, axis=0),
            np.insert(old.tips, at, head + length * self.rest.leg_length * along, axis=0),
        )
        rest = replace(self.rest, skeleton=skeleton, z_axes=np.insert(self.rest.z_axes, at, z_axis, axis=0))
        bones = np.insert(self.samples.bones, at, moves, axis=1)
        return replace(self, rest=rest, samples=self.samples._replace(bones=bones))

    def _find_floor(self) -> Array:
        """(frames,): the height that the feet walk on: the take's own ground, else the object's, else their own."""
        ankles = self.samples.landmarks[:, joint_pair(LANDMARK_ROLES, "foot"), 2].min(axis=1)
        resting_ankle = self.rest.landmarks[joint_pair(LANDMARK_ROLES, "foot"), 2].min()
        if not 0 < resting_ankle < self.rest.leg_length:  # the rest pose does not stand on its origin
            resting_ankle = 0
        floors = [self.samples.carried[:, 2, 3]]
        if (track := self._track()) is not None:
            floors.insert(0, track[:, 2])
        for floor in floors:
            if 0 < np.median(ankles - floor) < resting_ankle + OFF_THE_GROUND * self.rest.leg_length:
                return floor
        return smooth(ankles, ROOT_SMOOTHING * scene_fps()) - resting_ankle

    def is_on_track(self) -> bool:
        """Whether the hips keep to the take's track, as they do unless it is in place or has been moved since."""
        track = self._track()
        if track is None:
            return False
        strayed = norm(self.ground - track)
        return bool(np.median(strayed) < ON_TRACK * self.rest.leg_length)

    def _track(self) -> Array | None:
        if RECORD not in self.take.action:
            return None
        track = self.take.track
        return track if len(track) == len(self.samples.carried) else None


def record(takes: Sequence[Take]) -> Work[list[Recording]]:
    """Plays each take on a double, of which nothing is in the artist's file between slices."""
    found: list[Recording] = []
    for n, (take, outfit) in enumerate(zip(takes, find_outfits([take.armature for take in takes]), strict=True)):
        recording = _record_take(take, outfit)
        found.append((yield from as_stage(recording, "Reading takes", n / len(takes), (n + 1) / len(takes))))
    for take in takes:
        check_present(take)
    return found


def _record_take(take: Take, outfit: Outfit) -> Work[Recording]:
    with discard_new_data():
        armature = make_double(take, outfit).armature
        rest = read_export_skeleton(take, armature)
        resting = np.array([armature.data.bones[name].matrix_local for name in rest.skeleton.names])
    from_upright, from_rest = np.linalg.inv(rest.upright), np.linalg.inv(rest.upright @ resting)

    def read(double: Outfit, graph: bpy.types.Depsgraph) -> Samples:
        shown = double.armature.evaluated_get(graph)
        world, bones = into_metres(shown.matrix_world), shown.pose.bones
        posed = dict(zip(bones.keys(), read_array(bones, "matrix", "f4", 4, 4).swapaxes(1, 2), strict=True))
        meshes = [into_metres(mesh.evaluated_get(graph).matrix_world) for mesh in double.meshes]
        return Samples(
            carried=world @ from_upright,
            bones=world @ np.array([posed[name] for name in rest.skeleton.names]) @ from_rest,
            landmarks=matrices.apply(world, np.array([posed[name][:3, 3] for name in rest.landmark_bones])),
            meshes=np.reshape(meshes, (-1, 4, 4)),
            shapes=np.array([value for mesh in double.meshes for value in _read_shape_values(mesh, graph)]),
        )

    per_slice = max(BONES_PER_SLICE // len(take.armature.pose.bones), FEWEST_FRAMES_PER_SLICE)
    frames = yield from follow_double(take, outfit, range(take.frame_start, take.frame_end + 1), per_slice, read)
    return Recording(take, outfit, rest, Samples(*map(np.array, zip(*frames, strict=True))))


def _read_shape_values(mesh: bpy.types.Object, graph: bpy.types.Depsgraph) -> list[float]:
    keys = mesh.data.shape_keys
    if keys is None:
        return []
    return [0.0 if key.mute else key.value for key in keys.evaluated_get(graph).key_blocks]
