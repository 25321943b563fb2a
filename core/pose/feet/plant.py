"""The passes that put the character on the ground, and plant its feet there."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, envelope, norm, runs, smooth, smoothstep, to_xy, unit
from ...body import ik
from ...body.body import Leg
from ...motion.skeleton import Motion
from ..kept import faded
from ..performance import Performance
from .climb import hips_floor, on_stairs, swivel_over_toes
from .foot import Foot, place_foot

EASY_REACH = 0.992  # of its length: a leg that the capture has bent is not stretched past this
STAIR_REACH = 0.988  # likewise on stairs, however straight the capture has it
SHORTEST_REACH = 0.2  # nor is one folded further than this, unless the capture has it so
SHORTEST_ON_STAIRS = 0.45  # about 125 degrees; an edge that is brushed shows less than toes in a level floor
DEEPEST_BRUSH = 0.25  # the most that a swinging foot is lowered for that
WIDEST_REACH = 0.93  # over the floor plan, that the hips come down for
LANDING_SECONDS = 0.12
HOVER = 0.008  # metres that a foot may still be above the ground as it lands, to spare the hips a dip
DIP_BESIDE_KEPT = 0.012  # likewise, that they may dip at once beside a kept pose, or a knee would snap straight
DEEPEST_DIP = 0.3  # of a leg's length
KEPT_KNEES = 0.3  # of `freedom`, under which a knee is no longer softened
KNEE_FOLLOWS = 0.5  # the share of a foot's swivel that its knee turns too
# Seconds over which the hips' height is smoothed.
FOOTHOLD_SMOOTHING = 0.25
DIP_SMOOTHING = 0.09


def rise_to_floor(performance: Performance) -> Performance:
    return replace(performance, motion=performance.motion.moved(Z * performance.smooth_floor[:, None]))


def plant_feet(performance: Performance) -> Performance:
    body, contacts, fps = performance.body, performance.contacts, performance.fps
    feet = [place_foot(performance, leg, contact) for leg, contact in zip(body.legs, contacts.T, strict=True)]
    at_kept_pose = 1 - smoothstep(performance.freedom / KEPT_KNEES)
    firms = [np.maximum(_firmness(contact, fps), at_kept_pose) for contact in contacts.T]
    motion = _dipped(performance, _on_footholds(performance, feet), feet, firms)
    rotations = motion.rotations.copy()
    for leg, foot, firm, down in zip(body.legs, feet, firms, contacts.T, strict=True):
        ankle, swivel = _softened(leg, motion, foot.ankle, firm, fps), -KNEE_FOLLOWS * foot.swivel
        shortest = np.full(len(motion), SHORTEST_REACH)
        if foot.stairs:
            ankle, swivel = _on_stairs(performance, leg, motion, foot, ankle, swivel)
            shortest += (SHORTEST_ON_STAIRS - SHORTEST_REACH) * on_stairs(performance, foot.stairs)
        ankle = _unfolded(leg, motion, ankle, down, float(_length(leg, motion[:1])[0]), shortest)
        ik.bend_limb(body.skeleton, body.limb(leg), motion, ankle, swivel, rotations)
        ik.turn_branch(body.skeleton, leg.ankle, foot.rotation, rotations)
        if leg.toe is not None:
            for toe in (leg.toe, *leg.other_toes):
                ik.turn_branch(body.skeleton, toe, foot.toe, rotations)
    return replace(performance, motion=body.pose(rotations, body.hips(motion.positions)))


def _on_stairs(
    performance: Performance, leg: Leg, motion: Motion, foot: Foot, ankle: Array, swivel: Array
) -> tuple[Array, Array]:
    """The ankle and the knee's swivel, which on stairs owe nothing to the captured knee."""
    ankle, ramp = ankle.copy(), round(LANDING_SECONDS * performance.fps)
    for swing in foot.stairs:
        span = slice(max(swing.lift - ramp, 0), swing.land + ramp + 1)
        ankle[span] = foot.ankle[span]
    over_toes = swivel_over_toes(performance.body, leg, motion, ankle, foot.rotation)
    return ankle, swivel + (over_toes - swivel) * on_stairs(performance, foot.stairs) * performance.freedom


def _unfolded(leg: Leg, motion: Motion, ankle: Array, contact: Array, length: float, share: Array) -> Array:
    """The ankle, lowered where a short leg with a long foot would fold right up. It had better brush the ground."""
    line = ankle - motion.positions[:, leg.hip]
    if (norm(line) > share * length).all():
        return ankle
    captured = norm(motion.positions[:, leg.ankle] - motion.positions[:, leg.hip])
    shortest = np.minimum(share * length, captured)
    below = np.sqrt(np.maximum(shortest**2 - np.abs(to_xy(line)) ** 2, 0))
    return ankle - Z * (np.clip(line[:, 2] + below, 0, DEEPEST_BRUSH * length) * ~contact)[:, None]


def _on_footholds(performance: Performance, feet: list[Foot]) -> Motion:
    """With the hips riding at the height that the planted feet give them."""
    motion = performance.motion
    held = np.flatnonzero(performance.contacts.any(axis=1))
    if not len(held):
        return motion
    rise = np.interp(np.arange(len(motion)), held, np.nanmean([foot.rise[held] for foot in feet], axis=0))
    rise = smooth(rise, FOOTHOLD_SMOOTHING * performance.fps)
    if swings := [swing for foot in feet for swing in foot.stairs]:
        climbing = hips_floor(performance, [foot.floor for foot in feet]) - performance.smooth_floor
        rise += (climbing - rise) * on_stairs(performance, swings)
    return motion.moved(Z * (rise * performance.freedom)[:, None])


def _dipped(performance: Performance, motion: Motion, feet: list[Foot], firms: list[Array]) -> Motion:
    """With the hips lowered where a planted leg would overreach."""
    body = performance.body
    needed = np.zeros(len(motion))
    for leg, foot, firm, down in zip(body.legs, feet, firms, performance.contacts.T, strict=True):
        own = _dip(leg, motion, foot, _longest(leg, motion)) - HOVER * body.scale * (1 - firm)
        needed[down] = np.maximum(needed, own)[down]
        if foot.stairs:
            climbing = _dip(leg, motion, foot, STAIR_REACH * _length(leg, motion))
            for swing in foot.stairs:
                needed[swing.frames] = np.maximum(needed, climbing)[swing.frames]
    needed, freedom = np.minimum(needed, DEEPEST_DIP * body.leg_length), performance.freedom
    dip = envelope(needed, DIP_SMOOTHING * performance.fps) * freedom
    least = np.minimum(faded(needed[:, None], freedom), DIP_BESIDE_KEPT * body.scale)
    return motion.moved(-Z * np.maximum(dip[:, None], least))


def _length(leg: Leg, motion: Motion) -> Array:
    hip, knee, ankle = (motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    return norm(knee - hip) + norm(ankle - knee)


def _longest(leg: Leg, motion: Motion) -> Array:
    """How far the ankle may be from the hip."""
    captured = norm(motion.positions[:, leg.ankle] - motion.positions[:, leg.hip])
    return np.maximum(captured, EASY_REACH * _length(leg, motion))


def _dip(leg: Leg, motion: Motion, foot: Foot, reach: Array) -> Array:
    """How far the hips must come down for the foot to be within `reach`."""
    hip = motion.positions[:, leg.hip]
    away = np.minimum(np.abs(to_xy(foot.ankle - hip)), WIDEST_REACH * reach)
    return np.maximum((hip - foot.ankle)[:, 2] - np.sqrt(reach**2 - away**2), 0)


def _firmness(contact: Array, fps: float) -> Array:
    """0 through a swing, rising to 1 as the foot takes weight and falling as it leaves."""
    firm = contact.astype(float)
    for first, last in runs(contact):
        ramp = smoothstep(np.arange(last - first) / min(LANDING_SECONDS * fps, (last - first) / 4))
        firm[first:last] = (ramp if first > 0 else 1) * (ramp[::-1] if last < len(firm) else 1)
    return firm


def _softened(leg: Leg, motion: Motion, goal: Array, firm: Array, fps: float) -> Array:
    """`goal`, raised or lowered where it is not firm, so that the knee departs from the capture gradually.

    A nearly straight knee moves centimetres for a millimetre of reach.
    """
    hip, knee, ankle = (motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    length, wanted = norm(knee - hip) + norm(ankle - knee), norm(goal - hip)
    captured, bend = (
        np.arccos(np.minimum(reach / length, 1))
        for reach in (norm(ankle - hip), np.minimum(wanted, _longest(leg, motion)))
    )
    gentle = length * np.cos(captured + smooth(bend - captured, 0.05 * fps))
    reach = np.minimum(gentle, wanted + 0.003 * length)
    steepness = np.maximum(unit(hip - goal)[:, 2], 0.6)
    return goal + Z * ((wanted - reach) / steepness * (1 - firm))[:, None]
