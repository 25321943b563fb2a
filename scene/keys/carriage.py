"""Where the character's object is on each frame of a take, and the keys that keep it there."""

from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, Z, norm
from ...core.errors import StridepathError
from ...core.keys import bezier
from ...core.motion import matrices, quat
from ...core.work import Work
from .. import object_state
from ..object_state import ObjectState
from ..rig.keys import RootTransform
from ..rig.rig import Rig, find_skinned_meshes
from ..units import into_metres
from . import actions, keyframes, layers
from .actions import Channel, Key
from .rotation_modes import from_quaternions, rotation_property, to_quaternions
from .thinning import STILL, SWING, TRAVEL

GROUP = "Object Transforms"
REACH = 500.0  # metres from its object, for an adult: beyond it, single precision makes a planted foot tremble
UNMOVED = 5e-4  # metres, likewise: a body that is put no further out than this needs no keys on its object
RIGID = 1e-3  # the change of size, as a share, that bones can leave alone
PARENTING = ("CHILD_OF", "ARMATURE")  # constraints that carry an object as a parent does


class Carriage(NamedTuple):
    """The bones are keyed for an object that is turned by `turns` from the rig's placement, and at `origins`."""

    turns: Array  # (frames, 4)
    origins: Array  # (frames, 3), in metres
    channels: list[Channel]
    axes: Array | None = None  # (frames, 3, 3): from its location to metres, if that is keyed for the travel


def plan_carriage(
    armature: bpy.types.Object, rig: Rig, frames: Array, travel: str, carried: RootTransform, also_keyed: set[Key]
) -> Work[Carriage]:
    """How the object moves during a take. `also_keyed` are channels that the action has from elsewhere."""
    place, now = rig.place, object_state.read_state_before_take(armature, int(frames[0]))
    spins = quat.about(Z, carried.turn)
    under = quat.rotate(spins, place.origin) + carried.shift
    if travel == "none":  # it goes wherever the artist sends the object, but not with an earlier take
        taken = layers.list_channels(layer for layer in layers.playing(armature) if layer.is_take)
        return Carriage(spins, under, _hold_channels(now, _select_transform(taken), frames))

    keyed = _find_moving_keys(armature) | _select_transform(also_keyed)
    parents = yield from _follow_parent(armature, now, frames)
    left_alone = parents @ now.basis
    if travel == "object":
        turns, origins = spins, under
    else:
        turns, origins = quat.identity(len(frames)), _place_anchors(place.origin, under, REACH * rig.body.scale)
    wanted = matrices.compose(origins, quat.multiply(turns, place.rotation), np.full(3, place.scale))
    stays = _measure_drift(left_alone, wanted, under, place.scale) < UNMOVED * rig.body.scale
    constrained = _hold_channels(now, {key for key in now.values if key[0].startswith("constraints[")}, frames)
    if stays and not keyed:
        return Carriage(turns, left_alone[:, :3, 3], constrained)
    loose = [] if stays else _find_loose_skins(armature)
    if loose:  # the object is left to ride along with its meshes, and the bones make up for it
        if travel == "object" or np.abs(norm(left_alone[:, :3, :3]) / place.scale - 1).max() > RIGID:
            raise StridepathError(
                f"This take must move the object {armature.name!r}, and its mesh {loose[0].name!r} would stay behind. "
                "Parent the mesh to the armature"
            )
        turns = quat.delta(place.rotation, quat.from_matrix(left_alone[:, :3, :3]))
        return Carriage(turns, left_alone[:, :3, 3], _hold_channels(now, keyed, frames) + constrained)
    channels, origins = _key_object(armature, now, parents, wanted, frames, keyed)
    return Carriage(turns, origins, channels + constrained, parents[:, :3, :3])


def thin_carriage(
    ride: Carriage, armature: bpy.types.Object, rig: Rig, frames: Array, tolerance: float, exact: Array
) -> Work[Carriage]:
    """The carriage as Bezier curves, with keys on the rows `exact`. The bones then make up for the difference."""
    if ride.axes is None:
        return ride
    mode, axes = armature.rotation_mode, ride.axes
    paths = ("location", rotation_property(mode))
    values = np.stack([c.at(frames) for path in paths for c in ride.channels if c.path == path], axis=1)
    rotations, lever = to_quaternions(values[:, 3:], mode), rig.body.leg_length

    def changes(fitted: Array) -> tuple[Array, Array]:
        turn = quat.multiply(quat.inverse(rotations), to_quaternions(fitted[:, 3:], mode))
        return turn, np.einsum("nij,nj->ni", axes, fitted[:, :3] - values[:, :3])

    def strain(fitted: Array) -> Array:
        turn, shift = changes(fitted)
        return np.maximum(norm(shift), norm(quat.to_vector(turn)) * lever / 4) / (TRAVEL * tolerance)

    sizes = np.where(np.arange(values.shape[1]) < 3, norm(axes[0]).max(), lever)
    seeds = bezier.find_key_frames(values, SWING * tolerance / sizes)
    spline = yield from bezier.fit(values, np.r_[seeds, exact], strain)
    turn, shift = changes(spline.at(np.arange(len(frames))))
    turn = quat.multiply(quat.multiply(rig.place.rotation, turn), quat.inverse(rig.place.rotation))
    channels = [channel for channel in ride.channels if channel.path not in paths]
    for path, columns in zip(paths, (slice(3), slice(3, None)), strict=True):
        own = spline._replace(values=spline.values[:, columns], slopes=spline.slopes[:, columns])
        channels += keyframes.bezier_channels(path, GROUP, frames, own)
    return Carriage(quat.multiply(ride.turns, turn), ride.origins + shift, channels, axes)


def _find_moving_keys(armature: bpy.types.Object) -> set[Key]:
    """The channels of the object's transform that are keyed. Importers key it to stay put, which does not count."""
    playing = layers.playing(armature)
    keyed = _select_transform(layers.list_channels(layer for layer in playing if not layer.is_home))
    is_lone = len(playing) == 1 and playing[0].is_active
    if is_lone and all(actions.is_constant(playing[0].curves[key]) for key in keyed):
        return set()
    return keyed


def _select_transform(keys: set[Key]) -> set[Key]:
    return {key for key in keys if key[0] in object_state.TRANSFORM}


def _measure_drift(actual: Array, wanted: Array, track: Array, scale: float) -> float:
    """At most how many metres a body near `track` is moved, if its object has `actual` matrices for `wanted` ones."""
    lever = norm(track - wanted[:, :3, 3]) + 1
    turned = np.abs(actual - wanted)[:, :3, :3].max(axis=(1, 2)) / scale
    return float((norm((actual - wanted)[:, :3, 3]) + turned * lever).max())


def _place_anchors(home: Array, track: Array, reach: float) -> Array:
    """`home` on every frame, until the track leaves its reach. Then the object steps up to the track."""
    anchors, first = np.tile(home, (len(track), 1)), 0
    while len(far := np.flatnonzero(norm(track[first:] - anchors[first:]) > reach)):
        first += far[0]
        anchors[first:] = track[first]
    return anchors


def _find_loose_skins(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """Meshes that follow the bones but not the object."""
    free = [mesh for mesh in find_skinned_meshes(armature) if not mesh.constraints]
    return [mesh for mesh in free if armature not in _list_ancestors(mesh)]


def _list_ancestors(obj: bpy.types.Object) -> list[bpy.types.Object]:
    return [obj.parent, *_list_ancestors(obj.parent)] if obj.parent else []


def _follow_parent(armature: bpy.types.Object, now: ObjectState, frames: Array) -> Work[Array]:
    """(frames, 4, 4): from the space of the object's own transform to metres."""
    for obj in (armature, *_list_ancestors(armature)):
        if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
            raise StridepathError(
                f"{armature.name!r} is carried by the rigid body {obj.name!r}. Bake that to keyframes first"
            )
    if not object_state.is_carried(armature):
        return np.tile(now.world @ np.linalg.inv(now.basis), (len(frames), 1, 1))
    found = yield from object_state.follow_object(
        armature, "character", frames, lambda shown: shown.matrix_world.copy(), now
    )
    worlds = into_metres(np.array(found))
    if (np.linalg.det(worlds[:, :3, :3]) <= 0).any():
        raise StridepathError(f"What carries {armature.name!r} scales it to nothing or mirrors it during the take")
    rides = armature.parent is not None and object_state.may_move(armature.parent)
    if not rides and not np.allclose(worlds, worlds[0], rtol=1e-6, atol=1e-6) and (cause := name_overruling(armature)):
        raise StridepathError(f"{cause} moves {armature.name!r} off the take's way. Mute or remove it")
    return worlds @ np.linalg.inv(now.basis)


def name_overruling(armature: bpy.types.Object) -> str | None:
    """Names what has the last word on the object's transform, over any keys."""
    for constraint in armature.constraints:
        if constraint.enabled and constraint.influence > 0 and constraint.type not in PARENTING:
            return f"The constraint {constraint.name!r}"
    drivers = object_state.list_transform_drivers(armature)
    return f"The driver on `{drivers[0].data_path}`" if drivers else None


def _hold_channels(now: ObjectState, keyed: set[Key], frames: Array) -> list[Channel]:
    """One key for each of these channels, at the value that the take finds."""
    return [
        Channel(path, index, GROUP, frames[:1], np.array([value]))
        for (path, index), value in now.values.items()
        if (path, index) in keyed
    ]


def _key_object(
    armature: bpy.types.Object, now: ObjectState, parents: Array, wanted: Array, frames: Array, keyed: set[Key]
) -> tuple[list[Channel], Array]:
    """The channels that give the object its `wanted` matrices, and the origins that their rounding leaves it at."""

    def found(name: str) -> Array:
        return np.array([now.values.get((name, n), value) for n, value in enumerate(getattr(armature, name))])

    basis, mode = np.linalg.inv(parents) @ wanted, armature.rotation_mode
    sizes = norm(basis[:, :3, :3].swapaxes(1, 2)) * np.sign(found("scale") * found("delta_scale"))
    rotations = quat.from_matrix(basis[:, :3, :3] / sizes[:, None])
    if mode == "QUATERNION":
        delta = found("delta_rotation_quaternion")
        rotations = quat.multiply(quat.inverse(delta / norm(delta)), rotations)
    elif mode != "AXIS_ANGLE":
        rotations = quat.multiply(quat.inverse(quat.from_euler(found("delta_rotation_euler"), mode)), rotations)
    values = from_quaternions(quat.unroll(rotations), mode)
    locations = (basis[:, :3, 3] - found("delta_location")).astype(np.float32)
    scales = sizes / found("delta_scale")

    channels = [
        *keyframes.channels(rotation_property(mode), GROUP, frames, values),
        *keyframes.channels("location", GROUP, frames, locations),
    ]
    if any(path == "scale" for path, _ in keyed) or not np.allclose(scales, found("scale"), rtol=1e-5, atol=0):
        channels += keyframes.channels("scale", GROUP, frames, scales, still=STILL * np.abs(scales).min())
    channels += _hold_channels(now, {key for key in keyed if key[0] in object_state.DELTAS}, frames)
    played = locations + found("delta_location").astype(np.float32)
    return channels, np.einsum("nij,nj->ni", parents[:, :3, :3], played) + parents[:, :3, 3]
