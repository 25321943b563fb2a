"""The one pose from which a library's stands, starts and stops are made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import CLEARLY_LESS, Y, runs, smooth
from ..body.body import Body
from ..motion import quat
from ..work import Progress, Work
from .clip import Clip
from .frames import RATE, WINDOW, Frames
from .labels import IDLE

BREATH = 3 * RATE  # frames


def find_captured_stand(body: Body, clips: Sequence[Clip]) -> Work[Frames | None]:
    """The calmest moment of standing on all feet, if there is one of any length."""
    best, found = np.inf, None
    for n, clip in enumerate(clips):
        frames = clip.frames
        yield Progress("Finding a stand", n / len(clips))
        for first, last in runs((frames.label == IDLE) & frames.contacts.all(axis=1)):
            if last - first >= WINDOW:
                stand = frames[first:last]
                turns = quat.angle(stand.rotations[1:], stand.rotations[:-1])
                movement = smooth(turns[:, body.landmarks].mean(axis=1), 8)
                score = (movement.min() + 1e-4) / min(last - first, 3 * RATE)
                if score < CLEARLY_LESS * best:
                    best, found = score, stand[movement.argmin() :][:1]
    return found


def build_stand(body: Body, gait: Frames) -> Frames:
    """The gait's average pose, which has its arms at rest, on straight legs."""
    both = Frames.concatenate([gait, gait.mirror(body)])
    rotations = quat.mean(both.rotations)
    for leg in body.legs:
        rotations[body.skeleton.subtree(leg.hip)] = quat.IDENTITY
        if not leg.paw:
            rotations[[leg.hip, leg.knee]] = quat.about(Y, np.radians([-4, 8]))
    rotations[body.skeleton.chain_to(body.pelvis)] = quat.IDENTITY
    height = -body.soles(body.pose(rotations[None], np.zeros((1, 3))))[..., 2].mean()
    return replace(gait[:1], rotations=rotations[None], hips=np.array([[0, 0, height]]))


def add_breathing(body: Body, stand: Frames, extra: int) -> Frames:
    """The one frame `stand` held for two breaths, and for `extra` frames of the next."""
    frames = stand.hold(2 * BREATH + extra)
    breath = np.radians(0.7) * np.sin(np.pi * np.arange(len(frames)) / BREATH) ** 2
    if not body.legs[0].paw:
        body.skeleton.turn_subtree(frames.rotations, body.chest, quat.about(Y, -breath))
    return frames
