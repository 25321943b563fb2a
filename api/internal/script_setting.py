"""The scene as a script finds it, for `core/planners/script`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.body.clearance import BodyBuild
from ...core.errors import StridepathError
from ...core.motion import matrices
from ...core.navigation.doors import IN_THE_WAY, Door
from ...core.navigation.posts import Post
from ...core.path.ground import Ground
from ...core.path.path import Path
from ...core.path.scenery import Scenery
from ...core.planners.script.beats import Beat, naming_line
from ...core.planners.script.memory import Memory, digest
from ...core.planners.script.production import GIRTH
from ...core.planners.script.setting import Landmark
from ...core.planners.script.slots import list_carried, list_swung
from ...core.request.acting import Carry
from ...core.request.aims import Surface
from ...core.request.cues import BaseCue
from ...core.request.seats import Sit
from ...core.request.speech import SpokenLine
from ...core.work import Work, ready, run
from ...scene import object_state
from ...scene.keys import layers
from ...scene.library import building
from ...scene.props import carry_strips, shapes
from ...scene.props.kept_carries import held_before
from ...scene.rig.worn import find_seen_meshes
from ...scene.scratch import require
from ...scene.sets import seats, targets
from ...scene.sets.curves import read_path
from ...scene.sets.doors import find_doors, measure_door
from ...scene.sets.ground import Meshes, list_objects, make_probe, make_set_ground, read_solid_scenery
from ...scene.sets.scenery import FixedMatrices, is_solid, read_scenery, read_triangles
from ...scene.sounds import read_spoken_line
from .character import Character

DECIMALS = 4  # of metres that are kept, since a thing that takes have moved is read with other rounding errors
MARGIN = 4.0  # metres of level floor round all that there is, where the scene has no floor
ON_FLOOR = 0.3  # metres from its floor, within which an adult stands on it


def find_object(name: str) -> bpy.types.Object:
    obj = bpy.context.scene.objects.get(name)
    if obj is None:
        raise StridepathError(f"The scene has no object named {name!r}")
    return obj


@dataclass(frozen=True, eq=False)
class ScriptSetting:
    characters: Mapping[str, Character]
    frame: int  # before the scene and any earlier play of it, on which everything is read
    memory: Memory
    loose: frozenset[str]  # the names of what is carried, with its parts
    scenery: Scenery
    movement: str
    bystanders: Sequence[Post]
    doors: Sequence[Door] = ()
    _lines: dict[str, SpokenLine] = field(default_factory=dict)
    _landmarks: dict[str, Landmark] = field(default_factory=dict)

    def survey(self, path: Path, size: float) -> Ground:
        return make_set_ground(self.scenery, path, size)

    def find(self, name: str) -> bpy.types.Object:
        return find_object(name)

    def locate(self, name: str) -> Landmark:
        if name not in self._landmarks:
            obj = find_object(name)
            parts = [
                part for part in (obj, *obj.children_recursive) if part.type != "EMPTY" or part.instance_collection
            ]
            solid = [part for part in parts if is_solid(part) and (part.type != "CURVE" or any(part.dimensions[2:]))]
            origin = object_state.read_world_matrix(obj, self.frame)[:3, 3]
            faces = read_triangles(solid, self.frame) if solid else np.zeros((0, 3, 3))
            self._landmarks[name] = Landmark(
                name, _round(origin), _round(faces), frozenset(part.name for part in parts)
            )
        return self._landmarks[name]

    def moves(self, name: str) -> bool:
        obj = find_object(name)
        return obj.type == "ARMATURE" or carry_strips.moves_by_itself(obj)

    def read_curve(self, name: str) -> Path:
        return read_path(require(find_object(name), "CURVE", "path"), self.frame + 1)[0]

    def find_top(self, name: str, radius: float) -> Surface | None:
        table = find_object(name)
        key = digest("top", self.locate(name), radius)
        top = run(self.memory.recall(key, lambda: ready(shapes.find_top(table, self.frame, radius))))
        return top and shapes.find_free_part(top, radius, self._list_boxes(table))

    def _list_boxes(self, table: bpy.types.Object) -> Iterator[Array]:
        """The corners of each mesh that might stand on a table, and that the script leaves where it is."""
        for obj in bpy.context.scene.objects:
            if obj.type == "MESH" and obj != table and obj.name not in self.loose and not obj.hide_render:
                yield matrices.apply(object_state.read_world_matrix(obj, self.frame), np.array(obj.bound_box))

    def aim(self, cue: BaseCue, path: Path, who: str) -> BaseCue:
        character = self.characters[who]
        if targets.is_aimed(cue):
            return cue
        if isinstance(cue, Sit):  # a seat that only takes move is where it was before them
            frame = seats.guess_frame(cue, self.frame) if self.moves(cue.seat_name) else self.frame
            cue = seats.measure_seat(cue, path.at(cue.at), frame, self.frame, None, None)
        else:
            (cue,) = run(character.interpret_prompts([targets.aim_cue(cue, path, self.frame, character.present())]))
        if isinstance(cue, Sit) and cue.faces is not None and cue.neighbours:
            near = cue.neighbours.without(self.loose)
            return replace(
                cue, faces=_round(cue.faces), neighbours=Scenery(_round(near.faces), near.owners, near.things)
            )
        if isinstance(cue, Carry) and cue.shape:
            half, surface = (_round(np.array(each)).tolist() for each in (cue.shape.half, cue.shape.surface))
            shape = cue.shape._replace(half=tuple(half), surface=tuple(map(tuple, surface)))
            return replace(cue, shape=shape, radius=min(half[:2]), height=half[2])
        return cue

    def hear(self, sound: str) -> SpokenLine:
        if sound not in self._lines:
            self._lines[sound] = read_spoken_line(sound)
        return self._lines[sound]


def _round(metres: Array) -> Array:
    return metres.round(DECIMALS) + 0.0


def read_setting(
    beats: Sequence[Beat], characters: Mapping[str, Character], ground: Meshes | None, frame: int, memory: Memory
) -> Work[ScriptSetting]:
    """The set is the ground and what the beats name. With no ground, it is every solid mesh that is seen."""
    cast = [character.present() for character in characters.values()]
    held = [thing for armature in cast for thing in held_before(armature, frame + 1)]
    loose = {
        part for thing in (*map(find_object, list_carried(beats)), *held) for part in (thing, *thing.children_recursive)
    }
    own = loose.union(cast, *(armature.children_recursive for armature in cast))
    if ground is None:
        objects = [obj for obj in bpy.context.view_layer.objects if obj.type == "MESH" or obj.instance_collection]
        objects = [obj for obj in objects if is_solid(obj)]
    else:
        named = [find_object(name) for beat in beats for name in (beat.target, beat.other) if name]
        parts = [part for obj in named if obj.type != "ARMATURE" for part in (obj, *obj.children_recursive)]
        objects = [*list_objects(ground, "ground"), *(part for part in parts if part.type == "MESH" and is_solid(part))]
    doors = _measure_doors(beats, [obj for obj in objects if obj not in own], frame)
    objects = [obj for obj in objects if obj not in own and not any(obj.name in door.parts for door in doors)]
    standing = _find_standing(objects, frame)
    if ground is None:
        scenery = yield from read_scenery(objects, frame, standing)
        scenery = _add_missing_floor(scenery, characters)
    else:
        yield from read_solid_scenery(objects or ground, frame, standing)
        scenery = yield from read_scenery(objects, frame, standing)
    scenery = replace(scenery, faces=_round(scenery.faces))
    movement = repr([targets.state_of(find_object(name)) for name in sorted(scenery.moving)]) * bool(scenery.moving)
    names, bystanders = frozenset(obj.name for obj in loose), (yield from _list_bystanders(cast, frame))
    return ScriptSetting(characters, frame, memory, names, scenery, movement, bystanders, doors)


def _list_bystanders(cast: Sequence[bpy.types.Object], frame: int) -> Work[list[Post]]:
    posts = []
    for obj in [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE" and obj not in cast]:
        is_still = not (layers.playing(obj) or object_state.is_carried(obj))
        if is_still and find_seen_meshes(obj) and (rig := (yield from building.load_rig_if_body(obj, frame))):
            posts.append(Post(obj.name, _round(rig.place.origin), GIRTH * BodyBuild.of(rig.body).radius))
    return posts


def _measure_doors(beats: Sequence[Beat], objects: Sequence[bpy.types.Object], frame: int) -> list[Door]:
    """The doors that the beats swing, and any others among these objects that a way may open."""
    doors: dict[str, Door] = {}
    for beat in beats:
        with naming_line(beat.line):
            for name in list_swung(beat):
                doors[name] = doors.get(name) or measure_door(find_object(name), frame, frame, None, None)
    others = find_doors([obj for obj in objects if obj.name not in doors], frame, None)
    return [*doors.values(), *(door for door in others if max(door.swings) > IN_THE_WAY)]


def _find_standing(objects: Sequence[bpy.types.Object], frame: int) -> FixedMatrices:
    """Where the things that only takes move, such as chairs, are on a frame."""
    moved = [obj for obj in objects if carry_strips.has_carries(obj) and not carry_strips.moves_by_itself(obj)]
    parts = (part for obj in moved for part in (obj, *obj.children_recursive))
    return {part: object_state.read_world_matrix(part, frame) for part in parts}


def _add_missing_floor(scenery: Scenery, characters: Mapping[str, Character]) -> Scenery:
    """The scenery with a level floor at the lowest character's feet, unless it has a floor under everyone."""
    feet = np.array([character.rig.place.origin for character in characters.values()])
    if len(scenery.faces) and (np.abs(make_probe(scenery, 1.0, feet)(feet) - feet[:, 2]) < ON_FLOOR).all():
        return scenery
    origins = [
        object_state.read_world_matrix(obj, None)[:3, 3]
        for obj in bpy.context.scene.objects
        if obj.type in ("EMPTY", "CURVE")
    ]
    lines = [read_path(obj)[0].points for obj in bpy.context.scene.objects if obj.type == "CURVE" and _is_a_path(obj)]
    points = np.concatenate([feet, scenery.bounds, np.reshape(origins, (-1, 3)), *lines])
    (x0, y0, _), (x1, y1, _) = (
        (np.floor(points.min(axis=0) / MARGIN) - 1) * MARGIN,
        (np.ceil(points.max(axis=0) / MARGIN) + 1) * MARGIN,
    )
    corners = np.c_[[x0, x1, x1, x0], [y0, y0, y1, y1], np.full(4, feet[:, 2].min())]
    return scenery + Scenery.of({"the floor": corners[[[0, 1, 2], [0, 2, 3]]]})


def _is_a_path(curve: bpy.types.Object) -> bool:
    try:
        read_path(curve)
    except StridepathError:
        return False
    return True
