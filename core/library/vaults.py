"""Finds the vaults and the climbs among the clips, by the hands that bear on something over the floor."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, derivative, norm, runs, to_xy
from ..body.body import Body
from ..body.hands import find_hands
from ..clips.clip import Clip
from ..clips.corpus import Corpus
from ..clips.frames import RATE, Frames
from ..clips.labels import BANNED, JUMP
from ..clips.titles import ClipTitle
from ..motion import quat
from ..motion.skeleton import Motion

VAULT_WORDS = frozenset(["vault", "vaulting", "mantle", "mantling", "climb", "climbing", "clamber", "ledge", "hurdle"])

# Metres, for a body of adult size.
LOWEST_EDGE = 0.4
STILL_PALM = 0.4  # a second
SAME_FLOOR = 0.08
SAME_TOP = 0.15  # within which two hands are on one surface
SHORT_OF_HANDS = 0.1  # that the hips may end
BORNE_TRAVEL = 0.2  # of the hips, about a hand that bears them
# Seconds.
SHORTEST_PLANT = 0.1
LEAD_IN = 0.6
LEAD_OUT = 0.8
LONGEST = 4.0  # off the floor

ONTO = 0.6  # of the edge's height: a clip that ends higher is a climb


class Press(NamedTuple):
    """The frames in which one hand bears on the top."""

    side: str
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class VaultClip:
    """A vault or a climb. Its root keeps to zero, so its hips travel, along +X and from a floor at zero."""

    name: str
    frames: Frames
    takeoff: int  # the last frame on the near floor
    touchdown: int  # and the first on the far one
    presses: tuple[Press, ...]
    height: float  # of the top that the hands bear on
    rise: float  # of the far floor

    @property
    def climbs(self) -> bool:
        return self.rise > ONTO * self.height


def find_vault_clips(library: Corpus) -> list[VaultClip]:
    clips = [clip for clip in library.clips if clip.is_original and not (clip.frames.label == BANNED).any()]
    likely = [
        c for c in clips if c.climbs or (c.frames.label == JUMP).any() or ClipTitle.of(c.name).has_any(VAULT_WORDS)
    ]
    return [vault for clip in likely if (vault := _read_vault(library.body, clip))]


def locate_palms(body: Body, motion: Motion) -> dict[str, Array]:
    """The (frames, 3) middle of each palm, by its side."""
    return {
        side: motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], hand.palm)
        for side, hand in find_hands(body).items()
    }


def _read_vault(body: Body, clip: Clip) -> VaultClip | None:
    frames, scale = _lay_along_x(body, clip.frames), body.scale
    motion = frames.to_motion(body)
    soles, palms = body.soles(motion), locate_palms(body, motion)
    heights, rise = soles[..., 2].min(axis=2), float(soles[-1, ..., 2].min())
    presses = [
        Press(side, first, last - 1)
        for side, palm in palms.items()
        for first, last in runs(
            (norm(derivative(palm, RATE)) < STILL_PALM * scale) & (palm[:, 2] > LOWEST_EDGE * scale)
        )
        if last - first >= SHORTEST_PLANT * RATE and (heights[first:last].min(axis=1) > 2 * SAME_FLOOR * scale).any()
        if np.ptp(frames.hips[first:last], axis=0).max() > BORNE_TRAVEL * scale
    ]
    if not presses:
        return None
    earliest = min(presses, key=lambda press: press.first)
    edge = np.median(palms[earliest.side][earliest.first : earliest.last + 1], axis=0)
    is_still = norm(derivative(soles, RATE)).min(axis=2) < STILL_PALM * scale
    on_near = (is_still & (np.abs(heights) < SAME_FLOOR * scale) & (soles[:, :, 0, 0] < edge[0])).any(axis=1)
    on_far = (
        is_still & (np.abs(heights - rise) < SAME_FLOOR * scale) & (soles[:, :, 1, 0] > edge[0] - BORNE_TRAVEL * scale)
    )
    takeoff = int(np.flatnonzero(np.r_[True, on_near[1 : earliest.last]])[-1])
    landed = takeoff + 1 + np.flatnonzero(on_far[takeoff + 1 :].any(axis=1))
    if not len(landed) or landed[0] - takeoff > LONGEST * RATE or frames.hips[-1, 0] < edge[0] - SHORT_OF_HANDS * scale:
        return None
    touchdown = int(landed[0])
    presses = [each for each in presses if each.first < touchdown]
    presses = [each for each in presses if abs(palms[each.side][each.last, 2] - edge[2]) < SAME_TOP * scale]
    if not presses or rise > edge[2] + SAME_TOP * scale:
        return None
    first = max(min(takeoff, earliest.first) - round(LEAD_IN * RATE), 0)
    last = max(touchdown, *(each.last for each in presses)) + round(LEAD_OUT * RATE)
    contacts = frames.contacts | (on_far & (np.arange(len(frames)) >= touchdown)[:, None])
    contacts[takeoff + 1 : touchdown] = False
    moved = tuple(Press(side, start - first, end - first) for side, start, end in presses)
    frames = replace(frames, contacts=contacts)[first : last + 1]
    return VaultClip(clip.name, frames, takeoff - first, touchdown - first, moved, float(edge[2]), rise)


def _lay_along_x(body: Body, frames: Frames) -> Frames:
    """The frames with their travel in their hips, turned to go along +X, and lowered to begin on a floor at zero."""
    places, headings = frames.track()
    turn = -np.angle(places[-1] - places[0])
    rotations, hips = frames.to_world(places * np.exp(1j * turn), headings + turn)
    start = to_xy(hips[0])
    hips -= [start.real, start.imag, body.soles(body.pose(rotations[:1], hips[:1]))[..., 2].min()]
    return replace(frames.remove_root_motion(), rotations=rotations.astype("f4"), hips=hips)
