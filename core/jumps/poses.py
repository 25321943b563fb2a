"""Chooses the library's jump for a way of jumping, and gives its poses at each stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, smoothstep
from ..body import ik
from ..body.body import Body
from ..clips.frames import Frames
from ..library.jumps import TAKEOFF, TOUCHDOWN, JumpClip
from ..motion import quat
from .plain import make_plain_jump

# What a clip's differences from the wanted jump cost, beside one m/s of speed.
OTHER_PUSH = 5.0
OTHER_LANDING = 2.0
# The shares that are kept of a clip which leaves or meets the ground in another way.
TRUNK_ON_GROUND = 0.35
LEGS_IN_AIR = 0.6
LONG_FEET = (0.42, 0.9)  # in lengths of the leg, between which feet are kept ever flatter
FLATTEST = 0.8
CALMING = 0.55  # the share of its push that a jump down loses
# Seconds between a flight and the lowest moment, for an adult: in a push, and in a landing.
STRIDE_SECONDS = (0.14, 0.13)  # on one leg
SQUAT_SECONDS = (0.25, 0.19)  # and on both


def choose_flatness(body: Body) -> float:
    """The share of their pitch that a body's feet lose in a jump. A long foot on its toes folds a crouching leg up."""
    foot = body.legs[0]
    return float(np.interp((foot.tip[0] - foot.heel[0]) / body.leg_length, LONG_FEET, (0, FLATTEST)))


@dataclass(frozen=True, eq=False)
class JumpPoses:
    """A clip's poses. Where its feet leave or meet the ground otherwise than is wanted, a plain jump's make it up."""

    body: Body
    clip: JumpClip | None
    push: JumpClip  # plain ones, of the wanted kinds
    landing: JumpClip
    calm: Frames | None = None  # a pose that the push keeps near, where it has no height to gain
    flatness: float = 0.0  # the share of their pitch that the feet lose, on a character whose feet are long

    @staticmethod
    def choose(
        body: Body, clips: Sequence[JumpClip], pushes_with_both: bool, lands_on_both: bool, speed: float, leg: int
    ) -> "JumpPoses":
        """The poses for a jump that pushes off this `leg`, or both, at a `speed` in m/s for an adult."""

        def cost(clip: JumpClip) -> float:
            other = OTHER_PUSH * (clip.pushes_with_both != pushes_with_both)
            return other + OTHER_LANDING * (clip.lands_on_both != lands_on_both) + abs(clip.speed - speed)

        clip = min(clips, key=cost, default=None)
        pushing, lands = (SQUAT_SECONDS if both else STRIDE_SECONDS for both in (pushes_with_both, lands_on_both))
        clip = clip and clip.shorten(pushing[0], lands[1])
        push, landing = make_plain_jump(body, pushes_with_both), make_plain_jump(body, lands_on_both)
        if leg:
            return JumpPoses(body, clip and clip.mirror(body), push.mirror(body), landing.mirror(body))
        return JumpPoses(body, clip, push, landing)

    def sample(self, stage: Array) -> Frames:
        frames = self._sample_in_full(stage)
        rotations = frames.rotations.copy()
        if self.calm is not None:
            rotations = quat.slerp(rotations, self.calm.rotations, CALMING * (1 - smoothstep(stage - TAKEOFF))[:, None])
        for leg in self.body.legs if self.flatness else ():
            level = quat.slerp(rotations[:, leg.ankle], quat.identity(len(stage)), self.flatness)
            ik.turn_branch(self.body.skeleton, leg.ankle, level, rotations)
        return replace(frames, rotations=rotations)

    def _sample_in_full(self, stage: Array) -> Frames:
        flown = np.clip(stage - TAKEOFF, 0, TOUCHDOWN - TAKEOFF)
        late = smoothstep(flown)
        plain = self.push.sample(stage).blend(self.landing.sample(stage), late)
        if self.clip is None:
            return plain
        own, aloft = self.clip.sample(stage), smoothstep(2.5 * np.minimum(flown, 1 - flown))
        is_like = (1 - late) * (self.clip.pushes_with_both == self.push.pushes_with_both)
        is_like = is_like + late * (self.clip.lands_on_both == self.landing.lands_on_both)
        kept = np.tile((TRUNK_ON_GROUND + (1 - TRUNK_ON_GROUND) * aloft)[:, None], len(self.body.skeleton))
        for leg in self.body.legs:
            kept[:, self.body.skeleton.subtree(leg.hip)] = LEGS_IN_AIR * aloft[:, None]
        kept += (1 - kept) * is_like[:, None]
        return replace(own, rotations=quat.slerp(plain.rotations, own.rotations, kept))
