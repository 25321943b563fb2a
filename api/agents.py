"""Agents: characters that are told what they want, and find their own way."""

from collections.abc import Iterable, Sequence

from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.request import values
from ..core.request.cues import BaseCue
from ..core.request.shorthand import Cue
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.sets.ground import Meshes
from ..scene.settings import Frames, SimulationSettings, TakeSettings
from .internal.agent_plans import Agent, check_agents, commit_agents, plan_agents
from .internal.walkers import Targets
from .job import Job
from .library import Library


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
