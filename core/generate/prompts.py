"""Carries out prompts. Each is denoised apart, and they are merged by frames and by parts of the body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, constant_runs, ease_around, runs, smooth
from ..body.parts import assign_pieces, find_pieces_outside
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..engines.generative import GenerativeModel, TextCondition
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
        return [(prompt, match_prompt(self.library, prompt.text, prompt.means)) for prompt in ordered]

    def check(self) -> None:
        """Raises for a prompt that describes nothing, or nothing that can be done along a curve."""
        for prompt, found in self.matched:
            lowest = self.library.frames.hips[found.frames, 2].min() / self.library.body.hip_height
            if prompt.parts in LEADING and lowest < ON_THE_FLOOR and not self._is_gait(found):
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

    def steered(self, shot: Shot) -> Shot:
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

    def on_path(
        self, model: GenerativeModel, frames: Frames, own: Array, spans: Sequence[Array], seed: int
    ) -> Work[Frames]:
        """Applies the prompts to a path's frames, of which `own` may be made again. `spans` has each one's frames."""
        for n, ((prompt, found), covered) in enumerate(zip(self.matched, spans, strict=True)):
            rng, moving = np.random.default_rng([seed, n]), frames.label != IDLE
            if prompt.parts not in LEADING:
                frames = yield from self._layer_over(model, frames, covered, found, prompt.parts, rng)
            elif not self._travels(found):
                frames = yield from self._regenerate(model, frames, covered & own & ~moving, found, None, rng)
                if prompt.parts is None and not self._find_gait(prompt, found):
                    frames = yield from self._layer_over(model, frames, covered & moving, found, "upper", rng)
            elif not self._is_only_a_gait(found):
                frames = yield from self._regenerate(model, frames, covered & own & moving, found, None, rng)
        return frames

    def freely(self, model: GenerativeModel, frame: Array, seed: int) -> Work[Frames]:
        """Generates these scene frames, at the library's rate. The body goes straight on, or stands if not told."""
        spans = [prompt.covers(frame, np.zeros(len(frame))) for prompt, _ in self.matched]
        calm = np.r_[self.library.stands, self.library.limb_speed.argmin()][:1]
        choices, which = [PromptMatch(("idle",), IDLE, calm, 0j, [])], np.zeros(len(frame), np.int64)
        for (prompt, found), covered in zip(self.matched, spans, strict=True):
            if prompt.parts in LEADING:
                which[covered] = len(choices)
                choices.append(found)
        frames = yield from self._generate_freely(model, choices, which, np.random.default_rng(seed))
        for n, ((prompt, found), covered) in enumerate(zip(self.matched, spans, strict=True)):
            if prompt.parts not in LEADING:
                rng = np.random.default_rng([seed, n])
                frames = yield from self._layer_over(model, frames, covered, found, prompt.parts, rng)
        return frames

    def _travels(self, found: PromptMatch) -> bool:
        return travels(self.library, found)

    def _find_gait(self, prompt: Prompt, found: PromptMatch) -> PromptMatch | None:
        """The gait that a prompt sets along a curve. "Crouch" is a way to stand, and also a way to travel."""
        if prompt.parts not in LEADING:
            return None
        if self._is_gait(found):
            return found
        if self._travels(found):
            return None
        return match_gait(self.library, learnable_gaits(self.library), prompt.text, prompt.means)

    def _is_gait(self, found: PromptMatch) -> bool:
        return found.label in learnable_gaits(self.library)

    def _is_only_a_gait(self, found: PromptMatch) -> bool:
        return self._is_gait(found) and set(found.words) <= set(list_label_words(self.library)[found.label])

    def _regenerate(
        self,
        model: GenerativeModel,
        frames: Frames,
        which: Array,
        found: PromptMatch,
        parts: str | None,
        rng: np.random.Generator,
    ) -> Work[Frames]:
        """Generates `which` frames anew. A gait needs no draft, and a part's would be out of step with the rest."""
        of_labels = list_label_words(self.library)
        words = [found.words if new else of_labels[label] for new, label in zip(which, frames.label, strict=True)]
        drafted = which & (parts is None and not self._is_gait(found))
        nearness = drafted * (1 - ease_around(~which, EASE_SECONDS * RATE))
        hips, rotations, contacts, known = frames.hips.copy(), frames.rotations.copy(), frames.contacts.copy(), ~which
        for first, last in runs(drafted):
            draft, plays_once = make_draft(self.library, found, last - first, self._travels(found)).add_lead_in()
            hips[first:last], rotations[first:last], contacts[first:last] = draft.hips, draft.rotations, draft.contacts
            if plays_once:
                known[first + JOIN : max(last - round(EASE_SECONDS * RATE), 0)] = True
        frames = replace(frames, hips=hips, rotations=rotations, contacts=contacts)
        return model.generate_from_text(TextCondition(frames, known, words, nearness, parts), rng)

    def _set_gait(self, shot: Shot, prompt: Prompt, name: str) -> Shot:
        if prompt.frames:
            return replace(shot, cues=[GaitForFrames(name, *prompt.frames), *shot.cues])
        if not prompt.along:
            return replace(shot, label=name)
        first, last = prompt.along
        if last - first < NEAR:
            return shot
        changes = sorted((cue for cue in shot.cues if isinstance(cue, ChangeGait)), key=lambda cue: cue.at)
        usual = self.library.motion_classes[self.library.find_gait(shot.label)].plain.name
        resumed = [usual, *(cue.label for cue in changes if cue.at <= last + NEAR)][-1]
        overruled = [cue for cue in changes if first - NEAR <= cue.at <= last + NEAR]
        others = [cue for cue in shot.cues if cue not in overruled]
        ending = [ChangeGait(last, resumed)] if last < shot.path.length - NEAR else []
        return replace(shot, cues=[ChangeGait(max(first, 0), name), *ending, *others])

    def _generate_freely(
        self, model: GenerativeModel, choices: Sequence[PromptMatch], which: Array, rng: np.random.Generator
    ) -> Work[Frames]:
        """Each frame as its choice says, on a track like that of the choice's clip. A plain gait goes straight on."""
        drafts, known = [], np.zeros(len(which), bool)
        for first, last in constant_runs(which):
            found = choices[which[first]]
            laid = make_draft(self.library, found, last - first, keeps_going=self._is_gait(found))
            draft, plays_once = laid.add_lead_in() if first else laid
            if plays_once:  # the denoiser would only blur it, and stir what is held
                known[first + JOIN if first else 0 : last] = True
            if self._is_only_a_gait(found):
                draft = replace(draft.remove_root_motion(), step=np.full(len(draft), found.step))
            drafts.append(draft)
        frames = Frames.concatenate(drafts)
        eased = smooth(frames.step, SPEED_SMOOTHING * RATE)
        at_changes = ease_around(np.diff(which, prepend=which[0]) != 0, 3 * SPEED_SMOOTHING * RATE)
        eased = (frames.step + (eased - frames.step) * at_changes) * (1 - ease_around(known, STOPPING * RATE))
        frames = replace(frames, step=np.where(known, frames.step, eased))
        known[: min(WINDOW, len(drafts[0]))] = True
        drafted = np.array([not self._is_only_a_gait(each) for each in choices])[which] * (1 - at_changes)
        return model.generate_from_text(TextCondition(frames, known, [choices[n].words for n in which], drafted), rng)

    def _layer_over(
        self,
        model: GenerativeModel,
        frames: Frames,
        covered: Array,
        found: PromptMatch,
        parts: str,
        rng: np.random.Generator,
    ) -> Work[Frames]:
        """Lays a match over some parts. Travel is made in step with the body, and anything else as if it stood."""
        weights = ease_around(covered, EASE_SECONDS * RATE)
        if not weights.any():
            return frames
        if self._travels(found):
            other = yield from self._regenerate(model, frames, weights > 0, found, parts, rng)
        else:
            rows = np.flatnonzero(weights)
            alone = yield from self._generate_freely(model, [found], np.zeros(np.ptp(rows) + 1, np.int64), rng)
            other = alone[np.clip(np.arange(len(frames)) - rows[0], 0, len(alone) - 1)]
        body, rotations = self.library.body, frames.rotations.copy()
        is_left = find_pieces_outside(parts)[assign_pieces(body)]
        for joint in (joint for joint in body.skeleton.subtree(body.top) if not is_left[joint]):
            parent = body.skeleton.parents[joint]
            ours, theirs = (
                quat.multiply(quat.inverse(each.rotations[:, parent]), each.rotations[:, joint])
                for each in (frames, other)
            )
            rotations[:, joint] = quat.multiply(rotations[:, parent], quat.slerp(ours, theirs, weights))
        return replace(frames, rotations=rotations)
