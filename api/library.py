"""A library: saying what its clips are, and training on them."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import ENGINES, find_engine
from ..core.errors import StridepathError, public, suggest_spelling
from ..core.learn.clips import find_changed_clips
from ..core.learn.run import EFFORTS, GAIT_FAULTS, TrainingRun
from ..core.learn.summary import describe_score, measure_generalisation
from ..core.library.library import MotionLibrary
from ..core.library.styles import list_style_names, summarize_labels
from ..core.planners.agents import training as agents
from ..core.request import values
from ..core.request.options import is_number
from ..core.work import Work, run
from ..scene.library import building, models, sentences, training
from ..scene.library.training import Learner
from ..scene.rig import rest_pose
from ..scene.scratch import require
from ..scene.store import records, stored
from ..scene.store.records import Record
from .internal.paths import file_path
from .job import Job


@dataclass(frozen=True)
class Trained:
    """docs/training.md describes each field."""

    engine: str
    effort: str
    score: float | None
    verdict: str
    changed_clips: list[str]
    losses: list[float] = field(repr=False)
    gait_faults: dict[str, list[str]] = field(default_factory=dict)

    @staticmethod
    def of(run: TrainingRun, library: MotionLibrary) -> "Trained":
        changed = find_changed_clips(run.clips, library)
        score = run.facts.get(agents.ARRIVING, measure_generalisation(run))
        faults = {name: list(own) for name, own in run.facts.get(GAIT_FAULTS, {}).items()}
        return Trained(run.engine, run.effort, score, describe_run(run), changed, list(run.losses), faults)

    def __str__(self) -> str:
        subject = "The agents' steering" if self.engine == agents.STEERING.name else f"The engine {self.engine!r}"
        return f"{subject} is trained at {self.effort} effort. {self.verdict}"


def describe_run(run: TrainingRun) -> str:
    return agents.verdict(run) if run.engine == agents.STEERING.name else describe_score(run)


def find_learner(name: object) -> Learner:
    """The learned engine of this name, or the agents' steering, which is trained and stored in the same way."""
    if isinstance(name, str) and name == agents.STEERING.name:
        return agents.STEERING
    engine = find_engine(name)
    if not isinstance(engine, LearnedEngine):
        learned = ", ".join(engine.name for engine in ENGINES if isinstance(engine, LearnedEngine))
        raise StridepathError(f"The engine {name!r} needs no training. Those that learn are: {learned}")
    return engine


@dataclass(frozen=True)
class Library:
    """A handle on the clips stored with an armature. `messages` are from the call that returned it."""

    armature: bpy.types.Object
    messages: list[str] = field(default_factory=list, compare=False)

    @property
    def settings(self) -> Record:
        """What the panel shows: `threshold`, `mirror` and `clips`."""
        return self._require()

    @property
    def clips(self) -> bpy.types.bpy_prop_collection:
        """The clips, by name or number. Each has `action`, `enabled`, `start`, `end`, `label` and `floor`."""
        return self.settings.clips

    def build(self) -> list[str]:
        """Reads every clip's keys again, builds what has changed, and returns the graph's warnings."""
        return list(run(self.built()).library.warnings)

    def built(self, afresh: bool = True) -> Work[building.LoadedLibrary]:
        self._require()
        return building.build_library(self.armature, afresh)

    @public
    def label(self, clip: str, label: str, start: float | None = None, end: float | None = None) -> None:
        """Labels frames `start` to `end` of the clip's action, or all of them."""
        values.check_text(label, "label")
        self._mark(clip, "LABEL", start, end).label = label

    @public
    def tag(self, clip: str, words: str) -> None:
        """Gives a clip these words of style, in place of any tags before. "plain" sets aside those of its name."""
        self._clip(clip).tags = values.check_text(words, "words")

    @public
    def describe(self, clip: str, text: str) -> None:
        """Says what happens in a clip, for prompts to find it by. They also go by its name and its tags."""
        self._clip(clip).description = values.check_text(text, "text")

    @public
    def use_sentence_model(self, folder: str | os.PathLike[str] | None) -> None:
        """Has prompts match by meaning, with the model in this folder; or with None, by their words alone."""
        path = "" if folder is None else file_path(folder)
        if path:
            path = path if path.startswith("//") else str(Path(path).expanduser().absolute())
            sentences.load_sentence_model(Path(bpy.path.abspath(path)))
        self.settings.sentence_model = path

    def styles(self) -> list[str]:
        """The words that `Style` takes."""
        return list_style_names(run(self.built()).library)

    def taken_for(self) -> dict[str, str]:
        """For each clip that is switched on, what most of its frames are, such as "old walk"."""
        return summarize_labels(run(self.built()).library)

    @public
    def ban(self, clip: str, start: float | None = None, end: float | None = None) -> None:
        self._mark(clip, "BAN", start, end)

    @public
    def set_contact(self, clip: str, foot: str, down: bool, start: float, end: float) -> None:
        """Overrides a contact. `foot` is "foot.L" or "foot.R", or on four legs also "hand.L" or "hand.R"."""
        if not isinstance(foot, str) or foot not in building.FEET:
            raise StridepathError(f"The foot must be one of {', '.join(building.FEET)}, not {foot!r}")
        self._mark(clip, "DOWN" if values.check_switch(down, "down") else "UP", start, end).foot = foot

    @public
    def ban_transition(self, from_clip: str, from_frame: float, to_clip: str, to_frame: float) -> None:
        """Forbids one blend. The frames are those of each clip's action on which it begins."""
        names = [self._clip(name).name for name in (from_clip, to_clip)]
        if not (is_number(from_frame) and is_number(to_frame)):
            raise StridepathError(f"A transition's frames must be numbers, not {from_frame!r} and {to_frame!r}")
        records.check_editable(self.settings.id_data)
        for name, frame in ((from_clip, from_frame), (to_clip, to_frame)):
            clip = self._clip(name)
            if not clip.start - 0.5 <= frame <= clip.end + 0.5:
                raise StridepathError(
                    f"Frame {frame:g} is not in the clip {name!r}, which is {clip.start:g} to {clip.end:g}"
                )
        ban = records.add(self.settings.bans)
        ban.from_clip, ban.to_clip = names
        ban.from_frame, ban.to_frame = from_frame, to_frame

    @public
    def accept_armature(self, rekey: bool = True) -> None:
        """Goes on with the armature as it now is, after its bones were renamed or its rest pose changed.

        With `rekey`, the clips get copies of their actions that follow renamed bones and an applied scale.
        """
        library = self.settings
        stored.check_library_editable(self.armature)
        renamed = rest_pose.accept(self.armature, library, rekey)
        stored.rename_in_bone_map(self.armature, renamed)

    @Job
    def train(self, engine: str, effort: str = "normal") -> Work[Trained]:
        """Trains a learned engine, unless it is trained on the clips as they are, with at least this effort.

        The model is saved with the file. Work that is closed keeps its run, and the same call goes on with it.
        """
        chosen = find_learner(engine)
        if not isinstance(effort, str) or effort not in EFFORTS:
            raise StridepathError(f"The effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        library = (yield from self.built()).library
        return Trained.of((yield from training.train(self.armature, library, chosen, effort)), library)

    @public
    def trained(self, engine: str) -> Trained | None:
        """The finished model that a learned engine would use, if there is one."""
        self._require()
        finished = models.load_finished_run(self.armature, find_learner(engine).name)
        return Trained.of(finished, run(self.built()).library) if finished else None

    @public
    def forget(self, engine: str) -> None:
        """Removes a learned engine's model, and any run that was stopped."""
        self._require()
        models.forget(self.armature, find_learner(engine).name)

    def _require(self) -> Record:
        stored.bring_up_to_date(require(self.armature, "ARMATURE", "library's armature"))
        return stored.require_library(self.armature)

    def _clip(self, name: str) -> Record:
        if not isinstance(name, str) or name not in self.clips:
            close = suggest_spelling(str(name), self.clips.keys())
            raise StridepathError(f"The library has no clip named {name!r}{close}")
        return self.clips[name]

    def _mark(self, name: str, kind: str, start: float | None, end: float | None) -> Record:
        clip = self._clip(name)
        start = clip.start if start is None else start
        end = clip.end if end is None else end
        if not (is_number(start) and is_number(end)):
            raise StridepathError(f"The first and last frame must be numbers, not {start!r} and {end!r}")
        if not (start <= end and start <= clip.end and end >= clip.start):
            raise StridepathError(
                f"Frames {start:g} to {end:g} are not in the clip {name!r}, which is {clip.start:g} to {clip.end:g}"
            )
        mark = records.add(clip.marks)
        mark.kind, mark.start, mark.end = kind, start, end
        return mark


def check_library(given: object) -> Library:
    return values.check_instance(given, "library", Library, "an api.Library")


def libraries() -> list[Library]:
    """The libraries in the current scene, as after opening a file."""
    stored.bring_up_to_date()
    return [Library(armature) for armature in stored.libraries_in_scene()]
