"""Cues for what a character does besides travelling. `pose/acting/act.py` turns them into goals and poses."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Array, distance_to_mask
from ..body.body import Body
from ..body.hands import Hand, find_hands
from ..errors import StridepathError, public_class
from ..motion import quat
from ..motion.skeleton import Motion
from ..path.path import Path
from .aims import Aim, Place
from .cues import BaseCue
from .holds import BOTH_HANDS, PropHold, Shape, choose_hold
from .options import Holds, choice, is_number, option
from .spans import SpanCue
from .waypoints import Waypoint

PARTS = ("upper", "arms", "arm.L", "arm.R", "head")
HAND_POSES = ("relaxed", "grip", "point", "fist", "open")
PICKING_UP = 1.0  # seconds, at least


def _hand() -> str:
    return choice("R", ("L", "R"), "Hand", "The left or the right")


def _hand_pose() -> str:
    return choice("grip", HAND_POSES, "Fingers", "How the fingers are held")


def _part() -> str:
    return option("", Holds.TEXT, "Bone", "Of a target that is a character: a bone, or a part such as hand.L")


def name_of(target: object) -> str:
    if isinstance(target, tuple) and all(map(is_number, target)):
        return f"({', '.join(f'{round(metres, 2):g}' for metres in target)})"
    return getattr(target, "name", "nothing")


def target_name(cue: BaseCue) -> str:
    """What a message calls the place or thing that a cue sends a hand to."""
    return name_of(cue.target) if isinstance(cue, AimedCue) else "its place"


@dataclass(frozen=True)
class HandCue(SpanCue):
    """A cue that keeps a palm at some place through its span. A kind of it has only to say where, in `places`.

    The solver takes the hand there and back, with the trunk's help if need be, and the check measures it.
    """

    hand: str = _hand()
    pose: str = _hand_pose()

    def places(self, body: Body, motion: Motion, frame: Array, near: Array) -> Array:
        """(frames, 3): where the palm is to be in the world on these scene frames, on which the body has `motion`.

        That is the motion before any goal is met, so a Look has not yet turned the head. A target with a length or a
        breadth gives its part that is nearest to `near`.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class AimedCue(SpanCue):
    """`target` is an object or a point. The scene fills in `aim`."""

    target: object = option(None, Holds.OBJECT, "Target", "An object, or a character")
    _: KW_ONLY
    aim: Aim | None = field(default=None, repr=False)
    stands: tuple[Waypoint, ...] = field(default=(), repr=False)  # the waits that the solver has lengthened for it
    # For a span of frames: the metres along the path at which a rehearsal was on its first and its last.
    rehearsed: tuple[float, float] | None = field(default=None, repr=False)

    @property
    def ends(self) -> tuple[float, float] | None:
        """Metres along the path at which the span begins and ends, if that is known."""
        return self.along or self.rehearsed

    def waypoints(self) -> list[Waypoint]:
        return list(self.stands)

    def check(self, path: Path) -> None:
        super().check(path)
        if self.target is None:
            raise StridepathError(f"The {self} has no target. Give it one")
        for name in self.options_holding(Holds.OBJECT):
            point = getattr(self, name)
            if isinstance(point, tuple) and not (len(point) == 3 and all(map(is_number, point))):
                raise StridepathError(f"The {self} has {point!r} for `{name}`. A point is three numbers, in metres")


@public_class
@dataclass(frozen=True)
class Look(AimedCue):
    kind = "LOOK"
    title = "Look"
    description = "Look at a point, an object or a character while going on"
    icon = "CON_TRACKTO"

    bone: str = _part()
    is_glance: bool = field(default=False, kw_only=True, repr=False)  # added for a hand, and not by the artist

    def caption(self) -> str:
        return f"look at {name_of(self.target)}{self.span_caption()}"


@public_class
@dataclass(frozen=True)
class Reach(HandCue, AimedCue):
    kind = "REACH"
    title = "Reach"
    description = "Put a palm on a target, keep it there, and let go"
    icon = "VIEW_PAN"

    bone: str = _part()

    def places(self, body: Body, motion: Motion, frame: Array, near: Array) -> Array:
        assert self.aim
        return self.aim.at(frame, near)

    def caption(self) -> str:
        return f"reach for {name_of(self.target)}{self.span_caption()}"


class Transfer(NamedTuple):
    """The moment in which a thing passes from one hand to another, and both hold it still."""

    place: Place  # of its middle
    yaw: float  # of this hand's hold
    frames: tuple[int, int]


@public_class
@dataclass(frozen=True)
class Carry(AimedCue):
    """`aim` is the middle of the thing. The scene fills in its size too, and `landing` from `to`."""

    kind = "CARRY"
    title = "Carry"
    description = "Pick an object up as the span begins, and put it down as it ends"
    icon = "OBJECT_DATA"

    to: object = option(None, Holds.OBJECT, "Put Down On", "A table, or an empty. With none, the object is kept")
    hand: str = _hand()
    _: KW_ONLY
    radius: float = field(default=0.0, repr=False)  # metres from its middle to its nearest side
    shape: Shape | None = field(default=None, repr=False)  # if there is more to say than that it is round
    approach: float = field(default=0.0, repr=False)  # the yaw with which the character comes to it
    kept_hold: PropHold | None = field(default=None, repr=False)  # that earlier frames have on it
    height: float = field(default=0.0, repr=False)  # of its middle over its base
    landing: Aim | None = field(default=None, repr=False)  # of its base
    not_before: int | None = field(default=None, repr=False)  # the first frame that it has a say in, after kept ones
    in_hand: bool = field(default=False, repr=False)  # the kept frames end with the thing held
    is_seen_before: bool = field(default=False, repr=False)  # it is in the scene that plays before the take
    picks_up: bool = field(default=False, repr=False)  # at a stop, even if the span begins with the take
    # From another hand, and to one. Each stands in for that end of the span.
    taken: Transfer | None = field(default=None, repr=False)
    given: Transfer | None = field(default=None, repr=False)

    def waypoints(self) -> list[Waypoint]:
        stop = [Waypoint(self.along[0], wait=PICKING_UP)] if self.picks_up and self.along else []
        return [*self.stands, *stop]

    def hold(self, body: Body) -> PropHold:
        shape = self.shape or Shape.round(self.radius, self.height)
        return self.kept_hold or choose_hold(shape, self.approach, body.scale)

    def held_rows(self, frame: Array, distance: Array) -> slice:
        """The rows of a take in which the thing is held, from the one on which it is picked up.

        With nowhere to put it, it is kept to the end.
        """
        rows = self._spanned_rows(frame, distance)
        if self.not_before is None or not rows.stop:
            return rows
        earliest = int(np.searchsorted(frame, self.not_before))
        if self.in_hand and earliest == 1:  # new motion begins on the last frame before it, where the thing is held too
            earliest = 0
        start = earliest if self.in_hand else max(rows.start, earliest)
        return slice(start, max(rows.stop, start + 1)) if start < len(frame) else slice(0, 0)

    def covers(self, frame: Array, distance: Array) -> Array:
        spanned = super().covers(frame, distance)
        if self.given:
            spanned = np.logical_or.accumulate(spanned) & (frame <= self.given.frames[1])
        if self.taken:
            spanned = np.logical_or.accumulate(spanned[::-1])[::-1] & (frame >= self.taken.frames[0])
        return spanned

    @property
    def is_let_go(self) -> bool:
        """Whether the thing is put down or given away, and not kept to the end of the take."""
        return bool(self.landing or self.given)

    def _spanned_rows(self, frame: Array, distance: Array) -> slice:
        rows = np.flatnonzero(self.covers(frame, distance))
        if len(rows):
            return slice(rows[0], rows[-1] + 1 if self.is_let_go else len(frame))
        began = self.along[0] < distance[0] if self.along else bool(self.frames and self.frames[0] < frame[0])
        return slice(0, len(frame) if began and not self.is_let_go else 0)

    def sides(self, body: Body) -> str:
        """The hands that hold the thing, its own first: both for a wide one."""
        both = self.hand + "LR".replace(self.hand, "")
        return both if self.hold(body).kind == BOTH_HANDS else self.hand

    def grasp(self, hand: Hand) -> Array:
        """The offset from the wrist to the thing's middle, in the stance."""
        return self.hold(hand.body).grasp(hand)

    def locate_in_hand(self, body: Body, motion: Motion, carriers: Array) -> tuple[Array, Array]:
        """Per frame: the thing's middle if the hand on that side has it, and the turn of its hold's axes."""
        middles, turns = np.zeros((len(motion), 3)), quat.identity(len(motion))
        for side in self.sides(body):
            hand, own = find_hands(body)[side], carriers == side
            wrists = motion.rotations[own, hand.wrist]
            middles[own] = motion.positions[own, hand.wrist] + quat.rotate(wrists, self.grasp(hand))
            turns[own] = quat.multiply(wrists, quat.inverse(self.hold(body).hand_turn(hand)))
        return middles, turns

    def called_away(self, side: str, cues: Sequence[BaseCue], frame: Array, distance: Array) -> Array:
        """Per row of a take: whether another cue has work for this hand, which leaves a wide thing to the other."""
        away, arm = np.zeros(len(frame), bool), f"arm.{side}"
        for cue in cues:
            if isinstance(cue, Carry) and cue.hand == side != self.hand and cue.target != self.target:
                away[cue.held_rows(frame, distance)] = True
            if (isinstance(cue, HandCue) and cue.hand == side) or (isinstance(cue, Layer) and cue.parts == arm):
                away |= cue.covers(frame, distance)
        return away

    def carriers(self, body: Body, cues: Sequence[BaseCue], frame: Array, distance: Array) -> Array:
        """Per row of a take: the side whose hand the thing follows. Of two, it has its other work further off."""
        sides = self.sides(body)
        spare = [distance_to_mask(self.called_away(side, cues, frame, distance)) for side in sides]
        return np.array(list(sides))[np.argmax(spare, axis=0)]

    def is_held_from_start(self, covered: Array) -> bool:
        """Whether the thing needs no picking up, in a take whose span has these rows."""
        return self.in_hand or (self.not_before is None and not self.picks_up and bool(covered[0]))

    def caption(self) -> str:
        return f"carry {name_of(self.target)}{self.span_caption()}"


@public_class
@dataclass(frozen=True)
class HandPose(SpanCue):
    kind = "HAND_POSE"
    title = "Hand Pose"
    description = "Grip, point or make a fist"
    icon = "GROUP_BONE"

    pose: str = _hand_pose()
    hand: str = _hand()

    def caption(self) -> str:
        return f"{self.pose}, hand {self.hand}{self.span_caption()}"


@public_class
@dataclass(frozen=True)
class Layer(SpanCue):
    kind = "LAYER"
    title = "Layer"
    description = "Play a clip on the upper body, the arms or the head while the legs go on"
    icon = "RENDERLAYERS"

    clip_name: str = option("", Holds.CLIP, "Clip", "The clip to play")
    parts: str = choice("upper", PARTS, "Parts", "What plays it")
    weight: float = option(1.0, Holds.NUMBER, "Weight", "How much of it shows", 0, 1)
    mirror: bool = option(False, Holds.SWITCH, "Mirror", "Swap the clip's left and right")
    fill: str = choice("auto", ("auto", "loop", "hold"), "Fill", "What it does in a span that is longer than it")

    def caption(self) -> str:
        return f"{self.clip_name} on {self.parts}{self.span_caption()}"
