"""Cleans up the chosen clip from the open panel, and asks for a file when there is none."""

import bpy
from bl_ext.user_default.stridepath import api


def session(hands):
    library = api.load_sample()
    library.settings.clip_index = library.clips.find("synthetic walk turn 90")
    yield from hands.unfold("clean_up")
    yield from hands.move((hands.region("UI").x + 8, hands.region("UI").y + 200))
    yield from hands.tap("PAGE_DOWN")
    yield from hands.shot("clean-up")
    with hands.context():
        bpy.ops.stridepath.clean_up_clip("INVOKE_DEFAULT")
    yield from hands.idle()
    yield from hands.until(lambda: api.take_of(library.armature))
    assert [source.clip for source in api.take_of(library.armature).report.sources] == ["synthetic walk turn 90"]

    library.clips.clear()
    with hands.context():
        assert bpy.ops.stridepath.clean_up_clip("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    windows = bpy.context.window_manager.windows
    yield from hands.until(lambda: any(area.type == "FILE_BROWSER" for each in windows for area in each.screen.areas))
