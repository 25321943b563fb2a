"""A jointed mannequin for any body: rounded solids, each riding on one joint."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, norm, to_xyz
from ..body.anatomy import ARM, LEG, SIDES, joint_pair, limb_joints
from ..body.body import Body, Leg
from ..motion import quat

AROUND, RINGS = 16, 11
LIMB_RADII = {LEG: (0.078, 0.054, 0.034), ARM: (0.048, 0.038, 0.026)}  # metres, at each joint of an adult


class Mannequin(NamedTuple):
    vertices: Array  # in the stance
    faces: Array  # quads
    joints: Array  # per vertex
    is_knuckle: Array  # per face: part of a ball joint, which is coloured darker


class _Solid(NamedTuple):
    """A superellipsoid from one point to another."""

    joint: int
    start: Array
    end: Array
    radii: tuple[float, float]  # front to back and side to side, if it stands upright
    taper: float = 1.0  # its end's thickness over its start's
    squareness: float = 0.6  # 1 is an ellipsoid, and towards 0 a cylinder
    knuckle: bool = False


def make_mannequin(body: Body) -> Mannequin:
    solids = list(_make_solids(body))
    grid = np.arange(RINGS * AROUND).reshape(RINGS, AROUND)
    onward = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], onward[:-1], onward[1:], grid[1:]], axis=-1).reshape(-1, 4)
    vertices = body.scale * np.concatenate([_make_surface(solid) for solid in solids])
    faces = np.concatenate([quads + n * RINGS * AROUND for n in range(len(solids))])
    joints, knuckles = np.array([solid.joint for solid in solids]), np.array([solid.knuckle for solid in solids])
    return Mannequin(vertices, faces, np.repeat(joints, RINGS * AROUND), np.repeat(knuckles, len(quads)))


def _make_surface(solid: _Solid) -> Array:
    latitude, longitude = np.linspace(-0.499, 0.499, RINGS)[:, None] * np.pi, np.arange(AROUND) * 2 * np.pi / AROUND
    along = 0.5 + 0.5 * np.sign(latitude) * np.abs(np.sin(latitude)) ** solid.squareness
    girth = np.cos(latitude) ** solid.squareness * (1 + (solid.taper - 1) * along)
    around = girth * (solid.radii[0] * np.cos(longitude) + 1j * solid.radii[1] * np.sin(longitude))
    local = to_xyz(around, along * norm(solid.end - solid.start))
    return solid.start + quat.rotate(quat.swing(Z, solid.end - solid.start), local.reshape(-1, 3))


def _make_ball(joint: int, centre: Array, radius: float) -> _Solid:
    return _Solid(joint, centre - radius * Z, centre + radius * Z, (radius, radius), 1, 1, True)


def _make_solids(body: Body) -> Iterator[_Solid]:
    """The solids, for the body scaled to an adult's size."""
    rest = body.skeleton.rest / body.scale
    for side, outward in zip(SIDES, (Y, -Y), strict=True):
        for parts in (LEG, ARM) if body.has_arms else (LEG,):
            joints, radii = limb_joints(body.roles, parts, side), LIMB_RADII[parts]
            for n, joint in enumerate(joints):
                yield _make_ball(joint, rest[joint], radii[n] * (0.85, 0.88, 1)[n])
                if n < 2:
                    radius = 1.08 * radii[n]
                    yield _Solid(joint, rest[joint], rest[joints[n + 1]], (radius, radius), radii[n + 1] / radii[n])
        if body.has_arms and not body.legs[0].paw:
            hand = body.roles[f"hand.{side}"]
            yield _Solid(hand, rest[hand], rest[hand] + 0.16 * outward, (0.042, 0.018))
            yield _Solid(hand, rest[hand] + 0.02 * outward, rest[hand] + 0.08 * outward + 0.06 * X, (0.013, 0.013))
    for leg in body.legs:
        yield from _make_foot(leg, rest[leg.ankle], body.scale)
    yield from _make_trunk(body, rest)


def _make_foot(leg: Leg, ankle: Array, scale: float) -> Iterator[_Solid]:
    if leg.paw:
        ball = ankle + leg.ball / scale
        yield _Solid(leg.ankle, ankle, ball, (0.028, 0.028))
        yield _make_ball(leg.ankle if leg.toe is None else leg.toe, ball, max(leg.ball_height / scale, 0.025))
        return
    sole = (0.024, 0.044)
    under_ankle = ankle + Z * (sole[0] + leg.heel[2] / scale)
    heel, ball, tip = (under_ankle + X * point[0] / scale for point in (leg.heel, leg.ball, leg.tip))
    yield _Solid(leg.ankle, heel, ball + 0.02 * X * (leg.toe is not None), sole, 1, 0.35)
    yield _Solid(leg.ankle, ankle - 0.035 * X, ball, (0.036, 0.038), 0.55)
    if leg.toe is not None:
        yield _Solid(leg.toe, ball - 0.02 * X, tip, sole, 0.85, 0.5)


def _make_trunk(body: Body, rest: Array) -> Iterator[_Solid]:
    skeleton, hips, shoulders = body.skeleton, body.hips(rest), body.shoulders(rest)
    if body.has_arms:
        broad = float(norm(np.subtract(*rest[joint_pair(body.roles, "upper_arm")]))) / 2
    else:
        shoulders, broad = rest[body.neck[0]] if body.neck else hips + 0.3 * Z, 0.0
    wide = float(norm(np.subtract(*rest[joint_pair(body.roles, "thigh")]))) / 2 + 0.07
    line = shoulders - hips
    below_waist = [joint for joint in body.spine if (rest[joint] - hips) @ line <= 0.37 * (line @ line)]
    waist = below_waist[-1] if below_waist else body.top
    yield _Solid(body.pelvis, hips - 0.14 * line, hips + 0.3 * line, (0.11, wide), 0.85)
    yield _Solid(waist, hips + 0.12 * line, hips + 0.62 * line, (0.092, 0.76 * wide), 1, 0.7, True)
    yield _Solid(body.chest, hips + 0.42 * line, hips + 1.12 * line, (0.105, max(0.76 * broad, 0.1)), 1.2, 0.55)
    if (head := body.roles.get("head")) is None:
        return
    yield _Solid(skeleton.parents[head], shoulders, rest[head] + 0.04 * Z, (0.042, 0.042), 1, 0.3, True)
    if body.legs[0].paw:
        yield _Solid(head, rest[head] - 0.06 * X, rest[head] + 0.28 * X, (0.09, 0.09), 0.45, 0.7)
    else:
        base = rest[head] + 0.02 * X - 0.03 * Z
        yield _Solid(head, base, base + 0.23 * Z, (0.088, 0.072), 1.2, 0.85)
        yield _Solid(head, base + 0.07 * X + 0.085 * Z, base + 0.085 * X + 0.145 * Z, (0.03, 0.05), 1, 0.7, True)
