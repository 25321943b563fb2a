"""Plays a script's `session(hands)` in the real interface, with simulated mouse and key events.

A session is a generator, and the interface runs between its yields. With STRIDEPATH_SHOTS set to a folder,
its screenshots are left there as .xwd files.
"""

import os
import runpy
import shutil
import sys
import time
import traceback
from pathlib import Path

import bpy
from bl_ext.user_default.stridepath.operators.state import showing
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PATIENCE = float(os.environ.get("STRIDEPATH_PATIENCE", 90))  # seconds


class Hands:
    def __init__(self, folder):
        self.folder, self.at = folder, (0, 0)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    def region(self, kind):
        return next(region for region in self.area.regions if region.type == kind)

    def context(self, kind="WINDOW"):
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region(kind))

    def pause(self, seconds=0.15):
        end = time.monotonic() + seconds
        for _ in range(2):
            yield
        while time.monotonic() < end:
            yield

    def until(self, condition, patience=PATIENCE):
        end = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < end, f"gave up waiting; the panel says {showing.problem!r}"
            yield

    def idle(self):
        yield from self.pause()
        yield from self.until(lambda: not showing.job)
        yield from self.pause()

    def event(self, kind, value, **more):
        self.window.event_simulate(kind, value, x=self.at[0], y=self.at[1], **more)
        yield from self.pause(0)

    def move(self, pixel):
        self.at = (round(pixel[0]), round(pixel[1]))
        yield from self.event("MOUSEMOVE", "NOTHING")

    def tap(self, kind, **more):
        yield from self.event(kind, "PRESS", **more)
        yield from self.event(kind, "RELEASE", **more)

    def pixel(self, point):
        region = self.region("WINDOW")
        x, y = location_3d_to_region_2d(region, region.data, (*point, 0)[:3])
        return region.x + x, region.y + y

    def drag(self, points):
        for _ in range(2):
            yield from self.move(self.pixel(points[0]))
            yield from self.pause()
        yield from self.event("LEFTMOUSE", "PRESS")
        for point in points[1:]:
            yield from self.move(self.pixel(point))
        yield from self.event("LEFTMOUSE", "RELEASE")
        yield from self.pause()

    def press(self, operator):
        """Runs the mouse down the sidebar until it is over the operator's button, and clicks."""
        sidebar = self.region("UI")
        for y in range(sidebar.y + sidebar.height - 35, sidebar.y, -18):
            for share in (0.3, 0.7):
                yield from self.move((sidebar.x + share * sidebar.width, y))
                with self.context("UI"):
                    if bpy.ops.ui.copy_python_command_button.poll():
                        bpy.ops.ui.copy_python_command_button()
                        if f"stridepath.{operator}(" in bpy.context.window_manager.clipboard:
                            break
            else:
                continue
            return (yield from self.tap("LEFTMOUSE"))
        raise AssertionError(f"the sidebar has no button for {operator} that can be pressed")

    def unfold(self, *names):
        """Panels cannot be opened from a script, so these are registered again as open ones."""
        panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("STRIDEPATH_PT_")]
        for name in names:
            panel = next(panel for panel in panels if panel.__name__ == f"STRIDEPATH_PT_{name}")
            keys = ("bl_label", "bl_parent_id", "poll", "draw")
            body = {key: getattr(panel, key) for key in keys if hasattr(panel, key)}
            bpy.utils.unregister_class(panel)
            bpy.utils.register_class(type(f"OPEN_PT_{name}", panel.__bases__, body | {"bl_options": set()}))
        yield from self.pause()

    def scroll_down(self):
        sidebar = self.region("UI")
        yield from self.move((sidebar.x + 8, sidebar.y + 40))
        for _ in range(3):
            yield from self.tap("PAGE_DOWN")
        yield from self.pause()

    def look(self, at, distance, tilt=0.95, turn=0.0):
        view = self.region("WINDOW").data
        view.view_location, view.view_distance, view.view_rotation = (
            at,
            distance,
            Euler((tilt, 0, turn)).to_quaternion(),
        )
        yield from self.pause()

    def shot(self, name, wait=0.4):
        if folder := os.environ.get("STRIDEPATH_SHOTS"):
            self.area.tag_redraw()
            yield from self.pause(wait)
            shutil.copy(self.folder / "Xvfb_screen0", Path(folder, f"{name}.xwd"))

    def begin(self):
        yield from self.pause(0.5)
        yield from self.move((300, 300))
        yield from self.tap("ESC")  # the splash screen
        bpy.data.batch_remove(list(bpy.data.objects))
        self.area.spaces.active.show_region_ui = True
        if "STRIDEPATH_SHOTS" not in os.environ:  # drawing is slow without a graphics card
            bpy.context.preferences.system.viewport_aa = "OFF"
        yield from self.pause(0.5)
        self.region("UI").active_panel_category = "Stridepath"
        with self.context():
            bpy.ops.ed.undo_push(message="Empty scene")
        yield from self.look((2, 1.5, 0), 15)


def play(script, folder):
    hands = Hands(Path(folder))
    yield from hands.begin()
    try:
        yield from runpy.run_path(script)["session"](hands)
    except Exception:
        yield from hands.shot(f"failed-{Path(script).stem}")
        raise


def tick(steps=play(*sys.argv[-2:])):
    try:
        next(steps)
        return 0.004
    except StopIteration:
        print("FINISHED")
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


bpy.app.timers.register(tick, persistent=True)
