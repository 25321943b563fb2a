"""The button that makes the motion between the keys selected in the timeline."""

import bpy
import numpy as np
from bpy.props import EnumProperty

from .. import api
from ..core.body.parts import PARTS
from ..core.errors import StridepathError
from ..core.work import Work
from ..scene import actions
from . import choices
from .running import LongButton
from .takes import summary

WHOLE = "all"
TITLES = {"upper": "Upper Body", "arm.L": "Left Arm", "arm.R": "Right Arm"}


def selected_frames(armature: bpy.types.Object) -> list[int]:
    """Those on which the active action has a selected key."""
    frames: set[int] = set()
    for curve in actions.curves_of_user(armature.animation_data):
        selected = np.zeros(len(curve.keyframe_points), bool)
        curve.keyframe_points.foreach_get("select_control_point", selected)
        frames.update(np.round(actions.key_field(curve, "co")[selected, 0]).astype(np.int64).tolist())
    return sorted(frames)


def _has_poses(context: bpy.types.Context) -> str | None:
    data = choices.character(context).animation_data
    return None if data and data.action else "Key some poses on the character first"


class STRIDEPATH_OT_inbetween(LongButton):
    """Keep the frames whose keys are selected in the timeline, and make the motion between them."""

    bl_idname, bl_label = "stridepath.inbetween", "In-between"
    needs = (choices.has_library, _has_poses)

    parts: EnumProperty(
        name="Parts",
        description="What to make. The rest of the body keeps its keys",
        items=[(WHOLE, "Whole Body", ""), *((part, TITLES.get(part, part.title()), "") for part in PARTS)],
        options={"SKIP_SAVE"},
    )

    def work(self, context: bpy.types.Context) -> Work[str]:
        armature = choices.character(context)
        keep = selected_frames(armature)
        if len(keep) < 2:
            raise StridepathError("Select the keys to keep in the timeline, on two frames at least")
        if keep[-1] - keep[0] < len(keep):
            raise StridepathError("Every frame's keys are selected. Deselect those that are to be made again")
        parts = None if self.parts == WHOLE else self.parts
        take = yield from api.inbetween.work(
            choices.library(context), armature, keep, parts, context.scene.stridepath.seed
        )
        _select_only(take.action, keep)
        return summary(take)


def _select_only(action: bpy.types.Action, frames: list[int]) -> None:
    """So that another press, with another seed, keeps the same poses."""
    for curve in actions.curves(action):
        selected = np.isin(actions.key_field(curve, "co")[:, 0], frames)
        for name in ("select_control_point", "select_left_handle", "select_right_handle"):
            curve.keyframe_points.foreach_set(name, selected)
