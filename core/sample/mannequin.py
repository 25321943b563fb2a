"""A jointed mannequin for any body: rounded solids, each riding on one joint."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, norm
from ..body.anatomy import SIDES, joint_pair
from ..body.body import Body, Leg
from ..motion import quat

AROUND, RINGS = 16, 11


class Mannequin(NamedTuple):
    vertices: Array  # in the stance
    faces: Array  # quads
    joints: Array  # per vertex
    is_knuckle: Array  # per face: part of a ball joint, which is coloured darker


class _Superellipsoid(NamedTuple):
    joint: int
    start: Array
    end: Array
    radii: tuple[Any, ...]  # across it: front to back and side to side, if it stands upright
    taper: float = 1.0  # its end's thickness over its start's
    squareness: float = 0.6  # 1 is an ellipsoid, and towards 0 a cylinder
    knuckle: bool = False


def make_mannequin(body: Body) -> Mannequin:
    solids = list(_make_solids(body))
    ring, step = np.mgrid[: RINGS - 1, :AROUND].reshape(2, -1)
    onward = (step + 1) % AROUND
    quads = np.stack(
        [ring * AROUND + step, ring * AROUND + onward, (ring + 1) * AROUND + onward, (ring + 1) * AROUND + step], axis=1
    )
    vertices = np.concatenate([_make_surface(solid) for solid in solids])
    faces = np.concatenate([quads + n * RINGS * AROUND for n in range(len(solids))])
    joints, knuckles = np.array([solid.joint for solid in solids]), np.array([solid.knuckle for solid in solids])
    return Mannequin(vertices, faces, np.repeat(joints, RINGS * AROUND), np.repeat(knuckles, len(quads)))


def _make_surface(solid: _Superellipsoid) -> Array:
    latitude, longitude = np.linspace(-0.499, 0.499, RINGS)[:, None] * np.pi, np.arange(AROUND) * 2 * np.pi / AROUND
    along = 0.5 + 0.5 * np.sign(latitude) * np.abs(np.sin(latitude)) ** solid.squareness
    girth = np.cos(latitude) ** solid.squareness * (1 + (solid.taper - 1) * along)
    height = along * norm(solid.end - solid.start) + 0 * longitude
    local = np.stack(
        [solid.radii[0] * girth * np.cos(longitude), solid.radii[1] * girth * np.sin(longitude), height], axis=-1
    )
    return solid.start + quat.rotate(quat.swing(Z, solid.end - solid.start), local.reshape(-1, 3))


def _make_ball(joint: int, centre: Array, radius: float) -> _Superellipsoid:
    return _Superellipsoid(joint, centre - radius * Z, centre + radius * Z, (radius, radius), 1, 1, True)


def _make_solids(body: Body) -> Iterator[_Superellipsoid]:
    rest, roles, size = body.skeleton.rest, body.roles, body.scale
    for side in SIDES:
        for parts, radii in (
            (("thigh", "shin", "foot"), (0.078, 0.054, 0.034)),
            (("upper_arm", "forearm", "hand"), (0.048, 0.038, 0.026)),
        )[: 2 if body.has_arms else 1]:
            joints = [roles[f"{part}.{side}"] for part in parts]
            for n, joint in enumerate(joints):
                yield _make_ball(joint, rest[joint], radii[n] * size * (0.85, 0.88, 1)[n])
                if n < 2:
                    yield _Superellipsoid(
                        joint, rest[joint], rest[joints[n + 1]], (radii[n] * size * 1.08,) * 2, radii[n + 1] / radii[n]
                    )
        if body.has_arms and not body.legs[0].paw:
            hand, outward = roles[f"hand.{side}"], Y if side == "L" else -Y
            yield _Superellipsoid(hand, rest[hand], rest[hand] + 0.16 * size * outward, (0.042 * size, 0.018 * size))
            yield _Superellipsoid(
                hand,
                rest[hand] + 0.02 * size * outward,
                rest[hand] + size * (0.08 * outward + 0.06 * X),
                (0.013 * size,) * 2,
            )
    for leg in body.legs:
        yield from _make_foot(leg, rest[leg.ankle], size)
    yield from _make_trunk(body)


def _make_foot(leg: Leg, ankle: Array, size: float) -> Iterator[_Superellipsoid]:
    ball = ankle + leg.ball
    if leg.paw:
        yield _Superellipsoid(leg.ankle, ankle, ball, (0.028 * size,) * 2)
        yield _make_ball(leg.ankle if leg.toe is None else leg.toe, ball, max(leg.ball_height, 0.025 * size))
        return
    thick = 0.024 * size
    lift = Z * (thick + leg.heel[2])
    sole = ankle + lift + X * leg.ball[0]
    yield _Superellipsoid(
        leg.ankle,
        ankle + lift + X * leg.heel[0],
        sole + X * 0.02 * size * (leg.toe is not None),
        (thick, 0.044 * size),
        1,
        0.35,
    )
    yield _Superellipsoid(leg.ankle, ankle - X * 0.035 * size, sole, (0.036 * size, 0.038 * size), 0.55)
    if leg.toe is not None:
        yield _Superellipsoid(
            leg.toe, sole - X * 0.02 * size, ankle + lift + X * leg.tip[0], (thick, 0.044 * size), 0.85, 0.5
        )


def _make_trunk(body: Body) -> Iterator[_Superellipsoid]:
    skeleton, rest, size = body.skeleton, body.skeleton.rest, body.scale
    hips, shoulders = body.hips(rest), body.shoulders(rest)
    if body.has_arms:
        broad = float(norm(np.subtract(*rest[joint_pair(body.roles, "upper_arm")]))) / 2
    else:
        shoulders, broad = rest[body.neck[0]] if body.neck else hips + 0.3 * size * Z, 0.0
    wide = norm(np.subtract(*rest[joint_pair(body.roles, "thigh")])) / 2 + 0.07 * size
    spine = [j for j in skeleton.chain_to(body.chest) if j in skeleton.subtree(body.top)]

    def trunk_section(start: float, end: float) -> tuple[int, Array, Array]:
        """A stretch of the trunk, and the last joint of the spine that begins before its middle."""
        line = shoulders - hips
        joints = [j for j in spine if (rest[j] - hips) @ line / (line @ line) <= (start + end) / 2]
        return (joints or spine)[-1 if joints else 0], hips + start * line, hips + end * line

    yield _Superellipsoid(body.pelvis, *trunk_section(-0.14, 0.3)[1:], (0.11 * size, wide), 0.85)
    yield _Superellipsoid(*trunk_section(0.12, 0.62), (0.092 * size, 0.76 * wide), 1, 0.7, True)
    yield _Superellipsoid(
        body.chest, *trunk_section(0.42, 1.12)[1:], (0.105 * size, max(0.76 * broad, 0.1 * size)), 1.2, 0.55
    )
    if (head := body.roles.get("head")) is not None:
        neck = skeleton.parents[head]
        yield _Superellipsoid(neck, shoulders, rest[head] + 0.04 * size * Z, (0.042 * size,) * 2, 1, 0.3, True)
        if body.legs[0].paw:
            yield _Superellipsoid(
                head, rest[head] - 0.06 * size * X, rest[head] + 0.28 * size * X, (0.09 * size,) * 2, 0.45, 0.7
            )
        else:
            base = rest[head] + size * (0.02 * X - 0.03 * Z)
            yield _Superellipsoid(head, base, base + 0.23 * size * Z, (0.088 * size, 0.072 * size), 1.2, 0.85)
            yield _Superellipsoid(
                head,
                base + size * (0.07 * X + 0.085 * Z),
                base + size * (0.085 * X + 0.145 * Z),
                (0.03 * size, 0.05 * size),
                1,
                0.7,
                True,
            )
