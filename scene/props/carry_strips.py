"""Things that takes carry. Each carry is a strip of delta keys on the thing, heard only while its take plays.

The thing's own location and rotation are never keyed, so the artist can still move it.
"""

import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.errors import StridepathError
from .. import object_state
from ..keys import actions, layers
from ..keys.actions import Key
from ..units import into_metres

CARRY = "stridepath_carry"  # a take and the actions of what it carries have the same text in this property
SPELLS = "stridepath_carry_spells"  # of an action whose thing others have too: the frames on which it takes over
KINEMATIC = "rigid_body.kinematic"
JUST_BEFORE = 0.01  # frames. A strip plays on its last frame too, and there would hide one on a lower track
_RELEASED = {KINEMATIC: 0, "delta_scale": 1}
_DELTAS = {"delta_location": (0, 0, 0), "delta_rotation_euler": (0, 0, 0), "delta_rotation_quaternion": (1, 0, 0, 0)}


def check_can_be_carried(thing: bpy.types.Object, may_be_keyed: bool = False) -> None:
    """Refuses a thing that a take cannot key. If it `may_be_keyed` by the artist, the take's move is added to that."""
    actions.check_assignable(thing)
    barred = (*(_DELTAS if may_be_keyed else object_state.TRANSFORM), KINEMATIC)
    is_led = not object_state.is_only_limited(thing) if may_be_keyed else object_state.is_carried(thing)
    if thing.type == "ARMATURE" or is_led or _has_own_keys(thing, barred):
        raise StridepathError(f"{thing.name!r} moves by itself, so it cannot be carried. A Reach can follow it")
    has_deltas = any(tuple(getattr(thing, name)) != value for name, value in _DELTAS.items())
    if thing.rotation_mode == "AXIS_ANGLE" or (has_deltas and not _list_carry_tracks(thing)):
        raise StridepathError(
            f"{thing.name!r} is carried by its delta transform. Clear that, and give it an Euler or quaternion rotation"
        )
    data = thing.animation_data
    if data and (not data.use_nla or any(track.is_solo for track in data.nla_tracks)):
        raise StridepathError(f"The NLA of {thing.name!r} is switched off or soloed, and carrying it needs a track")


def _has_own_keys(thing: bpy.types.Object, paths: Collection[str]) -> bool:
    own = layers.list_channels(layer for layer in layers.playing(thing) if CARRY not in layer.action)
    return any(path in paths for path, _ in own)


def moves_by_itself(thing: bpy.types.Object) -> bool:
    """Whether anything but the takes that carry it may move a thing."""
    if not has_carries(thing):
        return object_state.is_animated(thing)
    return object_state.is_carried(thing) or _has_own_keys(thing, object_state.TRANSFORM)


def has_own_motion(thing: bpy.types.Object) -> bool:
    """Whether the artist has keyed where a thing is."""
    return _has_own_keys(thing, object_state.TRANSFORM)


def can_be_carried(thing: bpy.types.Object, may_be_keyed: bool = False) -> bool:
    try:
        check_can_be_carried(thing, may_be_keyed)
    except StridepathError:
        return False
    return True


@contextmanager
def before_take(
    thing: bpy.types.Object,
    carrier: bpy.types.Object | None,
    frame_start: int,
    kept: bpy.types.Action | None = None,
    others: Iterable[tuple[bpy.types.Object, int]] = (),
) -> Iterator[tuple[bpy.types.Object, bpy.types.Scene]]:
    """A stand-in for any object, less the carries of those takes that one from this frame would replace.

    Those of the `kept` take are heard, whether or not that is playing.
    `others` are characters who get new takes at the same time, each with its first frame.
    """
    replaced: set[str] = set()
    for each, first in [(carrier, frame_start), *others] if carrier and has_carries(thing) else ():
        replaced |= _list_carry_ids(each) - {take.action.get(CARRY) for take in layers.list_takes_before(each, first)}
    with object_state.use_stand_in(thing) as (copy, scene):
        if tracks := _list_carry_tracks(copy):
            for track in tracks:
                carry = track.strips[0].action[CARRY]
                track.mute = (track.mute or carry in replaced) and not (kept and kept.get(CARRY) == carry)
            _arrange(copy)
        yield copy, scene


def hear_only(thing: bpy.types.Object, *takes: bpy.types.Action) -> None:
    """Has a copy of a thing move as these takes alone move it, if they do."""
    heard = {take.get(CARRY) for take in takes}
    tracks = {track: track.strips[0].action[CARRY] in heard for track in _list_carry_tracks(thing)}
    if any(tracks.values()):
        for track, is_own in tracks.items():
            track.mute = not is_own
        clear_deltas(thing)
        _arrange(thing)


def silence(thing: bpy.types.Object) -> None:
    """Has a copy of a thing stand as no take has moved it."""
    if tracks := _list_carry_tracks(thing):
        for track in tracks:
            track.mute = True
        clear_deltas(thing)


def has_carries(thing: bpy.types.Object) -> bool:
    return bool(_list_carry_tracks(thing))


def carries_by_others(thing: bpy.types.Object, carrier: bpy.types.Object) -> list[bpy.types.Action]:
    """The actions of other characters that carry this thing and are heard."""
    own = _list_carry_ids(carrier)
    return [action for action in list_heard_carries(thing) if action[CARRY] not in own]


def list_heard_carries(thing: bpy.types.Object) -> list[bpy.types.Action]:
    return [strip.action for strip in _list_heard_strips(thing)]


def _list_heard_strips(thing: bpy.types.Object) -> list[bpy.types.NlaStrip]:
    return [strip for track in _list_carry_tracks(thing) if not track.mute for strip in track.strips]


def find_left_standing(
    carrier: bpy.types.Object, frame_start: int, kept: bpy.types.Action | None, frame: int
) -> dict[bpy.types.Object, Array]:
    """For a take from `frame_start`: the matrices on `frame` of what only this character carries, and of its parts."""
    worlds: dict[bpy.types.Object, Array] = {}
    for thing in {thing for thing, _ in _find_tracks(_list_carry_ids(carrier))}:
        if object_state.is_only_limited(thing) and not carries_by_others(thing, carrier):
            worlds |= find_at_rest(thing, carrier, frame_start, kept, frame)
    return worlds


def find_at_rest(
    thing: bpy.types.Object,
    carrier: bpy.types.Object | None,
    frame_start: int,
    kept: bpy.types.Action | None,
    frame: int,
) -> dict[bpy.types.Object, Array]:
    """For a take from `frame_start`: the matrices on `frame` of a thing and of its parts.

    If another character is moving it then, they are as that leaves it.
    """
    others = carries_by_others(thing, carrier) if carrier else list_heard_carries(thing)
    frame = max([frame, *(round(last) for first, last in (each.frame_range for each in others) if first < frame)])
    with before_take(thing, carrier, frame_start, kept) as (copy, scene):
        world = into_metres(object_state.evaluate_at(copy, scene, frame).matrix_world)
    since = world @ np.linalg.pinv(object_state.read_world_matrix(thing, frame))
    return {part: since @ object_state.read_world_matrix(part, frame) for part in thing.children_recursive} | {
        thing: world
    }


def find_carries(take: bpy.types.Action) -> dict[bpy.types.Object, bpy.types.Action]:
    """The things that a take carries, each with the action that moves it."""
    return {thing: track.strips[0].action for thing, track in _find_tracks({take[CARRY]} if CARRY in take else set())}


def is_simulated(thing: bpy.types.Object) -> bool:
    """Whether it is a rigid body that is Animated only while a carry makes it so."""
    return thing.rigid_body is not None and (
        not thing.rigid_body.kinematic or (KINEMATIC, 0) in _list_carry_channels(thing)
    )


def _list_carry_channels(thing: bpy.types.Object) -> set[Key]:
    curves = (curve for track in _list_carry_tracks(thing) for curve in actions.curves_of_user(track.strips[0]))
    return {(curve.data_path, curve.array_index) for curve in curves}


def _release(thing: bpy.types.Object) -> None:
    """Resets what carries key, since Blender leaves it as it was last played. One that is heard sets it again."""
    released = {key: _RELEASED[key[0]] for key in _list_carry_channels(thing) if key[0] in _RELEASED}
    object_state.write_values(thing, released)


def attach(take: bpy.types.Action, carries: dict[bpy.types.Object, bpy.types.Action]) -> None:
    """Makes these the carries of a new take, which may be a copy of one that had others."""
    take.pop(CARRY, None)
    for thing, action in carries.items():
        action[CARRY] = take[CARRY] = take.get(CARRY) or uuid.uuid4().hex
        (first, last), track = action.frame_range, None
        later = list(action.get(SPELLS, ()))[1:]
        for start, end in zip([first, *later], [*(frame - 1 for frame in later), last], strict=True):
            layers.add_strip(thing, action, start, end, track)
            track = thing.animation_data.nla_tracks[-1]


def follow_takes(carrier: bpy.types.Object) -> None:
    """Mutes the carries of the takes that a character no longer plays, and unmutes the others.

    A duplicate lists its original's takes. A carry that either still plays stays, unless this one takes the thing over.
    """
    own = _list_carry_ids(carrier)
    if not own:
        return
    playing = _list_played_carries(carrier)
    twins = [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and own & _list_carry_ids(obj)]
    played_by_twins = {carry for twin in twins for carry in _list_played_carries(twin)}
    handled = {thing for thing, _ in _find_tracks(playing)}
    for thing, track in _find_tracks(own):
        track.mute = track.strips[0].action[CARRY] not in (playing if thing in handled else played_by_twins)
        _release(thing)
        _arrange(thing)


def _list_played_carries(carrier: bpy.types.Object) -> set[str]:
    takes = [layer for layer in layers.playing(carrier) if layer.is_take]
    shown = [take for n, take in enumerate(takes) if not any(_replaces(up, take) for up in takes[n + 1 :])]
    return {take.action[CARRY] for take in shown if CARRY in take.action}


def _replaces(above: layers.AnimationLayer, take: layers.AnimationLayer) -> bool:
    """Whether a take above another plays in its place, and does not merely run on into it."""
    return above.first == take.first or (above.first < take.first and above.last >= take.last)


def drop(take: bpy.types.Action) -> None:
    """Removes the carries of a take that is being deleted."""
    for thing, action in find_carries(take).items():
        _release(thing)
        layers.withdraw(thing, action)
        if not action.users:
            bpy.data.actions.remove(action)
        _arrange(thing)


def _list_carry_ids(carrier: bpy.types.Object) -> set[str]:
    return {entry.action[CARRY] for entry in carrier.stridepath.takes if entry.action and CARRY in entry.action}


def _list_carry_tracks(thing: bpy.types.Object) -> list[bpy.types.NlaTrack]:
    tracks = thing.animation_data.nla_tracks if thing.animation_data else ()
    return [track for track in tracks if track.strips and track.strips[0].action and CARRY in track.strips[0].action]


def _find_tracks(takes: set[str]) -> list[tuple[bpy.types.Object, bpy.types.NlaTrack]]:
    things = [thing for thing in bpy.data.objects if thing.type != "ARMATURE" and not thing.library] if takes else []
    found = ((thing, track) for thing in things for track in _list_carry_tracks(thing))
    return [(thing, track) for thing, track in found if track.strips[0].action[CARRY] in takes]


def _arrange(thing: bpy.types.Object) -> None:
    """Has each carry that is heard hold its end until the next begins. With none, the thing goes back."""
    strips = sorted(_list_heard_strips(thing), key=lambda strip: strip.frame_start)
    for strip, later in zip(strips, strips[1:], strict=False):
        strip.extrapolation, strip.use_sync_length = "NOTHING", False
        played = strip.action_frame_start + 1 if SPELLS in strip.action else strip.action.frame_range[1]
        strip.action_frame_end = max(played, later.frame_start - JUST_BEFORE)
    if strips:
        strips[-1].action_frame_end = max(strips[-1].action_frame_end, strips[-1].action.frame_range[1])
        strips[-1].extrapolation = "HOLD_FORWARD"
    else:
        clear_deltas(thing)


def clear_deltas(thing: bpy.types.Object) -> None:
    for name, value in _DELTAS.items():
        setattr(thing, name, value)
