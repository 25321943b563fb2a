"""Puts a take's action in play on its character, leaving every other stretch of frames as it was."""

import math
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...core.errors import StridepathError
from ...core.work import run
from .. import object_state
from ..library import clips
from ..store import stored
from . import actions, layers
from .actions import Channel, Key
from .layers import AnimationLayer

HOME_NAME = "{} home"


@dataclass(frozen=True, eq=False)
class Handover:
    """The changes to make, which can be tried on a copy of the character first."""

    action: bpy.types.Action
    on_track: bool  # or else it becomes the active action
    alone: bool  # nothing else moves the character, so it may hold its first pose before it starts
    since: int | None  # the first frame that it holds its first pose on, if only later takes are left beside it
    until: int | None  # the last frame that it holds its last pose on, if later animation takes over
    pushed_down: AnimationLayer | None  # the active action, if it has frames or channels of its own to play
    replaced: list[AnimationLayer]  # which stop playing
    settled: dict[Key, float]  # channels that nothing will key any more, and what they are left at
    resting: dict[Key, float]  # what the take's channels are to be wherever nothing keys them
    home: bpy.types.Action | None = None  # holds `resting`


def check_playable(armature: bpy.types.Object) -> None:
    """Raises if no new action could be heard on it."""
    actions.check_assignable(armature)
    data = armature.animation_data
    for track in data.nla_tracks if data else ():
        if track.is_solo:
            raise StridepathError(
                f"The NLA track {track.name!r} of {armature.name!r} is soloed, which would silence the take. "
                "Click its star to end that"
            )


def plan(
    armature: bpy.types.Object,
    action: bpy.types.Action,
    first: int,
    last: int,
    nla: bool,
    replaces: bpy.types.Action | None = None,
) -> Handover:
    """How to play a take on frames `first` to `last`. It stands in for `replaces`, wherever that plays."""
    playing, data = layers.playing(armature), armature.animation_data
    active = next((layer for layer in playing if layer.is_active), None)
    strips = [layer for layer in playing if not layer.is_active]
    own = set(actions.index_curves(action, armature))
    replaced = _list_replaced(playing, replaces, first)
    has_frames = stays = False
    if active is not None and active not in replaced:
        has_frames = _has_own_frames(armature, active, first, last)
        stays = has_frames or _has_own_channels(armature, active, own)
    pushed_down = active if stays else None
    others = [layer for layer in strips if layer not in replaced and not layer.is_home]
    if pushed_down:
        others.append(pushed_down)

    rivals = [layer for layer in others if layer.curves.keys() & own]
    resumes = [max(math.ceil(layer.first), last + 1) for layer in rivals if _follows(layer, first, last)]
    holds_back = data is None or data.action_extrapolation == "HOLD"
    rides_before = first > bpy.context.scene.frame_start and object_state.is_carried(armature)
    alone = not others and not rides_before
    opens = replaced and not rides_before and all(layer.is_take and layer.first > first for layer in others)
    hides_earlier = holds_back and (rides_before or any(_precedes(layer, first) for layer in others))
    blends = data is not None and (data.action_blend_type != "REPLACE" or data.action_influence < 1)
    has_nla = data is None or data.use_nla
    on_track = nla or has_frames or bool(resumes) or hides_earlier or (blends and has_nla)
    if (on_track or stays) and not has_nla:
        raise StridepathError(
            f"The NLA of {armature.name!r} is switched off, and this take needs a track in it. Switch it on"
        )

    # Blender resets whatever is keyed anywhere in the NLA on the frames where no strip has it.
    covered = layers.list_channels([*strips, *others])
    dropped = active.curves if active and not stays else {}
    settled = {key: curve.evaluate(first) for key, curve in dropped.items() if key not in covered}
    shows_through = not alone and (on_track or not holds_back)
    exposed = sorted(key for key in own - covered if key[0] in object_state.TRANSFORM or shows_through)
    before = object_state.read_values(armature, exposed) | {key: settled[key] for key in exposed if key in settled}
    return Handover(
        action,
        on_track,
        alone=alone,
        since=min(bpy.context.scene.frame_start, int(replaced[0].first)) if opens and not alone else None,
        until=min(resumes) - 1 if resumes else None,
        pushed_down=pushed_down,
        replaced=replaced,
        settled={key: value for key, value in settled.items() if key not in own},
        resting={key: value for key, value in before.items() if not _is_resting_bone(key, value)},
    )


def _list_replaced(playing: list[AnimationLayer], action: bpy.types.Action | None, first: int) -> list[AnimationLayer]:
    """The action's layers. If the new take starts on another frame, the goes that lay hidden under them too."""
    left = {layer.first for layer in playing if layer.action == action and layer.is_take} - {first}
    return [layer for layer in playing if layer.action == action or (layer.is_take and layer.first in left)]


def _is_resting_bone(key: Key, value: float) -> bool:
    return object_state.is_pose(key[0]) and value == actions.rest_value(key)


def _precedes(layer: AnimationLayer, first: int) -> bool:
    """Whether it has a say in frames before `first`. Importers start an action a frame before the scene does."""
    return first > bpy.context.scene.frame_start or layer.first < first - 1


def plays_before(armature: bpy.types.Object, layer: AnimationLayer, first: int) -> bool:
    """Whether it is animation that leads up to a take which starts on frame `first`."""
    if layer.is_take:
        return layer in layers.list_takes_before(armature, first)
    return not (layer.is_home or (layer.is_active and _is_on_show(armature, layer))) and _precedes(layer, first)


def _follows(layer: AnimationLayer, first: int, last: int) -> bool:
    return layer.first > (first + last) / 2 and layer.last > last


def _has_own_frames(armature: bpy.types.Object, active: AnimationLayer, first: int, last: int) -> bool:
    """Whether the active action has frames of its own to play. If not, the new take takes its place."""
    is_in_shot = active.is_take or not _is_on_show(armature, active)
    earlier = layers.list_takes_before(armature, round(active.first)) if active.is_take else []
    is_sequel = active.first > first and any(take.last > first for take in earlier)  # of the one that is made again
    return is_sequel or plays_before(armature, active, first) or (is_in_shot and _follows(active, first, last))


def _has_own_channels(armature: bpy.types.Object, active: AnimationLayer, taken: set[Key]) -> bool:
    """Whether it moves something that the new take does not, such as a face. A take hands those on instead."""
    if active.is_take or _is_on_show(armature, active):
        return False
    return any(key not in taken and not actions.is_constant(curve) for key, curve in active.curves.items())


def _is_on_show(armature: bpy.types.Object, active: AnimationLayer) -> bool:
    """Whether it is an imported clip, which is no part of the shot."""
    return bool(clips.load_known_actors(armature)) and stored.is_clip_of(armature, active.action)


def find_displaced_take(armature: bpy.types.Object, first: int, last: int) -> bpy.types.Action | None:
    """The active take, if one on frames `first` to `last` would be another go at it."""
    active = next((layer for layer in layers.playing(armature) if layer.is_active and layer.is_take), None)
    return active.action if active and not _has_own_frames(armature, active, first, last) else None


def add_home(handover: Handover, armature: bpy.types.Object, made: list[bpy.types.ID]) -> Handover:
    """The handover with an action for what must rest beneath the take, which is added to `made`."""
    if not handover.resting:
        return handover
    made.append(home := actions.new_action(HOME_NAME.format(armature.name), armature))
    home[layers.HOME] = True
    frame = np.array([bpy.context.scene.frame_start])
    run(actions.write(home, (Channel(*key, "Home", frame, np.array([v])) for key, v in handover.resting.items())))
    return replace(handover, home=home)


def carry_out(handover: Handover, obj: bpy.types.Object) -> None:
    """Makes the handover's changes on the character, or on a copy of it."""
    data = obj.animation_data or obj.animation_data_create()
    is_layered = any(not layer.is_active for layer in layers.playing(obj))
    for layer in handover.replaced:
        layers.withdraw(obj, layer.action)
        _hold_through(obj, layer.first, handover.action.frame_range[0])
    if handover.home:
        layers.add_strip(obj, handover.home, *handover.home.frame_range).extrapolation = "HOLD"
    if handover.pushed_down:
        _push_down(obj, handover.pushed_down, handover.action.frame_range[0], is_layered)
    object_state.write_values(obj, handover.settled)
    if not handover.on_track:
        actions.assign(obj, handover.action, keep_earlier=False)
        return
    data.action = None
    first, last = actions.frame_range(handover.action, obj)
    since = first if handover.since is None else min(first, handover.since)
    strip = layers.add_strip(obj, handover.action, since, max(last, handover.until or last))
    if handover.until is not None:
        strip.extrapolation = "NOTHING"
    else:
        strip.extrapolation = "HOLD" if handover.alone else "HOLD_FORWARD"


def _hold_through(obj: bpy.types.Object, was: float, now: float) -> None:
    """Has a take that made way for one on frame `was` hold its last pose until that starts `now`."""
    for action in layers.playing_actions(obj):
        for strip in layers.strips_of(obj, action) if layers.RECORD in action else ():
            if strip.extrapolation == "NOTHING" and strip.frame_start < was <= strip.frame_end + 1 < now:
                strip.use_sync_length = False
                strip.action_frame_end += (now - 1 - strip.frame_end) / strip.scale


def _push_down(obj: bpy.types.Object, active: AnimationLayer, needed_until: float, is_layered: bool) -> None:
    """Makes a strip that plays what the active action did. With no strips under it, Blender ignored its blending."""
    data, scene = obj.animation_data, bpy.context.scene
    extrapolation = data.action_extrapolation if is_layered else "HOLD"
    first, last = active.first, active.last
    runs_on = any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in active.curves.values())
    if runs_on or active.action.use_frame_range:
        if extrapolation == "HOLD":
            first = min(first, scene.frame_start)
        if extrapolation != "NOTHING":
            last = max(last, scene.frame_end, needed_until)
    strip = layers.add_strip(obj, active.action, first, last)
    strip.extrapolation = extrapolation
    if is_layered:
        strip.blend_type = data.action_blend_type
        strip.influence = data.action_influence
        strip.use_animated_influence = data.action_influence < 1


def hand_over(handover: Handover, armature: bpy.types.Object) -> None:
    """Makes the handover's changes on the character itself, whose earlier actions must stay in the file."""
    displaced = [
        *(layer.action for layer in handover.replaced),
        armature.animation_data and armature.animation_data.action,
    ]
    carry_out(handover, armature)
    for action in displaced:
        if action and not action.users:
            action.use_fake_user = True
