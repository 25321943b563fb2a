"""A cafe scene from its script: how long it takes, a note on its last beat, and ten times as many beats."""

import bpy
import numpy as np
from stridepath import api
from stridepath.api.scripts import solve_script
from stridepath.scene.settings import TakeSettings
from timing import FOLDER, FPS, clear, peak_gb, show, show_slices, sliced, timed

SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
OPENING = "Ben is sitting on Far Chair. Anna is at Entrance."
VISIT = """
Ben stands up.
Anna shakes hands with Ben.
Anna picks up Cup.
Anna gives Cup to Ben.
Anna sits on Near Chair.
Meanwhile Ben puts Cup on Table.
Ben sits on Far Chair.
Anna talks to Ben for {seconds} s.
"""
BACK = "Anna puts Cup on Counter. Anna walks to Entrance."
SET = {
    "Floor": [((-1, -4, -0.1), (9, 4, 0))],
    "Walls": [((-1.1, -4, 0), (-1, 4, 2.5)), ((-1, 4, 0), (9, 4.1, 2.5))],
    "Counter": [((2.4, 3, 0), (4.2, 3.6, 0.92))],
    "Table": [((5.1, -1.4, 0.7), (5.9, -0.6, 0.74)), ((5.46, -1.04, 0), (5.54, -0.96, 0.7))],
    "Near Chair": [((5.28, -0.48, 0), (5.72, -0.04, 0.45)), ((5.28, -0.08, 0), (5.72, -0.04, 0.9))],
    "Far Chair": [((5.28, -1.96, 0), (5.72, -1.52, 0.45)), ((5.28, -1.96, 0), (5.72, -1.92, 0.9))],
    "Cup": [((3.2, 3.1, 0.92), (3.28, 3.18, 1.02))],
}


def add_object(name, data=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def build_cafe():
    clear()
    for name, boxes in SET.items():
        corners = [np.array(np.meshgrid(*zip(*box, strict=True), indexing="ij")).reshape(3, -1).T for box in boxes]
        faces = SIDES + 8 * np.arange(len(boxes))[:, None, None]
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(np.concatenate(corners).tolist(), [], faces.reshape(-1, 4).tolist())
        add_object(name, mesh)
    add_object("Entrance")
    library = api.import_clips(FOLDER)
    library.build()
    for name in ("Anna", "Ben"):
        character = library.armature.copy()
        character.name = name
        character.animation_data_clear()
        bpy.context.scene.collection.objects.link(character)
    return library


def solve(text, seed):
    """The processor seconds that staging and solving take, and the seconds that the scene lasts."""
    seconds, (_, solved, _) = sliced(solve_script(library, text, TakeSettings(seed)))
    return seconds, len(solved[0].result.motion) / FPS


library = build_cafe()
cafe, noted = (OPENING + VISIT.format(seconds=seconds) for seconds in (5, 6))
solve(cafe, seed=9)  # which maps the set, as any first route through it does
whole, plays, note = np.median([(*solve(cafe, seed), solve(noted, seed)[0]) for seed in range(3)], axis=0)
show("The cafe's length, s", plays)
show("Solving it, times faster than it plays", plays / whole, "30 or more")
show("Solving a change to its last beat / solving it", note / whole, "0.2 at most")
keyed, _ = timed(lambda: api.play_script(library, cafe, seed=3))
show("Solving and keying it, times faster than it plays", plays / keyed)
show("Solving and keying that change, s", timed(lambda: api.play_script(library, noted, seed=3))[0])
once, _ = solve(cafe + BACK, seed=4)
tenfold, _ = solve(OPENING + (VISIT.format(seconds=5) + BACK) * 10, seed=5)
show("Ten times the beats / the beats once", tenfold / once, "12 at most")
show("Peak memory, GB", peak_gb(), "under 1")
show_slices()
