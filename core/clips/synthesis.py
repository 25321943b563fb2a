"""Stands, starts, stops, turns on the spot and changes of gait, put together from whatever clips there are.

The search pays extra for these, so a captured move wins wherever one fits.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..arrays import Array, Y, runs, smooth, smoothstep, to_xy
from ..body.body import Body
from ..motion import quat
from ..work import Progress, Work
from .clip import Clip
from .cycles import Cycle, blended, steadiest_cycle
from .frames import RATE, WINDOW, Frames, from_motion
from .labels import BANNED, IDLE, JUMP, OTHER, RUN

HOLD = WINDOW + 14  # frames of plain standing at a made clip's end, for transitions to use
STEP_FRAMES = 11  # of one step on the spot
STEP_ANGLE = np.radians(50)  # the most that a pair of steps turns
TURNS = (30, 60, 90, 135, 180)
STEADY = 34  # frames of a gait that a start or stop is made from
ACCELERATION = 2.2  # m/s^2 on average through a change of gait, for a body of adult size


def synthesized_clips(body: Body, clips: Sequence[Clip], labels: Sequence[str]) -> Work[list[Clip]]:
    present = np.unique(np.concatenate([clip.frames.label for clip in clips]))
    gaits = [label for label in present if label not in (IDLE, JUMP, OTHER, BANNED)]
    stand = yield from _captured_stand(body, clips)
    if stand is None:
        if not gaits:
            return []
        stand = _built_stand(body, Frames.joined([clip.frames[clip.frames.label == gaits[0]][:100] for clip in clips]))
    stand = replace(
        stand,
        step=np.zeros(1, complex),
        turn=np.zeros(1),
        contacts=np.ones_like(stand.contacts),
        label=np.full(1, IDLE),
    )
    moves = [("stand", _breathing(body, stand))]
    moves += [("turn on the spot", _turn(body, stand, np.radians(sign * angle))) for angle in TURNS for sign in (1, -1)]
    for gait, leg, (kind, direction) in product(gaits, (0, 1), (("start", 1), ("stop", -1))):
        if frames := _start(body, stand, clips, gait, leg, direction):
            moves.append((f"{labels[gait]} {kind}", frames))
        yield Progress("Making starts and stops", gaits.index(gait) / len(gaits))
    moves += yield from _changes(body, clips, gaits, labels)
    return [Clip(name, frames, np.arange(len(frames)), synthesized=True) for name, frames in moves]


def _changes(
    body: Body, clips: Sequence[Clip], gaits: Sequence[int], labels: Sequence[str]
) -> Work[list[tuple[str, Frames]]]:
    """Between the first gait, which is walking if there is any, and each other. All can then reach all."""
    cycles = {}
    for gait in gaits if len(gaits) > 1 else ():
        if cycle := steadiest_cycle([clip.frames for clip in clips], gait):
            cycles[gait] = cycle
        yield Progress("Making changes of gait", gaits.index(gait) / len(gaits))
    hub = min(cycles, default=IDLE)
    pairs = [pair for gait in cycles if gait != hub for pair in ((hub, gait), (gait, hub))]
    return [(f"change from {labels[a]} to {labels[b]}", _change(body, cycles[a], cycles[b])) for a, b in pairs]


def _change(body: Body, first: Cycle, second: Cycle) -> Frames:
    """Over a cycle at least, and as long as the change of speed needs. Each end has a cycle to be joined by."""
    seconds = abs(second.velocity - first.velocity) / (ACCELERATION * body.scale)
    length = max(round(seconds * RATE), (first.period + second.period) // 2)
    time = np.arange(-first.period - WINDOW, length + second.period + WINDOW)
    return blended(first, second, smoothstep(time / length))


def _captured_stand(body: Body, clips: Sequence[Clip]) -> Work[Frames | None]:
    """The calmest moment of standing on all feet, if there is one of any length."""
    best, found = np.inf, None
    for n, clip in enumerate(clips):
        frames = clip.frames
        yield Progress("Finding a stand", n / len(clips))
        for first, last in runs((frames.label == IDLE) & frames.contacts.all(axis=1)):
            if last - first >= WINDOW:
                stand = frames[first:last]
                unrest = smooth(
                    quat.angle(stand.rotations[1:], stand.rotations[:-1])[:, body.landmarks].mean(axis=1), 8
                )
                score = (unrest.min() + 1e-4) / min(last - first, 3 * RATE)
                if score < best:
                    best, found = score, stand[unrest.argmin() :][:1]
    return found


def _built_stand(body: Body, gait: Frames) -> Frames:
    """The gait's average pose, which has its arms at rest, on straight legs."""
    both = Frames.joined([gait, gait.mirrored(body)])
    rotations = quat.mean(both.rotations)
    for leg in body.legs:
        rotations[body.skeleton.branch(leg.hip)] = quat.IDENTITY
        if not leg.paw:
            rotations[[leg.hip, leg.knee]] = quat.about(Y, np.radians([-4, 8]))
    rotations[body.skeleton.lineage(body.pelvis)] = quat.IDENTITY
    height = -body.soles(body.pose(rotations[None], np.zeros((1, 3))))[..., 2].mean()
    return replace(gait[:1], rotations=rotations[None], hips=np.array([[0, 0, height]]))


def _breathing(body: Body, stand: Frames) -> Frames:
    frames = stand[np.zeros(2 * 3 * RATE + HOLD, np.int64)]
    breath = np.radians(0.7) * np.sin(np.pi * np.arange(len(frames)) / (3 * RATE)) ** 2
    rotations, upper = frames.rotations.copy(), body.skeleton.branch(body.chest)
    if not body.legs[0].paw:
        rotations[:, upper] = quat.multiply(quat.about(Y, -breath)[:, None], rotations[:, upper])
    return replace(frames, rotations=rotations)


def _turn(body: Body, stand: Frames, angle: float) -> Frames:
    """The body turns steadily while its feet lift in turn. Planting then holds each foot while it is down."""
    count = 2 * int(np.ceil(abs(angle) / STEP_ANGLE))
    time = np.arange(-HOLD, count * STEP_FRAMES + HOLD) / STEP_FRAMES
    frames = stand[np.zeros(len(time), np.int64)]
    rotations, contacts = frames.rotations.copy(), frames.contacts.copy()
    share = np.clip((time % 1 - 0.1) / 0.8, 0, 1)
    for n, leg in enumerate(body.legs):
        leads = (n + n // 2) % 2 == (angle < 0)  # diagonal pairs, on four legs
        swings = (time >= 0) & (time < count) & (np.floor(time) % 2 != leads) & (share > 0) & (share < 1)
        contacts[:, n] = ~swings
        bend = np.where(swings, np.sin(np.pi * share), 0) * np.radians(17) * (1 if n < 2 else -1)
        for joint, sign in ((leg.hip, -1), (leg.knee, 1)):
            rotations[:, joint] = quat.multiply(quat.about(Y, sign * bend), rotations[:, joint])
    heading = smooth(angle * np.clip((time - 0.1) / (count - 0.3), 0, 1), 3)
    return replace(frames, turn=np.diff(heading, prepend=0), rotations=rotations, contacts=contacts)


def _steadiest(body: Body, clips: Sequence[Clip], gait: int, leg: int, direction: int) -> tuple[Frames, int] | None:
    """A moment when `leg` stands under the body, with straight, even motion after it (1) or before it (-1)."""
    usual = np.median(np.concatenate([np.abs(clip.frames.step[clip.frames.label == gait]) for clip in clips]))
    best, found = np.inf, None
    for frames in (clip.frames for clip in clips):
        odd = np.where(
            frames.label == gait, np.abs(frames.turn) * 10 + np.abs(np.abs(frames.step) / (usual + 1e-9) - 1), np.inf
        )
        if np.isfinite(odd).sum() <= STEADY:
            continue
        for first, last in runs(frames.contacts[:, leg]):
            middle = (first + last) // 2
            end = middle + direction * STEADY
            whole = first > 0 and last < len(frames) and 0 <= end < len(frames)
            if whole and (score := odd[min(middle, end) : max(middle, end) + 1].mean()) < best:
                best, found = score, (frames, middle)
    return found


def _start(body: Body, stand: Frames, clips: Sequence[Clip], gait: int, leg: int, direction: int) -> Frames | None:
    """The gait grown out of standing, or with `direction` -1 fading into it."""
    found = _steadiest(body, clips, gait, leg, direction)
    if found is None:
        return None
    source, middle = found
    ramp = 24 if gait == RUN else 22
    time = np.arange(-HOLD, ramp + STEADY) / ramp
    played = np.cumsum(np.where(time < 0, 0, 0.45 + 0.55 * smoothstep(time)))
    time, played = time[played <= STEADY], played[played <= STEADY]
    weight = smoothstep(time) if gait == RUN else 1 - (1 - smooth(np.clip(time, 0, 1), 2)) ** 1.5
    moving = source.at(middle + direction * played)
    frames = stand[np.zeros(len(time), np.int64)].mixed(moving, weight)
    contacts = np.where((time > 0.05)[:, None], moving.contacts, True)
    frames = replace(frames, contacts=contacts, label=np.where(time > 0, gait, IDLE), turn=moving.turn * 0)[::direction]
    return _carried_by_feet(body, frames, source.step[middle] * weight[::direction])


def _carried_by_feet(body: Body, frames: Frames, flying: Array) -> Frames:
    """The poses, travelling so that their planted feet stay put, and by `flying` a frame while none is down."""
    motion = body.pose(frames.rotations, frames.hips)
    soles = body.soles(motion)
    down = frames.contacts[1:] & frames.contacts[:-1]
    slips = (np.diff(to_xy(soles[:, :, 1]), axis=0) * down).sum(axis=1) / np.maximum(down.sum(axis=1), 1)
    places = np.r_[0, np.cumsum(smooth(np.where(down.any(axis=1), -slips, flying[1:]), 1.5))]
    lowest = np.where(frames.contacts.any(axis=1), soles[..., 2].min(axis=(1, 2)), 0)
    shift = np.stack([places.real, places.imag, -smooth(lowest, 3)], axis=1)
    return replace(from_motion(body, motion.moved(shift), frames.contacts), label=frames.label)
