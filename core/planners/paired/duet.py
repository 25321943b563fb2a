"""Two clips that were captured together, performed by two characters in the places that they had."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...clips.clip import Clip
from ...clips.frames import RATE, Frames
from ...errors import StridepathError
from ...request.paired import PerformRole
from ...request.shot import Clock
from ...request.waypoints import SAME_PLACE, FittedMove, RootTrack
from .act import Act, Part, Partner, Stand

TAKING_POSE = 1.3  # seconds, in which each steps from its stand into its clip's first pose
AFTER_STAND = 1.5 * SAME_PLACE  # metres along the path, so that the clip's cue is not merged with a stop there
SAME_SPOT = 0.2  # metres between two adults' hips, within which they cannot have been captured together
FAR_APART = 10.0


class Role(NamedTuple):
    """One clip of the pair. Its track is in the act's axes: from midway between their starts, the second along +X."""

    name: str
    frames: Frames
    places: Array  # complex metres
    headings: Array
    stride: float  # the share of its own length that a step of the character's has


@dataclass(frozen=True, eq=False)
class DuetAct(Act):
    roles: tuple[Role, Role]

    may_sit = False
    moves_them = True

    def can_stay(self, first: Partner, second: Partner) -> bool:
        return False

    def arrange(self, middle: complex, toward: float) -> tuple[Stand, Stand]:
        tracks = [(middle + role.places * np.exp(1j * toward), role.headings + toward) for role in self.roles]
        first, second = (Stand(complex(at[0]), float(headings[0]), complex(at[-1])) for at, headings in tracks)
        return first, second

    def direct(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        middle, toward, parts = (first.place + second.place) / 2, first.bearing_of(second), []
        frames = clock.frame_at(TAKING_POSE), clock.frame_at(self.seconds)
        for partner, role in zip((first, second), self.roles, strict=True):
            track = RootTrack(middle + role.places * np.exp(1j * toward), role.headings + toward, role.stride)
            cue = PerformRole(partner.at + AFTER_STAND, role.name, frames, FittedMove(role.frames, None, track))
            parts.append(Part([cue], partner.holds))
        return parts[0], parts[1]


def plan_duet(first: Partner, second: Partner, names: Sequence[str]) -> DuetAct:
    """Both tracks are scaled alike, so that the two stay together. Their strides make up for unlike sizes."""
    partners = first, second
    clips = [_find_clip(partner, name) for partner, name in zip(partners, names, strict=True)]
    count, ratio = min(len(clip.frames) for clip in clips), np.mean([each.performer.ratio for each in partners])
    (ours, our_headings), (theirs, their_headings) = (clip.locate_root(count) for clip in clips)
    apart = np.abs(theirs - ours) / first.performer.library.body.scale
    if apart[0] < SAME_SPOT or apart.min() > FAR_APART:
        raise StridepathError(
            f"{names[0]!r} and {names[1]!r} begin {apart[0]:.1f} m apart, so they are not placed as a pair. "
            "Give each clip its place in the same capture"
        )
    middle, across = (ours[0] + theirs[0]) / 2, theirs[0] - ours[0]
    into_act, roles = ratio * abs(across) / across, []
    for partner, clip, places, headings in zip(
        partners, clips, (ours, theirs), (our_headings, their_headings), strict=True
    ):
        track = (places - middle) * into_act, headings - np.angle(across)
        roles.append(Role(clip.name, clip.frames[:count], *track, float(ratio / partner.performer.ratio)))
    gap = float(abs(across) * ratio)
    return DuetAct(TAKING_POSE + (count - 1) / RATE, gap, gap, (roles[0], roles[1]))


def _find_clip(partner: Partner, name: str) -> Clip:
    library = partner.performer.library
    return library.clips[library.clip_of[library.clip(name).start]]
