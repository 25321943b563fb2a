"""Measures whether a body that stands still on two legs has its weight over its feet."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Z, derivative, norm, to_xy
from ..body.body import Body
from ..body.centre import find_centre_of_mass
from ..clips.labels import IDLE, WALK
from ..motion import quat
from ..motion.skeleton import Motion
from ..path.penetration import measure_set_penetration
from ..request.poses import Pose
from .evidence import Evidence, Fault

# Metres, for a body of adult size.
OFF_BALANCE = 0.09  # from the centre of mass to the polygon of the soles' centre lines; half a foot's width is in it
MARGIN = 0.02  # beyond the furthest lean of the idle clips
AT_REST = 0.1  # a second, of the hips and of each ankle
UNDER_HIPS = 0.2  # within which the floor or a seat bears the hips, or a knee
IN_THE_POSE = 0.05  # by which the legs differ from a key pose's while it is held

UPRIGHT = 0.6  # of their standing height: lower hips may rest on a knee, a hand or the floor
SEATED = 0.8  # likewise, under which they may be on a seat
REST_SECONDS = 0.5
DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)


def measure_overhang(body: Body, motion: Motion) -> Array:
    """Per frame: how far the centre of mass is outside the support polygon, in metres; negative if it is inside."""
    positions, ankles = motion.positions, [leg.ankle for leg in body.legs]
    centre = find_centre_of_mass(body, positions)
    ends = np.array([[leg.heel, leg.tip] for leg in body.legs])
    support = positions[:, ankles, None] + quat.rotate(motion.rotations[:, ankles, None], ends)
    beyond = (to_xy(centre[:, None, None] - support)[..., None] * DIRECTIONS).real
    return beyond.min(axis=(1, 2)).max(axis=1)


def find_imbalances(take: Evidence) -> Iterator[Fault]:
    """Stands that could not be held. A key pose is the artist's, and so is a lean that the library's stands have."""
    body, library = take.body, take.library
    if body.legs[0].paw or body.crouches or take.is_authored:
        return
    ankles = take.motion.positions[:, [leg.ankle for leg in body.legs]]
    speeds = np.maximum(np.abs(take.velocity), norm(derivative(ankles, take.fps)).max(axis=1))
    stands = (speeds < AT_REST * body.scale) & np.isin(take.label, (IDLE, WALK)) & ~(take.at_seat | take.is_prompted)
    stands &= take.hips[:, 2] - take.floor > UPRIGHT * body.hip_height
    overhang = np.zeros(len(take))
    overhang[stands] = measure_overhang(body, take.motion[stands]) / body.scale
    if overhang.max() <= OFF_BALANCE:
        return
    idle = library.frames[
        (library.frames.label == IDLE) & (library.frames.hips[:, 2] > UPRIGHT * library.body.hip_height)
    ]
    captured = measure_overhang(library.body, library.body.pose(idle.rotations, idle.hips)) / library.body.scale
    is_off = (overhang > max(OFF_BALANCE, captured.max(initial=0) + MARGIN)) & ~_holds_a_key_pose(take)
    for span in take.lasting(is_off, REST_SECONDS):
        cause = f"the character stands with its weight {100 * body.scale * overhang[span].max():.0f} cm off its feet"
        yield take.fault(span.start, "balance", cause)


def find_seatless_idles(take: Evidence) -> Iterator[Fault]:
    """Waits in a chosen idle that sits, with neither the floor nor anything of the set to sit on."""
    body = take.body
    for wait in (each for each in take.waypoints if each.idle and each.wait and not body.legs[0].paw):
        there = np.flatnonzero(take.at(wait.at))
        row = there[[len(there) // 2]]
        hips, knees = take.hips[row], take.motion.positions[row][:, [leg.knee for leg in body.legs]]
        height, lowest = hips[0, 2] - take.floor[row[0]], min(hips[0, 2], knees[..., 2].min()) - take.floor[row[0]]
        if height > SEATED * body.hip_height or lowest < UNDER_HIPS * body.scale:
            continue
        line = hips[:, None], hips[:, None] - Z * UNDER_HIPS * body.scale
        is_borne = measure_set_penetration(take.ground.scenery, *line, take.frame[row], body.scale).depth.any()
        if not is_borne and measure_overhang(body, take.motion[row])[0] > OFF_BALANCE * body.scale:
            yield take.fault(row[0], "balance", f"the idle {wait.idle!r} sits on nothing, where a Sit takes a seat")


def _holds_a_key_pose(take: Evidence) -> Array:
    """Per frame: whether the legs are as in a key pose of that place, by the distances between their joints."""
    joints = [joint for leg in take.body.legs for joint in (leg.hip, leg.knee, leg.ankle)]
    holds = np.zeros(len(take), bool)
    for cue in take.cues_of(Pose):
        if cue.key_pose:
            there = take.at(cue.at)
            holds[there] |= take.measure_pose_error(cue.key_pose.motion, joints, there) < IN_THE_POSE * take.body.scale
    return holds
