"""Acting, from the sample alone: walk in looking at a picture, pick up a cup, carry it to a chair, sit, and wave.

python3 tools/run.py examples/tea_break.py [OUTPUT_FOLDER [CHARACTER.glb]]
"""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.stridepath import api

words = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else sys.argv[1:]
folder = Path(words[0] if words else "out")
folder.mkdir(parents=True, exist_ok=True)
bpy.data.batch_remove(list(bpy.data.objects))
bpy.context.scene.render.fps = 30


def coloured(name, colour):
    thing = bpy.context.object
    thing.name = name
    thing.data.materials.append(bpy.data.materials.new(name))
    thing.data.materials[0].diffuse_color = (*colour, 1)
    return thing


def furniture(name, colour, *boxes):
    """One object, from boxes that are each a middle and a size."""
    parts = []
    for middle, size in boxes:
        bpy.ops.mesh.primitive_cube_add(size=1, location=middle, scale=size)
        parts.append(bpy.context.object)
    for part in parts:
        part.select_set(True)
    bpy.ops.object.join()
    return coloured(name, colour)


def legs(x, y, apart, height):
    corners = [(x + dx, y + dy) for dx in (-apart / 2, apart / 2) for dy in (-apart / 2, apart / 2)]
    return [((*corner, height / 2), (0.04, 0.04, height)) for corner in corners]


WOOD = (0.36, 0.2, 0.1)
picture = furniture("Picture", (0.1, 0.3, 0.45), ((3, 1.5, 1.7), (1, 0.04, 0.7)))
furniture("Table", WOOD, ((4.4, 0.6, 0.88), (0.6, 0.6, 0.04)), *legs(4.4, 0.6, 0.5, 0.86))
seat, back = ((6.5, 1, 0.43), (0.46, 0.46, 0.04)), ((6.5, 1.21, 0.68), (0.46, 0.04, 0.46))
chair = furniture("Chair", WOOD, seat, back, *legs(6.5, 1, 0.4, 0.41))
bpy.ops.mesh.primitive_cylinder_add(radius=0.036, depth=0.12, location=(4.3, 0.4, 0.96))
cup = coloured("Cup", (0.9, 0.9, 0.85))

library = api.load_sample(mannequin=len(words) < 2)
character = library.armature
if len(words) > 1:
    bpy.ops.import_scene.gltf(filepath=words[1])
    character = next(obj for obj in bpy.context.selected_objects if obj.type == "ARMATURE")
    character.animation_data_clear()

curve = api.create_curve([(0, 0), (8.5, 0)])
cues = [
    api.Look(picture, along=(0.5, 2.6)),
    api.Cue(4, frame=125, wait=2),
    api.Carry(cup, hand="L", frames=(150, 151)),  # with nowhere to put it down, it is kept
    api.Sit(6.5, chair, wait=5),
    api.Look((7.5, -3, 1.5), frames=(490, 570)),
    api.Layer("synthetic wave", parts="arm.R", frames=(500, 560)),
    api.HandPose("open", frames=(500, 560)),
]
take = api.follow_curve(library, curve, target=character, cues=cues)
print(take.report)

bpy.context.scene.frame_end = take.frame_end
api.store_cues(curve, cues)  # so that they show as handles when the file is opened
bpy.context.scene.stridepath.curve = curve
bpy.ops.wm.save_as_mainfile(filepath=str((folder / "tea_break.blend").resolve()))
print("Wrote", api.preview(take, folder / "tea_break.png"))
