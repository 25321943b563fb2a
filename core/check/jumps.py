"""Checks what a Jump promises: a free fall, feet that clear the set, and hands on the edge of a vault."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Z, norm, runs
from ..body.centre import find_centre_of_mass
from ..body.outline import outline_soles
from ..library.vaults import locate_palms
from ..motion.springs import GRAVITY
from ..path.penetration import measure_set_penetration
from ..request.jumps import Jump, JumpPlan
from .evidence import Evidence, Fault, name_limb

# Metres, for a body of adult size.
OFF_THE_PARABOLA = 0.04
AIRBORNE = 0.03  # that both feet get over the floor
CLIPPED = 0.025  # by which a foot is under the top of what it passes
OFF_THE_EDGE = 0.06  # of a palm

FEWEST_FRAMES = 3


def find_failed_jumps(take: Evidence) -> Iterator[Fault]:
    for cue in take.cues_of(Jump):
        if cue.plan and cue.plan.is_kept:
            continue
        flights = runs(cue.plan.is_in_air(take.distance) & take.is_new) if cue.plan else []
        if not any(_leaves_floor(take, slice(*rows)) for rows in flights):
            yield take.fault(take.at(cue.at).argmax(), "flight", f"the {cue} is not made")
        for first, last in flights:
            assert cue.plan
            yield from _find_clipped_feet(take, cue, slice(first, last))
            if not cue.plan.hands:
                yield from _find_floating_flight(take, cue, slice(first, last))
        if cue.plan:
            yield from _find_missed_edges(take, cue, cue.plan)


def _leaves_floor(take: Evidence, rows: slice) -> bool:
    lowest = take.body.soles(take.motion[rows])[..., 2].min(axis=(1, 2))
    return bool((lowest - take.floor[rows]).max() > AIRBORNE * take.body.scale)


def _find_floating_flight(take: Evidence, cue: Jump, rows: slice) -> Iterator[Fault]:
    """A fault if the centre of mass leaves the free fall that fits it best."""
    centres = find_centre_of_mass(take.body, take.motion.positions[rows])
    if len(centres) < FEWEST_FRAMES:
        return
    seconds = np.arange(len(centres)) / take.fps
    centres[:, 2] += GRAVITY / 2 * seconds**2
    velocity, start = np.polyfit(seconds, centres, 1)
    off = norm(centres - start - velocity * seconds[:, None])
    if off.max() > OFF_THE_PARABOLA * take.body.scale:
        yield take.fault(rows.start + off.argmax(), "flight", f"the {cue} is {100 * off.max():.0f} cm off a free fall")


def _find_clipped_feet(take: Evidence, cue: Jump, rows: slice) -> Iterator[Fault]:
    """A fault for a foot in the set. Its way to the next frame counts, since it passes a thin rail in less than one."""
    body, motion = take.body, take.motion[rows]
    soles = outline_soles(body, motion).reshape(len(motion), -1, 3) + Z * CLIPPED * body.scale
    depths, things = measure_set_penetration(
        take.ground.scenery, soles[:-1], soles[1:], take.frame[rows][:-1], body.scale
    )
    if depths.max(initial=0) > 0:
        row, point = np.unravel_index(depths.argmax(), depths.shape)
        cause = f"the {name_limb(body, int(point) // 3)} passes through {str(things[row, point])!r} in the {cue}"
        yield take.fault(rows.start + row, "collision", cause)


def _find_missed_edges(take: Evidence, cue: Jump, plan: JumpPlan) -> Iterator[Fault]:
    for plant in plan.hands:
        if len(rows := np.flatnonzero(plant.is_down(take.distance) & take.is_new)):
            off = float(np.median(norm(locate_palms(take.body, take.motion[rows])[plant.side] - plant.place)))
            if off > OFF_THE_EDGE * take.body.scale:
                yield take.fault(rows[0], "reach", f"a palm is {100 * off:.0f} cm from the edge in the {cue}")


def measure_jumped_lift(take: Evidence) -> Array:
    """Per frame: the metres by which a jump may lift a foot, which is to the height of the hips."""
    return (take.hips[:, 2] - take.floor) * take.in_jump
