"""A take, and the record of it that its action carries."""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache

import bpy
import numpy as np
from idprop.types import IDPropertyGroup

from ...core.arrays import Array, norm, runs, to_xy, to_xyz
from ...core.errors import StridepathError, public
from ...core.pose.report import Report
from ...core.pose.result import Result
from ...core.request.options import is_number
from ..rig.rig import Rig
from ..store import stored
from . import layers
from .keying import Keying, WrittenKeys
from .layers import RECORD

FOOT_COLOURS = [(0.15, 0.4, 0.85, 1), (0.9, 0.3, 0.2, 1)]  # left and right
FORMAT_1_READINGS = ("foot_position", "foot_velocity", "hip_velocity", "trajectory", "facing")
IN_PLACE = "The take is in place. Its figures and footprints are those of the walk before its travel was taken out"


@dataclass(frozen=True)
class Take:
    armature: bpy.types.Object
    action: bpy.types.Action
    frame_start: int
    frame_end: int  # inclusive
    report: Report
    delay: int = 0  # frames by which its NLA strip has been moved
    parts: "tuple[Take, ...]" = field(default=(), repr=False)  # in order, if it stands for takes that follow each other

    def delay_to(self, delay: int) -> "Take":
        """The take with its frames as they are if its action plays this much later than it is keyed."""
        by = delay - self.delay
        sources = [s._replace(frame_start=s.frame_start + by, frame_end=s.frame_end + by) for s in self.report.sources]
        faults = [fault._replace(frame=fault.frame + by) for fault in self.report.faults]
        report = replace(self.report, sources=sources, faults=faults)
        return Take(self.armature, self.action, self.frame_start + by, self.frame_end + by, report, delay)

    @property
    def record(self) -> IDPropertyGroup:
        """Per frame: the `distance` along the curve, the `label`, and the `error` that fitting made up."""
        return self.action[RECORD]

    @property
    def track(self) -> Array:
        """(frames, 3): the point on the ground under the hips."""
        if not self.parts:
            return np.array(self.record["track"]).reshape(-1, 3)
        track = np.empty((self.frame_end - self.frame_start + 1, 3))
        for part in self.parts:  # each holds its end until the next begins
            own, first = part.track, part.frame_start - self.frame_start
            track[first:] = own[np.minimum(np.arange(len(track) - first), len(own) - 1)]
        return track

    @property
    def footprints(self) -> Array:
        """A row for each plant: its first frame from the take's start, its leg, and where its heel and ball are."""
        if not self.parts:
            return np.array(self.record["footprints"]).reshape(-1, 8)
        later = [np.r_[part.frame_start - self.frame_start, np.zeros(7)] for part in self.parts]
        return np.concatenate([part.footprints + by for part, by in zip(self.parts, later, strict=True)])

    def moved(self, frame: int) -> int:
        """The frame on which this take has one that was locked in the action before it."""
        ranges = json.loads(self.record.get("locked", "[]"))
        return frame + next((shift for _, last, shift in ranges if frame <= last), ranges[-1][2] if ranges else 0)

    @public
    def readings(self, frame: float) -> dict[str, float]:
        """The figures by which the engine explains a frame, if it gives any."""
        values = self.record["costs"]
        if not len(values) or not is_number(frame) or not self.frame_start <= frame <= self.frame_end:
            return {}
        names = json.loads(self.record["readings"]) if "readings" in self.record else FORMAT_1_READINGS
        first = int(frame - self.frame_start) * len(names)
        return dict(zip(names, values[first : first + len(names)], strict=True))

    @public
    def costs(self, frame: int) -> dict[str, float]:
        """Motion matching's readings: the cost of the match that plays on a frame, term by term."""
        if not (readings := self.readings(frame)):
            raise StridepathError(
                f"Only frames {self.frame_start} to {self.frame_end} of a motion matching take have match costs"
            )
        return readings


def read_take(armature: bpy.types.Object, action: bpy.types.Action) -> Take | None:
    """The action as a take, or None if it was not made here."""
    record = action.get(RECORD)
    if record is None:
        return None
    report = _parse_report(record["report"])
    take = Take(armature, action, record["frame_start"], record["frame_start"] + report.frames - 1, report)
    delay = layers.measure_delay(armature, action)
    return take.delay_to(delay) if delay else take


def playing_take(armature: bpy.types.Object) -> Take | None:
    """The active action if it is a take. With no active action, the uppermost take in the NLA."""
    action = layers.top_action(armature)
    return read_take(armature, action) if action else None


@lru_cache(maxsize=8)  # the panel and the overlay ask on every redraw
def _parse_report(text: str) -> Report:
    return Report.from_dict(json.loads(text))


def footprints(rig: Rig, result: Result) -> Array:
    """A row for each plant: its first frame, its leg, and where its heel and its ball are."""
    rows = []
    for leg, contact in enumerate(result.contacts.T):
        spans = np.array(runs(contact), np.int64).reshape(-1, 2)
        soles = rig.body.soles(result.motion[spans.sum(axis=1) // 2])[:, leg]
        lifted = np.ptp(soles[..., 2], axis=1) > 0.04 * rig.body.scale  # a heel that is up all through a short plant
        soles[lifted, :, 2] = soles[lifted, :, 2].min(axis=1, keepdims=True)
        rows.append(np.c_[spans[:, 0], np.full(len(spans), leg), soles.reshape(-1, 6)])
    return np.concatenate(rows)


def print_corners(rows: Array) -> Array:
    """(n, 4, 3) outlines to draw for `footprints`."""
    heels, balls = rows[:, 2:5], rows[:, 5:]
    stride = np.median(norm(np.diff(balls, axis=0))) if len(rows) > 1 else 0
    size = max(np.median(norm(balls - heels)), 0.1 * stride) / 5
    forward = np.exp(1j * np.angle(to_xy(balls - heels)))[:, None] * size
    margins = to_xyz(forward * np.array([-0.3 - 1j, 1 - 1j, 1 + 1j, -0.3 + 1j]), 0.05 * size)
    return np.stack([heels, balls, balls, heels], axis=1) + margins


def write_record(keying: Keying, planned: WrittenKeys, labels: tuple[str, ...]) -> Take:
    """Stores the report and the markers in a new action, and returns it as a take. It does not play yet."""
    action, rig, result, frame_start = planned.action, keying.rig, keying.result, keying.frame_start
    result = result.noting(planned.notes + [IN_PLACE] if keying.travel == "none" else planned.notes)
    action[RECORD] = {
        "version": stored.FORMAT_VERSION,
        "frame_start": frame_start,
        "report": json.dumps(result.report.as_dict()),
        "labels": json.dumps(labels),
        "bones": json.dumps([control.bone for control in rig.bones.controls if keying.driven[control.joint]]),
        "label": result.label.tolist(),
        "distance": result.distance.tolist(),
        "readings": json.dumps(result.readings.names),
        "costs": result.readings.values.ravel().tolist(),
        "error": result.error.tolist(),
        "track": np.c_[planned.hips[:, :2], result.floor].ravel().tolist(),
        "footprints": footprints(rig, result).ravel().tolist(),
        "locked": json.dumps(keying.kept.ranges if keying.kept else []),
        **planned.record,
    }
    if keying.output.markers:
        for leg, contact in zip(rig.body.legs, result.contacts.T, strict=True):
            for first, last in runs(contact):
                for what, frame in [("down", first)] * (first > 0) + [("up", last)] * (last < len(contact)):
                    action.pose_markers.new(f"{leg.name} {what}").frame = frame_start + frame
    return Take(keying.armature, action, frame_start, frame_start + len(result.motion) - 1, result.report)
