"""Checks where the character goes and when: its path, its stops and marks, and what no cue asked for."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..arrays import Array, derivative, runs, to_xy, wrap
from ..body.speeds import UNDER_WAY
from ..clips.frames import RATE
from ..clips.labels import BANNED, IDLE, JUMP
from ..clips.motion_classes import FORWARD
from ..request.cues import GaitForFrames
from ..request.paired import PerformRole
from ..request.seats import Sit
from ..request.shot import Shot
from ..request.spans import Face
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from .evidence import Evidence, Fault

# Metres, for a body of adult size. Of a pair, the first is a blemish and the second is gross.
ASTRAY = (0.5, 1.5)
OFF_THE_MARK = (0.15, 1.0)
ON_THE_SPOT = 0.25  # within which a waiting character has arrived
STANDING = 0.1  # a second
LEVEL = 0.05  # likewise, by which the floor may rise
# Seconds.
WAIT_SLACK = 0.15
UNASKED_STAND = 1.5
STOPPING = 3.5  # that coming to rest and setting off may add to a wait
SETTING_OFF = 1.0  # after a mark or kept frames
TURNING = 5.0  # and turning there and back
ASKEW = 0.7  # for which a character may face away from its travel
FACING_LEAD = 1.8  # before Keep Facing, in which it changes step
LETTING_GO = 1.2  # and after it
AT_DOOR = 0.9  # before and after the steps at a door, which begin and end in those of the walk
CHANGING = 1.5  # after a cue, in which a change of gait or speed is over
STEADY = 2.0  # that show a gait or a speed

OFF_THE_FACING = np.radians(25)
OFF_THE_SPEED = 0.25  # as a share
TURNS = np.radians(25)  # a second
FACING_AWAY = np.radians(70)


def find_straying(take: Evidence) -> Iterator[Fault]:
    if take.schedule is not None:
        wanted, way = take.schedule, "its route"
    elif take.shot:
        wanted, way = to_xy(take.shot.path.at(take.distance)), take.shot.path.name
    else:
        return
    is_free = take.at_seat | take.near(take.at_door, AT_DOOR) | take.is_posed | ~take.is_new
    is_free |= _find_performed_frames(take)
    apart = np.abs(to_xy(take.hips) - wanted) * ~is_free
    blemish, gross = np.array(ASTRAY) * take.body.scale
    if apart.max() > blemish:
        cause = f"the character is {100 * apart.max():.0f} cm from {way}"
        yield take.fault(apart.argmax(), "astray", cause, apart.max() > gross and take.shot is not None)


def find_broken_stops(take: Evidence, shot: Shot) -> Iterator[Fault]:
    """Marks that are missed, waits that are cut short, and turns that are not made."""
    departures = [cue.seating.departure for cue in take.cues_of(Sit) if cue.seating]  # which only time a rise
    for waypoint in take.waypoints:
        there = take.at(waypoint.at)
        if (take.at_seat | take.at_door)[there].any() or waypoint in departures or not take.is_new[there].any():
            continue
        apart = np.abs(to_xy(take.hips - shot.path.at(waypoint.at))) / take.body.scale
        row = -1 if waypoint.frame is None else waypoint.frame - take.frame_start
        if 0 <= row < len(take) and not (waypoint.clip or take.is_posed[row]) and apart[row] > OFF_THE_MARK[0]:
            cause = f"the character is {100 * apart[row] * take.body.scale:.0f} cm from the {waypoint}, due now"
            yield take.fault(row, "mark", cause, apart[row] > OFF_THE_MARK[1])
        stays = (apart < ON_THE_SPOT) & (np.abs(take.velocity) < UNDER_WAY * take.body.scale)
        stays = (stays | (there & take.is_posed)) & take.near(there, STOPPING + (waypoint.wait or 0))
        if (lacking := (waypoint.wait or 0) - stays.sum() / take.fps) > WAIT_SLACK and not waypoint.clip:
            yield take.fault(there.argmax(), "wait", f"the wait of the {waypoint} is {lacking:.1f} s short")
        is_overruled = (take.find_frames_under(Face) | take.is_posed)[there].any()
        if waypoint.facing is not None and stays.any() and not is_overruled:
            off = np.abs(wrap(take.heading[stays] - waypoint.facing)).min()
            if off > OFF_THE_FACING:
                cause = f"the character faces {np.degrees(off):.0f} degrees away from what the {waypoint} asks"
                yield take.fault(there.argmax(), "facing", cause)


def find_wrong_paces(take: Evidence, shot: Shot) -> Iterator[Fault]:
    """Steady travel in another gait or at another speed than is asked. Stairs and marks have their way over speed."""
    library, waypoints = take.library, in_order(take.waypoints, shot.path)
    is_busy = take.any_of(take.at(waypoint.at) for waypoint in waypoints) | ~take.is_new | _find_performed_frames(take)
    is_busy |= take.find_frames_under(Face) | take.is_prompted | take.is_posed | bool(take.cues_of(GaitForFrames))
    is_uneven = np.abs(derivative(take.floor, take.fps)) > LEVEL * take.body.scale
    label, speed = shot.label, shot.speed
    for n, (waypoint, following) in enumerate(pairwise(waypoints)):
        is_changed = waypoint.label is not None and library.label(waypoint.label) != library.label(label or "idle")
        label, speed = waypoint.label or label, waypoint.speed or (None if is_changed else speed)
        steady = (take.distance > waypoint.at) & (take.distance < following.at) & ~take.near(is_busy, CHANGING)
        if steady.sum() < STEADY * take.fps:
            continue
        played = library.motion_classes[np.bincount(take.label[steady]).argmax()]
        if label and played.gait not in ("idle", library.motion_classes[library.label(label)].gait):
            yield take.fault(steady.argmax(), "pace", f"the gait is {played.name!r}, and not {label!r}")
        is_timed = any(later.frame is not None for later in waypoints[n + 1 :]) or shot.locks or shot.pushes
        actual = np.median(np.abs(take.velocity[steady]))
        if speed and not (is_timed or is_uneven[steady].any()) and abs(actual / speed - 1) > OFF_THE_SPEED:
            yield take.fault(steady.argmax(), "pace", f"the speed is {actual:.1f} m/s, and not {speed:g}")


def find_unasked_stands(take: Evidence, shot: Shot) -> Iterator[Fault]:
    """Stands that are longer than any cue asks. Time to spare before a mark or kept frames is spent standing."""
    waypoints = take.waypoints
    due = [waypoint.frame for waypoint in waypoints if waypoint.frame is not None]
    due += [cue.frame_end for cue in take.cues_of(GaitForFrames)] + take.frame[~take.is_new][-1:].tolist()
    stands = np.abs(take.velocity) < STANDING * take.body.scale
    stands &= np.abs(derivative(take.heading, take.fps)) < TURNS
    stands &= take.frame > max(due, default=-np.inf) + SETTING_OFF * take.fps
    for span in take.lasting(stands & ~take.at_seat & ~take.is_prompted, UNASKED_STAND):
        start, end = take.distance[span][[0, -1]] + np.array([-1, 1]) * ASTRAY[0] * take.body.scale
        asked = sum(_limit_standing_time(take, waypoint) for waypoint in waypoints if start <= waypoint.at <= end)
        if (seconds := (span.stop - span.start) / take.fps) > asked + UNASKED_STAND:
            cause = f"the character stands about for {seconds - asked:.1f} s that no cue asks for"
            yield take.fault(span.start, "stand", cause)


def find_unasked_turns(take: Evidence, shot: Shot) -> Iterator[Fault]:
    """Travelling sideways or backward, or turning on the spot, where no cue asks for it."""
    library, waypoints = take.library, take.waypoints
    labels = [shot.label, *(waypoint.label for waypoint in waypoints), *(c.label for c in take.cues_of(GaitForFrames))]
    asked = [library.motion_classes[library.label(label)] for label in labels if label]
    captured = [library.motion_classes[label] for label in library.captured_labels if label != IDLE]
    is_plain = all(each.direction == FORWARD and each.gait in ("idle", "walk", "run", "crouch") for each in asked)
    if not (is_plain and any(each.direction == FORWARD for each in captured)):
        return
    here, reach = shot.path.at(take.distance), ON_THE_SPOT * take.body.scale
    ways = shot.path.at(take.distance + reach) - here, here - shot.path.at(take.distance - reach)
    ahead, behind = (np.angle(to_xy(way)) for way in ways)
    off_each = np.abs(wrap(take.heading - np.array([ahead, behind])))
    # At a corner, any heading between the two ways is on the way from one to the other.
    off = np.minimum(off_each.min(axis=0), (off_each.sum(axis=0) - np.abs(wrap(ahead - behind))) / 2)
    is_free = _find_facing_frames(take, off)
    for waypoint in waypoints:  # it turns at a stop with a facing, and back at one that Keep Facing leads to
        if waypoint.facing is not None or (waypoint.stops and is_free[take.at(waypoint.at)].any()):
            is_free |= take.near(take.at(waypoint.at), FACING_LEAD)
        elif waypoint.clip and is_free[arrival := take.at(waypoint.at).argmax()]:  # and before a clip, but not in it
            is_free |= take.near(take.frame == take.frame[arrival], FACING_LEAD + LETTING_GO)
    is_free |= take.is_posed | take.is_prompted | _find_performed_frames(take) | take.near(~take.is_new, FACING_LEAD)
    is_free |= take.near(take.at_door, AT_DOOR)
    for span in take.lasting((off > FACING_AWAY) & ~is_free, ASKEW):
        cause = f"the character faces {np.degrees(off[span].max()):.0f} degrees away from its way, with no cue for that"
        yield take.fault(span.start, "turn", cause)


def _find_facing_frames(take: Evidence, off: Array) -> Array:
    """The frames of Keep Facing, and those beside it. After it the body may turn back to its way, and not on round."""
    faces = take.find_frames_under(Face, seconds=0)
    keeps = faces.copy()
    for first, last in runs(faces):
        after = slice(last, last + round(LETTING_GO * take.fps))
        keeps[max(first - round(FACING_LEAD * take.fps), 0) : first] = True
        keeps[after] |= off[after] < off[last - 1] + OFF_THE_FACING
    return keeps


def _find_performed_frames(take: Evidence) -> Array:
    """The frames that may be those of a performed clip, which goes and turns as it likes."""
    performs = np.zeros(len(take), bool)
    for waypoint in take.waypoints:
        if waypoint.clip:
            clip = take.library.clip(waypoint.clip)
            travel = np.abs(take.library.frames.step[clip]).sum() * take.body.scale / take.library.body.scale
            turns = np.ptp(take.library.track[1][clip]) > OFF_THE_FACING
            if travel > ON_THE_SPOT * take.body.scale or turns:
                performs |= np.abs(take.distance - waypoint.at) <= travel + SAME_PLACE
    for cue in take.cues_of(PerformRole):  # whose own track is measured instead
        performs |= take.near((take.frame >= cue.frames[0]) & (take.frame <= cue.frames[1]), SETTING_OFF)
    return performs | np.isin(take.label, (JUMP, BANNED))


def _limit_standing_time(take: Evidence, waypoint: Waypoint) -> float:
    """The most seconds for which a waypoint may keep the character standing."""
    if not (waypoint.stops or waypoint.clip):
        return 0.0
    clip = take.library.clip(waypoint.clip) if waypoint.clip else slice(0, 0)
    turning = 0 if waypoint.facing is None else TURNING
    moved = len(waypoint.move.frames) if waypoint.move and waypoint.move.track else 0
    return STOPPING + (waypoint.wait or 0) + turning + (clip.stop - clip.start + moved) / RATE
