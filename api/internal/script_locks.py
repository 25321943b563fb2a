"""Keeps locked frames of a script's last play.

The beats up to a lock's end keep the seeds that they had, so they are made as they were, wherever in time that now is.
The locked keys then go back in their place.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import norm
from ...core.errors import StridepathError
from ...core.planners.script.beats import Beat, naming_line, seed_beats
from ...core.planners.script.stager import StagedBeat
from ...core.work import Work
from ...scene.edits.splice import KeptKeys, Range
from ...scene.keys.takes import Take
from ...scene.settings import Frames
from . import kept_frames
from .character import Character
from .solving import SolvedTake

PLAY = "script_play"  # in a take's record
SAME_POSE = 0.015  # metres, for an adult, within which the legs of new frames go on from locked ones


class PlayedBeat(NamedTuple):
    identity: int  # which does not change with the script's seed
    seed: int
    frame_start: int
    frame_end: int


class Play(NamedTuple):
    """What a play of a script records in each of its takes."""

    seed: int  # of how the characters begin
    beats: list[PlayedBeat]

    @staticmethod
    def of(seed: int, seeds: Sequence[int], staged: Sequence[StagedBeat]) -> "Play":
        identities = seed_beats([each.beat for each in staged], 0)
        return Play(seed, [PlayedBeat(*each[:2], *each[2][1:]) for each in zip(identities, seeds, staged, strict=True)])

    @staticmethod
    def read(take: Take) -> "Play":
        seed, beats = json.loads(take.record[PLAY])
        return Play(seed, [PlayedBeat(*each) for each in beats])


def choose_seeds(
    beats: Sequence[Beat], seed: int, earlier: Play | None, ranges: Sequence[Frames]
) -> tuple[int, list[int]]:
    """The seed of how the characters begin, and that of each beat."""
    if earlier is None or not ranges:
        return seed, seed_beats(beats, seed)
    kept = {each.identity: each.seed for each in earlier.beats if each.frame_start <= max(last for _, last in ranges)}
    return earlier.seed, [
        kept.get(identity, own) for identity, own in zip(seed_beats(beats, 0), seed_beats(beats, seed), strict=True)
    ]


def keep_locked(
    character: Character, old: Take, solved: SolvedTake, ranges: Sequence[Frames], play: Play, beats: Sequence[Beat]
) -> Work[SolvedTake]:
    """The new take with these frames of the old one in it. Each range moves with its beat."""
    body, result, zero = character.rig.body, solved.result, solved.shot.clock.frame_start
    earlier, was = Play.read(old), (yield from kept_frames.read_kept(character, old.action, None))
    legs = [joint for leg in body.legs for joint in (leg.hip, leg.ankle)]
    kept: list[Range] = []
    for first, last in ranges:
        first, last = max(first, was.frame_start), min(last, was.frame_end)
        if last <= first:
            raise StridepathError(
                f"The locked frames are not within the last play, which runs from {was.frame_start} to {was.frame_end}"
            )
        shift = _measure_shift(earlier, play, first, zero - was.frame_start)
        frames = np.arange(
            max(was.frame_start, zero - shift), min(was.frame_end, zero + len(result.motion) - 1 - shift) + 1
        )
        new, before = result.motion.positions[frames + shift - zero], was.motion.positions[frames - was.frame_start]
        agrees = norm(new[:, legs] - before[:, legs]).max(axis=1, initial=0) < SAME_POSE * character.size
        seams = frames[
            agrees | (frames + shift == zero) | (frames + shift == zero + len(result.motion) - 1) & (frames >= last)
        ]
        starts, ends = seams[seams <= first], seams[seams >= last]
        is_elsewhere = norm(body.hips(new) - body.hips(before)) > character.size / 4
        if not (len(starts) and len(ends)) or is_elsewhere[(frames >= starts[-1]) & (frames <= ends[0])].any():
            frame = int(np.r_[frames[(frames >= first) & ~agrees], frames[-1:], first][0])
            with naming_line(_find_line(play, beats, frame + shift)):
                raise StridepathError(
                    f"{character.armature.name} no longer does what the locked frames have on frame {frame}. "
                    "Unlock those frames, or undo the change"
                )
        first, last = int(starts[-1]), int(ends[0])
        if kept and first + shift <= kept[-1].last + kept[-1].shift + 1:
            first = kept.pop().first if kept[-1].shift == shift else kept[-1].last + kept[-1].shift - shift + 2
        kept.append(Range(first, last, shift))
    motion, label = result.motion, result.label.copy()
    for first, last, shift in kept:
        rows = slice(first + shift - zero, last + shift - zero + 1)
        motion, label[rows] = (
            motion.with_rows(rows, was.motion[first - was.frame_start : last - was.frame_start + 1]),
            -1,
        )
    keys = KeptKeys(old.action, tuple(kept))
    return solved._replace(
        result=replace(result, motion=motion, label=label).noting(kept_frames.note_moved_ranges(keys)), kept=keys
    )


def _measure_shift(earlier: Play, play: Play, frame: int, otherwise: int) -> int:
    """How many frames later the last beat that began by this frame of the earlier play now begins."""
    starts = {each.identity: each.frame_start for each in play.beats}
    begun = [each for each in earlier.beats if each.frame_start <= frame and each.identity in starts]
    return starts[begun[-1].identity] - begun[-1].frame_start if begun else otherwise


def _find_line(play: Play, beats: Sequence[Beat], frame: int) -> int:
    begun = [beat for beat, each in zip(beats, play.beats, strict=True) if each.frame_start <= frame]
    return (begun or beats)[-1].line
