"""Finds where the body passes through the set, as that is on each frame."""

from collections.abc import Iterator

import numpy as np

from ..arrays import between, runs, windows
from ..body.body import Body
from ..path.penetration import penetration
from .evidence import Evidence, Fault, limb_name
from .figure import has_free_arms

SAMPLES_A_SECOND = 15
THROUGH = 0.06  # metres, for an adult, by which a bone must be inside something
SWEEP_SECONDS = 0.25  # before and after a frame: the chest's way in that time is tried as a bone too
SAME_COLLISION = 0.3  # seconds
SWEPT = "chest"


def collisions(take: Evidence) -> Iterator[Fault]:
    """A limb through something is a blemish. To walk right through what does not move is gross."""
    body, scenery = take.body, take.ground.scenery
    rows = np.flatnonzero(take.is_new)[:: max(round(take.fps / SAMPLES_A_SECOND), 1)]
    if scenery is None or not len(rows):
        return
    bones, positions = _bones(body), take.motion.positions
    names, sweep = [*bones, SWEPT], round(SWEEP_SECONDS * take.fps)
    starts, ends = (
        np.concatenate([positions[rows[:, None], joints], between(positions[:, [body.chest]], rows + shift)], axis=1)
        for joints, shift in zip(zip(*bones.values(), strict=True), (-sweep, sweep), strict=True)
    )
    depths, things = penetration(scenery, starts, ends, take.frame[rows], body.scale)
    is_through = depths > THROUGH * body.scale
    is_through[:, -1] &= ~np.isin(things[:, -1], list(scenery.moving))
    for first, last in runs(windows(is_through.any(axis=1), round(SAME_COLLISION * SAMPLES_A_SECOND / 2)).any(axis=1)):
        is_gross = is_through[first:last, -1].any()
        ranked = depths[first:last] * is_through[first:last] * (np.array(names) == SWEPT if is_gross else 1)
        row, bone = np.unravel_index(ranked.argmax(), ranked.shape)
        cause = f"the {names[bone]} passes through {str(things[first + row, bone])!r}"
        yield take.fault(rows[first + row], "collision", cause, is_gross and not take.is_posed[rows[first + row]])


def _bones(body: Body) -> dict[str, tuple[int, int]]:
    """By name, the joints at their ends. Feet and hands are meant to touch things."""
    bones = {"trunk": (body.top, body.chest), "head": (body.chest, body.roles.get("head", body.chest))}
    for n, leg in enumerate(body.legs):
        bones |= {limb_name(body, n, "thigh"): (leg.hip, leg.knee), limb_name(body, n, "shin"): (leg.knee, leg.ankle)}
    for side, name in {"L": "left", "R": "right"}.items() if has_free_arms(body) else ():
        arm = body.arm(side)
        bones |= {f"{name} arm": (arm.top, arm.middle), f"{name} forearm": (arm.middle, arm.end)}
    return bones
