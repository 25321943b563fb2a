"""Mirror images of a library's clips, less the gaits that a mirror would change, such as a limp."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from ..body.anatomy import pair
from ..body.body import Body
from ..motion import quat
from ..work import Progress, Work
from .clip import Clip
from .cycles import whole_cycles
from .frames import Frames
from .labels import BANNED
from .manners import FORWARD, Manner, mirror_labels

STRIDES = 24  # of a gait, evenly chosen, from which to tell
OTHER_ARMS = 0.2  # metres between the mean places of an elbow or a wrist, for a body of adult size
LIMP_DUTY = 0.2  # of the time, that one foot is down for longer than the other
LIMP_KNEE = np.radians(22)  # by which one knee is more bent than the other, on average


def mirror_clips(body: Body, clips: Sequence[Clip], manners: Sequence[Manner]) -> Work[list[Clip]]:
    """Frames are banned whose gait has clips of its own that are unlike them, so that no take changes sides."""
    labels, strides = mirror_labels(manners), (yield from _strides(clips, manners))
    for label, frames in strides.items():
        twin = int(labels[label])
        if twin in strides and _are_unlike(body, frames.mirrored(body), strides[twin], manners[twin]):
            labels[label] = BANNED
        yield Progress("Mirroring", 0)
    images = []
    for clip in clips:
        frames = replace(clip.frames.mirrored(body), label=labels[clip.frames.label])
        images.append(replace(clip, frames=frames, mirrored=True))
        yield Progress("Mirroring", len(images) / len(clips))
    return images


def arms_on_chest(body: Body, frames: Frames) -> Array:
    """The mean places of the elbows and wrists, in the chest's space."""
    on_chest = quat.multiply(quat.inverse(frames.rotations[:, body.chest, None]), frames.rotations)
    places = body.skeleton.positions(on_chest).mean(axis=0)
    return places[pair(body.roles, "forearm") + pair(body.roles, "hand")] - places[body.chest]


def _strides(clips: Sequence[Clip], manners: Sequence[Manner]) -> Work[dict[int, Frames]]:
    """Some whole cycles of each gait that has any."""
    found: dict[int, list[tuple[Frames, slice]]] = defaultdict(list)
    for clip in clips:
        for label in np.unique(clip.frames.label).tolist():
            if manners[label].travels:
                found[label] += [(clip.frames, slice(*cycle)) for cycle in whole_cycles(clip.frames, label)]
        yield Progress("Mirroring", 0)
    return {
        label: Frames.joined([frames[span] for frames, span in cycles[:: 1 + len(cycles) // STRIDES]])
        for label, cycles in found.items()
        if cycles
    }


def _are_unlike(body: Body, image: Frames, own: Frames, manner: Manner) -> bool:
    """Whether a mirror image holds its arms otherwise than the gait's own strides, or limps on the other leg."""
    if body.legs[0].paw:  # an animal leads with either side
        return False
    if norm(arms_on_chest(body, image) - arms_on_chest(body, own)).max(initial=0) > OTHER_ARMS * body.scale:
        return True
    duty = own.contacts.mean(axis=0)
    knees = [quat.angle(own.rotations[:, leg.hip], own.rotations[:, leg.knee]).mean() for leg in body.legs]
    return manner.direction == FORWARD and bool(np.ptp(duty) > LIMP_DUTY or np.ptp(knees) > LIMP_KNEE)
