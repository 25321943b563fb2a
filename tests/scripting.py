"""Rooms and scripts for the tests of staging."""

from types import SimpleNamespace

import bpy
import numpy as np
from staging import empty, joints, make_rig
from stridepath import api
from stridepath.core.arrays import to_xy

SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
CHAIR = ((-0.22, -0.22, 0), (0.22, 0.22, 0.45)), ((-0.22, -0.22, 0), (-0.18, 0.22, 0.9))  # it faces +X
BENCH = ((-0.22, -0.9, 0), (0.22, 0.9, 0.45)), ((-0.22, -0.9, 0), (-0.18, 0.9, 0.85))
TABLE = ((-0.4, -0.4, 0.7), (0.4, 0.4, 0.74)), ((-0.04, -0.04, 0), (0.04, 0.04, 0.7))
COUNTER = (((-0.3, -0.7, 0), (0.3, 0.7, 0.9)),)
CUP = (((-0.04, -0.04, 0), (0.04, 0.04, 0.1)),)
CRATE = (((-0.15, -0.18, 0), (0.15, 0.18, 0.28)),)
PILLAR = (((-0.2, -0.2, 0), (0.2, 0.2, 2.5)),)


def add_solid(name, boxes, place=(0, 0), yaw=0.0):
    """One mesh of boxes, each of which is a low and a high corner."""
    corners = [np.array(np.meshgrid(*zip(*box, strict=True), indexing="ij")).reshape(3, -1).T for box in boxes]
    faces = SIDES + 8 * np.arange(len(boxes))[:, None, None]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.concatenate(corners).tolist(), [], faces.reshape(-1, 4).tolist())
    obj = bpy.data.objects.new(name, mesh)
    obj.location, obj.rotation_euler.z = (*place, 0)[:3], yaw
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_mark(name, place):
    return empty(name, location=(*place, 0)[:3])


def add_character(name, place, yaw=0.0, size=1.0):
    """It faces `yaw`, counter-clockwise from +X."""
    rig = make_rig(size=size)
    rig.name, rig.location, rig.rotation_euler.z = name, (*place, 0)[:3], yaw + np.pi / 2
    return rig


def add_floor(low=(-6, -6), high=(6, 6)):
    return add_solid("Floor", [((*low, -0.1), (*high, 0))])


def track(take):
    """The complex place of the hips on each frame, as Blender plays them."""
    return to_xy(joints(take)[:, :2].mean(axis=1))


def least_apart(takes):
    tracks = [to_xy(take.track) for take in takes]
    return min(np.abs(one - other).min() for n, one in enumerate(tracks) for other in tracks[:n])


def furnish_at_random(rng, cast=("Anna", "Ben", "Cleo")):
    """Two rooms with a doorway between them. Each piece, mark and character has a patch of floor of its own."""
    add_floor((-6, -4.5), (6, 4.5))
    door = rng.uniform(-1.5, 1.5)
    add_solid("Wall", [((-0.06, -4.5, 0), (0.06, door - 0.5, 2.4)), ((-0.06, door + 0.5, 0), (0.06, 4.5, 2.4))])
    patches = [complex(x, y) for x in (-4.5, -2.1, 2.1, 4.5) for y in (-3.2, -1.05, 1.05, 3.2)]
    places = (patches[n] + complex(*rng.uniform(-0.25, 0.25, 2)) for n in rng.permutation(len(patches)))

    def put(add, *arguments):
        place = next(places)
        return add(*arguments, (place.real, place.imag), rng.uniform(-np.pi, np.pi))

    for name, boxes in (("Chair", CHAIR), ("Stool", CHAIR), ("Crate", CRATE), ("Pillar", PILLAR)):
        put(add_solid, name, boxes)
    for top, boxes, name in (("Table", TABLE, "Cup"), ("Counter", COUNTER, "Jar")):
        under = put(add_solid, top, boxes)
        add_solid(name, CUP, (under.location.x + 0.1, under.location.y, boxes[0][1][2]))
    for name in ("Window", "Corner"):
        put(lambda place, _, name=name: add_mark(name, place))
    for name in cast:
        put(add_character, name)
    return SimpleNamespace(cast=cast, seats=("Chair", "Stool"), things=("Cup", "Jar", "Crate"))


def write_at_random(rng, room, count):
    """Sentences that can all be done, since it keeps track of who sits on what and who holds what."""
    sits, holds, lines, busy = {}, {}, [], set()
    while len(lines) < count:
        who, other = rng.choice(room.cast, 2, replace=False).tolist()
        place = rng.choice(["Window", "Corner", "Table", "Counter", "Pillar", other])
        seat, thing = rng.choice(room.seats), rng.choice(room.things)
        is_free = {name: name not in holds for name in room.cast}
        choices = {
            f"{who} {rng.choice(['walks', 'walks', 'runs', 'walks slowly'])} to {place}": True,
            f"{who} and {other} walk to {rng.choice(['Window', 'Corner'])}": True,
            f"{who} follows {other}": True,
            f"{who} sits on {seat}": seat not in sits.values() and holds.get(who) != "Crate",
            f"{who} stands up": who in sits,
            f"{who} picks up {thing}": is_free[who] and thing not in holds.values(),
            f"{who} puts {holds.get(who)} {rng.choice(['on Table', 'on Counter', 'down'])}": not is_free[who],
            f"{who} gives {holds.get(who)} to {other}": not is_free[who] and is_free[other],
            f"{who} shakes hands with {other}": "Crate" not in (holds.get(who), holds.get(other)),
            f"{who} talks to {other} for 2 s": True,
            f"{who} {rng.choice(['faces', 'looks at'])} {place}": True,
            f"{who} touches Pillar": holds.get(who) != "Crate",
            f"{who} waits {rng.integers(1, 4)} s": True,
        }
        line = str(rng.choice([line for line, can in choices.items() if can]))
        named = {name for name in room.cast if name in line} | {name for name in room.things if name in line}
        is_meanwhile = lines and not named & busy and rng.random() < 0.5
        busy = busy | named if is_meanwhile else named
        lines.append("Meanwhile " * bool(is_meanwhile) + line + ".")
        if " sits " in line:
            sits[who] = seat
        elif any(word in line for word in (" walk", " runs ", " stands ", " follows ")):
            sits = {name: on for name, on in sits.items() if name != who and f"and {name}" not in line}
        if " picks " in line:
            holds[who] = thing
        elif " puts " in line:
            del holds[who]
        elif " gives " in line:
            holds[other] = holds.pop(who)
    return "\n".join(lines)


def play_at_random(library, seed, count=7):
    rng = np.random.default_rng(seed)
    room = furnish_at_random(rng)
    return api.play_script(library, write_at_random(rng, room, count), seed=seed)
