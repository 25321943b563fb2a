"""A thousand walkers, all there at once, played as armatures and then as a background."""

import bpy
from stridepath import api
from timing import FOLDER, peak_gb, show, show_slices, sliced, timed

WALKERS = 1000
FRAMES = range(10, 40)

library, scene = api.import_clips(FOLDER), bpy.context.scene
curves = [api.create_curve([(0, 6 * n), (8, 6 * n)]) for n in range(WALKERS // 10)]


def frame_ms():
    """To evaluate a frame and go through all that it shows, as the viewport does before it draws."""

    def play():
        for frame in FRAMES:
            scene.frame_set(frame)
            shown = sum(each.object.type == "MESH" for each in bpy.context.evaluated_depsgraph_get().object_instances)
        return shown

    scene.frame_set(FRAMES[0] - 1)
    seconds, shown = timed(play)
    assert shown >= WALKERS
    return 1000 * seconds / len(FRAMES)


takes = api.crowd(library, curves, WALKERS, width=4, full=True)
as_armatures = frame_ms()
made = sliced(api.to_background.work(takes))[1]
as_background = frame_ms()
show("A frame of 1,000 walkers as armatures, ms", as_armatures)
show("As a background, ms", as_background)
show("Times faster", as_armatures / as_background, "5 or more")
show("Mean error of a joint, cm", made.error_cm)
show("Peak memory, with the armatures, GB", peak_gb())
show_slices()
