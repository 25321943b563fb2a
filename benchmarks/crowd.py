"""Two-way streets at one density, with about 20 s of walking for each walker."""

import bpy
from stridepath import api
from timing import FOLDER, peak_gb, show, show_slices, sliced

library = api.import_clips(FOLDER)
length = 19.5 * api.driver(library, "graph", label="walk").speeds[0]


def street(count):
    curves = [
        api.create_curve([(0, 6 * (n // 2)), (length, 6 * (n // 2))][:: 1 - 2 * (n % 2)]) for n in range(count // 10)
    ]
    return sliced(api.crowd.work(library, curves, count, width=4))


hundred, takes = street(100)
show(
    "100 walkers, times faster than their summed playing time",
    sum(take.report.duration_s for take in takes) / hundred,
    "40 or more",
)
show("Peak memory, GB", peak_gb(), "under 2")
for collection in {take.armature.users_collection[0] for take in takes}:
    bpy.data.batch_remove([collection, *collection.objects, *(take.action for take in takes)])
show("1,000 walkers / 100", street(1000)[0] / hundred, "12 at most")
show_slices()
