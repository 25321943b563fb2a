"""Keys for the things that a take carries."""

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.errors import StridepathError
from ..core.finish.carried import Carried, Played, carried_things
from ..core.motion import quat
from ..core.work import Work
from . import actions, layers, moments, playback, props
from .actions import Channel
from .keying import Keying
from .scratch import exists
from .units import into_metres

GROUP = "Carried"
MISSED = 0.04  # metres, for an adult, by which a hand may be off what it picks up


def carry_actions(
    keying: Keying, take: bpy.types.Action, made: list[bpy.types.ID]
) -> Work[dict[bpy.types.Object, bpy.types.Action]]:
    """By thing, each added to `made`. They follow the hands as the take's keys play them, hand edits and all."""
    rig, result, frames = keying.rig, keying.result, keying.frames
    played = Played(rig.body, result.motion, frames, result.distance, result.cues)
    things = carried_things(played)
    if not things:
        return {}
    for carried in things:
        _check_is_met(carried, frames, rig.body.scale)
    motion = yield from playback.play(keying.armature, rig.bones, take, frames.astype(float), riding=True)
    found = {}
    for carried in carried_things(played._replace(motion=rig.body.from_rest(motion))):
        found[carried.thing] = yield from _carry_action(carried, frames, keying.armature, made)
    return found


def _check_is_met(carried: Carried, frames: Array, size: float) -> None:
    """Only kept frames can miss it."""
    apart = norm(carried.middles[carried.first] - carried.home)
    if carried.first and apart > MISSED * size:
        raise StridepathError(
            f"On frame {frames[carried.first]}, which is locked, the hand is {100 * apart:.0f} cm from "
            f"{carried.thing.name!r}. Move that back, or unlock the frames that pick it up"
        )


def _carry_action(
    carried: Carried, frames: Array, carrier: bpy.types.Object, made: list[bpy.types.ID]
) -> Work[bpy.types.Action]:
    thing, rows = carried.thing, slice(carried.first, carried.last + 1)
    if not exists(thing):
        raise StridepathError("The object to carry has been deleted")
    with props.before_take(thing, carrier, frames[0]) as (copy, scene):
        resting = into_metres(moments.shown_at(copy, scene, frames[carried.first]).matrix_world)
        layers.clear(copy)
        props.clear_deltas(copy)
        basis, home = np.array(copy.matrix_basis, np.float64), moments.world_at(copy, None)
    turns = quat.to_matrix(carried.turns[rows])
    worlds = np.tile(resting, (len(turns), 1, 1))
    worlds[:, :3, :3] = turns @ resting[:3, :3]
    worlds[:, :3, 3] = carried.middles[rows] + turns @ (resting[:3, 3] - carried.home)
    bases = basis @ np.linalg.inv(home) @ worlds
    spins = quat.continuous(quat.from_matrix(bases[:, :3, :3] @ np.linalg.inv(basis[:3, :3])))
    values = {"delta_location": bases[:, :3, 3] - basis[:3, 3]}
    if thing.rotation_mode == "QUATERNION":
        values["delta_rotation_quaternion"] = spins
    else:
        values["delta_rotation_euler"] = quat.to_euler(spins, thing.rotation_mode)
    made.append(action := actions.new_action(f"{thing.name} carried by {carrier.name}", thing))
    channels = [
        Channel(path, axis, GROUP, frames[rows], column)
        for path, columns in values.items()
        for axis, column in enumerate(columns.T)
    ]
    yield from actions.write(action, channels)
    return action
