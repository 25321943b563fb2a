"""Which of a character's takes a new one is another go at, and which it comes after."""

from typing import TypeAlias

import bpy

from ...scene.keys import layers, takes
from ...scene.keys.takes import Take
from ...scene.props.kept_carries import take_before
from ...scene.store import stored

FOLLOWS = "follows"  # in a take's record

Subject: TypeAlias = bpy.types.Object | str  # what a shot is known by: a lone character's curve, or else a name


def is_take_of(take: Take, subject: Subject) -> bool:
    if isinstance(subject, str):
        return bool(take.record.get(FOLLOWS) == subject)
    return bool(stored.curve_of_take(take.armature, take.action) == subject)


def list_goes(armature: bpy.types.Object, subject: Subject) -> list[Take]:
    """The playing takes of this subject, from the top down."""
    playing = (takes.read_take(armature, action) for action in layers.playing_actions(armature))
    return [take for take in playing if take and is_take_of(take, subject)]


def rewind(armature: bpy.types.Object, frame: int, subject: Subject) -> int:
    """The frame on which a take from this one finds the scene: that, or the start of a go that it starts within."""
    take = _read_take_before(armature, frame)
    is_within = take and is_take_of(take, subject) and take.frame_end > frame
    return rewind(armature, take.frame_start, subject) if take and is_within else frame


def find_take_before(armature: bpy.types.Object, frame: int, subject: Subject) -> Take | None:
    """The take that one of this subject from this frame comes after."""
    return _read_take_before(armature, rewind(armature, frame, subject))


def _read_take_before(armature: bpy.types.Object, frame: int) -> Take | None:
    action = take_before(armature, frame)
    take = takes.read_take(armature, action) if action else None
    return take if take and take.frame_start < frame else None


def find_last_go(armature: bpy.types.Object, frame: int, subject: Subject) -> Take | None:
    """The take that one from this frame stands in for, on whatever frames that plays.

    It has the same place among the character's takes, or else has lost its place to newer ones that run over it.
    """
    goes, before = list_goes(armature, subject), find_take_before(armature, frame, subject)
    placed = [go for go in goes if find_take_before(armature, go.frame_start, subject) == before]
    overrun = [go for go in goes if go != before and layers.is_overrun(armature, go.action)]
    return next(iter(placed + overrun), None)
