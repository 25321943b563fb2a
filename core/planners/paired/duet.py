"""Two clips that were captured together, performed by two characters in the places that they had."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, interpolate, norm, runs, smoothstep, to_xyz
from ...body.body import Body
from ...body.hands import find_hands
from ...body.speeds import UNDER_WAY
from ...clips.clip import Clip
from ...clips.frames import RATE, Frames
from ...errors import StridepathError
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.paired import Contact, PerformRole
from ...request.route import MovingPoint
from ...request.shot import Clock
from ...request.waypoints import SAME_PLACE, FittedMove, FixedTrack
from .act import ActPlace, PairedAct, Part, Partner

TAKING_POSE = 1.6  # seconds, in which each steps from its stand into its clip's first pose
GATHERING = 0.8  # seconds, in which a pair that was cut under way gets going or comes to rest
AFTER_STAND = 1.5 * SAME_PLACE  # metres along the path, so that the clip's cue is not merged with a stop there
# Metres, for a body of adult size.
SAME_SPOT = 0.2  # between the hips, within which two cannot have been captured together
FAR_APART = 10.0
TOUCHING = 0.12  # between two captured palms
AS_CAPTURED = 0.02  # within which the characters' palms need no help
LONGEST_REACH = 1.3  # arms' lengths from a shoulder, beyond which a contact is let go


class PairedClip(NamedTuple):
    """One clip of the pair. Its track is in the act's axes: from midway between their starts, the second along +X."""

    name: str
    frames: Frames
    track: FixedTrack

    def place(self, middle: complex, toward: float) -> FixedTrack:
        """Its track in the world."""
        places, headings, stride = self.track
        return FixedTrack(middle + places * np.exp(1j * toward), headings + toward, stride)


@dataclass(frozen=True, eq=False)
class DuetAct(PairedAct):
    roles: tuple[PairedClip, PairedClip]

    may_sit = False
    moves_them = True

    def can_stay(self, first: Partner, second: Partner) -> bool:
        return False

    def arrange(self, middle: complex, toward: float) -> tuple[ActPlace, ActPlace]:
        tracks = (role.place(middle, toward) for role in self.roles)
        first, second = (ActPlace(complex(at[0]), float(headings[0]), complex(at[-1])) for at, headings, _ in tracks)
        return first, second

    def direct(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        middle, toward, partners = (first.place + second.place) / 2, first.bearing_of(second), (first, second)
        frames = clock.frame_at(TAKING_POSE), clock.frame_at(self.seconds)
        moves = [FittedMove(role.frames, None, role.place(middle, toward)) for role in self.roles]
        ours, theirs = (
            Part([PerformRole(partner.at + AFTER_STAND, role.name, frames, move)], partner.holds)
            for partner, role, move in zip(partners, self.roles, moves, strict=True)
        )
        for own, other in _list_contacts(partners, moves, frames):
            ours.cues.append(own)
            theirs.cues.append(other)
        return ours, theirs


def plan_duet(first: Partner, second: Partner, names: Sequence[str]) -> DuetAct:
    """Both tracks are scaled alike, so that the two stay together. Their strides make up for unlike sizes."""
    partners, size = (first, second), first.performer.library.body.scale
    clips = [_find_clip(partner, name) for partner, name in zip(partners, names, strict=True)]
    count, ratio = min(len(clip.once_through) for clip in clips), np.mean([each.performer.ratio for each in partners])
    roots = [clip.locate_root(count) for clip in clips]
    across = roots[1][0] - roots[0][0]
    if abs(across[0]) < SAME_SPOT * size or np.abs(across).min() > FAR_APART * size:
        raise StridepathError(
            f"{names[0]!r} and {names[1]!r} begin {abs(across[0]):.1f} m apart, so they are not placed as a pair. "
            "Give each clip its place in the same capture"
        )
    speeds = np.max([np.abs(clip.frames.step[[0, count - 1]]) for clip in clips], axis=0) * RATE
    at, middle, roles = _ease_ends(count, speeds > UNDER_WAY * size), roots[0][0][0] + across[0] / 2, []
    for partner, clip, (places, headings) in zip(partners, clips, roots, strict=True):
        places, headings = (places - middle) * ratio * abs(across[0]) / across[0], headings - np.angle(across[0])
        track = FixedTrack(interpolate(places, at), interpolate(headings, at), float(ratio / partner.performer.ratio))
        roles.append(PairedClip(clip.name, clip.frames[:count].at(at), track))
    gap = float(abs(across[0]) * ratio)
    return DuetAct(TAKING_POSE + (len(at) - 1) / RATE, gap, gap, (roles[0], roles[1]))


def _find_clip(partner: Partner, name: str) -> Clip:
    library = partner.performer.library
    return library.clips[library.clip_of[library.clip(name).start]]


def _ease_ends(count: int, is_under_way: Array) -> Array:
    """The fractional frames at which to play clips of this length, from rest and to rest at each end that is not."""
    ramp = min(round(GATHERING * RATE), count)
    rows = np.arange(count - 1 + int(is_under_way.sum()) * ramp // 2) + 0.5
    tempos = [smoothstep(each / ramp) for each, eases in zip((rows, rows[::-1]), is_under_way, strict=True) if eases]
    played = np.r_[0, np.cumsum(np.min([np.ones(len(rows)), *tempos], axis=0))]
    return played * (count - 1) / played[-1]


def _list_contacts(
    partners: Sequence[Partner], moves: Sequence[FittedMove], frames: tuple[int, int]
) -> Iterator[tuple[Contact, Contact]]:
    """A cue for each where two free hands touch in the capture, and the characters' would miss each other."""
    captured, played = zip(*map(_pose_role, partners, moves), strict=True)
    sources, size = [each.performer.library.body for each in partners], min(each.body.scale for each in partners)
    frame = np.linspace(*frames, len(played[0]))
    for sides in product(*map(_list_free_hands, partners)):
        ours, theirs = map(_locate_palms, sources, captured, sides)
        between = (theirs - ours) * size / sources[0].scale
        palms = np.array(list(map(_locate_palms, [each.body for each in partners], played, sides)))
        hands = [partner.hand(side) for partner, side in zip(partners, sides, strict=True)]
        lengths, miss = np.array([hand.arm_length for hand in hands]), palms[1] - palms[0] - between
        places = palms + miss * (np.array([1, -1]) * lengths**2 / (lengths**2).sum())[:, None, None]
        shoulders = np.array([motion.positions[:, hand.arm.top] for motion, hand in zip(played, hands, strict=True)])
        is_in_reach = (norm(places - shoulders) < LONGEST_REACH * lengths[:, None]).all(axis=0)
        for first, last in runs((norm(between) < TOUCHING * size) & is_in_reach):
            if norm(miss[first:last]).max() > AS_CAPTURED * size:
                span = round(frame[first]), round(frame[last - 1])
                aims = [MovingPoint(frame, each) for each in places]
                yield Contact(sides[0], frames=span, aim=aims[0]), Contact(sides[1], frames=span, aim=aims[1])


def _list_free_hands(partner: Partner) -> list[str]:
    full = {side for carry in partner.holds for side in carry.sides(partner.body)}
    sides = find_hands(partner.body).keys() & find_hands(partner.performer.library.body).keys()
    return sorted(sides - full)


def _pose_role(partner: Partner, move: FittedMove) -> tuple[Motion, Motion]:
    """A role's motion on the library's body at the size of the capture, and on the character in the world."""
    assert move.track
    retargeter, (places, headings, stride) = partner.performer.retargeter, move.track
    rotations, hips = move.frames.to_world(places / (stride * retargeter.ratio), headings)
    own = retargeter.hips(hips) + to_xyz(places - places / stride) + partner.feet[2] * Z
    return retargeter.source.pose(rotations, hips), partner.body.pose(retargeter.rotations(rotations), own)


def _locate_palms(body: Body, motion: Motion, side: str) -> Array:
    hand = find_hands(body)[side]
    return motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], hand.palm)
