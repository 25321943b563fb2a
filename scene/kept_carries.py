"""What a take carried on its kept frames, and how the new frames go on from that."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy

from ..core.finish.carried import Grip
from ..core.finish.holds import REACH_SECONDS
from ..core.request.acting import Carry
from ..core.request.aims import Point
from ..core.request.cues import BaseCue
from ..core.request.shot import Kept
from ..core.request.waypoints import SAME_PLACE
from . import props
from .carry_keys import read_grips
from .scratch import scene_fps
from .splice import KeptKeys


class KeptCarry(NamedTuple):
    """A carry's action, whose keys the new take keeps up to a frame."""

    action: bpy.types.Action
    until: int  # a frame of the action
    shift: int  # frames by which the new take has it later

    @property
    def grips(self) -> list[Grip]:
        """Those that begin on the kept frames, on the new take's frames."""
        begun = [grip for grip in read_grips(self.action) if grip.first <= self.until]
        return [grip._replace(first=grip.first + self.shift, last=grip.last + self.shift) for grip in begun]


def continue_carries(cues: Sequence[BaseCue], take: bpy.types.Action, last: int, is_after: bool) -> list[BaseCue]:
    """The cues for a take that opens with the frames of `take` up to `last`. What is then in hand stays in hand.

    After a whole take, the cues are for the new frames alone. With locked frames, they cover those too.
    """
    held = {thing: grip for thing, action in props.carried_by(take).items() if (grip := _grip_on(action, last))}
    reached = last + math.ceil(REACH_SECONDS * scene_fps())
    continued = []
    for cue in cues:
        if isinstance(cue, Carry):
            if is_after and cue.frames and cue.frames[1] <= last:
                continue
            grip = held.pop(cue.target, None)
            if is_after and grip:
                cue = replace(cue, hand=grip.hand, not_before=last, in_hand=True)
            elif is_after:
                cue = replace(cue, not_before=reached)
        continued.append(cue)
    return continued + [Carry(thing, hand=grip.hand, not_before=last, in_hand=True) for thing, grip in held.items()]


def _grip_on(action: bpy.types.Action, frame: int) -> Grip | None:
    begun = [grip for grip in read_grips(action) if grip.first <= frame]
    return begun[-1] if begun and (begun[-1].left_at is None or frame < begun[-1].last) else None


def aim_where_left(cues: Sequence[BaseCue], take: bpy.types.Action, locks: Sequence[Kept]) -> list[BaseCue]:
    """Each Carry of a thing that the locked frames put down before it, aimed at the place where they left it."""
    carried, aimed = props.carried_by(take), []
    for cue in cues:
        if isinstance(cue, Carry) and cue.target in carried:
            grips = [grip for grip in read_grips(carried[cue.target]) if _ends_before(grip, cue)]
            if grips and grips[-1].left_at and any(k.frame_start <= grips[-1].last <= k.frame_end for k in locks):
                cue = replace(cue, aim=Point(grips[-1].left_at))
        aimed.append(cue)
    return aimed


def _ends_before(grip: Grip, cue: Carry) -> bool:
    if cue.along:
        return grip.metres < cue.along[0] - SAME_PLACE
    return cue.frames is not None and grip.last < cue.frames[0]


def kept_carries(kept: KeptKeys, cues: Sequence[BaseCue]) -> dict[bpy.types.Object, KeptCarry]:
    """By thing, the carries that begin on kept frames, unless a cue makes them again."""
    found = {}
    for thing, action in props.carried_by(kept.action).items():
        own = [cue for cue in cues if isinstance(cue, Carry) and cue.target == thing]
        if any(cue.not_before is None for cue in own):
            continue
        begins = min([grip.first for grip in read_grips(action)], default=action.frame_range[0])
        for first, last, shift in kept.ranges:
            if first <= begins <= last and (own or not _grip_on(action, last)):
                found[thing] = KeptCarry(action, last, shift)
    return found
