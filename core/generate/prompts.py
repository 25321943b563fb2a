"""Carries out prompts. Each is denoised apart, and they are merged by frames and by parts of the body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, constant_runs, ease_around, runs, smooth
from ..body.parts import assign_pieces, find_pieces_outside
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..engines.contract import GenerativeModel, TextCondition
from ..errors import StridepathError
from ..learn.training_clips import learnable_gaits
from ..library.library import MotionLibrary
from ..library.matches import PromptMatch, match_gait, match_prompt
from ..library.words import list_label_words
from ..motion import quat
from ..request.cues import BaseCue, ChangeGait, GaitForFrames
from ..request.prompts import Prompt
from ..request.shot import Shot
from ..request.spans import EASE_SECONDS, Style
from ..work import Work
from .drafts import JOIN, make_draft, travels

LEADING = (None, "legs")  # the parts whose prompts say how the body travels
SPEED_SMOOTHING = 0.4  # seconds, from one prompt's speed to the next's
STOPPING = 0.8  # seconds, in which travel ends before a move that plays once, and begins after it
ON_THE_FLOOR = 0.3  # of their standing height, under which the hips are
NEAR = 0.1  # metres, within which two changes of gait are one


@dataclass(frozen=True, eq=False)
class Prompting:
    library: MotionLibrary
    prompts: Sequence[Prompt]

    @staticmethod
    def of(library: MotionLibrary, cues: Sequence[BaseCue]) -> "Prompting":
        return Prompting(library, [cue for cue in cues if isinstance(cue, Prompt)])

    @cached_property
    def matched(self) -> list[tuple[Prompt, PromptMatch]]:
        """Each prompt with its match, those that lead first. It raises for a prompt that describes nothing."""
        ordered = sorted(self.prompts, key=lambda prompt: prompt.parts not in LEADING)
        return [
            (prompt, match_prompt(self.library, prompt.text, prompt.meanings_of(prompt.text))) for prompt in ordered
        ]

    def check(self) -> None:
        """Raises for a prompt that describes nothing, or nothing that can be done along a curve."""
        for prompt, found in self.matched:
            if prompt.parts in LEADING and is_on_the_floor(self.library, found):
                raise StridepathError(
                    f"The prompt {prompt.text!r} is for motion on the floor, which cannot follow a curve. "
                    "Use From Words, or perform the clip with a cue"
                )

    def notes(self) -> list[str]:
        return [
            f"The prompt {prompt.text!r} was taken as {' '.join(found.words)!r}, "
            f"since no clip is described by {', '.join(map(repr, found.unknown))}"
            for prompt, found in self.matched
            if found.unknown
        ]

    def steer_shot(self, shot: Shot) -> Shot:
        """The shot, with the gait and style of each prompt that names one."""
        self.check()
        for prompt, found in self.matched:
            if gait := self._find_gait(prompt, found):
                manner = self.library.motion_classes[gait.label]
                if manner.style:
                    style = Style(" ".join(manner.style), along=prompt.along, frames=prompt.frames)
                    shot = replace(shot, cues=[*shot.cues, style])
                if manner.plain in [self.library.motion_classes[label] for label in learnable_gaits(self.library)]:
                    shot = self._set_gait(shot, prompt, manner.plain.name)
        return shot

    def apply_to_path(
        self, model: GenerativeModel, frames: Frames, own: Array, spans: Sequence[Array], seed: int
    ) -> Work[Frames]:
        """Applies the prompts to a path's frames, of which `own` may be made again. `spans` has each one's frames."""
        for n, ((prompt, found), covered) in enumerate(zip(self.matched, spans, strict=True)):
            player, moving = _PromptPlayer(self.library, model, [seed, n]), frames.label != IDLE
            if prompt.parts not in LEADING:
                frames = yield from player.layer_over(frames, covered, found, prompt.parts)
            elif not travels(self.library, found):
                frames = yield from player.regenerate(frames, covered & own & ~moving, found)
                if prompt.parts is None and not self._find_gait(prompt, found):
                    frames = yield from player.layer_over(frames, covered & moving, found, "upper")
            elif not _is_only_a_gait(self.library, found):
                frames = yield from player.regenerate(frames, covered & own & moving, found)
        return frames

    def generate_freely(self, model: GenerativeModel, frame: Array, seed: int) -> Work[Frames]:
        """Generates these scene frames, at the library's rate. The body goes straight on, or stands if not told."""
        spans = [prompt.covers(frame, np.zeros(len(frame))) for prompt, _ in self.matched]
        calm = np.r_[self.library.stands, self.library.limb_speed.argmin()][:1]
        choices, which = [PromptMatch(("idle",), IDLE, calm, 0j, [])], np.zeros(len(frame), np.int64)
        for (prompt, found), covered in zip(self.matched, spans, strict=True):
            if prompt.parts in LEADING:
                which[covered] = len(choices)
                choices.append(found)
        frames = yield from _PromptPlayer(self.library, model, seed).generate_freely(choices, which)
        for n, ((prompt, found), covered) in enumerate(zip(self.matched, spans, strict=True)):
            if prompt.parts not in LEADING:
                player = _PromptPlayer(self.library, model, [seed, n])
                frames = yield from player.layer_over(frames, covered, found, prompt.parts)
        return frames

    def _find_gait(self, prompt: Prompt, found: PromptMatch) -> PromptMatch | None:
        """The gait that a prompt sets along a curve. "Crouch" is a way to stand, and also a way to travel."""
        if prompt.parts not in LEADING:
            return None
        if is_gait(self.library, found):
            return found
        if travels(self.library, found):
            return None
        return match_gait(self.library, learnable_gaits(self.library), prompt.text, prompt.meanings_of(prompt.text))

    def _set_gait(self, shot: Shot, prompt: Prompt, name: str) -> Shot:
        if prompt.frames:
            return replace(shot, cues=[GaitForFrames(name, *prompt.frames), *shot.cues])
        if not prompt.along:
            return replace(shot, label=name)
        return change_gait(self.library, shot, name, prompt.along)


def change_gait(library: MotionLibrary, shot: Shot, name: str, along: tuple[float, float]) -> Shot:
    """The shot with this gait through a span of its path, over any changes of gait within that."""
    first, last = along
    if last - first < NEAR:
        return shot
    changes = sorted((cue for cue in shot.cues if isinstance(cue, ChangeGait)), key=lambda cue: cue.at)
    usual = library.motion_classes[library.find_gait(shot.label)].plain.name
    resumed = [usual, *(cue.label for cue in changes if cue.at <= last + NEAR)][-1]
    overruled = [cue for cue in changes if first - NEAR <= cue.at <= last + NEAR]
    others = [cue for cue in shot.cues if cue not in overruled]
    ending = [ChangeGait(last, resumed)] if last < shot.path.length - NEAR else []
    return replace(shot, cues=[ChangeGait(max(first, 0), name), *ending, *others])


def is_on_the_floor(library: MotionLibrary, found: PromptMatch) -> bool:
    lowest = library.frames.hips[found.frames, 2].min() / library.body.hip_height
    return lowest < ON_THE_FLOOR and not is_gait(library, found)


def is_gait(library: MotionLibrary, found: PromptMatch) -> bool:
    return found.label in learnable_gaits(library)


def _is_only_a_gait(library: MotionLibrary, found: PromptMatch) -> bool:
    return is_gait(library, found) and set(found.words) <= set(list_label_words(library)[found.label])


class _PromptPlayer:
    """Has a model make the frames that prompts describe, drawing from one seed."""

    def __init__(self, library: MotionLibrary, model: GenerativeModel, seed: int | list[int]) -> None:
        self.library, self.model, self.rng = library, model, np.random.default_rng(seed)

    def regenerate(self, frames: Frames, which: Array, found: PromptMatch, parts: str | None = None) -> Work[Frames]:
        """Generates `which` frames anew. A gait needs no draft, and a part's would be out of step with the rest."""
        of_labels = list_label_words(self.library)
        words = [found.words if new else of_labels[label] for new, label in zip(which, frames.label, strict=True)]
        drafted = which & (parts is None and not is_gait(self.library, found))
        nearness = drafted * (1 - ease_around(~which, EASE_SECONDS * RATE))
        hips, rotations, contacts, known = frames.hips.copy(), frames.rotations.copy(), frames.contacts.copy(), ~which
        for first, last in runs(drafted):
            laid = make_draft(self.library, found, last - first, keeps_going=travels(self.library, found))
            draft, plays_once = laid.add_lead_in()
            hips[first:last], rotations[first:last], contacts[first:last] = draft.hips, draft.rotations, draft.contacts
            if plays_once:
                known[first + JOIN : max(last - round(EASE_SECONDS * RATE), 0)] = True
        frames = replace(frames, hips=hips, rotations=rotations, contacts=contacts)
        return self.model.generate_from_text(TextCondition(frames, known, words, nearness, parts), self.rng)

    def generate_freely(self, choices: Sequence[PromptMatch], which: Array) -> Work[Frames]:
        """Each frame as its choice says, on a track like that of the choice's clip. A plain gait goes straight on."""
        drafts, known = [], np.zeros(len(which), bool)
        for first, last in constant_runs(which):
            found = choices[which[first]]
            laid = make_draft(self.library, found, last - first, keeps_going=is_gait(self.library, found))
            draft, plays_once = laid.add_lead_in() if first else laid
            if plays_once:  # the denoiser would only blur it, and stir what is held
                known[first + JOIN if first else 0 : last] = True
            if _is_only_a_gait(self.library, found):
                draft = replace(draft.remove_root_motion(), step=np.full(len(draft), found.step))
            drafts.append(draft)
        frames = Frames.concatenate(drafts)
        eased = smooth(frames.step, SPEED_SMOOTHING * RATE)
        at_changes = ease_around(np.diff(which, prepend=which[0]) != 0, 3 * SPEED_SMOOTHING * RATE)
        eased = (frames.step + (eased - frames.step) * at_changes) * (1 - ease_around(known, STOPPING * RATE))
        frames = replace(frames, step=np.where(known, frames.step, eased))
        known[: min(WINDOW, len(drafts[0]))] = True
        drafted = np.array([not _is_only_a_gait(self.library, each) for each in choices])[which] * (1 - at_changes)
        words = [choices[n].words for n in which]
        return self.model.generate_from_text(TextCondition(frames, known, words, drafted), self.rng)

    def layer_over(self, frames: Frames, covered: Array, found: PromptMatch, parts: str) -> Work[Frames]:
        """Lays a match over some parts. Travel is made in step with the body, and anything else as if it stood."""
        weights = ease_around(covered, EASE_SECONDS * RATE)
        if not weights.any():
            return frames
        if travels(self.library, found):
            other = yield from self.regenerate(frames, weights > 0, found, parts)
        else:
            rows = np.flatnonzero(weights)
            alone = yield from self.generate_freely([found], np.zeros(np.ptp(rows) + 1, np.int64))
            other = alone[np.clip(np.arange(len(frames)) - rows[0], 0, len(alone) - 1)]
        body, rotations = self.library.body, frames.rotations.copy()
        is_left = find_pieces_outside(parts)[assign_pieces(body)]
        for joint in (joint for joint in body.skeleton.subtree(body.top) if not is_left[joint]):
            parent = body.skeleton.parents[joint]
            ours, theirs = (quat.relative(one.rotations[:, parent], one.rotations[:, joint]) for one in (frames, other))
            rotations[:, joint] = quat.multiply(rotations[:, parent], quat.slerp(ours, theirs, weights))
        return replace(frames, rotations=rotations)
