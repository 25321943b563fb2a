"""The passes that put the character on the ground, and plant its feet there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Z, ease_around, norm, smooth, smoothstep, unit, wrap
from ...body import ik
from ...motion import quat
from ...motion.skeleton import Motion
from ...path.ground import make_level_ground
from ..kept import fade_at_kept_poses
from ..performance import FLOOR_SMOOTHING, Performance
from . import stairs
from .clearance import clear_captured_swings, clear_made_swings
from .edits import Edit, find_footholds, find_stands_on_treads, stand_on_one_tread, step_where_dragged
from .foot import FootTrack, read_foot, warp_stride
from .foot_lock import bend_toes, lock_foot, make_roll, steady_pitch
from .footsteps import FREEING_SECONDS, Footstep, find_footsteps, in_order, mark_contact, of_leg
from .knee_fold import limit_knee_fold
from .underside import keep_underside_up, measure_sinking

# Shares of a leg's length.
STAIR_REACH = 0.988  # past which no leg is stretched on stairs, however straight the capture has it
DEEPEST_DIP = 0.3
# Metres, for a body of adult size.
HOVER = 0.008  # that a foot may still be above the ground as it lands, to spare the hips a dip
DIP_BESIDE_KEPT = 0.012  # that they may dip at once beside a kept pose, or a knee would snap straight
NO_GROUND = -1000.0  # metres: a floor that no foot comes near
# Seconds.
STEP_SECONDS = 0.3  # into a stand or out of it
LANDING_SECONDS = 0.12
FOOTHOLD_SMOOTHING = 0.25  # of the hips' height
KNEE_SMOOTHING = 0.05

KEPT_KNEES = 0.3  # of `freedom`, under which a knee is no longer softened
KNEE_FOLLOWS = 0.5  # the share of a foot's swivel that its knee turns too


class Planting(NamedTuple):
    """How one kind of motion is planted."""

    edits: Sequence[Edit]
    clearance: float = 0.0  # metres under a sole for as long as it travels, if its swings cannot be trusted
    on_ground: bool = True


CAPTURED = Planting((stand_on_one_tread, find_footholds))
GENERATED = Planting((step_where_dragged, find_footholds), clearance=0.018)
AT_OWN_HEIGHTS = Planting((), on_ground=False)  # a climb over ground that is not known


class _PlantedFoot(NamedTuple):
    track: FootTrack
    contact: Array
    firmness: Array  # 0 through a swing, and 1 while the foot bears weight or a pose is kept
    swivel: Array  # radians by which it is turned from where the leg had it
    rise: Array  # metres above where the leg had it
    stair_swings: list[stairs.StairSwing]


def rise_to_floor(performance: Performance) -> Performance:
    return replace(performance, motion=performance.motion.translate(Z * performance.smooth_floor[:, None]))


def plant_feet(performance: Performance, planting: Planting = CAPTURED) -> Performance:
    """Reads footsteps from the contacts, edits them, locks the feet to them, and fits the pelvis and the legs."""
    given = performance
    if not planting.on_ground:
        performance = replace(performance, ground=make_level_ground(NO_GROUND))
    body, tracks = performance.body, _warp_strides(performance)
    steps = in_order(step for n, track in enumerate(tracks) for step in find_footsteps(performance, track, n))
    for edit in planting.edits:
        steps = edit(performance, tracks, steps)
    feet = [_track_foot(performance, n, track, of_leg(steps, n), planting) for n, track in enumerate(tracks)]
    performance = replace(performance, contacts=np.stack([foot.contact for foot in feet], axis=1))
    motion = _lower_pelvis(performance, _ride_on_footsteps(performance, feet, steps), feet)
    targets = [_aim_leg(performance, motion, foot) for foot in feet]
    return replace(given, motion=ik.solve_legs(body, motion, targets), contacts=performance.contacts)


def _warp_strides(performance: Performance) -> list[FootTrack]:
    """Each foot, with its strides at their wanted length. A wait, or a stand on stairs, keeps its own width."""
    fps, stands, feet = performance.fps, np.zeros(len(performance.motion), bool), []
    for rows, _ in find_stands_on_treads(performance):
        stands[rows] = True
    stands |= performance.waiting
    stride = performance.stride + (1 - performance.stride) * ease_around(stands, STEP_SECONDS * fps)
    for leg in performance.body.legs:
        foot = read_foot(performance, leg)
        floor = smooth(foot.floor, FLOOR_SMOOTHING * fps, keep_slope=True)
        feet.append(replace(foot, ankle=warp_stride(leg, performance.motion, foot.travel, stride, floor)))
    return feet


def _track_foot(
    performance: Performance, number: int, foot: FootTrack, steps: list[Footstep], planting: Planting
) -> _PlantedFoot:
    """One leg's foot on its footsteps: held while it is down, and clear of the ground while it swings."""
    fps, count, given = performance.fps, len(performance.motion), performance.motion.positions[:, foot.leg.ankle]
    contact, freedom = mark_contact(steps, count), _free_from_kept_poses(performance, steps)
    pitch, swings = steady_pitch(performance, foot), stairs.find_stair_swings(performance, steps)
    if swings:
        pitch = stairs.pitch_on_stairs(performance, swings, steps, np.where(contact, pitch, foot.pitch))
    locked = lock_foot(foot, steps, make_roll(performance, foot, steps, pitch, planting.on_ground), fps)
    locked = stairs.swing_over_treads(performance, locked, swings, pitch)

    turn = fade_at_kept_poses(quat.to_vector(quat.delta(foot.rotation, locked.rotation)), freedom)
    shift = fade_at_kept_poses(locked.ankle - given, freedom)
    track = replace(foot, ankle=given + shift, rotation=quat.multiply(quat.from_vector(turn), foot.rotation))
    if foot.leg.toe is None:
        track = replace(track, toe=track.rotation)
    elif not foot.leg.paw:
        track = replace(track, toe=quat.slerp(foot.toe, bend_toes(track, steps, fps), performance.freedom))
    swivel = wrap(track.yaw - foot.yaw)

    if planting.clearance:
        depth = measure_sinking(performance, track)
        sunk = depth - fade_at_kept_poses(depth, performance.freedom)  # as deep as the artist's poses have it
        fixed = contact | (performance.freedom == 0)
        lift = clear_made_swings(performance, track, fixed, performance.contacts[:, number], planting.clearance, sunk)
    else:
        lift = clear_captured_swings(performance, track, contact) * freedom
    track = keep_underside_up(performance, track.raise_by(lift), steps)
    return _PlantedFoot(track, contact, _measure_firmness(performance, steps), swivel, shift[:, 2], swings)


def _free_from_kept_poses(performance: Performance, steps: list[Footstep]) -> Array:
    """A foot's own `freedom`, which is full by its nearest other step. That would otherwise sink or slide."""
    freedom, least = performance.freedom, FREEING_SECONDS * performance.fps
    rows, own = np.arange(len(freedom)), np.ones(len(freedom))
    if freedom[0] == 0:
        lands = min((step.land for step in steps if step.land > 0), default=np.inf)
        own *= smoothstep(rows / max(lands, least))
    if freedom[-1] == 0:
        lifted = min((rows[-1] - step.lift for step in steps if step.lift < rows[-1]), default=np.inf)
        own *= smoothstep(rows[::-1] / max(lifted, least))
    return np.maximum(freedom, own)


def _measure_firmness(performance: Performance, steps: list[Footstep]) -> Array:
    """0 through a swing, rising to 1 as the foot takes weight and falling as it leaves. It is 1 on a kept pose too."""
    firm = np.zeros(len(performance.motion))
    for step in steps:
        length = step.lift + 1 - step.land
        ramp = smoothstep(np.arange(length) / min(LANDING_SECONDS * performance.fps, length / 4))
        firm[step.rows] = (ramp if step.land > 0 else 1) * (ramp[::-1] if step.lift < len(firm) - 1 else 1)
    return np.maximum(firm, 1 - smoothstep(performance.freedom / KEPT_KNEES))


def _ride_on_footsteps(performance: Performance, feet: list[_PlantedFoot], steps: list[Footstep]) -> Motion:
    """The motion, with its hips at the height that the planted feet give them."""
    motion, contacts = performance.motion, performance.contacts
    if not steps:
        return motion
    held = np.flatnonzero(contacts.any(axis=1))
    rises = np.transpose([foot.rise for foot in feet])[held].mean(axis=1, where=contacts[held])
    rise = smooth(np.interp(np.arange(len(motion)), held, rises), FOOTHOLD_SMOOTHING * performance.fps)
    if swings := [swing for foot in feet for swing in foot.stair_swings]:
        climbing = stairs.find_floor_of_hips(performance, steps) - performance.smooth_floor
        rise += (climbing - rise) * stairs.weigh_stairs(performance, swings)
    return motion.translate(Z * (rise * performance.freedom)[:, None])


def _lower_pelvis(performance: Performance, motion: Motion, feet: list[_PlantedFoot]) -> Motion:
    """The motion, with its hips lowered where a planted leg would overreach, or on stairs any leg."""
    body, freedom, targets = performance.body, performance.freedom, [foot.track.as_target() for foot in feet]
    drops = ik.measure_drops(body, motion, targets, ik.measure_reach(body, motion), ik.WIDEST_REACH)
    drops = (drops - HOVER * body.scale * (1 - np.transpose([foot.firmness for foot in feet]))) * performance.contacts
    if any(foot.stair_swings for foot in feet):
        reach = STAIR_REACH * ik.measure_legs(body, motion)[1]
        climbing = np.maximum(drops, ik.measure_drops(body, motion, targets, reach, ik.WIDEST_REACH))
        for n, foot in enumerate(feet):
            for swing in foot.stair_swings:
                drops[swing.rows, n] = climbing[swing.rows, n]
    drops = np.clip(drops, 0, DEEPEST_DIP * body.leg_length)
    least = np.minimum(fade_at_kept_poses(drops.max(axis=1), freedom), DIP_BESIDE_KEPT * body.scale)
    return ik.lower_pelvis(motion, drops, ik.DIP_SMOOTHING * performance.fps, freedom, least)


def _aim_leg(performance: Performance, motion: Motion, foot: _PlantedFoot) -> ik.FootTarget:
    """The foot's track, eased where it would snap the knee straight or fold it right up, and the knee's swivel."""
    track, leg, fps = foot.track, foot.track.leg, performance.fps
    hip, knee, own = performance.body.limb(leg).locate(motion)
    captured, length = norm(own - hip), norm(knee - hip) + norm(own - knee)
    rise = _soften_knee(track.ankle - hip, captured, length, fps) * (1 - foot.firmness)
    swivel, weight = -KNEE_FOLLOWS * foot.swivel, np.zeros(len(motion))
    if foot.stair_swings:  # there the leg owes nothing to the captured knee
        ramp, weight = round(LANDING_SECONDS * fps), stairs.weigh_stairs(performance, foot.stair_swings)
        for swing in foot.stair_swings:
            rise[max(swing.lift - ramp, 0) : swing.land + ramp + 1] = 0
        over_toes = stairs.swivel_over_toes(performance.body, motion, track.raise_by(rise))
        swivel = swivel + (over_toes - swivel) * weight * performance.freedom
    return limit_knee_fold(performance, motion, track.raise_by(rise), foot.contact, weight).as_target(swivel)


def _soften_knee(line: Array, captured: Array, length: Array, fps: float) -> Array:
    """How far to raise a foot at `line` from its hip, for the knee to depart from its captured bend gradually.

    A nearly straight knee moves centimetres for a millimetre of reach.
    """
    wanted = norm(line)
    own, bend = (
        np.arccos(np.minimum(reach / length, 1))
        for reach in (captured, np.minimum(wanted, np.maximum(captured, ik.EASY_REACH * length)))
    )
    reach = np.minimum(length * np.cos(own + smooth(bend - own, KNEE_SMOOTHING * fps)), wanted + 0.003 * length)
    return (wanted - reach) / np.maximum(-unit(line)[:, 2], 0.6)
