"""Keeps a swinging leg from folding right up, as a short one would to lift a long, hanging foot over the ground."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Y, distance_to_mask, dot, envelope, norm, smoothstep, to_xy, unit, wrap
from ...motion import quat
from ...motion.skeleton import Motion
from ..performance import Performance
from .clearance import SKIMMING, find_sole, measure_depth
from .foot import FootTrack

EASY_BEND = np.radians(140)  # that any knee may reach
ADDED_BEND = np.radians(12)  # that it may go past the capture's own
TIGHTEST_BEND = np.radians(155)  # but no further than this
# Shares of a leg's length.
SHORTEST_ON_STAIRS = 0.45  # about 125 degrees; an edge that is brushed shows less than toes in a level floor
DEEPEST_DROP = 0.3  # the most that a swinging foot is lowered
DEEPEST_PAW_DROP = 0.25
# Seconds.
DROP_SMOOTHING = 0.04
FLEX_SMOOTHING = 0.06
LEAVING_SECONDS = 0.1  # from a plant, in which the foot comes to be changed

PITCHES_TRIED = 16  # between a foot's own pitch and flat


def limit_knee_fold(
    performance: Performance, motion: Motion, foot: FootTrack, contact: Array, on_stairs: Array
) -> FootTrack:
    """The foot, lowered where its swing would fold the knee too far, with its toes drawn up to clear the ground.

    `motion` has the hips at their final height. As far as the foot is `on_stairs`, it is only lowered.
    """
    drop, fps = _measure_drop(performance, motion, foot, on_stairs) * ~contact, performance.fps
    if not drop.any():
        return foot
    if foot.leg.paw:
        return foot.raise_by(-drop)
    free = smoothstep(distance_to_mask(contact) / (LEAVING_SECONDS * fps)) * (1 - on_stairs) * performance.freedom
    drop = np.maximum(drop, envelope(drop, DROP_SMOOTHING * fps) * free)
    foot = foot.raise_by(-drop)
    rows, flex = np.flatnonzero(drop * free > 0), np.zeros(len(drop))
    flex[rows] = _find_least_flex(performance, foot[rows], drop[rows])
    return _flex_ankle(foot, np.minimum(envelope(flex, FLEX_SMOOTHING * fps) * free, _measure_hang(foot)))


def _measure_drop(performance: Performance, motion: Motion, foot: FootTrack, on_stairs: Array) -> Array:
    """The metres by which the ankle must come down on each frame, to be far enough from the hip."""
    hip, knee, own = performance.body.limb(foot.leg).locate(motion)
    thigh, shin, line = norm(knee - hip), norm(own - knee), foot.ankle - hip
    captured = np.arccos(np.clip(dot(unit(knee - hip), unit(own - knee)), -1, 1))
    # A paw has no toes to draw up, so it is lowered only where nothing else will do.
    bend = TIGHTEST_BEND if foot.leg.paw else np.clip(captured + ADDED_BEND, EASY_BEND, TIGHTEST_BEND)
    shortest = np.sqrt(thigh**2 + shin**2 + 2 * thigh * shin * np.cos(bend))
    shortest = np.minimum(shortest + (SHORTEST_ON_STAIRS * (thigh + shin) - shortest) * on_stairs, norm(own - hip))
    below = np.sqrt(np.maximum(shortest**2 - np.abs(to_xy(line)) ** 2, 0))
    deepest = DEEPEST_PAW_DROP if foot.leg.paw else DEEPEST_DROP
    return np.clip(line[:, 2] + below, 0, deepest * (thigh + shin)) * (norm(line) < shortest)


def _find_least_flex(performance: Performance, foot: FootTrack, drop: Array) -> Array:
    """The radians by which the toes must come up, to win back the clearance that the foot has lost by this `drop`.

    Any further flex is clear too. Toes that point backward would go deeper at first, so that is not a given.
    """
    flexes = np.linspace(0, 1, PITCHES_TRIED)[:, None] * _measure_hang(foot)
    tried = (_flex_ankle(foot, flex) for flex in flexes)
    depths = np.array([measure_depth(performance, each, find_sole(each), 0) for each in tried])
    excess = depths - np.maximum(depths[0] - drop, -SKIMMING * performance.body.scale)
    # The share of each step between two flexes that is still too deep, and the furthest that any such reaches.
    before, after = excess[:-1], np.minimum(excess[1:], 0)
    shares = np.divide(before, before - after, out=np.zeros_like(before), where=before > 0)
    return np.where(before > 0, flexes[:-1] + shares * np.diff(flexes, axis=0), 0).max(axis=0)


def _measure_hang(foot: FootTrack) -> Array:
    """The radians by which the toes could come up before the foot is flat, even from behind the heel."""
    return np.maximum(wrap(foot.pitch - np.pi / 2) + np.pi / 2, 0)


def _flex_ankle(foot: FootTrack, angle: Array) -> FootTrack:
    """The foot, turned toes up about its ankle by these radians."""
    turn = quat.about(quat.rotate(foot.rotation, Y), -angle)
    return replace(foot, rotation=quat.multiply(turn, foot.rotation), toe=quat.multiply(turn, foot.toe))
