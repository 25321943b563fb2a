"""Driving the character with keys or the mouse."""

import time

import bpy
import numpy as np
from mathutils import Vector

from .. import api
from ..core.arrays import to_xy
from ..core.errors import StridepathError
from ..core.motion import quat
from ..core.work import Work
from ..scene import object_state
from ..scene.rig import keys
from ..scene.units import metres_per_unit
from . import choices
from .path import NAVIGATION, main_region, under_mouse
from .running import WAITING, LongButton
from .state import captions, redraw, showing

KEYS = {"W": 1j, "UP_ARROW": 1j, "S": -1j, "DOWN_ARROW": -1j, "A": -1, "LEFT_ARROW": -1, "D": 1, "RIGHT_ARROW": 1}
HELP = "WASD or arrows: move   Shift: run   Hold the left mouse button: follow it   Enter: keep   Esc: discard"
PUSH_HELP = "   Space: push"
ARRIVED = 0.8  # metres from the mouse within which an adult stops
FOLLOWING = 0.03  # the share of the way to the character that the view moves in a frame
PUSH = 1.5  # m/s, for a body of adult size
CATCH_UP = 4  # frames at most in one go, when drawing is slow
TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")


class STRIDEPATH_OT_drive(LongButton):
    """Perform a take like playing a game: WASD or the arrows to move, Shift to run, Enter to keep it"""

    bl_idname, bl_label = "stridepath.drive", "Drive"
    needs = (choices.has_library, choices.in_viewport)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.held: set[str] = set()
        self.mouse: complex | None = None
        self.runs = self.keeps = self.pushes = self.driving = False
        return self.execute(context)

    def act(self, context: bpy.types.Context) -> None:
        raise StridepathError("Drive needs the viewport. From a script, use api.driver")

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not self.driving or event.type in ("TIMER", "ESC") or showing.job is not self.job:
            return LongButton.modal(self, context, event)
        if event.type in NAVIGATION:
            return {"PASS_THROUGH"}
        if event.type == "WINDOW_DEACTIVATE":  # the keys will be let go elsewhere
            self.held.clear()
        elif event.value in ("PRESS", "RELEASE") and (event.type in KEYS or event.type == "LEFTMOUSE"):
            (self.held.add if event.value == "PRESS" else self.held.discard)(event.type)
        self.runs = event.value == "PRESS" if event.type.endswith("_SHIFT") else event.shift
        self.keeps |= event.type in ("RET", "NUMPAD_ENTER") and event.value == "PRESS"
        self.pushes |= event.type == "SPACE" and event.value == "PRESS"
        if "LEFTMOUSE" in self.held and (point := under_mouse(context, event, self.driver.planter.floor)) is not None:
            self.mouse = complex(to_xy(point))
        return {"RUNNING_MODAL"}

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        view, output, armature = main_region(context).data, choices.output(context), choices.character(context)
        arguments = choices.arguments_for(api.driver, context)
        self.driver = yield from api.driver.work(choices.library(context), label=choices.label(context), **arguments)
        pose = {(bone.name, name): tuple(getattr(bone, name)) for bone in armature.pose.bones for name in TRANSFORMS}
        looked_at = view.view_location.copy()
        try:
            self.driving = True
            yield from self.drive(armature, view)
        finally:
            self.driving, showing.line, showing.captions = False, None, []
            if not self.keeps:
                view.view_location = looked_at
            for (bone, name), value in pose.items():
                setattr(armature.pose.bones[bone], name, value)
        return (yield from self.driver.bake.work(output=output))

    def drive(self, armature: bpy.types.Object, view: bpy.types.RegionView3D) -> Work[None]:
        driver, character = self.driver, self.driver.character
        shown = object_state.read_world_matrix(armature, None)  # on the playhead's frame, the object may be anywhere
        turn = quat.delta(character.rig.place.rotation, quat.from_matrix(shown[:3, :3]))
        moved = keys.ObjectMotion(turn[None], shown[None, :3, 3])
        due = time.perf_counter()
        while not self.keeps:
            due = max(due, time.perf_counter() - CATCH_UP / driver.fps)
            motion = None
            while due <= time.perf_counter():
                self.step(view)
                motion, due = driver.pose(), due + 1 / driver.fps
            if motion:
                placed = keys.place_root(character.rig, motion, "hips", moved=moved)
                poses = keys.solve_poses(armature, character.rig, placed, character.retargeter.driven)
                keys.apply_first_pose(armature, poses)
                showing.line = driver.trajectory()
                showing.captions = [HELP + PUSH_HELP * driver.engine.takes_pushes, *captions(driver.readings)]
                if "LEFTMOUSE" not in self.held and view.view_perspective != "CAMERA":
                    hips = character.rig.body.hips(motion.positions)[0] / metres_per_unit()
                    view.view_location = view.view_location.lerp(Vector(hips), FOLLOWING)
                redraw()
            yield api.Progress(f"Driving, {driver.steps / driver.fps:.1f} s", WAITING)

    def step(self, view: bpy.types.RegionView3D) -> None:
        driver, right = self.driver, view.view_rotation @ Vector((1, 0, 0))
        size, right = driver.character.size, np.exp(1j * np.arctan2(right.y, right.x))
        way = sum({KEYS[key] for key in self.held if key in KEYS}) * right
        if "LEFTMOUSE" in self.held and self.mouse is not None:
            way = self.mouse - complex(*driver.position)
            if abs(way) <= ARRIVED * size:
                way = 0j
        velocity = way / abs(way) * driver.speeds[-1 if self.runs else 0] if way else 0j
        if self.pushes and driver.takes_push:
            driver.push((PUSH * size * right.real, PUSH * size * right.imag))
        self.pushes = False
        driver.step((velocity.real, velocity.imag))
