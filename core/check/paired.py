"""Measures what the cues of paired acts promise. Both partners keep to the same places, so each is judged alone."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, X, dot, norm, smooth, to_xy
from ..body.hands import Hand, find_hands
from ..clips.frames import RATE
from ..motion import quat
from ..request.acting import Carry, HandCue, Layer, target_name
from ..request.paired import Handshake, Listen, PerformRole, Talk
from ..request.spans import SpanCue
from .evidence import Evidence, Fault

# Metres, for a body of adult size. Of a pair, the first is a blemish and the second is gross.
PALMS_APART = 0.02
OFF_THE_TRANSFER = (0.025, 0.15)
OFF_THE_ROLE = (0.15, 0.6)
GESTURE = 0.03  # the least by which a speaker's livelier hand moves on the chest
CLOSED = np.radians(45)  # between the hand and the last bones of its fingers
ASKEW = np.radians(20)  # of a hand from the line of a handshake
NOD = np.radians(3)
POSTURE = 0.5  # seconds of smoothing, which leave the head's posture without its nods
SHORTEST_TALK = 2.0  # seconds that show one
SETTLING = 1.0  # seconds beside kept frames


def find_failed_handshakes(take: Evidence) -> Iterator[Fault]:
    """Finds a palm that does not go up and down with the other's, and a hand that is askew or stays open."""
    for cue in take.cues_of(Handshake):
        if not len(rows := _find_judged_rows(take, cue)):
            continue
        hand, motion = find_hands(take.body)[cue.hand], take.motion[rows]
        turns = motion.rotations[:, hand.wrist]
        palms = motion.positions[:, hand.wrist] + quat.rotate(turns, hand.palm)
        apart = norm(cue.places(take.body, motion, take.frame[rows], palms) - palms)
        if apart.max() > PALMS_APART * take.body.scale:
            yield take.fault(rows[apart.argmax()], "handshake", f"the palms are {100 * apart.max():.0f} cm apart")
        if dot(quat.rotate(turns, hand.along), np.array(cue.line)).min() < np.cos(ASKEW):
            yield take.fault(rows[0], "handshake", "the hand is turned away from the other's")
        if _is_open(hand, motion.rotations):
            yield take.fault(rows[0], "handshake", "the fingers do not close on the other's hand")


def _is_open(hand: Hand, rotations: Array) -> bool:
    tips = [joints[-1] for name, joints in hand.fingers.items() if name != "thumb"]
    is_modelled_flat = hand.is_flat(quat.identity(len(hand.body.skeleton))[None])[0]
    return bool(is_modelled_flat and quat.angle(rotations[:, [hand.wrist]], rotations[:, tips]).mean() < CLOSED)


def find_dropped_things(take: Evidence) -> Iterator[Fault]:
    """Finds a hand that is off a thing while that passes to or from another hand."""
    for cue in take.cues_of(Carry):
        for transfer in filter(None, (cue.taken, cue.given)):
            rows = _find_judged_rows(take, SpanCue(frames=transfer.frames))
            hand, motion = find_hands(take.body)[cue.hand], take.motion[rows]
            held = motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], cue.grasp(hand))
            apart = norm(held - transfer.place)
            blemish, gross = np.array(OFF_THE_TRANSFER) * take.body.scale
            if apart.max(initial=0) > blemish:
                cause = f"the hand is {100 * apart.max():.0f} cm off {target_name(cue)} as that changes hands"
                yield take.fault(rows[apart.argmax()], "hand-over", cause, apart.max() > gross)


def find_lifeless_talks(take: Evidence) -> Iterator[Fault]:
    """Finds a speaker whose free hands keep still, and a listener who never nods."""
    body = take.body
    for cue in (*take.cues_of(Talk), *take.cues_of(Listen)):
        rows = _find_judged_rows(take, cue)
        is_whole = len(rows) == take.covered_by(cue).sum() >= max(SHORTEST_TALK, cue.speech.seconds) * take.fps
        if not (is_whole and len(cue.speech.accents) > 1):
            continue
        if isinstance(cue, Listen) and body.neck:
            pitch = np.arcsin(quat.rotate(take.motion.rotations[:, body.neck[-1]], X)[:, 2].clip(-1, 1))
            if (smooth(pitch, POSTURE * take.fps) - pitch)[rows].max() < NOD:
                yield take.fault(rows[0], "talk", "the listener never nods")
        if isinstance(cue, Talk) and (wrists := _list_free_wrists(take, rows)):
            rows = rows[~take.find_frames_under(HandCue, *[Layer] * (not cue.has_clip))[rows]]
            due = [cue.frames[0] + round(accent.second * take.fps) for accent in cue.speech.accents if cue.frames]
            places = body.locate_on_chest(take.motion.rotations[rows])[:, wrists]
            if np.isin(due, take.frame[rows]).sum() > 1 and norm(np.ptp(places, axis=0)).max() < GESTURE * body.scale:
                yield take.fault(rows[0], "talk", "the speaker's hands keep still")


def _list_free_wrists(take: Evidence, rows: Array) -> list[int]:
    spans = [(carry, carry.held_rows(take.frame, take.distance)) for carry in take.cues_of(Carry)]
    full = "".join(carry.sides(take.body) for carry, held in spans if held.start <= rows[-1] and held.stop > rows[0])
    return [hand.wrist for side, hand in find_hands(take.body).items() if side not in full]


def find_strayed_roles(take: Evidence) -> Iterator[Fault]:
    """Finds hips that are not where their clip has them on each frame, which would put them wrong for the partner."""
    for cue in take.cues_of(PerformRole):
        assert cue.move and cue.move.track
        if not len(rows := _find_judged_rows(take, SpanCue(frames=cue.frames))):
            continue
        track, ratio = cue.move.track, take.body.scale / take.library.body.scale
        hips = track.places + ratio * to_xy(cue.move.frames.hips) * np.exp(1j * track.headings)
        due = np.interp((take.frame[rows] - cue.frames[0]) * RATE / take.fps, np.arange(len(hips)), hips)
        apart = np.abs(to_xy(take.hips[rows]) - due)
        blemish, gross = np.array(OFF_THE_ROLE) * take.body.scale
        if apart.max() > blemish:
            cause = f"the character is {100 * apart.max():.0f} cm from its place in {cue.clip!r}"
            yield take.fault(rows[apart.argmax()], "clip", cause, apart.max() > gross)


def _find_judged_rows(take: Evidence, cue: SpanCue) -> Array:
    return np.flatnonzero(take.covered_by(cue) & ~take.near(~take.is_new, SETTLING) & ~take.is_posed)
