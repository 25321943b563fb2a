"""Motion with its place on the floor taken out, so that any stretch can follow any other."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Array, Rows, interpolate, neighbours, smooth, smoothstep, to_xy, to_xyz
from ..body import stance
from ..body.body import Body
from ..motion import quat
from ..motion.skeleton import Motion

RATE = 30  # frames a second, whatever the files' and the scene's rates are
WINDOW = 10  # frames in a transition: a third of a second
EASE_PER_FRAME = 0.006  # metres RMS of mismatch that one frame can hide
ROOT_SMOOTHING = 0.22  # seconds; takes out most of the hips' sway


@dataclass(frozen=True, eq=False)
class Frames(Rows):
    """Poses in the space of the root, facing +X. The root is the smoothed track of the hips on the floor."""

    step: Array  # complex: the root's move into this frame, in the space of the frame before
    turn: Array  # the root's turn into this frame
    hips: Array  # (frames, 3)
    rotations: Array  # (frames, joints, 4)
    contacts: Array  # (frames, legs) bool
    label: Array  # index into the library's labels
    source: Array  # index into the library's frames, or -1

    def __len__(self) -> int:
        return len(self.step)

    @staticmethod
    def concatenate(parts: "Sequence[Frames]") -> "Frames":
        return Frames(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Frames)))

    def hold(self, count: int) -> "Frames":
        """The first frame, `count` times."""
        return self[np.zeros(count, np.int64)]

    def to_motion(self, body: Body) -> Motion:
        """The poses as joints, in the root's space."""
        return body.pose(self.rotations, self.hips)

    def track(self, place: complex = 0j, heading: float = 0.0) -> tuple[Array, Array]:
        """The root's places and headings, given those of the frame before the first."""
        headings = heading + np.cumsum(self.turn)
        return place + np.cumsum(self.step * np.exp(1j * (headings - self.turn))), headings

    def on(self, places: Array, headings: Array) -> "Frames":
        """The same poses on another track."""
        step, turn = track_to_steps(places, headings)
        return replace(self, step=step, turn=turn)

    def remove_travel(self) -> "Frames":
        return replace(self, step=np.zeros_like(self.step))

    def remove_root_motion(self) -> "Frames":
        """The same poses, on a root that neither moves nor turns."""
        return replace(self, step=np.zeros_like(self.step), turn=np.zeros_like(self.turn))

    def to_world(self, places: Array, headings: Array) -> tuple[Array, Array]:
        """World rotations and hips, with the root on the given track."""
        hips = to_xyz(places + to_xy(self.hips) * np.exp(1j * headings), self.hips[:, 2])
        return quat.rotate_about_z(self.rotations, headings[:, None]), hips

    def at(self, frames: Array) -> "Frames":
        """The poses at fractional frames, on the same track."""
        low, high, share = neighbours(frames, len(self))
        places, headings = self.track()
        return self[low].blend(self[high], share).on(interpolate(places, frames), interpolate(headings, frames))

    def blend(self, other: "Frames", share: Array) -> "Frames":
        """The frames blended `share` of the way to `other`. What cannot be blended comes from the nearer one."""
        later = share > 0.5
        return Frames(
            self.step + (other.step - self.step) * share,
            self.turn + (other.turn - self.turn) * share,
            self.hips + (other.hips - self.hips) * share[:, None],
            quat.slerp(self.rotations, other.rotations, share[:, None]).astype("f4"),
            np.where(later[:, None], other.contacts, self.contacts),
            np.where(later, other.label, self.label),
            np.where(later, other.source, self.source),
        )

    def mirror(self, body: Body) -> "Frames":
        legs = np.arange(len(body.legs)) ^ 1
        rotations = quat.mirror(self.rotations[:, body.mirror_joints])
        return replace(
            self,
            step=self.step.conj(),
            turn=-self.turn,
            hips=self.hips * [1, -1, 1],
            rotations=rotations,
            contacts=self.contacts[:, legs],
        )

    def inertialize_from(self, wanted: "Frames", actual: "Frames", length: int) -> "Frames":
        """The frames, which follow the one frame `actual`, with a fading offset so that they follow `wanted`."""
        fade = 1 - smoothstep(np.arange(1, len(self) + 1) / (min(length, len(self)) + 1))
        offset = quat.to_vector(quat.delta(actual.rotations, wanted.rotations))
        rotations, near = self.rotations.copy(), fade > 0
        rotations[near] = quat.multiply(quat.from_vector(offset * fade[near, None, None]), rotations[near])
        hips = self.hips + (wanted.hips - actual.hips) * fade[:, None]
        step = self.step + (wanted.step - actual.step) * fade
        return replace(self, step=step, hips=hips, rotations=rotations)

    def inertialize_into(self, wanted: "Frames", actual: "Frames", length: int) -> "Frames":
        """The frames, which lead into the one frame `actual`, with a growing offset so that they lead into `wanted`."""
        return self[::-1].inertialize_from(wanted, actual, length)[::-1]


def choose_blend_length(mismatch: float) -> int:
    """The frames over which to hide a jump between poses that are this many metres RMS apart."""
    return int(np.clip(mismatch / EASE_PER_FRAME, WINDOW, RATE))


def track_to_steps(places: Array, headings: Array) -> tuple[Array, Array]:
    """The root's step and turn into each frame, from its track. The first frame moves as the second does."""
    if len(places) < 2:
        return np.zeros(len(places), complex), np.zeros(len(places))
    step, turn = np.diff(places) * np.exp(-1j * headings[:-1]), np.diff(headings)
    return np.r_[step[:1], step], np.r_[turn[:1], turn]


def extract_root_track(body: Body, motion: Motion) -> tuple[Array, Array]:
    sigma = ROOT_SMOOTHING * RATE
    headings = np.unwrap(stance.measure_headings(motion.positions, body.roles))
    return smooth(to_xy(body.hips(motion.positions)), sigma, keep_slope=True), smooth(headings, sigma)


def motion_to_frames(body: Body, motion: Motion, contacts: Array) -> Frames:
    """Unlabelled frames from world motion at RATE."""
    places, headings = extract_root_track(body, motion)
    hips = body.hips(motion.positions)
    local = to_xyz((to_xy(hips) - places) * np.exp(-1j * headings), hips[:, 2])
    rotations = quat.rotate_about_z(motion.rotations, -headings[:, None]).astype("f4")
    label = np.zeros(len(motion), np.int64)
    source = np.full(len(motion), -1, np.int64)
    return Frames(*track_to_steps(places, headings), local, rotations, contacts, label, source)
