"""The pass that corrects contacts. Blending shifts a step's timing, so they may not fit the motion any more."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, norm, runs, smooth, to_xy, to_xyz
from ..performance import Performance

MOVING = 0.65  # m/s of a sole, for a body of adult size; or this share of the body's speed, if that is more
MOVING_SHARE = 0.66
BRIEF = 0.1  # seconds: the most that a landing or a lift is moved, and the longest gap that is closed


def release_moving_feet(performance: Performance) -> Performance:
    """Lets a foot go while it is plainly still on the move, and holds it through a flicker."""
    body, motion, fps = performance.body, performance.motion, performance.fps
    # Speeds are taken as they were before strides were shortened or lengthened, since the legs do not show that yet.
    moves = np.diff(to_xy(performance.hips))
    own_moves = moves / performance.stride[1:]
    slips = np.diff(body.soles(motion), axis=0) + to_xyz(own_moves - moves)[:, None, None]
    speeds = norm(slips).min(axis=2) * fps
    pace = smooth(np.abs(own_moves) * fps, 0.2 * fps)
    slow = speeds < np.maximum(MOVING * body.scale, MOVING_SHARE * pace)[:, None]
    legs = [_correct_contact(*leg, round(BRIEF * fps)) for leg in zip(performance.contacts.T, slow.T, strict=True)]
    return replace(performance, contacts=_keep_a_foot_down(performance, np.stack(legs, axis=1)))


def _keep_a_foot_down(performance: Performance, contacts: Array) -> Array:
    """A walk that was keyed in place is not left with no foot down. Its feet ease in and out, and so seem to move."""
    library, source, given = performance.library, performance.source, performance.contacts
    if performance.body.legs[0].paw:
        return contacts
    is_keyed = np.array([clip.in_place and clip.loops for clip in library.clips])[library.clip_of[source]]
    unborne = ~(contacts[1:] & contacts[:-1]).any(axis=1) & (is_keyed & (source >= 0))[1:]
    held = given[1:] & given[:-1]
    for first, last in runs(unborne):
        if held[first:last].any(axis=1).all():
            contacts[first:last] |= held[first:last]
            contacts[first + 1 : last + 1] |= held[first:last]
    return contacts


def _correct_contact(contact: Array, slow: Array, brief: int) -> Array:
    """One foot's contact, trimmed to where it is `slow`, which is given for each move between two frames.

    A plant that the first or last frame is part of keeps that end.
    """
    held, count = contact.copy(), len(contact)
    for first, last in runs(~contact):
        if first > 0 and last < count and last - first <= brief and slow[first - 1 : last].all():
            held[first:last] = True
    for first, last in runs(held):
        steady = first + np.flatnonzero(slow[first : last - 1])
        if not len(steady):
            held[first:last] = last - first > brief or first == 0 or last == count
            continue
        if first > 0:
            held[first : min(steady[0], first + brief)] = False
        if last < count:
            held[max(steady[-1] + 2, last - brief) : last] = False
    return held
