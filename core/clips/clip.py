"""One clip, from the motion that was captured to the frames that a library holds."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, to_xyz
from ..body.body import Body
from ..motion.skeleton import Motion
from . import cleanup
from .contacts import find_contacts
from .frames import Frames, extract_root_track, motion_to_frames
from .jitter import remove_jitter
from .labels import OTHER, find_labels
from .leg_swing import contacts_from_leg_swing, is_always_supported, travels_against
from .stepped_keys import interpolate_holds
from .titles import ClipTitle
from .toe_off import roll_trailing_feet


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    frames: Frames
    origin: Array  # for each frame, which frame of the captured motion it is
    floor: float = 0.0
    loops: bool = False
    in_place: bool = False
    climbs: bool = False
    synthesized: bool = False  # put together from other clips, for want of a captured one
    ramp: tuple[int, int] = (0, 0)  # the frames in which a synthesized clip starts, stops or changes gait
    mirrored: bool = False
    first_frame: float = 0.0  # with `frame_step`, turns `origin` into frames of the clip's action
    frame_step: float = 1.0
    description: str = ""  # the artist's, with the tags
    opening: tuple[float, float, float] = (0, 0, 0)  # x, y and heading of the root on the first frame, as captured

    @property
    def is_original(self) -> bool:
        """Whether the artist brought it: it is neither a mirror image nor synthesized."""
        return not (self.mirrored or self.synthesized)

    @property
    def once_through(self) -> Frames:
        """Its frames as far as the end of the first lap, since a loop is stored several times round."""
        restarts = np.flatnonzero(np.diff(self.origin) < 0)
        return self.frames[: restarts[0] + 2] if len(restarts) else self.frames

    def locate_root(self, count: int) -> tuple[Array, Array]:
        """The root's complex places and its headings on the first `count` frames, as an original clip was captured."""
        (x, y, heading), (places, headings) = self.opening, self.frames[:count].track()
        turn = heading - headings[0]
        return complex(x, y) + (places - places[0]) * np.exp(1j * turn), headings + turn

    def relabel(self, label: Array) -> "Clip":
        return replace(self, frames=replace(self.frames, label=label))


def prepare_clip(body: Body, name: str, motion: Motion, floor: float | None = None) -> Clip:
    """A cleaned, labelled clip from two or more frames at the library's rate, with rotations from the stance."""
    motion = interpolate_holds(body, body.pose(motion.rotations, body.hips(motion.positions)))
    origin = np.arange(len(motion))
    if period := cleanup.find_loop_period(body, motion):
        motion, origin = cleanup.unroll_loop(body, motion, period)
    else:
        motion = remove_jitter(body, motion)
    given, travelling = motion, cleanup.add_root_motion(body, motion)
    if period:
        motion = cleanup.match_speed_to_stride(body, travelling or motion)
    else:
        motion = travelling or cleanup.remove_drift(body, motion)
    motion = cleanup.remove_glitches(body, motion)
    in_place = travelling is not None
    footing = find_contacts(body, motion, floor, in_place, bool(period))
    swing = contacts_from_leg_swing(body, given, ClipTitle.of(name).bearing) if period else None
    if swing and (not is_always_supported(footing.contacts) or travels_against(body, motion, swing.motion)):
        motion, in_place = cleanup.remove_glitches(body, swing.motion), cleanup.is_in_place(body, given)
        footing = replace(find_contacts(body, motion, floor, in_place=True, loops=True), contacts=swing.contacts)
    if period and is_always_supported(footing.contacts) and not body.legs[0].paw and not footing.climbs:
        motion = roll_trailing_feet(body, motion, footing, round(period))
    frames = motion_to_frames(body, motion.translate(to_xyz(0j, -footing.floor)), footing.contacts)
    labels = np.full(len(frames), OTHER) if footing.climbs else find_labels(body, frames, name, bool(period))
    level = float(np.median(footing.floor))
    clip = Clip(name, replace(frames, label=labels), origin, level, bool(period), in_place, footing.climbs)
    (place, *_), (heading, *_) = extract_root_track(body, motion)
    return replace(clip, opening=(float(place.real), float(place.imag), float(heading)))
