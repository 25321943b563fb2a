"""What the denoiser learns from: windows of motion at many tempos, each with some of it hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, interpolate, nearest_index
from ...body.parts import PARTS, find_pieces_outside
from ...clips.corpus import Corpus
from ...clips.frames import Frames, motion_to_frames
from ...clips.labels import IDLE
from ...clips.spot_steps import step_on_the_spot
from ...learn.augmentation import TrainingClip
from ...library import words
from ...library.library import MotionLibrary
from ...work import Progress, Work
from .pose_code import PartCode, ReferenceTrack, WorldPoses
from .windows import CONTEXT, LONGEST, PATCH, MaskedWindows, guess_track

BATCH_FRAMES = 768
LENGTHS = (24, 32, 40, 44, 48, 48, 56, LONGEST)  # of a batch's windows, in frames
TEMPO_SPREAD = 0.1  # a share
LENGTH_POWER = 0.6  # a longer stretch comes up more often, though less than in proportion
TOO_SHORT = 1e-4  # the weight of a stretch that does not fill the window, and is held at its end
KEY_SPACINGS = (6, 28)  # frames between blocked poses
# The shares of windows that are so.
ONE_PART = 0.1
ON_PATH = 0.4
NO_PAST = 0.08  # of those on a path
MEETING = 0.2  # likewise, that end in known frames
BLOCKED = 0.4  # of the others
LONE_POSE = 0.3  # of the ends of a gap
WORDLESS = 0.15  # on a path. Elsewhere there are no words
LABEL_ONLY = 0.4
WORD_LEFT_OUT = 0.15
# Shuffles.
MOVES = 4  # in one stretch
PAUSES = (2, 16)  # frames before each
SHIFTS = (0.1, 0.6)  # metres, for a body of adult size
TURN_SPREAD = np.radians(40)
TEMPOS = (0.65, 1.1)


@dataclass(frozen=True, eq=False)
class DenoiserExamples:
    """Stretches of motion, end to end."""

    poses: WorldPoses
    root: ReferenceTrack
    contacts: Array
    label: Array  # of each frame; where it is odd, plus the number of labels
    clip: Array  # of each frame, or -1
    counts: Array  # of each stretch's frames
    captured: Array  # whether each stretch is as it was performed
    label_masks: Array  # (2 * labels, words)
    clip_masks: Array  # (clips + 1, words)

    @staticmethod
    def of(
        corpus: Corpus, captured: Sequence[TrainingClip], made: Sequence[TrainingClip], vocabulary: Sequence[str]
    ) -> Work["DenoiserExamples"]:
        stretches, rows = [*captured, *made], []
        originals = np.unique(np.concatenate([clip.frames.label for clip in corpus.clips if not clip.mirrored]))
        for frames, _, atypicality in stretches:
            root = frames.track()
            poses = WorldPoses.of(corpus.body, corpus.body.pose(*frames.to_world(*root)))
            clip = np.where(frames.source < 0, -1, corpus.clip_of[frames.source])
            label = frames.label + len(corpus.labels) * ((atypicality > 0.5) & np.isin(frames.label, originals))
            rows.append((*poses, *root, frames.contacts.astype(np.float32), label, clip))
            yield Progress("Making examples", len(rows) / len(stretches))
        hips, facing, pointers, places, headings, contacts, label, clip = map(np.concatenate, zip(*rows, strict=True))
        of_labels = words.list_label_words(corpus)
        return DenoiserExamples(
            WorldPoses(hips, facing, pointers),
            ReferenceTrack(places, headings),
            contacts,
            label,
            clip,
            np.array([len(piece.frames) for piece in stretches]),
            np.arange(len(stretches)) < len(captured),
            words.encode_words(of_labels + [[*each, words.ODD] for each in of_labels], vocabulary),
            words.encode_words([*words.list_clip_words(corpus), []], vocabulary),
        )

    def draw_batch(self, code: PartCode, rng: np.random.Generator) -> tuple[MaskedWindows, Array]:
        """Draws a batch of masked windows, and their true contacts."""
        length = int(rng.choice(LENGTHS))
        on_path = rng.random(BATCH_FRAMES // length) < ON_PATH
        at = np.array([self._draw_frames(length, each, rng) for each in on_path])
        known = np.array([_draw_path_mask(length, rng) if each else _draw_key_mask(length, rng) for each in on_path])
        given = np.array([_draw_given_parts(rng) for _ in on_path])
        poses = WorldPoses(*(_interpolate(values, at) for values in self.poses))
        guess = guess_track(poses, known | (given[:, :1] | on_path[:, None]))
        own = zip(self.root, guess, strict=True)
        track = ReferenceTrack(*(np.where(on_path[:, None], interpolate(true, at), other) for true, other in own))
        said = self._draw_words(nearest_index(at[:, PATCH // 2 :: PATCH], len(self.label)), rng)
        windows = MaskedWindows(code.encode(poses, track), known, given, track, on_path, said & on_path[:, None, None])
        return windows, _interpolate(self.contacts, at)

    @cached_property
    def _weights(self) -> Array:
        """Each stretch's weight off and on a path. Gaps are learned mostly from captures, and paths from the rest."""
        weights = self.counts**LENGTH_POWER
        captured, made = (weights * own / max((weights * own).sum(), 1) for own in (self.captured, ~self.captured))
        return np.array([2 * captured + made, captured + 2 * made])

    def _draw_frames(self, length: int, on_path: bool, rng: np.random.Generator) -> Array:
        """Draws the fractional frames of one window, at a random tempo."""
        times = np.arange(length) * np.exp(TEMPO_SPREAD * rng.standard_normal())
        totals = np.cumsum(self._weights[int(on_path)] * np.where(self.counts - 1 > times[-1], 1, TOO_SHORT))
        stretch = np.searchsorted(totals, rng.random() * totals[-1])
        last = self.counts[stretch] - 1
        return self.counts[:stretch].sum() + np.minimum(times + rng.random() * max(last - times[-1], 0), last)

    def _draw_words(self, frames: Array, rng: np.random.Generator) -> Array:
        each_window = (len(frames), 1, 1)
        heard = rng.random((len(frames), 1, self.clip_masks.shape[1])) > WORD_LEFT_OUT
        described = self.clip_masks[self.clip[frames]] & heard & (rng.random(each_window) > LABEL_ONLY)
        return (self.label_masks[self.label[frames]] | described) & (rng.random(each_window) > WORDLESS)


def make_shuffle(library: MotionLibrary, rng: np.random.Generator) -> Frames:
    """Makes short moves between the library's stands. Blocked poses often ask for them, and few clips have any."""
    body, stand = library.body, library.frames[rng.choice(library.stands, 1)].remove_root_motion()
    parts = []
    for _ in range(MOVES):
        shift = body.scale * rng.uniform(*SHIFTS) * np.exp(2j * np.pi * rng.random())
        move = step_on_the_spot(body, stand, shift, TURN_SPREAD * rng.standard_normal() * rng.integers(2))
        parts += [stand[np.zeros(rng.integers(*PAUSES), np.int64)], move]
    frames = Frames.concatenate(parts)
    frames = frames.at(np.arange(0, len(frames) - 1, rng.uniform(*TEMPOS)))
    smoothed = motion_to_frames(body, body.pose(*frames.to_world(*frames.track())), frames.contacts)
    return replace(smoothed, label=np.full(len(frames), IDLE, np.int64))


def _interpolate(values: Array, at: Array) -> Array:
    """Interpolates at fractional indices, in the values' own precision."""
    low = at.astype(np.int64)
    share = (at - low).astype(values.dtype).reshape(at.shape + (1,) * (values.ndim - 1))
    before = values[low]
    return before + (values[np.minimum(low + 1, len(values) - 1)] - before) * share


def _draw_path_mask(length: int, rng: np.random.Generator) -> Array:
    known = np.zeros(length, bool)
    if rng.random() > NO_PAST:
        known[: rng.choice([1, CONTEXT, CONTEXT, CONTEXT])] = True
    if rng.random() < MEETING:
        known[-rng.integers(1, PATCH + 1) :] = True
    return known


def _draw_key_mask(length: int, rng: np.random.Generator) -> Array:
    """Draws which frames of an in-betweening window are known. The last few may only fill up a patch."""
    known = np.zeros(length, bool)
    end = length - rng.integers(PATCH)
    before, after = (1 if rng.random() < LONE_POSE else rng.choice([2, 4, most, most]) for most in (CONTEXT, 6))
    if rng.random() < BLOCKED:
        before, after = rng.choice([1, CONTEXT]), 1
        spacing = rng.integers(*KEY_SPACINGS)
        keys = before - 1 + np.cumsum(np.round(spacing * rng.uniform(0.7, 1.3, length))).astype(np.int64)
        known[keys[keys < end - KEY_SPACINGS[0]]] = True
    known[:before] = True
    known[end - after : end] = True
    return known


def _draw_given_parts(rng: np.random.Generator) -> Array:
    return find_pieces_outside(None if rng.random() > ONE_PART else rng.choice(list(PARTS)))
