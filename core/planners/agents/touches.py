"""Measures how far finished bodies, limbs and all, reach into each other and into obstacles."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, runs, to_xy
from ...body.body import Body
from ...body.clearance import ARM, BodyBuild
from ...body.skin import Skin
from ...motion.skeleton import Motion
from ...navigation.mapping import map_near
from ...path.scenery import Scenery
from ...work import Progress, Work
from .rehearsal import LocalMargin
from .terrain import Terrain

# Metres, for a body of adult size.
LIMB = 0.06  # thick, from its bone
HEAD = 0.12
EXTREMITY = 0.03  # likewise a hand or a foot
PROP = 0.02  # about each point of the outline of what it wears
HAND = 0.6  # of the forearm's length
ALONG_A_BONE = np.linspace(0, 1, 5)[1:, None]
FRAMES_PER_SLICE = 60


class Beads(NamedTuple):
    """A body as spheres strung along its bones."""

    centres: Array  # (frames, beads, 3)
    radii: Array
    floor: Array  # (frames, 3) under its hips

    @property
    def reach(self) -> Array:
        """Across the floor, from its hips."""
        return (np.abs(to_xy(self.centres - self.floor[:, None])) + self.radii).max(axis=1)


def beads_of(body: Body, motion: Motion, floor: Array, worn: Skin | None = None) -> Beads:
    """The spheres that stand for a body on each frame, on which the ground is at the height `floor`."""
    at, scale = motion.positions.swapaxes(0, 1), body.scale
    hips, soles = body.hips(motion.positions), body.soles(motion)
    bones = [(hips, at[body.chest], BodyBuild.of(body).radius - ARM * scale)]
    bones += [(at[body.chest], at[head], HEAD * scale) for head in body.neck[-1:]]
    for n, leg in enumerate(body.legs):
        bones += [(at[leg.hip], at[leg.knee], LIMB * scale), (at[leg.knee], at[leg.ankle], LIMB * scale)]
        bones.append((at[leg.ankle], soles[:, n, -1], EXTREMITY * scale))
    for arm in [body.arm(side) for side in "LR"] if body.has_arms and len(body.legs) == 2 else ():
        shoulder, elbow, wrist = at[[arm.top, arm.middle, arm.end]]
        bones += [(elbow, shoulder, LIMB * scale), (wrist, elbow, LIMB * scale)]
        bones.append((elbow, wrist + HAND * (wrist - elbow), EXTREMITY * scale))
    centres = [start[:, None] + (end - start)[:, None] * ALONG_A_BONE for start, end, _ in bones]
    radii = np.repeat([radius for *_, radius in bones], len(ALONG_A_BONE))
    if worn:
        centres.append(outline := worn.deform(motion))
        radii = np.r_[radii, np.full(outline.shape[1], PROP * scale)]
    return Beads(np.concatenate(centres, axis=1).astype(np.float32), radii, np.c_[hips[:, :2], floor])


def wall_touches(bodies: Sequence[Beads], terrain: Terrain) -> Work[list[LocalMargin]]:
    """Each time that a body is in an obstacle: where its hips are when it is deepest, and how deep that is."""
    found = []
    for n, body in enumerate(bodies):
        depths = (body.radii - terrain.clearance(body.floor, to_xy(body.centres))).max(axis=1)
        for first, last in runs(depths > 0):
            deepest = first + depths[first:last].argmax()
            found.append(LocalMargin(n, complex(*body.floor[deepest, :2]), float(depths[deepest])))
        yield Progress("Checking bodies", 0)
    return found


def first_touch(body: Beads, scenery: Scenery, build: BodyBuild) -> Work[tuple[int, str] | None]:
    """The first frame on which a lone body is in an obstacle, and in words what that is."""
    reach = float(body.reach.max()) + build.radius
    terrain = Terrain((yield from map_near(scenery, build, body.floor, reach)), [], [])
    touching = (terrain.clearance(body.floor, to_xy(body.centres)) < body.radii).any(axis=1)
    if not touching.any():
        return None
    frame = int(touching.argmax())
    return frame, terrain.nearest_thing(body.floor[frame])


def mutual_depths(bodies: Sequence[Beads]) -> Work[Array]:
    """For each body, the most metres by which it is ever in another. 0 where it is clear."""
    found = np.zeros(len(bodies))
    reaches = [body.reach for body in bodies]
    for a, b in combinations(range(len(bodies)), 2):
        close = np.flatnonzero(np.abs(to_xy(bodies[a].floor - bodies[b].floor)) < reaches[a] + reaches[b])
        for first in range(0, len(close), FRAMES_PER_SLICE):
            frames = close[first : first + FRAMES_PER_SLICE]
            apart = norm(bodies[a].centres[frames, :, None] - bodies[b].centres[frames, None])
            depth = (bodies[a].radii[:, None] + bodies[b].radii - apart).max()
            found[[a, b]] = np.maximum(found[[a, b]], depth)
            yield Progress("Checking bodies", a / len(bodies))
    return found
