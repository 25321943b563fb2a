"""Writes finished motion into the scene as a take, in one last step."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Array, norm, plan, raised, runs
from ..core.errors import StridepathError
from ..core.finish.pipeline import Result
from ..core.finish.report import Report, Shortfall, Source
from ..core.matching.features import TERMS
from ..core.work import Progress, Work
from . import actions, keys, stored
from .actions import Channel
from .keys import Output
from .rig import Rig
from .scratch import scene_fps

RECORD = "stridepath"  # the action's custom property that says how it was made
FOOT_COLOURS = [(0.15, 0.4, 0.85, 1), (0.9, 0.3, 0.2, 1)]  # left and right
PIECE = 1500  # frames posed at a time


@dataclass(frozen=True)
class Take:
    armature: bpy.types.Object
    action: bpy.types.Action
    frame_start: int
    frame_end: int  # inclusive
    report: Report

    @property
    def record(self) -> Any:
        """Per frame: the `distance` along the curve, the `label`, and the `error` that fitting made up."""
        return self.action[RECORD]

    @property
    def track(self) -> Array:
        """(frames, 3): the point on the ground under the hips."""
        return np.array(self.record["track"]).reshape(-1, 3)

    @property
    def footprints(self) -> Array:
        """A row for each plant: its first frame from the take's start, its leg, and where its heel and ball are."""
        return np.array(self.record["footprints"]).reshape(-1, 8)

    def costs(self, frame: int) -> dict[str, float]:
        """Motion matching only: the cost of the match that plays on a frame, term by term."""
        if self.report.engine != "matching" or not self.frame_start <= frame <= self.frame_end:
            raise StridepathError(
                f"Only frames {self.frame_start} to {self.frame_end} of a motion matching take have match costs"
            )
        first = (frame - self.frame_start) * len(TERMS)
        return dict(zip(TERMS, self.record["costs"][first : first + len(TERMS)], strict=True))


def read_take(armature: bpy.types.Object, action: bpy.types.Action) -> Take | None:
    """None if the action was not made here."""
    record = action.get(RECORD)
    if record is None:
        return None
    report = _report(record["report"])
    return Take(armature, action, record["frame_start"], record["frame_start"] + report.frames - 1, report)


@lru_cache(maxsize=8)  # the panel and the overlay ask on every redraw
def _report(text: str) -> Report:
    values = json.loads(text)
    values |= {
        "sources": [Source(**row) for row in values["sources"]],
        "shortfalls": [Shortfall(**row) for row in values["shortfalls"]],
    }
    del values["transitions_per_s"]
    return Report(**values)


def footprints(rig: Rig, result: Result) -> Array:
    """A row for each plant: its first frame, its leg, and where its heel and its ball are."""
    rows = []
    for leg, contact in enumerate(result.contacts.T):
        spans = np.array(runs(contact), int).reshape(-1, 2)
        soles = rig.body.soles(result.motion[spans.sum(axis=1) // 2])[:, leg]
        lifted = np.ptp(soles[..., 2], axis=1) > 0.04 * rig.body.scale  # a heel that is up all through a short plant
        soles[lifted, :, 2] = soles[lifted, :, 2].min(axis=1, keepdims=True)
        rows.append(np.c_[spans[:, 0], np.full(len(spans), leg), soles.reshape(-1, 6)])
    return np.concatenate(rows)


def print_corners(rows: Array) -> Array:
    """(n, 4, 3) outlines to draw for `footprints`."""
    heels, balls = rows[:, 2:5], rows[:, 5:]
    size = (
        max(np.median(norm(balls - heels)), 0.1 * np.median(norm(np.diff(balls, axis=0))) if len(rows) > 1 else 0) / 5
    )
    forward = np.exp(1j * np.angle(plan(balls - heels)))[:, None] * size
    return np.stack([heels, balls, balls, heels], axis=1) + raised(
        forward * np.array([-0.3 - 1j, 1 - 1j, 1 + 1j, -0.3 + 1j]), 0.05 * size
    )


def take_channels(
    armature: bpy.types.Object, rig: Rig, driven: Array, result: Result, frame_start: int, output: Output
) -> Work[list[Channel]]:
    travel, frames = output.travel_on(rig, armature.name), frame_start + np.arange(len(result.motion))
    turn, shift = keys.carrying(rig, result.motion, result.floor, scene_fps())
    parts = []
    for first in range(0, len(frames), PIECE):
        span = slice(first, first + PIECE)
        parts.append(
            keys.solve_poses(
                armature, rig, keys.placed(rig, result.motion[span], travel, (turn[span], shift[span])), driven
            )
        )
        yield Progress("Posing the rig", first / len(frames))
    channels = []
    for n, channel in enumerate(keys.pose_channels(armature, rig, keys.Poses.joined(parts), frames, output.tolerance)):
        channels.append(channel)
        if n % 20 == 0:
            yield Progress("Choosing keys", 0)
    data = armature.animation_data
    animated = (
        data and data.action and any(curve.data_path == "location" for curve in actions.curves(data.action, armature))
    )
    if travel == "object" or animated:  # an earlier action that moves the object must not carry this one off
        channels += keys.object_channels(
            armature, frames, *((turn, shift) if travel == "object" else (turn * 0, shift * 0))
        )
    return channels


def _in_step_with(
    channels: list[Channel], old: bpy.types.Action, armature: bpy.types.Object, first: int, last: int
) -> list[Channel]:
    """The same rotations, wound and signed on each side of the kept frames as the old keys are there."""
    curves = {(curve.data_path, curve.array_index): curve for curve in actions.curves(old, armature)}
    matched = []
    for path in dict.fromkeys(channel.path for channel in channels):
        group = [channel for channel in channels if channel.path == path]
        for edge, side in (
            ((first, -1), (last, 1)) if "rotation_" in path and all((path, c.axis) in curves for c in group) else ()
        ):
            was = np.array([curves[path, c.axis].evaluate(edge) for c in group])
            now = np.array([np.interp(edge, c.frames, c.values) for c in group])
            options = [(np.ones(len(now)), np.zeros(len(now)))]
            options += [
                (-np.ones(4), np.zeros(4)) if len(now) == 4 else (np.where(np.arange(3) == n, -1, 1), np.full(3, np.pi))
                for n in range(3)
            ]
            if not path.endswith("quaternion"):
                options = [
                    (sign, add + 2 * np.pi * np.round((was - now * sign - add) / (2 * np.pi))) for sign, add in options
                ]
            sign, add = min(options, key=lambda option: np.abs(now * option[0] + option[1] - was).sum())
            group = [
                c._replace(
                    values=np.where(((c.frames - edge) * side > 0) | (len(c.frames) == 1), c.values * s + a, c.values)
                )
                for c, s, a in zip(group, sign, add, strict=True)
            ]
        matched += group
    return matched


def write_action(
    name: str,
    armature: bpy.types.Object,
    channels: list[Channel],
    made: list[bpy.types.Action],
    kept: tuple[bpy.types.Action, int, int] | None = None,
) -> Work[bpy.types.Action]:
    """A new action, added to `made`. With `kept`, that action's keys through those frames are in it unchanged."""
    if kept is None:
        made.append(actions.new_action(name))
        yield from actions.write(made[-1], channels)
        return made[-1]
    old, first, last = kept
    made.append(action := old.copy())
    action.name, action.use_frame_range, action.use_fake_user = name, False, False
    for marker in list(action.pose_markers):
        if marker.name.endswith((" down", " up")):
            action.pose_markers.remove(marker)
    yield from actions.write_around(action, _in_step_with(channels, old, armature, first, last), first, last, armature)
    return action


def commit(
    armature: bpy.types.Object,
    rig: Rig,
    action: bpy.types.Action,
    result: Result,
    labels: tuple[str, ...],
    frame_start: int,
    output: Output,
) -> Take:
    action[RECORD] = {
        "version": stored.FORMAT_VERSION,
        "frame_start": frame_start,
        "report": json.dumps(result.report.as_dict()),
        "labels": json.dumps(labels),
        "label": result.label.tolist(),
        "distance": result.distance.tolist(),
        "costs": result.costs.ravel().tolist() if result.report.engine == "matching" else [],
        "error": result.error.tolist(),
        "track": np.c_[rig.body.hips(result.motion.positions)[:, :2], result.floor].ravel().tolist(),
        "footprints": footprints(rig, result).ravel().tolist(),
    }
    if output.markers:
        for leg, contact in zip(rig.body.legs, result.contacts.T, strict=True):
            for first, last in runs(contact):
                for what, frame in [("down", first)] * (first > 0) + [("up", last)] * (last < len(contact)):
                    action.pose_markers.new(f"{leg.name} {what}").frame = frame_start + frame
    actions.assign(armature, action)
    if output.nla:
        actions.push_to_nla(armature, action)
    return Take(armature, action, frame_start, frame_start + len(result.motion) - 1, result.report)
