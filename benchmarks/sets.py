"""A furnished building of three storeys: how long its map takes, and a route through it."""

import bpy
import numpy as np
from stridepath import api
from timing import clear, peak_gb, show, show_slices, sliced, timed

ROOM, STOREY, STOREYS, STEPS = 5.0, 3.0, 3, 17
SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def boxes(name, corners):
    points = [
        (x, y, z)
        for low, high in corners
        for x in (low[0], high[0])
        for y in (low[1], high[1])
        for z in (low[2], high[2])
    ]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], (SIDES + 8 * np.arange(len(corners))[:, None, None]).reshape(-1, 4).tolist())
    return bpy.data.objects.new(name, mesh)


def walls(x, y, z):
    """A room's west and south ones, each with a door unless it is on the outside or leads to the stairs."""
    for is_west, has_door in ((True, x > 0), (False, y > 0 or x == 0)):
        parts = [(0, 2, 0), (2.9, ROOM, 0), (2, 2.9, 2.1)] if has_door else [(0, ROOM, 0)]
        for first, last, bottom in parts:
            low, high = ((0, first), (0.15, last)) if is_west else ((first, 0), (last, 0.15))
            yield (x + low[0], y + low[1], z + bottom), (x + high[0], y + high[1], z + STOREY - 0.2)


def stairs(z):
    """South of the first room: a landing, a flight away from it, a turn, and a walkway back to the next landing."""
    for n in range(STEPS):
        top = z + STOREY * (n + 1) / STEPS
        yield (3.5 + 0.28 * n, -3, top - 0.2), (3.8 + 0.28 * n, -1.7, top)
    yield (3.5 + 0.28 * STEPS, -3, z + STOREY - 0.2), (10, 0, z + STOREY)
    yield (3.5, -1.5, z + STOREY - 0.2), (10, 0, z + STOREY)


def building(columns, rows):
    """Each room has two pieces of furniture, of 1,360 triangles each."""
    clear()
    rng, ground = np.random.default_rng(0), bpy.data.collections.new("Building")
    bpy.context.scene.collection.children.link(ground)
    bpy.ops.mesh.primitive_uv_sphere_add(segments=40, ring_count=18, radius=0.45)
    shape = bpy.context.object.data
    for z in STOREY * np.arange(STOREYS):
        rooms = [(ROOM * i, ROOM * j, z) for i in range(columns) for j in range(rows)]
        slabs = [((0, 0, z - 0.2), (ROOM * columns, ROOM * rows, z)), ((0, -3, z - 0.2), (3.5, 0, z))]
        ground.objects.link(boxes("Floor", slabs))
        ground.objects.link(boxes("Walls", [wall for room in rooms for wall in walls(*room)]))
        if z < STOREY * (STOREYS - 1):
            ground.objects.link(boxes("Stairs", list(stairs(z))))
        for x, y, _ in rooms * 2:
            thing = bpy.data.objects.new("Pouffe", shape.copy())
            thing.location = x + rng.uniform(1.6, 3.4), y + rng.uniform(1.6, 3.4), z + 0.3
            ground.objects.link(thing)
    bpy.context.view_layer.update()
    return ground


def measure(columns, rows):
    """Seconds for the first route, which maps it, and for later ones from the lowest storey to the highest."""
    ground, rng = building(columns, rows), np.random.default_rng(1)

    def corner(z):
        return ROOM * rng.integers(columns) + 0.8, ROOM * rng.integers(rows) + 0.8, z

    top = STOREY * (STOREYS - 1)
    first, _ = sliced(api.find_route.work(corner(0), corner(top), ground))
    later = [timed(lambda: api.find_route(corner(0), corner(top), ground)) for _ in range(9)]
    count = sum(len(obj.data.loop_triangles) for obj in ground.objects)
    return count, first, [seconds for seconds, _ in later], [curve.data.splines[0].calc_length() for _, curve in later]


_, small, _, _ = measure(3, 2)
count, first, later, lengths = measure(10, 6)
show(f"Three storeys of {count:,} triangles: the map and a first route, s", first, "under 10")
show(f"A route of {min(lengths):.0f} to {max(lengths):.0f} m in it, median s", np.median(later), "under 0.2")
show("The slowest of nine, s", max(later))
show("That map / one of a tenth of the floor area", first / small, "12 at most")
show("Peak memory, GB", peak_gb(), "under 1")
show_slices()
