"""A directed shot: stand, walk, stop and pick up a box, walk on, break into a run, and stop on frame 600.

It is made from the Male1 set of ACCAD's Open Motion Project, untouched:

    python3 tools/run.py examples/box_shot.py FOLDER_OF_MALE1_BVH_FILES [OUTPUT_FOLDER]
"""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.stridepath import api

words = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else sys.argv[1:]
if not words:
    sys.exit(__doc__)
folder = Path(words[1] if len(words) > 1 else "out")
folder.mkdir(parents=True, exist_ok=True)
bpy.data.batch_remove(list(bpy.data.objects))
bpy.context.scene.render.fps, bpy.context.scene.frame_end = 30, 630

library = api.import_clips(words[0])
api.add_mannequin(library.armature)
curve = api.create_curve([(0, 0), (19, 0)])
cues = [
    api.Cue(0, wait=1),
    api.Cue(3.5, clip="Male1_A5_PickUpBox"),
    api.Cue(8.5, label="run"),
    api.Cue(19, frame=600, wait=1),
]
take = api.follow_curve(library, curve, cues=cues)
print(take.report)

api.store_cues(curve, cues)  # so that they show as handles when the file is opened
print("Wrote", api.export(take, folder / "box_shot.blend"))
print("Wrote", api.preview(take, folder / "box_shot.png"))
