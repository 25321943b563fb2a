"""Footsteps: when and where each foot is down. They are read from contacts, and then edited as a list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, runs
from ...motion import quat
from ...path.ground import find_foothold
from ..performance import Performance
from .foot import FootTrack

FREEING_SECONDS = 0.07  # the least in which a foot leaves a kept pose


@dataclass(frozen=True, eq=False)
class Footstep:
    leg: int  # its index in the body
    land: int  # the first row on which the foot is down
    lift: int  # and the last
    place: Array  # under the ball, in the world
    yaw: float
    tilt: Array = field(default_factory=quat.IDENTITY.copy)  # of the ground there, from level
    added: bool = False  # the motion has no such step to show how the foot rolls, so it lies flat
    was: "Footstep | None" = None  # where planted motion has this step, if it has been moved since

    @property
    def rows(self) -> slice:
        return slice(self.land, self.lift + 1)


def find_footsteps(performance: Performance, foot: FootTrack, leg: int) -> list[Footstep]:
    """A footstep for each run of one leg's contact."""
    return [read_footstep(performance, foot, leg, first, end - 1) for first, end in runs(performance.contacts[:, leg])]


def read_footstep(performance: Performance, foot: FootTrack, leg: int, land: int, lift: int) -> Footstep:
    """The footstep at the foot's average place and yaw through these rows."""
    rows = find_placing_rows(performance, land, lift)
    return Footstep(leg, land, lift, foot.soles[rows, 1].mean(axis=0), float(foot.yaw[rows].mean()))


def find_placing_rows(performance: Performance, land: int, lift: int) -> slice:
    """The rows that decide where a plant is: all of them, unless it begins or ends on a kept pose.

    One that lands just after a kept pose, or lifts just before one, has no swing in which to get to another place.
    One that lasts into a wait, or out of it, is where it is then, whatever the wait's length. A stand across the
    seam of a loop is planted at both ends of the lap, and only the seam is in both.
    """
    freedom, least = performance.freedom, FREEING_SECONDS * performance.fps
    swings = [(land, land, 0), (len(freedom) - 1 - lift, lift, -1)]  # each one's frames, its plant's row and its end
    fixed = [row for frames, row, end in sorted(swings) if frames < least and freedom[end] == 0]
    if edges := [row for row in performance.edges_of_waits if land <= row <= lift]:
        seams = land + 1 + np.flatnonzero(np.diff(performance.frame[land : lift + 1]) < 0)
        fixed += [*seams.tolist(), *edges]
    return slice(fixed[0], fixed[0] + 1) if fixed else slice(land, lift + 1)


def put_on_ground(performance: Performance, step: Footstep, may_move: bool = False) -> Footstep:
    """The step at the ground's height and tilt. If it `may_move`, it shifts along its own line to clear any edge."""
    body, leg = performance.body, performance.body.legs[step.leg]
    hold = find_foothold(performance.ground, leg, step.place, step.yaw, body.scale, may_move)
    return replace(step, place=hold.point, tilt=quat.IDENTITY if leg.paw else hold.tilt)


def insert_swing(steps: Sequence[Footstep], leg: int, lift: int, land: int) -> list[Footstep]:
    """The steps, with this leg up between the rows `lift` and `land`. One that spans both is split in two."""
    edited = []
    for step in steps:
        if step.leg != leg or step.lift <= lift or step.land >= land:
            edited.append(step)
            continue
        if step.land <= lift:
            edited.append(replace(step, lift=lift))
        if step.lift >= land:
            edited.append(replace(step, land=land))
    return in_order(edited)


def insert_footstep(steps: Sequence[Footstep], step: Footstep, leaves: int, returns: int) -> list[Footstep]:
    """The steps with one more, for which the foot leaves the others after the row `leaves` and `returns` to them."""
    return in_order([*insert_swing(steps, step.leg, leaves, returns), step])


def in_order(steps: Iterable[Footstep]) -> list[Footstep]:
    return sorted(steps, key=lambda step: (step.land, step.lift))


def of_leg(steps: Sequence[Footstep], leg: int) -> list[Footstep]:
    return [step for step in steps if step.leg == leg]


def mark_contact(steps: Sequence[Footstep], count: int) -> Array:
    """For each of `count` rows, whether any of these steps is down."""
    contact = np.zeros(count, bool)
    for step in steps:
        contact[step.rows] = True
    return contact
