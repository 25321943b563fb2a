"""Puts finished motion into the scene, on every character or on none. All takes come this way."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy

from ...core.pose.result import Result
from ...core.work import Work
from ...scene.keys import actions, gaps, handover, keying, takes
from ...scene.keys.handover import Handover
from ...scene.keys.keying import Keying
from ...scene.keys.takes import Take
from ...scene.props import carry_strips, carrying
from ...scene.scratch import require
from ...scene.store import stored


class PendingTake(NamedTuple):
    """A take whose actions are written and proven, but do not play yet."""

    take: Take
    handover: Handover
    carries: carrying.PropActions | None  # None keeps those of the action it mends
    is_walker: bool


class KeyedTake(NamedTuple):
    """A take whose own keys are written, but not yet those of what it carries."""

    job: Keying
    keys: keying.WrittenKeys
    labels: tuple[str, ...]


def key_take(job: Keying, name: str, labels: tuple[str, ...], made: list[bpy.types.ID]) -> Work[KeyedTake]:
    """Writes a take's action, and adds it to `made`. Nothing in the scene changes."""
    began, write = time.perf_counter(), keying.write_keys if job.mends is None else gaps.write_keys
    keys = yield from write(job, name, made)
    return KeyedTake(replace(job, result=add_time(job.result.note_missed_spans(job.frame_start), began)), keys, labels)


def prepare_takes(keyed: Sequence[KeyedTake], made: list[bpy.types.ID]) -> Work[list[PendingTake]]:
    """Writes the takes' records, and the actions of what they carry, which may pass between them."""
    whole, pending = [(job, keys.action) for job, keys, _ in keyed if job.mends is None], []
    tracks = iter((yield from carrying.read_prop_tracks(whole)))
    for job, keys, labels in keyed:
        began, carries, notes = time.perf_counter(), None, list[str]()
        if job.mends is None:
            carries, notes = yield from carrying.write_prop_actions(job, next(tracks), made)
        take = takes.write_record(replace(job, result=add_time(job.result.noting(notes), began)), keys, labels)
        pending.append(PendingTake(take, keys.handover, carries, job.is_walker))
    return pending


def commit_takes(pending: Sequence[PendingTake], curve: bpy.types.Object | None = None) -> list[Take]:
    """The one step that changes what plays. It refuses before it changes anything, and is never interrupted.

    The characters list the takes as following the `curve`.
    """
    if curve:
        require(curve, "CURVE", "path")
    for each in pending:
        handover.check_playable(each.take.armature)
    for take, changes, carries, is_walker in pending:
        handover.hand_over(changes, take.armature)
        if carries is not None:
            carry_strips.attach(take.action, carries)
        if carries or not is_walker:
            stored.list_take(take.armature, take.action, curve)
    return [each.take for each in pending]


def commit_alone(job: Keying, name: str, labels: tuple[str, ...], began: float) -> Work[Take]:
    """Keys motion that no plan made. `began` is when the work on it did, by `time.perf_counter`."""
    job = replace(job, result=add_time(job.result, began))
    with actions.undone_on_failure() as made:
        keyed = yield from key_take(job, f"{job.armature.name} {name}", labels, made)
        pending = yield from prepare_takes([keyed], made)
        require(job.armature, "ARMATURE", "character")
        return commit_takes(pending)[0]


def add_time(result: Result, began: float) -> Result:
    """The result, with the time since `began` added to its report."""
    seconds = result.report.compute_s + time.perf_counter() - began
    return replace(result, report=replace(result.report, compute_s=seconds))
