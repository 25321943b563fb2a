"""What an agent's report says of it."""

import numpy as np

from ...arrays import Array, norm, to_xy
from ...request.route import Route
from . import senses
from .arenas import ARRIVED
from .rehearsal import STEP, Playthrough, Scene

NOT_ARRIVING = "does not arrive"
NOT_CATCHING = "does not catch"
CATCHING = "gets to"
LATELY = 1.0  # seconds before the end

# Metres, for a body of adult size.
NOTED_NUDGE = 0.05
STILL = 0.1  # the most that one who has stopped has moved lately


def notes_on(scene: Scene, played: Playthrough, n: int) -> list[str]:
    role, notes = scene.roles[n], []
    if (moved := abs(to_xy(played.points[0, n] - role.start))) > NOTED_NUDGE * role.build.scale:
        notes.append(f"{role.name!r} starts {100 * moved:.0f} cm from where it was put, to have room")
    if (role.goal is not None or role.chases) and np.isinf(played.succeeded[n]):
        last = played.points[-1]
        end = role.goal if role.rival is None else last[role.rival]
        failure = NOT_ARRIVING if role.rival is None else f"{NOT_CATCHING} {scene.roles[role.rival].name!r}"
        notes.append(f"{role.name!r} {failure}, and ends {norm(end - last[n]):.1f} m away. {_cause(scene, played, n)}")
    elif role.rival is not None and role.chases:
        notes.append(f"{role.name!r} {CATCHING} {scene.roles[role.rival].name!r} after {played.succeeded[n]:.1f} s")
    if played.tactics.guided[n]:
        notes.append(f"{role.name!r} is shown its way by the route finder")
    return notes


def note_if_cut_short(planned: Route, walked: Route, size: float) -> list[str]:
    """A note for an agent whose cues take so long that it does not get to the end of its planned way."""
    left = float(norm(planned.points[-1] - walked.points[-1]))
    cause = "Its cues use up the time: simulate for longer"
    return [f"{walked.name!r} {NOT_ARRIVING}, and ends {left:.1f} m away. {cause}"] if left > ARRIVED * size else []


def is_failure(note: str) -> bool:
    return NOT_ARRIVING in note or NOT_CATCHING in note


def is_catch(note: str) -> bool:
    return f"' {CATCHING} " in note


def _cause(scene: Scene, played: Playthrough, n: int) -> str:
    """The time is blamed only if more of it could help."""
    role, last = scene.roles[n], played.points[-1]
    if scene.terrain.barriers[n]:
        return scene.terrain.barriers[n]
    stopped = _have_stopped(scene, played)
    is_other = np.arange(len(last)) != n
    if role.goal is not None:
        girths = np.array([other.girth for other in scene.roles])
        on_its_goal = norm(last - role.goal) < girths + role.girth - ARRIVED * role.build.scale
        stays = np.isfinite(played.succeeded) | [other.goal is None and other.rival is None for other in scene.roles]
        for k in np.flatnonzero(is_other & on_its_goal & stays):
            return f"{scene.roles[k].name!r} is in its way, standing on its goal"
    has_given_up = np.isfinite(played.tactics.gives_up[n])
    if has_given_up or stopped[n]:
        apart = np.where(is_other, norm(last - last[n]), np.inf)
        nearest = int(apart.argmin())
        if apart[nearest] >= senses.NEAR * role.build.scale:
            return f"There is too little room beside {scene.terrain.nearest_thing(last[n])}"
        if has_given_up or stopped[nearest]:
            return f"{scene.roles[nearest].name!r} is in its way"
    if role.rival is not None and (quarry := scene.roles[role.rival]).flees and quarry.speed >= role.speed:
        return f"It is no faster than {quarry.name!r}: give one of them another gait"
    return "The time runs out: simulate for longer, or give it a faster gait"


def _have_stopped(scene: Scene, played: Playthrough) -> Array:
    """Whether each agent is at rest at the end. One who has hardly set off has not stopped."""
    lately = played.points[-1 - round(LATELY / STEP) :]
    is_still = norm(lately - lately[-1]).max(axis=0) < STILL * scene.limits.scale
    return is_still & (played.tactics.sets_off < scene.seconds - 2 * LATELY)
