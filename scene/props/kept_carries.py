"""What a character carried on kept frames or in the take before, and how new frames go on from that."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import to_xy
from ...core.pose.acting.carried import PropGrip
from ...core.pose.goals import ARM_SECONDS, TRUNK_SECONDS
from ...core.request.acting import Carry
from ...core.request.aims import Point
from ...core.request.cues import BaseCue, waypoints_of
from ...core.request.shot import Kept, Shot
from ...core.request.waypoints import SAME_PLACE
from ..edits.splice import KeptKeys
from ..keys import layers
from ..scratch import scene_fps
from . import carry_strips
from .carry_keys import read_grips

# Metres over the floor.
FROM_THE_SPOT = 0.85  # within which a thing is picked up from where the take begins, which cannot be moved
FIRST_STEP = 0.6  # along the path, from where a stop can be
WITHIN_A_STEP = 1.5


class KeptCarry(NamedTuple):
    """A carry's action, whose keys the new take keeps up to a frame."""

    action: bpy.types.Action
    until: int  # a frame of the action
    shift: int  # frames by which the new take has it later

    @property
    def grips(self) -> list[PropGrip]:
        """The grips that begin on the kept frames, moved to the new take's frames."""
        begun = [grip for grip in read_grips(self.action) if grip.first <= self.until]
        return [grip._replace(first=grip.first + self.shift, last=grip.last + self.shift) for grip in begun]


def continue_carries(
    cues: Sequence[BaseCue], take: bpy.types.Action, last: int, opening: int | None, shift: int
) -> list[BaseCue]:
    """The cues for a take that opens with the frames of `take` up to `last`. What is then in hand stays in hand.

    It has those frames `shift` later than `take` does.
    If it carries on from another take, the cues are for the frames after `opening`. If not, they cover all.
    """
    held = _find_held(take, last)
    if opening is None:
        cued = {cue.target for cue in cues if isinstance(cue, Carry)}
        return keep_in_hand(cues, {thing: grip for thing, grip in held.items() if thing not in cued}, last + shift)
    reached = shift + max(last, opening + math.ceil(ARM_SECONDS * scene_fps()))
    done = _list_done_carries(cues, take, opening, last)
    left = [cue for cue in cues if not any(cue is other for other in done)]
    left = [replace(cue, not_before=reached) if isinstance(cue, Carry) else cue for cue in left]
    return keep_in_hand(left, held, last + shift)


def _list_done_carries(cues: Sequence[BaseCue], take: bpy.types.Action, opening: int, last: int) -> list[Carry]:
    """The Carries that are over by frame `last`: one for each time that the take puts a thing down after `opening`."""
    carries = [cue for cue in cues if isinstance(cue, Carry)]
    done = [cue for cue in carries if cue.frames and cue.frames[1] <= opening]
    for thing, action in carry_strips.find_carries(take).items():
        own = [cue for cue in carries if cue.target == thing and cue.to is not None and cue not in done]
        times = sum(grip.left_at is not None and opening < grip.last <= last for grip in read_grips(action))
        done += sorted(own, key=lambda cue: cue.along or cue.frames or (0, 0))[:times]
    return done


def keep_in_hand(cues: Sequence[BaseCue], held: Mapping[bpy.types.Object, PropGrip], frame: int) -> list[BaseCue]:
    """Has the cues keep each thing that is held on this frame in hand, until its first Carry puts it down."""

    def keep(cue: Carry, grip: PropGrip) -> Carry:
        return replace(cue, hand=grip.hand, kept_hold=grip.hold, not_before=frame, in_hand=True)

    uncued, continued = dict(held), []
    for cue in cues:
        if isinstance(cue, Carry) and (grip := uncued.pop(cue.target, None)):
            cue = keep(cue, grip)
        elif isinstance(cue, Carry) and cue.target in held:
            cue = replace(cue, kept_hold=held[cue.target].hold)
        continued.append(cue)
    return continued + [keep(Carry(thing), grip) for thing, grip in uncued.items()]


def pick_up_at_start(cue: Carry, shot: Shot, armature: bpy.types.Object | None, frame: int) -> Carry:
    """Has a Carry that begins with the take pick its thing up, if it stops there or the scene has shown that lying.

    A thing that the path does not come near begins in hand all the same, and the check reports its jump.
    """
    path, frames = shot.path, np.array([frame], np.int64)
    if cue.aim is None or cue.in_hand or not cue.is_held_from_start(cue.covers(frames, np.zeros(1))):
        return cue
    (place,) = cue.aim.at(frames, path.points[:1])
    others = carry_strips.carries_by_others(cue.target, armature) if armature else []
    was_carried = any(grip.first < frame for action in others for grip in read_grips(action))
    cue = replace(cue, is_seen_before=was_carried or bool(armature and take_before(armature, frame)))
    stops = any(each.stops and each.at <= SAME_PLACE for each in waypoints_of(shot.cues))
    may_stop = cue.is_seen_before and not (shot.schedule or path.closed)
    first, last = cue.along or (0.0, path.length)
    if abs(to_xy(place - path.points[0])) > FROM_THE_SPOT and not shot.schedule:
        first = max(path.nearest(place) * cue.is_seen_before, FIRST_STEP)
    is_near = first < last and abs(to_xy(place - path.at(first))) < WITHIN_A_STEP
    if not (is_near and (may_stop or (stops and (cue.along or cue.is_seen_before)))):
        return cue
    if cue.frames:
        first_frame = frame + math.ceil(TRUNK_SECONDS * scene_fps())
        return replace(cue, frames=(first_frame, max(cue.frames[1], first_frame + 1)))
    return replace(cue, along=(first, last), picks_up=True)


def take_before(armature: bpy.types.Object, frame: int) -> bpy.types.Action | None:
    """The last take that the armature plays before one that starts on this frame."""
    earlier = [layer.action for layer in layers.list_takes_before(armature, frame)]
    return max(reversed(earlier), key=lambda take: take[layers.RECORD]["frame_start"], default=None)


def held_before(armature: bpy.types.Object, frame: int) -> dict[bpy.types.Object, PropGrip]:
    """What is in hand as a take starts on this frame, unless another character or the artist has taken it over."""
    take = take_before(armature, frame)
    return {
        thing: grip
        for thing, grip in (_find_held(take, frame) if take else {}).items()
        if carry_strips.can_be_carried(thing)
        and not any(
            grip.first < other.first <= frame
            for action in carry_strips.carries_by_others(thing, armature)
            for other in read_grips(action)
        )
    }


def _find_held(take: bpy.types.Action, frame: int) -> dict[bpy.types.Object, PropGrip]:
    carries = carry_strips.find_carries(take)
    return {thing: grip for thing, action in carries.items() if (grip := _find_grip(action, frame))}


def aim_as_on(cues: Sequence[BaseCue], frame: int) -> list[BaseCue]:
    """Aims each Carry at where its thing is on this frame, since what the kept take does later is made again."""
    at = np.array([frame], np.int64), np.zeros((1, 3))
    return [
        replace(cue, aim=Point(tuple(cue.aim.at(*at)[0].tolist()))) if isinstance(cue, Carry) and cue.aim else cue
        for cue in cues
    ]


def _find_grip(action: bpy.types.Action, frame: int) -> PropGrip | None:
    begun = [grip for grip in read_grips(action) if grip.first <= frame]
    return begun[-1] if begun and (begun[-1].left_at is None or frame < begun[-1].last) else None


def aim_where_left(cues: Sequence[BaseCue], take: bpy.types.Action, locks: Sequence[Kept]) -> list[BaseCue]:
    """Aims each Carry of a thing that the locked frames put down before it at the place where they left it."""
    carried, aimed = carry_strips.find_carries(take), []
    for cue in cues:
        if isinstance(cue, Carry) and cue.target in carried:
            grips = [grip for grip in read_grips(carried[cue.target]) if _ends_before(grip, cue)]
            if grips and grips[-1].left_at and any(k.frame_start <= grips[-1].last <= k.frame_end for k in locks):
                cue = replace(cue, aim=Point(grips[-1].left_at))
        aimed.append(cue)
    return aimed


def _ends_before(grip: PropGrip, cue: Carry) -> bool:
    if cue.along:
        return grip.metres < cue.along[0] - SAME_PLACE
    return cue.frames is not None and grip.last < cue.frames[0]


def find_kept_carries(kept: KeptKeys, cues: Sequence[BaseCue], frame_start: int) -> dict[bpy.types.Object, KeptCarry]:
    """The carries that begin on kept frames, by thing, unless a cue makes them again."""
    found = {}
    for thing, action in carry_strips.find_carries(kept.action).items():
        own = [cue for cue in cues if isinstance(cue, Carry) and cue.target == thing]
        if any(cue.not_before in (None, frame_start) for cue in own):
            continue
        begins = min([grip.first for grip in read_grips(action)], default=action.frame_range[0])
        for first, last, shift in kept.ranges[:1] if own else kept.ranges:
            if first <= begins <= last and (own or not _find_grip(action, last)):
                found[thing] = KeptCarry(action, last, shift)
    return found
