"""What an agent's report says of it."""

import numpy as np

from ..arrays import norm, to_xy
from . import senses
from .rehearsal import Played, Scene

NOT_ARRIVING = "does not arrive"
NOT_CATCHING = "does not catch"
NOTED_NUDGE = 0.05  # metres, for a body of adult size


def notes_on(scene: Scene, played: Played, n: int) -> list[str]:
    role, notes = scene.roles[n], []
    if (moved := abs(to_xy(played.points[0, n] - role.start))) > NOTED_NUDGE * role.build.scale:
        notes.append(f"{role.name!r} starts {100 * moved:.0f} cm from where it was put, to have room")
    if (role.goal is not None or role.chases) and np.isinf(played.succeeded[n]):
        notes.append(_failure(scene, played, n))
    elif role.rival is not None and role.chases:
        notes.append(f"{role.name!r} gets to {scene.roles[role.rival].name!r} after {played.succeeded[n]:.1f} s")
    if played.tactics.guided[n]:
        notes.append(f"{role.name!r} is shown its way by the route finder")
    return notes


def is_failure(note: str) -> bool:
    return NOT_ARRIVING in note or NOT_CATCHING in note


def _failure(scene: Scene, played: Played, n: int) -> str:
    role, last = scene.roles[n], played.points[-1]
    if role.rival is None:
        end, failure = role.goal, f"{role.name!r} {NOT_ARRIVING}"
    else:
        end, failure = last[role.rival], f"{role.name!r} {NOT_CATCHING} {scene.roles[role.rival].name!r}"
    failure += f", and ends {norm(end - last[n]):.1f} m away"
    if scene.terrain.barriers[n]:
        return f"{failure}. {scene.terrain.barriers[n]}"
    if np.isinf(played.tactics.gives_up[n]):
        return f"{failure}. The time runs out: simulate for longer, or give it a faster gait"
    others = np.where(np.arange(len(last)) == n, np.inf, norm(last - last[n]))
    if others.min() < senses.NEAR * role.build.scale:
        return f"{failure}. {scene.roles[int(others.argmin())].name!r} is in its way"
    return f"{failure}. There is too little room beside {scene.terrain.nearest_thing(last[n])}"
