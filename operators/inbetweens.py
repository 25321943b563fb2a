"""The button that makes the motion between the keys selected in the timeline."""

import bpy
import numpy as np
from bpy.props import EnumProperty

from .. import api
from ..core.body.parts import PARTS
from ..core.errors import StridepathError
from ..core.work import Work
from ..scene.keys import actions
from . import choices
from .running import LongButton

WHOLE = "all"
MOST_NAMED = 12  # frames or stretches of them, in the panel
TITLES = {"upper": "Upper Body", "arm.L": "Left Arm", "arm.R": "Right Arm"}


def list_selected_frames(context: bpy.types.Context) -> list[int]:
    """The frames on which the timeline shows a selected key of the character's active action."""
    frames: set[int] = set()
    for curve in _list_shown_curves(context, choices.character(context)):
        selected = np.zeros(len(curve.keyframe_points), bool)
        curve.keyframe_points.foreach_get("select_control_point", selected)
        if selected.any():
            frames.update(np.round(actions.read_key_field(curve, "co")[selected, 0]).astype(np.int64).tolist())
    return sorted(frames)


def _list_shown_curves(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.FCurve]:
    """The curves that the timeline shows. Where no keyed bone is selected, every visible bone counts."""
    curves = list(actions.curves_of_user(armature.animation_data))
    visible = [bone for bone in armature.pose.bones if _is_visible(bone)]
    selected = [bone for bone in visible if _flags(bone).select]
    for bones in (selected, visible) if _shows_only_selected(context) else (visible,):
        paths = tuple(bone.path_from_id() for bone in bones)
        shown = [c for c in curves if c.data_path.startswith(paths) or not c.data_path.startswith("pose.bones[")]
        if shown:
            return shown
    return []


def _flags(bone: bpy.types.PoseBone) -> bpy.types.PoseBone | bpy.types.Bone:
    """What has `select` and `hide`."""
    return bone if bpy.app.version >= (5, 0) else bone.bone


def _is_visible(bone: bpy.types.PoseBone) -> bool:
    groups = bone.bone.collections
    return not _flags(bone).hide and (not groups or any(group.is_visible_effectively for group in groups))


def _shows_only_selected(context: bpy.types.Context) -> bool:
    """Whether the editor shows only selected bones. The timeline goes by the scene's switch."""
    areas = context.screen.areas if context.screen else ()
    editors = [area for area in areas if area.ui_type in ("DOPESHEET", "FCURVES")]
    if editors:
        return any(area.spaces.active.dopesheet.show_only_selected for area in editors)
    return context.scene.show_keys_from_selected_only


def why_not_between(keep: list[int]) -> str | None:
    if len(keep) < 2:
        return "Select the keys to keep in the timeline, on two frames at least"
    if keep[-1] - keep[0] < len(keep):
        return "Every frame's keys are selected. Deselect those that are to be made again"
    return None


def what_is_kept(context: bpy.types.Context) -> str:
    """The panel's line on which frames are kept, once the button can be pressed."""
    keep = list_selected_frames(context)
    if reason := why_not_between(keep):
        return reason
    stretches = np.split(keep, np.flatnonzero(np.diff(keep) > 1) + 1)
    named = [f"{each[0]}" if len(each) == 1 else f"{each[0]} to {each[-1]}" for each in stretches]
    if len(named) > MOST_NAMED:
        named[MOST_NAMED - 1 : -1] = ["..."]
    return f"Keeps frames {', '.join(named[:-1])} and {named[-1]}"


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

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        keep = list_selected_frames(context)
        if reason := why_not_between(keep):
            raise StridepathError(reason)
        parts, seed = None if self.parts == WHOLE else self.parts, context.scene.stridepath.seed
        take = yield from api.inbetween.work(choices.library(context), choices.character(context), keep, parts, seed)
        _select_only(take.action, keep)
        return take


def _select_only(action: bpy.types.Action, frames: list[int]) -> None:
    """Selects only the kept keys, so that another press, with another seed, keeps the same poses."""
    for curve in actions.curves(action):
        selected = np.isin(actions.read_key_field(curve, "co")[:, 0], frames)
        for name in ("select_control_point", "select_left_handle", "select_right_handle"):
            curve.keyframe_points.foreach_set(name, selected)
