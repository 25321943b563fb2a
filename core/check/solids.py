"""Finds where the body passes through the set, as that is on each frame."""

from collections.abc import Iterator

import numpy as np

from ..arrays import runs
from ..path.penetration import penetration
from .evidence import Evidence, Fault, limb_name
from .figure import has_free_arms

SAMPLES_A_SECOND = 15
THROUGH = 0.06  # metres, for an adult, by which a bone must be inside something


def collisions(take: Evidence) -> Iterator[Fault]:
    """The trunk inside something is gross, unless the artist posed it so."""
    body, scenery = take.body, take.ground.scenery
    rows = np.flatnonzero(take.is_new)[:: max(round(take.fps / SAMPLES_A_SECOND), 1)]
    if scenery is None or not len(rows):
        return
    bones = {"trunk": (body.top, body.chest), "head": (body.chest, body.roles.get("head", body.chest))}
    for n, leg in enumerate(body.legs):
        bones |= {limb_name(body, n, "thigh"): (leg.hip, leg.knee), limb_name(body, n, "shin"): (leg.knee, leg.ankle)}
    for side, name in {"L": "left", "R": "right"}.items() if has_free_arms(body) else ():
        arm = body.arm(side)
        bones |= {f"{name} arm": (arm.top, arm.middle), f"{name} forearm": (arm.middle, arm.end)}
    starts, ends = (take.motion.positions[np.ix_(rows, joints)] for joints in zip(*bones.values(), strict=True))
    depths, things = penetration(scenery, starts, ends, take.frame[rows], body.scale)
    for first, last in runs(depths.max(axis=1) > THROUGH * body.scale):
        row, bone = np.unravel_index(depths[first:last].argmax(), depths[first:last].shape)
        cause = f"the {list(bones)[bone]} passes through {str(things[first + row, bone])!r}"
        yield take.fault(rows[first + row], "collision", cause)
