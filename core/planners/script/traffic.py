"""Who gives way: whoever is staged later, by setting off later or by going round."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, to_xy
from ...navigation.posts import Post
from .actor import Actor
from .production import GIRTH
from .trail import Trail

STEP = 0.1  # seconds, between the times that are compared
PASSING = 0.8  # seconds before and after two would meet, in which the other's places are gone round
POSTS = 5  # that stand for those places
# Metres between the hips of two adults.
BESIDE_STILL = 0.46
BESIDE_MOVING = 0.75
STOREY = 1.2
NEARER = 0.9  # the share of the gap that two have at rest, which they may close to


class GivingWay(NamedTuple):
    delay: int | None  # the fewest frames by which to set off later, so as to meet nobody. None if none will do
    posts: list[Post]  # where the first who would be met with no delay is about then


def find_traffic(actor: Actor, way: Trail, others: Sequence[Actor], keeps: float = BESIDE_MOVING) -> GivingWay:
    """How a way goes among the others. It begins as the actor sets off, and the actor stays where it ends.

    `keeps` is the gap between two adults who are both under way.
    """
    step, first = max(actor.count_frames(STEP), 1), int(way.frames[0])
    own = way.locate_feet(np.arange(first, way.last + step, step))
    longest = max([0, *(other.trail.last - first for other in others)]) // step + 1
    frames = first + step * np.arange(longest + len(own), dtype=np.int64)
    meetings = [(other, met) for other in others if (met := _find_meetings(actor, own, other, frames, keeps)).any()]
    if not meetings:
        return GivingWay(0, [])
    anyone, times = np.any([met for _, met in meetings], axis=0), np.arange(len(frames))

    def list_rows(delay: int) -> Array:
        return np.clip(times - delay, 0, len(own) - 1)

    delay = next((step * n for n in range(longest + 1) if not anyone[list_rows(n), times].any()), None)
    if delay == 0:
        return GivingWay(0, [])
    time = int(anyone[list_rows(0), times].argmax())
    other = next(other for other, met in meetings if met[list_rows(0)[time], time])
    about = frames[time] + np.linspace(-1, 1, POSTS) * actor.count_frames(PASSING)
    radius = keeps * (actor.size + other.size) / 2 - GIRTH * actor.member.build.radius
    posts = [Post(other.name, foot, radius) for foot in other.trail.locate_feet(about)]
    return GivingWay(delay, [post for post in posts if norm(own[[0, -1]] - post.foot).min() > keeps * actor.size])


def _find_meetings(actor: Actor, own: Array, other: Actor, frames: Array, keeps: float) -> Array:
    """(places, frames): whether the other is too near on each frame, to each of the actor's `own` places."""
    theirs, size = other.trail.locate_feet(frames), (actor.size + other.size) / 2
    if (
        (theirs.min(axis=0) > own.max(axis=0) + 2 * keeps * size)
        | (theirs.max(axis=0) < own.min(axis=0) - 2 * keeps * size)
    ).any():
        return np.zeros(0, bool)
    apart = np.abs(to_xy(own)[:, None] - to_xy(theirs))
    apart[np.abs(own[:, 2:] - theirs[:, 2]) > STOREY * size] = np.inf
    # Two who stand close together may set off and arrive without first making more room.
    at_rest = NEARER * min(apart[0, 0], apart[-1, -1])
    goes, passes = (np.r_[False, norm(np.diff(each, axis=0)) > size * STEP / 4] for each in (own, theirs))
    goes[-1] = False
    return apart < np.minimum(
        size * np.where(goes[:, None] & passes, keeps, BESIDE_STILL), max(at_rest, size * BESIDE_STILL / 2)
    )
