"""The passes that put the character on the ground, and plant its feet there."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, norm, runs, smooth, smoothstep, to_xy, unit
from ...body import ik
from ...body.body import Leg
from ...motion.skeleton import Motion
from ..kept import faded
from ..performance import Performance
from .climb import hips_floor, on_stairs, swivel_over_toes
from .foot import Foot, place_foot

STAIR_REACH = 0.988  # of its length, past which no leg is stretched on stairs, however straight the capture has it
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
PIN_SMOOTHING = 0.06


def rise_to_floor(performance: Performance) -> Performance:
    return replace(performance, motion=performance.motion.moved(Z * performance.smooth_floor[:, None]))


def plant_feet(performance: Performance) -> Performance:
    body, contacts, fps = performance.body, performance.contacts, performance.fps
    feet = [place_foot(performance, leg, contact) for leg, contact in zip(body.legs, contacts.T, strict=True)]
    at_kept_pose = 1 - smoothstep(performance.freedom / KEPT_KNEES)
    firms = [np.maximum(_firmness(contact, fps), at_kept_pose) for contact in contacts.T]
    motion = _dipped(performance, _on_footholds(performance, feet), feet, firms)
    targets = []
    for leg, foot, firm, down in zip(body.legs, feet, firms, contacts.T, strict=True):
        ankle, swivel = _softened(leg, motion, foot.ankle, firm, fps), -KNEE_FOLLOWS * foot.swivel
        shortest = np.full(len(motion), SHORTEST_REACH)
        if foot.stairs:
            ankle, swivel = _on_stairs(performance, leg, motion, foot, ankle, swivel)
            shortest += (SHORTEST_ON_STAIRS - SHORTEST_REACH) * on_stairs(performance, foot.stairs)
        ankle = _unfolded(leg, motion, ankle, down, float(_length(leg, motion[:1])[0]), shortest)
        targets.append(ik.FootTarget(ankle, foot.rotation, foot.toe, swivel))
    return replace(performance, motion=ik.solve_legs(body, motion, targets))


def pin_feet(performance: Performance) -> Performance:
    """Holds the ball of each planted foot where it is on average, at whatever height that is."""
    body, motion = performance.body, performance.motion
    frames, soles = np.arange(len(motion)), body.soles(motion)
    feet: list[ik.FootTarget | None] = [None] * len(body.legs)
    for n, leg in enumerate(body.legs):
        balls, down = soles[:, n, 1], performance.contacts[:, n]
        if not down.any():
            continue
        shifts = np.concatenate([balls[first:last].mean(axis=0) - balls[first:last] for first, last in runs(down)])
        carried = np.stack([np.interp(frames, frames[down], axis) for axis in shifts.T], axis=1)
        carried = smooth(carried, PIN_SMOOTHING * performance.fps)
        carried[down] = shifts
        feet[n] = ik.FootTarget(motion.positions[:, leg.ankle] + carried * performance.freedom[:, None])
    return replace(performance, motion=ik.solve_legs(body, motion, feet))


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
    targets, freedom = [ik.FootTarget(foot.ankle) for foot in feet], performance.freedom
    drops = ik.measure_drops(body, motion, targets, ik.measure_reach(body, motion), WIDEST_REACH)
    drops = (drops - HOVER * body.scale * (1 - np.transpose(firms))) * performance.contacts
    if any(foot.stairs for foot in feet):
        climbing = ik.measure_drops(body, motion, targets, STAIR_REACH * ik.measure_legs(body, motion)[1], WIDEST_REACH)
        for n, foot in enumerate(feet):
            for swing in foot.stairs:
                drops[swing.frames, n] = np.maximum(drops, climbing)[swing.frames, n]
    drops = np.clip(drops, 0, DEEPEST_DIP * body.leg_length)
    least = np.minimum(faded(drops.max(axis=1, keepdims=True), freedom)[:, 0], DIP_BESIDE_KEPT * body.scale)
    return ik.lower_pelvis(motion, drops, ik.DIP_SMOOTHING * performance.fps, freedom, least)


def _length(leg: Leg, motion: Motion) -> Array:
    hip, knee, ankle = (motion.positions[:, joint] for joint in (leg.hip, leg.knee, leg.ankle))
    return norm(knee - hip) + norm(ankle - knee)


def _longest(leg: Leg, motion: Motion) -> Array:
    """How far the ankle may be from the hip."""
    captured = norm(motion.positions[:, leg.ankle] - motion.positions[:, leg.hip])
    return np.maximum(captured, ik.EASY_REACH * _length(leg, motion))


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
