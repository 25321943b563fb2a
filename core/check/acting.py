"""Measures what each acting cue promises: palm and eyes on their targets, a pose or a clip shown."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array, X, dot, norm, smooth, to_xy, to_xyz, unit, wrap
from ..body import stance
from ..body.hands import find_hands
from ..motion import quat
from ..request.acting import AimedCue, Carry, HandCue, Layer, Look, Reach, name_of, target_name
from ..request.cues import PerformClip
from ..request.poses import Pose
from ..request.seats import Sit
from ..request.spans import Face, SpanCue
from ..request.waypoints import SAME_PLACE
from .evidence import ON_THE_SEAT, SWAY_SECONDS, Evidence, Fault
from .stick_figure import StickFigure, has_free_arms

# Metres, for a body of adult size. Of a pair, the first is a blemish and the second is gross.
OFF_TARGET = (0.05, 0.25)
OFF_THE_POSE = 0.2
# Seconds.
SETTLING = 1.0  # after sitting down or leaving kept frames, in which another cue eases in
SEAT_SLACK = 0.2
SHORTEST_LAYER = 1.5  # that shows one
LOST = 1.5  # for which a gaze or a facing may be off its target

IN_VIEW = np.radians(70)  # from straight ahead
GAZE_OFF = np.radians(25)
FACING_OFF = np.radians(50)
# Degrees by which a take may lie outside what a clip has. Such angles mean the same on any body.
ELBOW_OFF = 35
TRUNK_OFF = 25
GESTURE = 45  # through which a hand goes, from where it is a gesture

SHOWN = 0.3  # the least share of a gesture that shows it


def find_missed_targets(take: Evidence) -> Iterator[Fault]:
    """Finds a hand that is off its place in a cue's span, or off the thing that it is to pick up."""
    cues: list[Carry | HandCue] = [*take.cues_of(Carry), *take.cues_of(HandCue)]
    for n, cue in enumerate(cues):
        hand = find_hands(take.body)[cue.hand]
        rows = _find_due_rows(take, cue, [later for later in cues[n + 1 :] if later.hand == cue.hand])
        if isinstance(cue, Carry):
            first = take.covered_by(cue).argmax()
            begins = take.at(cue.along[0]) if cue.along else np.arange(len(take)) == first
            is_moved = any(other is not cue and other.target == cue.target for other in take.cues_of(AimedCue))
            is_judged = (
                first > 0 and not (is_moved or cue.in_hand or cue.taken) and np.isin(np.flatnonzero(begins), rows).all()
            )
            rows = rows[begins[rows] & is_judged]
            touching = cue.grasp(hand)
        else:
            touching = hand.fingertip if cue.pose == "point" and not _is_full(take, cue, rows) else hand.palm
        if not len(rows):
            continue
        motion, frame = take.motion[rows], take.frame[rows]
        places = motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], touching)
        if isinstance(cue, Carry):
            assert cue.aim
            wanted = cue.aim.at(frame, places)
        else:
            wanted = cue.places(take.body, motion, frame, places)
        apart = _keep_due_misses(take, cue, rows, norm(wanted - places))
        blemish, gross = np.array(OFF_TARGET) * take.body.scale
        if apart.max() > blemish:
            cause = f"the hand is {100 * apart.max():.0f} cm from {target_name(cue)}"
            yield take.fault(rows[apart.argmax()], "reach", cause, apart.max() > gross)


def find_jumping_props(take: Evidence) -> Iterator[Fault]:
    """Finds a thing that lay elsewhere before the take, and is in hand as that begins."""
    for cue in take.cues_of(Carry):
        if cue.is_seen_before and cue.aim and cue.is_held_from_start(take.covered_by(cue)):
            hand, rows = find_hands(take.body)[cue.hand], np.flatnonzero(take.is_new)[:1]
            motion = take.motion[rows]
            held = motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], cue.grasp(hand))
            jump = norm(cue.aim.at(take.frame[rows], held) - held).max(initial=0)
            if jump > OFF_TARGET[0] * take.body.scale:
                yield take.fault(rows[0], "reach", f"{target_name(cue)} jumps {100 * jump:.0f} cm into the hand")


def find_unheld_props(take: Evidence) -> Iterator[Fault]:
    """Finds a thing of the set that a hand is to move, and that moves without it."""
    for move in take.prop_moves:
        for hold in move.holds:
            hand = find_hands(take.body)[hold.side]
            rows = np.flatnonzero((take.frame >= hold.frames[0]) & (take.frame <= hold.frames[1]) & ~take.is_posed)
            motion = take.motion[rows]
            palms = motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], hand.palm)
            apart = norm(move.carry(hold.sample(take.frame[rows])[0], take.frame[rows]) - palms)
            if apart.max(initial=0) > OFF_TARGET[0] * take.body.scale:
                cause = f"the hand is {100 * apart.max():.0f} cm from {move.name!r} as it moves that"
                yield take.fault(rows[apart.argmax()], "reach", cause)


def _is_full(take: Evidence, cue: HandCue, rows: Array) -> bool:
    """Whether the hand that reaches on these rows has a thing to itself, and so cannot point."""
    for carry in take.cues_of(Carry):
        carriers = carry.carriers(take.body, take.cues, take.frame, take.distance)
        if (carriers[_pick_held_rows(take, carry, rows)] == cue.hand).any():
            return True
    return False


def _pick_held_rows(take: Evidence, cue: Carry, rows: Array) -> Array:
    held = cue.held_rows(take.frame, take.distance)
    return rows[(rows >= held.start) & (rows < held.stop)]


def _keep_due_misses(take: Evidence, cue: Carry | HandCue, rows: Array, apart: Array) -> Array:
    """The misses on these rows, less those that are no fault.

    At a stop that ends its span, a Reach is due for the seconds of the wait. A Carry is due on one frame.
    """
    if isinstance(cue, Carry):
        return np.where(apart == apart.min(), apart, 0)
    apart = apart.copy()
    asked = [each for other in take.cues if not isinstance(other, Carry | Reach | Sit) for each in other.waypoints()]
    for end in set(cue.along or ()):
        if waits := [each.wait or 0 for each in asked if each.stops and abs(each.at - end) < 2 * SAME_PLACE]:
            there = np.flatnonzero(take.at(end)[rows])
            due = round((max(waits) - SEAT_SLACK) * take.fps) - (take.at(end).sum() - len(there))
            is_whole = len(there) == take.at(end).sum()
            apart[there[apart[there].argsort()[max(due, int(is_whole)) :]]] = 0
    return apart


def find_lost_gazes(take: Evidence) -> Iterator[Fault]:
    """Finds a head that looks past its target while that is in front, and not too far above or below."""
    cues, carried = take.cues_of(Look), [cue.target for cue in take.cues_of(Carry)]
    for n, cue in enumerate(cues):
        rows = _find_due_rows(take, cue, cues[n + 1 :])
        if cue.is_glance or cue.target in carried or not len(rows):
            continue
        assert cue.aim
        head = take.body.neck[-1]
        eyes = take.motion.positions[rows, head]
        line = unit(cue.aim.at(take.frame[rows], eyes) - eyes)
        in_view = dot(line, to_xyz(np.exp(1j * take.heading[rows]))) > np.cos(IN_VIEW)
        in_view &= np.abs(line[:, 2]) < np.sqrt(0.5)
        off = np.zeros(len(take))
        off[rows] = in_view * np.arccos(np.clip(dot(line, quat.rotate(take.motion.rotations[rows, head], X)), -1, 1))
        for span in take.lasting(off > GAZE_OFF, LOST):
            cause = f"the head looks {np.degrees(np.median(off[span])):.0f} degrees past {name_of(cue.target)}"
            yield take.fault(span.start, "look", cause)


def find_lost_facings(take: Evidence) -> Iterator[Fault]:
    """Finds a chest that turns from what it is to keep facing, on two legs. A seat, a facing or a clip may turn it."""
    cues = take.cues_of(Face)
    if not cues or take.body.legs[0].paw:
        return
    chest = np.unwrap(np.angle(stance.find_chest_direction(take.motion.positions, take.body.roles)))
    chest = smooth(chest, SWAY_SECONDS * take.fps)
    turns = [waypoint for waypoint in take.waypoints if waypoint.facing is not None or waypoint.clip]
    is_busy = take.at_seat | take.any_of(take.at(turn.at) for turn in turns)
    for n, cue in enumerate(cues):
        off, rows = np.zeros(len(take)), _find_due_rows(take, cue, cues[n + 1 :])
        off[rows] = np.abs(wrap(cue.headings(take.frame, to_xy(take.hips)) - chest))[rows]
        for span in take.lasting((off > FACING_OFF) & ~take.near(is_busy, 2 * SETTLING), LOST):
            cause = f"the chest is {np.degrees(np.median(off[span])):.0f} degrees from what it is to keep facing"
            yield take.fault(span.start, "facing", cause)


def find_missed_poses(take: Evidence) -> Iterator[Fault]:
    """Finds a key pose that is not struck, by the distances between its joints, which no turn or move changes."""
    for cue in take.cues_of(Pose):
        there = np.flatnonzero(take.near(take.at(cue.at), SETTLING) if cue.frame is None else take.frame == cue.frame)
        if cue.key_pose and len(there) and cue.key_pose.posed[take.body.landmarks].all():
            joints = sorted(set(take.body.landmarks) - _find_carrying_joints(take, there))
            apart = take.measure_pose_error(cue.key_pose.motion, joints, there)
            is_level = np.ptp(take.floor[there]) < ON_THE_SEAT * take.body.scale
            if is_level and apart.min() > OFF_THE_POSE * take.body.scale:
                yield take.fault(there[apart.argmin()], "pose", f"the {cue} is missed by {100 * apart.min():.0f} cm")


def _find_carrying_joints(take: Evidence, rows: Array) -> set[int]:
    """The elbows and wrists of the arms that hold something on any of these rows. A key pose leaves them to that."""
    carries = [cue for cue in take.cues_of(Carry) if len(_pick_held_rows(take, cue, rows))]
    arms = [take.body.arm(side) for cue in carries for side in cue.sides(take.body)]
    return {joint for arm in arms for joint in (arm.middle, arm.end)}


def _find_due_rows(take: Evidence, cue: SpanCue, later: Sequence[SpanCue]) -> Array:
    """The rows on which a cue must be met in full. Later cues of its kind and key poses have their way over it."""
    holds = take.covered_by(cue) & ~take.near(~take.is_new | take.covered_by(*later), SETTLING) & ~take.is_posed
    if cue.along:  # such a span begins and ends once seated
        is_seated = take.any_of(take.is_on(sit.seating) for sit in take.cues_of(Sit) if sit.seating)
        holds &= ~(take.at_seat & take.near(~is_seated, 1.5 * SETTLING))
    return np.flatnonzero(holds)


def find_unplayed_clips(take: Evidence) -> Iterator[Fault]:
    """Faults for performed clips whose bend of the trunk and knees, or whose gesture, the take nowhere comes near."""
    if not (take.cues_of(PerformClip) and has_free_arms(take.body) and has_free_arms(take.library.body)):
        return
    figure = StickFigure.of_take(take, np.arange(len(take)))
    for cue in take.cues_of(PerformClip):
        clip = _make_clip_figure(take, cue.clip)
        short = max(clip.tilt.max() - figure.tilt.max(), (clip.knee_bend.max() - figure.knee_bend.max()) / 2)
        there = take.near(take.at(cue.at), len(clip.hips) / clip.rate / 2)
        is_free = take.is_new & ~(take.is_posed | take.is_prompted | take.find_frames_under(HandCue, Layer))
        has_arms = is_free[there].all() and not take.cues_of(Carry)
        own, wanted = StickFigure.of_take(take, np.flatnonzero(there)).hand_sweep, clip.hand_sweep
        if short > TRUNK_OFF or (has_arms and ((wanted > GESTURE) & (own < wanted * SHOWN)).any()):
            yield take.fault(take.at(cue.at).argmax(), "clip", f"the clip {cue.clip!r} does not show")


def find_unplayed_idles(take: Evidence) -> Iterator[Fault]:
    """Faults for waits in which the knees and the trunk are never bent as they mostly are in the chosen idle."""
    waits = [each for each in take.waypoints if each.idle and each.wait]
    if not (waits and has_free_arms(take.body) and has_free_arms(take.library.body)):
        return
    is_free = take.is_new & ~(take.is_posed | take.is_prompted | take.at_seat)
    is_free &= ~take.find_frames_under(HandCue, Carry, Layer)
    for wait in waits:
        there = np.flatnonzero(take.at(wait.at))
        if wait.idle and is_free[there].all():
            own, clip = StickFigure.of_take(take, there), _make_clip_figure(take, wait.idle)
            knees, wanted = own.knee_bend.mean(axis=1), clip.knee_bend.mean(axis=1)
            bent = np.abs(knees - knees.clip(np.median(wanted), wanted.max()))
            tilted = np.abs(own.tilt - own.tilt.clip(clip.tilt.min(), clip.tilt.max()))
            if np.maximum(bent / 2, tilted).min() > TRUNK_OFF:
                yield take.fault(there[0], "idle", f"the idle {wait.idle!r} does not show")


def find_unplayed_layers(take: Evidence) -> Iterator[Fault]:
    """Faults for layers at full weight that the elbows do not show, where no other cue has a say in the arms."""
    layers = take.cues_of(Layer)
    if not (layers and has_free_arms(take.body) and has_free_arms(take.library.body)):
        return
    is_free = take.is_new & ~(take.is_posed | take.is_prompted | take.find_frames_under(HandCue, seconds=1.5))
    for cue in layers:
        holds = is_free & take.covered_by(cue) & (cue.weight == 1) & (not take.cues_of(Carry))
        holds &= ~take.near(take.covered_by(*(other for other in layers if other is not cue)), 1)
        if holds.sum() < SHORTEST_LAYER * take.fps:
            continue
        rows = np.flatnonzero(holds)
        own, clip = StickFigure.of_take(take, rows), _make_clip_figure(take, cue.clip_name)
        sides = [n for n, side in enumerate("LR") if cue.parts in ("upper", "arms", f"arm.{side}")]
        bends = clip.elbow_bend[:, ::-1] if cue.mirror else clip.elbow_bend
        held = np.median(own.elbow_bend, axis=0)
        if (np.abs(held - held.clip(bends.min(axis=0), bends.max(axis=0)))[sides] > ELBOW_OFF).any():
            yield take.fault(rows[0], "layer", f"an elbow is not held as it is in the clip {cue.clip_name!r}")


def _make_clip_figure(take: Evidence, name: str) -> StickFigure:
    frames = take.library.clip(name)
    return StickFigure.of_library(take.library, np.arange(frames.start, frames.stop))
