"""A route's cues as its walker's action keeps them, so that the walker can be made again alone."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.request.acting import Look
from ...core.request.aims import Aim, Point
from ...core.request.cues import BaseCue, StopAndFace
from ...core.request.options import options_of
from ...core.request.registry import cue_type
from ...core.request.route import MovingPoint, Route
from ...core.request.shot import Clock
from ...core.request.spans import Style


def cues_as_records(cues: Sequence[BaseCue]) -> dict[str, dict[str, Any]]:
    """Custom properties with each cue's options. Objects and actions are pointers, and a glance has its aim."""
    records = {}
    for n, cue in enumerate(cues):
        values = {option.name: getattr(cue, option.name) for option in options_of(type(cue))}
        pointers = {name: values.pop(name) for name, value in list(values.items()) if isinstance(value, bpy.types.ID)}
        record = {"kind": cue.kind, "options": json.dumps(values, default=_plain), "pointers": pointers}
        if isinstance(cue, Look) and cue.is_glance:
            record["glance"] = json.dumps(_aim_as_rows(cue.aim))
        records[str(n)] = record
    return records


def read_cues(records: Mapping[str, Any]) -> tuple[BaseCue, ...]:
    """The cues of `cues_as_records`, less any whose object has been deleted. Only the glances are aimed."""
    cues = []
    for record in (records[str(n)] for n in range(len(records))):
        values = json.loads(record["options"]) | dict(record["pointers"].items())
        if "glance" in record:
            values |= {"aim": _aim_of(np.array(json.loads(record["glance"]))), "is_glance": True}
        if None not in list(record["pointers"].values()):
            cues.append(cue_type(record["kind"])(**values))
    return tuple(cues)


def read_conduct(route: Route, text: str, zero: Clock) -> Route:
    """The route with the facings, styles and gazes of format 2 as cues. Their spans are in seconds from `zero`."""
    conduct = json.loads(text)

    def frames(first: float, last: float) -> tuple[int, int]:
        first, last = np.clip([first, last], *route.times[[0, -1]])
        return zero.frame_at(first), zero.frame_at(last)

    cues: list[BaseCue] = []
    for angle, first, _ in conduct["facings"]:
        cues.append(StopAndFace(float(np.interp(first, route.times, route.distance)), angle, wait=0))
    for shares, first, last in conduct["styles"]:
        cues.append(Style(shares, frames=None if math.isinf(first) and math.isinf(last) else frames(first, last)))
    for target, first, last in conduct["gazes"]:
        rows = np.array(target, float)
        if rows.ndim == 2:
            rows[:, 0] = zero.frame_start + rows[:, 0] * zero.fps
        cues.append(Look(aim=_aim_of(rows), frames=frames(first, last), is_glance=True))
    talks, stride = tuple(map(tuple, conduct.get("talks", ()))), conduct.get("stride", 1.0)
    return replace(route, cues=tuple(cues), talks=talks, stride=stride)


def _plain(value: Any) -> object:
    """What JSON can hold, for a mapping or one of numpy's numbers."""
    return dict(value) if isinstance(value, Mapping) else value.item()


def _aim_as_rows(aim: Aim | None) -> list[Any]:
    """A point, or rows of a frame and a point."""
    assert isinstance(aim, Point | MovingPoint)
    return list(aim.place) if isinstance(aim, Point) else np.c_[aim.frames, aim.points].tolist()


def _aim_of(rows: Array) -> Aim:
    return MovingPoint(rows[:, 0], rows[:, 1:]) if rows.ndim == 2 else Point(tuple(rows.tolist()))
