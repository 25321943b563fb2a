"""Mirror images of a library's clips, less the gaits that a mirror would change, such as a limp."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from ..body.anatomy import joint_pair
from ..body.body import Body
from ..motion import quat
from ..work import Progress, Work
from .clip import Clip
from .cycles import find_whole_cycles
from .frames import Frames
from .labels import BANNED
from .motion_classes import FORWARD, MotionClass, mirror_labels

STRIDES = 24  # of a gait, evenly chosen, from which to tell
OTHER_ARMS = 0.2  # metres between the mean places of an elbow or a wrist, for a body of adult size
LIMP_DUTY = 0.2  # of the time, that one foot is down for longer than the other
LIMP_KNEE = np.radians(22)  # by which one knee is more bent than the other, on average


def mirror_clips(body: Body, clips: Sequence[Clip], classes: Sequence[MotionClass]) -> Work[list[Clip]]:
    """Each clip's mirror image. Frames that are unlike their gait's own clips are banned, so no take changes sides."""
    labels, strides = mirror_labels(classes), (yield from _collect_strides(clips, classes))
    for label, frames in strides.items():
        twin = int(labels[label])
        if twin in strides and _are_unlike(body, frames.mirror(body), strides[twin], classes[twin]):
            labels[label] = BANNED
        yield Progress("Mirroring", 0)
    images = []
    for clip in clips:
        images.append(replace(clip, frames=clip.frames.mirror(body), mirrored=True).relabel(labels[clip.frames.label]))
        yield Progress("Mirroring", len(images) / len(clips))
    return images


def measure_arm_posture(body: Body, frames: Frames) -> Array:
    """The mean places of the elbows and wrists, in the chest's space."""
    joints = joint_pair(body.roles, "forearm") + joint_pair(body.roles, "hand")
    return body.locate_on_chest(frames.rotations)[:, joints].mean(axis=0)


def _collect_strides(clips: Sequence[Clip], classes: Sequence[MotionClass]) -> Work[dict[int, Frames]]:
    """Some whole cycles of each gait that has any."""
    found: dict[int, list[tuple[Frames, slice]]] = defaultdict(list)
    for clip in clips:
        for label in np.unique(clip.frames.label).tolist():
            if classes[label].travels:
                found[label] += [(clip.frames, slice(*cycle)) for cycle in find_whole_cycles(clip.frames, label)]
        yield Progress("Mirroring", 0)
    return {
        label: Frames.concatenate([frames[span] for frames, span in cycles[:: 1 + len(cycles) // STRIDES]])
        for label, cycles in found.items()
        if cycles
    }


def _are_unlike(body: Body, image: Frames, own: Frames, motion_class: MotionClass) -> bool:
    """Whether a mirror image holds its arms otherwise than the gait's own strides, or limps on the other leg."""
    if body.legs[0].paw:  # an animal leads with either side
        return False
    if norm(measure_arm_posture(body, image) - measure_arm_posture(body, own)).max(initial=0) > OTHER_ARMS * body.scale:
        return True
    duty = own.contacts.mean(axis=0)
    knees = [quat.angle(own.rotations[:, leg.hip], own.rotations[:, leg.knee]).mean() for leg in body.legs]
    return motion_class.direction == FORWARD and bool(np.ptp(duty) > LIMP_DUTY or np.ptp(knees) > LIMP_KNEE)
