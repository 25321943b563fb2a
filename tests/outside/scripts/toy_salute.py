"""The toy hand cue, added as the sidebar does it."""

import bpy
from bl_ext.user_default.stridepath import api

library, settings = api.load_sample(), bpy.context.scene.stridepath
settings.curve = api.create_curve([(0, 0), (8, 0)])
bpy.ops.stridepath.add_cue(kind="SALUTE")
take = api.follow_curve(library, settings.curve, cues=api.cues_of(settings.curve))
assert not take.report.faults

bones, names = library.armature.pose.bones, api.bone_map(library.armature)


def hand_to_head(frame):
    bpy.context.scene.frame_set(frame)
    return (library.armature.matrix_world.to_3x3() @ (bones[names["hand.R"]].head - bones[names["head"]].head)).length


assert hand_to_head(take.frame_end // 2) < 0.3 and min(map(hand_to_head, (1, take.frame_end))) > 0.6
