"""Reaches at a companion, whose own take is not made yet, and so is known only by where it will stand."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, direction_of, norm, to_xy, to_xyz
from ...body.body import Body
from ...body.hands import find_hands
from ...request.acting import Reach
from ...request.route import MovingPoint
from .plan import Company

# Metres, for a body of adult size.
LIMB, TRUNK = 0.07, 0.13  # from a joint to the skin over it
CLASPED = 0.05  # over the higher of two hanging wrists


class Touch(NamedTuple):
    """A Reach at a joint of one of a company."""

    cue: Reach
    touched: int
    joint: int

    def is_at_hand(self, body: Body) -> bool:
        return any(self.joint in body.skeleton.subtree(hand.wrist) for hand in find_hands(body).values())

    def locate(self, body: Body, feet: Array, ahead: Array, toucher: Array) -> Array:
        """Where the palm goes on a body that stands at `feet` and faces the complex `ahead`: on the toucher's side."""
        rest = _hang_arms(body)
        offset = to_xy(rest[self.joint] - body.hips(rest)) * direction_of(ahead)
        flesh = TRUNK if self.joint in (body.pelvis, *body.spine, *body.neck) else LIMB
        offset = offset + flesh * body.scale * direction_of(to_xy(toucher - feet) - offset)
        return feet + to_xyz(offset) + rest[self.joint, 2] * Z


def _hang_arms(body: Body) -> Array:
    """The joints' places in the stance, but with the arms straight down."""
    rest = body.skeleton.rest.copy()
    for hand in find_hands(body).values():
        arm, shoulder = body.skeleton.subtree(hand.arm.top), rest[hand.arm.top]
        rest[arm] = shoulder - norm(rest[arm] - shoulder)[:, None] * Z
    return rest


def aim_touch(touch: Touch, company: Company, n: int) -> list[Reach]:
    """What member `n` does for a Reach at one of those who walk together.

    The one before the touched does it, or else the one after. For a hand, the two hold their nearer hands.
    """
    cue, touched, clock = touch.cue, touch.touched, company.shot.clock
    toucher = touched - 1 if touched else 1
    bodies = [company.members[each].performer.body for each in (touched, toucher)]
    feet, frames = company.points[[touched, toucher]], clock.frame_start + company.times * clock.fps
    path, step = company.shot.path, CLASPED * bodies[0].scale
    ahead = to_xy(path.at(company.lead + step) - path.at(company.lead - step))
    if not touch.is_at_hand(bodies[0]):
        places = touch.locate(bodies[0], feet[0], ahead, feet[1])
        return [replace(cue, aim=MovingPoint(frames, places))] if n == toucher else []
    if n not in (touched, toucher):
        return []
    height = max(_hang_arms(body)[body.arm("R").end, 2] for body in bodies) + CLASPED * bodies[0].scale
    places = np.average(feet, axis=0, weights=[1 / body.hip_height for body in bodies]) + height * Z
    leftward = (to_xy(places - company.points[n]) * ahead.conj()).imag[cue.covers(frames, company.lead)]
    return [replace(cue, hand="L" if leftward.sum() > 0 else "R", aim=MovingPoint(frames, places))]
