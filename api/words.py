"""From Words: a take that follows prompts, and no curve."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import bpy
import numpy as np

from ..core.body.stance import measure_headings
from ..core.clips.frames import RATE
from ..core.engines.contract import GenerativeModel
from ..core.engines.diffusion.engine import DIFFUSION
from ..core.errors import StridepathError
from ..core.generate.prompts import Prompting
from ..core.generate.wording import steers
from ..core.motion.skeleton import Motion
from ..core.path.scenery import Scenery
from ..core.pose.passes import Origin
from ..core.pose.result import Result
from ..core.pose.retakes import best_take
from ..core.request import values
from ..core.request.cues import LAST_FRAME, MAX_SECONDS
from ..core.request.limits import check_take_length, estimate_seconds
from ..core.request.prompts import Prompt
from ..core.request.shot import Clock
from ..core.take.words import USUAL_SECONDS, Outset, plan_words
from ..core.work import Work
from ..scene.keys.starts import Start
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import scene_fps
from ..scene.sets.ground import Meshes, make_set_ground
from .free import SHORTEST, solve_first_seconds
from .internal.character import Character, load_character
from .internal.joining import read_last_pose, read_lead_in
from .job import Job
from .library import Library


@Job
def from_words(
    library: Library,
    prompts: str | Prompt | Iterable[str | Prompt],
    seconds: float | None = None,
    target: bpy.types.Object | None = None,
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    output: Output = Output(),
) -> Work[Take]:
    """Moves as the prompts say, from where the character stands, for `seconds` or for as long as they need."""
    cues, seed = _check_prompts(prompts), values.check_whole(seed, "seed")
    seconds = None if seconds is None else values.check_number(seconds, "seconds", SHORTEST, MAX_SECONDS)
    clock = Clock(values.check_frame(frame_start), scene_fps())
    character = yield from load_character(library, target, output, afresh=True, frame=frame_start)
    read = [cue for cue in (yield from character.interpret_prompts(cues)) if isinstance(cue, Prompt)]
    if any(map(steers, read)):
        result = yield from _follow_words(character, read, seconds, ground, seed, clock)
    else:
        start, pose = character.start(frame_start), (yield from read_last_pose(character, frame_start))
        result = yield from _generate_freely(
            character, read, seconds or USUAL_SECONDS, ground, seed, clock, start, pose
        )
    return (yield from character.key(result, cues[0].text, frame_start, output))


def _follow_words(
    character: Character, prompts: list[Prompt], seconds: float | None, ground: Meshes | None, seed: int, clock: Clock
) -> Work[Result]:
    """The take along the way that the prompts describe, and then through any moves that end in another pose."""
    first, library, body = clock.frame_start, character.library, character.retargeter.target
    start, lead_in = character.start(first), (yield from read_lead_in(character, first))
    floor, point = character.surroundings(ground, first, start.point)
    scenery = floor.scenery or Scenery.of({}).add_endless_floor(point[2])
    outset = Outset(point, start.heading, lead_in and lead_in.speed)
    ground_under = partial(make_set_ground, scenery, scale=character.size)
    shot, ending = plan_words(library, character.retargeter.ratio, prompts, clock, seconds, outset, ground_under)
    pose, parts = lead_in and lead_in.kept.motion[-2:], []
    if shot:
        check_take_length(estimate_seconds(shot.cues, shot.path, first, clock.fps), first, clock.fps)
        Prompting.of(library, shot.cues).check()  # before any training
        shot = replace(shot, cues=[*shot.cues, *character.holding(first)], seed=seed, kept=lead_in and lead_in.kept)
        performer = yield from character.performer(DIFFUSION.name)
        parts.append((yield from solve_first_seconds(performer, shot, seconds or MAX_SECONDS)))
        pose, first = parts[0].motion[-2:], first + len(parts[0].motion)
        heading = float(measure_headings(pose.positions[-1:], body.roles)[0])
        start = Start(np.r_[body.hips(pose.positions)[-1, :2], parts[0].floor[-1]], heading)
    left = seconds - clock.seconds(first) if seconds else sum(time for _, time in ending)
    if ending and left > 0:
        begins = first + np.round(clock.fps * np.cumsum([0] + [time for _, time in ending])).astype(np.int64)
        timed = [
            replace(each, frames=(int(frame), LAST_FRAME)) for (each, _), frame in zip(ending, begins, strict=False)
        ]
        later = Clock(first, clock.fps)
        parts.append((yield from _generate_freely(character, timed, left, ground, seed, later, start, pose)))
    return parts[0] if len(parts) == 1 else _join_parts(parts, clock.fps)


def _join_parts(parts: list[Result], fps: float) -> Result:
    joined = Result.concatenate(parts, fps)
    faults = [fault for part in parts for fault in part.report.faults]
    return replace(joined, report=replace(joined.report, faults=faults))


def _generate_freely(
    character: Character,
    prompts: list[Prompt],
    seconds: float,
    ground: Meshes | None,
    seed: int,
    clock: Clock,
    start: Start,
    pose: Motion | None,
) -> Work[Result]:
    """The take of prompts that give only a manner: straight on at their clips' speed, or on the spot."""
    prompting, first = Prompting(character.library, prompts), clock.frame_start
    notes = prompting.notes()  # which refuses a prompt before any training
    performer = yield from character.performer(DIFFUSION.name)
    model = performer.model
    assert isinstance(model, GenerativeModel)
    scene_frames = first + np.arange(round(seconds * RATE) + 1) * clock.fps / RATE
    finisher = performer.finisher(character.floor(ground, first, start.point), clock)
    finisher = replace(finisher, origin=Origin.WORDS, cues=prompts, first_pose=pose)

    def make(seed: int) -> Work[Result]:
        frames = yield from prompting.generate_freely(model, scene_frames, seed)
        return (yield from finisher.freely(frames, *start))

    return (yield from best_take(make, seed)).noting(notes)


def _check_prompts(given: object) -> list[Prompt]:
    prompts = [Prompt(each) if isinstance(each, str) else each for each in values.as_list(given)]
    if not prompts:
        raise StridepathError("Give at least one prompt, such as 'an old walk'")
    for prompt in prompts:
        values.check_instance(prompt, "prompts", Prompt, "text or api.Prompt, or a list of those").check_wording()
        if prompt.along:
            raise StridepathError(f"The prompt {prompt.text!r} has `along`, but there is no curve. Give it `frames`")
    return prompts
