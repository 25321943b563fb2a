"""Cues, takes and measures for the core's tests of acting."""

from functools import cache

import numpy as np
from making import BODY, follow, library_from, sample_library, samples
from stridepath.core.arrays import X, dot, smoothstep, unit
from stridepath.core.body.hands import find_hands
from stridepath.core.motion import quat
from stridepath.core.pose.acting.carried import PlayedTake
from stridepath.core.request.acting import Carry, Look
from stridepath.core.request.aims import Point

LINE = [0, 8]


def walks():
    return sample_library("idle", "walk", "walk start", "walk stop", "walk veer 30")


def raising_arm(raised):
    stand, arm = samples()["idle"].motion[:60], BODY.skeleton.subtree(BODY.roles["upper_arm.R"])
    rotations = stand.rotations.copy()
    rotations[:, arm] = quat.multiply(quat.about(X, -2.2 * raised)[:, None], rotations[:, arm])
    return BODY.pose(rotations, BODY.hips(stand.positions))


def hailing():
    return raising_arm(np.sin(np.pi * np.arange(60) / 59) ** 2)


@cache
def gestures():
    salute = raising_arm(smoothstep(np.arange(60) / 30))
    return library_from({"hail": hailing(), "salute": salute, "walk": samples()["walk"].motion})


def look(place, **span):
    return Look(place, aim=Point(place), **span)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(dot(unit(a), unit(b)), -1, 1)))


def palms(motion, side="R", body=BODY):
    hand = find_hands(body)[side]
    return motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], hand.palm)


def take(*cues, **more):
    return follow(walks(), LINE, cues=cues, **more)


def played(result):
    return PlayedTake(BODY, result.motion, 1 + np.arange(len(result.motion)), result.distance, result.cues)


def carry(name, place, radius=0.04, **more):
    return Carry(name, aim=Point(place), radius=radius, **more)
