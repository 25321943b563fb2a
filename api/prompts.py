"""A take from words, with no curve."""

from collections.abc import Iterable
from dataclasses import replace

import bpy
import numpy as np

from ..core.clips.frames import RATE
from ..core.engines.diffusion.engine import DIFFUSION
from ..core.engines.generative import GenerativeModel
from ..core.errors import StridepathError
from ..core.generate.prompts import Prompting
from ..core.pose.passes import Origin
from ..core.pose.result import Result
from ..core.pose.retakes import best_take
from ..core.request import values
from ..core.request.cues import MAX_SECONDS
from ..core.request.prompts import Prompt
from ..core.request.shot import Clock
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import scene_fps
from ..scene.sets.ground import Meshes
from .internal.character import character_for
from .internal.joining import read_last_pose
from .internal.wording import interpret_prompts
from .job import Job
from .library import Library

SHORTEST = 0.1  # seconds


@Job
def from_words(
    library: Library,
    prompts: str | Prompt | Iterable[str | Prompt],
    seconds: float = 4.0,
    target: bpy.types.Object | None = None,
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    output: Output = Output(),
) -> Work[Take]:
    """Moves as the prompts say, from where the character stands: straight on at their clips' speed, or on the spot."""
    cues = _check_prompts(prompts)
    seconds, seed = values.check_number(seconds, "seconds", SHORTEST, MAX_SECONDS), values.check_whole(seed, "seed")
    clock = Clock(values.check_frame(frame_start), scene_fps())
    character = yield from character_for(library, target, output, afresh=True)
    prompting = Prompting.of(character.library, (yield from interpret_prompts(library, character.library, cues)))
    notes = prompting.notes()  # which refuses a prompt before any training
    character = yield from character.at(frame_start)
    performer = yield from character.performer(DIFFUSION)
    assert isinstance(performer.model, GenerativeModel)
    scene_frames = frame_start + np.arange(round(seconds * RATE) + 1) * clock.fps / RATE
    origin, heading = character.start(frame_start)
    finisher = replace(performer.finisher(character.floor(ground, frame_start, origin), clock), origin=Origin.WORDS)
    pose, model = (yield from read_last_pose(character, frame_start)), performer.model
    finisher = replace(finisher, cues=cues, first_pose=pose)

    def make(seed: int) -> Work[Result]:
        frames = yield from prompting.freely(model, scene_frames, seed)
        return (yield from finisher.freely(frames, origin, heading))

    result = yield from best_take(make, seed)
    return (yield from character.key(result.noting(notes), cues[0].text, frame_start, output))


def _check_prompts(given: object) -> list[Prompt]:
    prompts = [Prompt(each) if isinstance(each, str) else each for each in values.as_list(given)]
    if not prompts:
        raise StridepathError("Give at least one prompt, such as 'an old walk'")
    for prompt in prompts:
        values.check_instance(prompt, "prompts", Prompt, "text or api.Prompt, or a list of those").check_wording()
        if prompt.along:
            raise StridepathError(f"The prompt {prompt.text!r} has `along`, but there is no curve. Give it `frames`")
    return prompts
