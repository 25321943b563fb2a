"""Whether the scene is playing a take, and on which frames. Exports, previews and control video all go by this."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import bpy

from ..core.errors import StridepathError
from .keys import layers
from .keys.takes import Take, playing_take, read_take

MOST_CHANNELS = 0.5  # of those that a take moves: an active action that replaces more is not a layer over it


def is_playing(take: Take) -> bool:
    """Whether the scene shows the take, with any layers over it: no other take or whole clip is in its place."""
    data = take.armature.animation_data
    if data and data.action == take.action:
        return True
    played = (action for action in layers.playing_actions(take.armature) if layers.RECORD in action)
    if next(played, None) != take.action:
        return False
    if data.action is None or data.action_blend_type != "REPLACE":
        return True
    stack = layers.playing(take.armature)
    curves = {key: curve for layer in stack if layer.action == take.action for key, curve in layer.curves.items()}
    moving = {key for key, curve in curves.items() if len(curve.keyframe_points) > 2}
    replaced = moving & layers.list_channels(layer for layer in stack if layer.is_active)
    return len(replaced) <= MOST_CHANNELS * len(moving)


def shift_to_scene_time(take: Take) -> Take:
    """The take on the frames where its strips play it, or on those of its keys if no strip is playing it."""
    take = take.delay_to(0) if take.delay else take
    data, own = take.armature.animation_data, layers.strips_of(take.armature, take.action)
    if not own or not is_playing(take) or (data.action == take.action and not data.use_tweak_mode):
        return take
    firsts, lasts = [], []
    for strip in own:
        firsts.append(strip.frame_start + max(take.frame_start - strip.action_frame_start, 0) * strip.scale)
        lasts.append(strip.frame_end - max(strip.action_frame_end - take.frame_end, 0) * strip.scale)
    first = round(min(firsts))
    return replace(take, frame_start=first, frame_end=max(round(max(lasts)), first))


def find_played_takes(armature: bpy.types.Object) -> list[Take]:
    """The character's present take, and those that the scene plays before it, in order."""
    top = playing_take(armature)
    if top is None:
        return []
    found = [top]
    for action in layers.playing_actions(armature) if is_playing(top) else ():
        if (take := read_take(armature, action)) and take.frame_start < found[0].frame_start:
            found.insert(0, take)
    return found


def join_takes(takes: Sequence[Take]) -> list[Take]:
    """One take for each character. Several of a character become one, which plays as the scene does on their frames.

    Raises unless the scene plays those one after another.
    """
    by_character: dict[bpy.types.Object, list[Take]] = {}
    for take in takes:
        by_character.setdefault(take.armature, []).append(take)
    return [own[0] if len(own) == 1 else _join_sequence(own) for own in by_character.values()]


def _join_sequence(takes: Sequence[Take]) -> Take:
    armature = takes[0].armature
    parts = sorted(
        (take.delay_to(layers.measure_delay(armature, take.action)) for take in takes), key=lambda t: t.frame_start
    )
    playing, top = layers.playing_actions(armature), playing_take(armature)
    is_sequence = all(one.frame_start < next_one.frame_start for one, next_one in pairwise(parts))
    if not (is_sequence and top and is_playing(top) and all(take.action in playing for take in parts)):
        raise StridepathError(
            "Several takes of one character cannot play at once. Give takes that the scene plays one after another, "
            f"or write a file for each take of {armature.name!r}"
        )
    last = max(take.frame_end for take in parts)
    return replace(top, frame_start=parts[0].frame_start, frame_end=last, parts=tuple(parts))
