"""Crowds and agents: many characters who find their own ways, and keep out of each other's."""

from collections.abc import Iterable, Sequence

from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.request import values
from ..core.request.cues import BaseCue
from ..core.request.shorthand import Cue
from ..core.work import Work
from ..scene.crowd import heroes as scene_heroes
from ..scene.crowd.background import Background
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import exists
from ..scene.sets.ground import Meshes
from ..scene.settings import CrowdSettings, Frames, Shares, SimulationSettings, TakeSettings
from .background import commit_as_background
from .internal.agent_plans import Agent, check_agents, commit_agents, plan_agents
from .internal.crowd_plans import Ways, list_way_marks, plan_crowd
from .internal.walkers import Targets
from .job import Job
from .library import Library


@Job
def crowd(
    library: Library,
    curves: Ways,
    count: int,
    width: float = 2.0,
    seed: int = 0,
    *,
    hold: tuple[int, int] | None = None,
    standing: float | None = None,
    groups: float | None = None,
    heroes: Meshes | None = None,
    steering: str = "orca",
    labels: Shares = None,
    styles: Shares = None,
    cues: Iterable[Cue | BaseCue] = (),
    curve_cues: bool = False,
    speed_spread: float = 0.1,
    targets: Targets = None,
    ground: Meshes | None = None,
    full: bool = False,
    over: float = 0.0,
    engine: str = FOR_CURVES,
    frame_start: int = 1,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    background: bool = False,
) -> Work[list[Take] | Background]:
    """`count` walkers in all, shared among `curves` (curve objects, or `Areas`).

    With `hold`, a first and a last frame, `count` are there at once on all of those frames. The shares who are
    `standing` and in `groups` are then 0.2 and 0.3 by default, and otherwise zero. Everyone keeps clear of `heroes`,
    which by default are the scene's animated characters. Every walker takes the `cues`, and with `curve_cues` those
    that are stored on its curve. A `background` plays through instancing, and has no takes.
    """
    background, curves = values.check_switch(background, "background"), values.as_list(curves)
    settings = TakeSettings(seed, engine, frame_start, ground=ground, output=output, tuning=tuning)
    own = CrowdSettings(
        count,
        hold,
        standing,
        groups,
        width,
        labels,
        styles,
        steering,
        speed_spread,
        full,
        over,
        curve_cues,
        heroes,
        values.as_list(cues),
    )
    plan = yield from plan_crowd(library, curves, targets, settings, own)
    if background:
        return (yield from commit_as_background(plan))
    takes = yield from plan.commit()
    scene_heroes.note_ways(takes[0].armature.users_collection[0], list(filter(exists, list_way_marks(curves))))
    return takes


@Job
def simulate(
    library: Library,
    agents: Iterable[Agent],
    obstacles: Meshes | None = None,
    seconds: float = 20,
    seed: int = 0,
    *,
    cues: Iterable[Cue | BaseCue] = (),
    targets: Targets = None,
    ground: Meshes | None = None,
    engine: str = FOR_CURVES,
    frame_start: int = 1,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[list[Take]]:
    """A take for each agent, `seconds` long. The notes of its report say if it does not get what it wants.

    Every agent takes the `cues`. Their metres count along its own way.
    """
    settings = TakeSettings(seed, engine, frame_start, polish, lock, ground, output, tuning)
    agents, seconds = check_agents(agents), SimulationSettings(seconds).seconds
    plan, solved = yield from plan_agents(library, agents, obstacles, seconds, values.as_list(cues), targets, settings)
    return (yield from commit_agents(plan, solved, agents, obstacles))
