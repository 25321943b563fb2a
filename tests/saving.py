"""Saves, opens, appends, links and overrides .blend files, for tests inside Blender."""

import bpy
from data import ROOT

FORMAT_1 = ROOT / "tests" / "files" / "format_1.blend"


class Files:
    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def start_afresh():
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 30

    def save(self, name):
        path = self.folder / name
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
        return path

    def put_away(self, name="source.blend"):
        """Saves the file, and starts an empty one."""
        path = self.save(name)
        self.start_afresh()
        return path

    @staticmethod
    def open(path):
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)

    def reopen(self):
        """Twice, since a datablock whose only user was not saved goes on the second round."""
        for _ in range(2):
            self.open(self.save("shot.blend"))


def brought(path, name, how):
    """An object of another file, in this scene. `how` is "append", "link" or "override"."""
    with bpy.data.libraries.load(str(path), link=how != "append") as (_, wanted):
        wanted.objects = [name]
    obj, scene = wanted.objects[0], bpy.context.scene
    scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    return overridden(obj) if how == "override" else obj


def overridden(linked):
    scene = bpy.context.scene
    override = linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if linked in scene.collection.objects[:]:
        scene.collection.objects.unlink(linked)
    if not override.users_scene:
        scene.collection.objects.link(override)
    bpy.context.view_layer.update()
    return override


def brought_scene(path, link):
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        wanted.scenes = ["Scene"]
    return wanted.scenes[0]


def show(scene):
    bpy.context.window_manager.windows[0].scene = scene
    bpy.context.view_layer.update()


def second_scene():
    """Shows a new scene with the same objects, and returns the old one."""
    old, new = bpy.context.scene, bpy.data.scenes.new("Second")
    new.render.fps = old.render.fps
    for obj in old.objects:
        new.collection.objects.link(obj)
    show(new)
    return old


def select_only(obj):
    bpy.context.view_layer.update()
    for other in bpy.context.view_layer.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj


def take_names(armature):
    return [take.action.name for take in armature.stridepath.takes]
