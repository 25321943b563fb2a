"""Where the things that cues are aimed at are, on the frames when they are wanted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import bpy
import numpy as np

from ...core.arrays import Array, interpolate, to_xy
from ...core.body.hands import find_hands
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ...core.path.path import Path
from ...core.request.acting import AimedCue, Carry, Look, Reach
from ...core.request.aims import Aim, Point
from ...core.request.cues import LAST_FRAME, BaseCue, StopAndFace
from ...core.request.doors import DoorCue
from ...core.request.options import Holds, options_of
from ...core.request.poses import Pose
from ...core.request.seats import Sit
from ...core.request.spans import Face
from ...core.work import run
from .. import object_state
from ..keys import actions, layers
from ..library import building
from ..props import carry_strips, shapes
from ..rig.rig import Rig
from ..scratch import exists
from ..units import into_metres
from . import doors, poses, seats

LOOK_EVERY = 4  # frames, at a target that moves and is not held
WITHIN_STEPS = 2.0  # metres from a stop, in which a thing may be picked up
NEAREST = 1e-3  # metres on the floor, within which there is no direction to face
EYES_OVER_HEAD = 0.08  # metres over the head's joint, for an adult

Spot = tuple[str, tuple[float, ...]]  # a bone, or "" for the object itself, and a place in its own space
ORIGIN: tuple[Spot, ...] = (("", (0, 0, 0)),)


def objects_of(cue: BaseCue) -> list[bpy.types.Object]:
    """The objects that a cue depends on."""
    values = [getattr(cue, option.name) for option in options_of(type(cue)) if option.holds is Holds.OBJECT]
    return [_require_object(cue, value) for value in values if value is not None and not isinstance(value, tuple)]


def target_of(cue: BaseCue) -> bpy.types.Object | None:
    """The object that a cue faces. A skinned mesh stands for its character."""
    if not isinstance(cue, StopAndFace | Face) or cue.facing_object is None:
        return None
    if isinstance(cue, Face) and isinstance(cue.facing_object, tuple):
        return None
    faced = _require_object(cue, cue.facing_object)
    return faced.find_armature() or faced


def _require_object(cue: BaseCue, given: object) -> bpy.types.Object:
    is_faced = isinstance(cue, StopAndFace | Face)
    if isinstance(cue, Sit):
        return seats.require_seat(cue)
    if isinstance(cue, DoorCue):
        return doors.require_door(cue)
    if not isinstance(given, bpy.types.Object):
        told = "is to face {!r}, which is neither an angle" if is_faced else "has {!r}, which is neither a point"
        raise StridepathError(f"The {cue} {told.format(given)} nor an object")
    if not exists(given):
        raise StridepathError(f"The object that the {cue} {'is to face' if is_faced else 'needs'} has been deleted")
    return given


def may_move(target: bpy.types.Object) -> bool:
    return target.type == "ARMATURE" or object_state.may_move(target)


def state_of(target: bpy.types.Object) -> object:
    """A value that compares equal while the object is where it was on every frame, wherever the playhead is."""
    state: list[object] = []
    obj = target.find_armature() or target
    while obj:
        own = [layer for layer in layers.playing(obj) if carry_strips.CARRY not in layer.action]
        keyed = {path for path, _ in layers.list_channels(own)}
        state += [
            tuple(getattr(obj, name)) for name in ("location", *object_state.ROTATIONS, "scale") if name not in keyed
        ]
        state += [(actions.fingerprint(layer.action, obj), layer.first) for layer in own]
        obj = obj.parent
    return tuple(state)


def states_of(cues: Sequence[object], performer: bpy.types.Object | None) -> list[object]:
    """Where the things that cues depend on are, and for those that the playhead moves, how they are keyed."""
    found = (obj for cue in cues if isinstance(cue, BaseCue) for obj in objects_of(cue))
    posed = [poses.find_action(cue) for cue in cues if isinstance(cue, Pose)]
    return [*map(state_of, found), *(actions.fingerprint(action, performer) for action in posed)]


@dataclass(frozen=True)
class _ObjectAim:
    """An aim at the middle of some spots of an object. It is looked at every few frames, as they are wanted."""

    target: bpy.types.Object
    spots: tuple[Spot, ...]
    performer: bpy.types.Object | None
    frame_start: int
    every: int
    state: object
    kept: bpy.types.Action | None
    seen: dict[int, Array] = field(default_factory=dict, compare=False, repr=False)

    def at(self, frame: Array, near: Array) -> Array:
        if not len(frame):
            return np.zeros((0, 3))
        first, last = int(frame.min()), int(frame.max())
        looks = range(first - first % self.every, last + self.every, self.every)
        if new := [look for look in looks if look not in self.seen]:
            self.seen.update(zip(new, self._places(new), strict=True))
        return interpolate(np.array([self.seen[look] for look in looks]), (frame - looks[0]) / self.every)

    def _places(self, frames: Sequence[int]) -> list[Array]:
        if not exists(self.target):
            raise StridepathError("The object that a cue is aimed at has been deleted")
        places = []
        with carry_strips.before_take(self.target, self.performer, self.frame_start, self.kept) as (copy, scene):
            for frame in frames:
                shown = object_state.evaluate_at(copy, scene, frame)
                spots = []
                for bone, place in self.spots:
                    matrix = np.array(shown.pose.bones[bone].matrix) if bone else np.eye(4)
                    spots.append(matrices.apply(matrix, np.array(place)))
                places.append(matrices.apply(into_metres(shown.matrix_world), np.median(spots, axis=0)))
        return places


@dataclass(frozen=True)
class _FloorAim:
    """An aim seen from above, as complex places."""

    aim: Aim

    def __call__(self, frames: Array) -> Array:
        return to_xy(self.aim.at(frames, np.zeros((len(frames), 3))))


@dataclass(frozen=True)
class _Aimer:
    """Aims cues for a take of `performer` from a frame on, which goes on from whatever the `kept` take has carried."""

    frame: int
    performer: bpy.types.Object | None
    kept: bpy.types.Action | None

    def at_object(self, target: bpy.types.Object, spots: tuple[Spot, ...], every: int = LOOK_EVERY) -> Aim:
        if may_move(target) or carry_strips.has_carries(target):
            return _ObjectAim(target, spots, self.performer, self.frame, every, state_of(target), self.kept)
        world = object_state.read_world_matrix(target, self.frame)
        return Point(tuple(matrices.apply(world, np.array(spots[0][1])).tolist()))

    def aim_facing(self, cue: Face) -> Face:
        if target := target_of(cue):
            aim = self.at_object(target, _find_spots(target, ("thigh.L", "thigh.R")))
        elif isinstance(cue.facing_object, tuple):
            aim = Point((cue.facing_object[0], cue.facing_object[1], 0))
        else:
            return cue
        return replace(cue, places=_FloorAim(aim))

    def aim_look_or_reach(self, cue: Look | Reach) -> AimedCue:
        if isinstance(cue.target, tuple):
            return replace(cue, aim=Point(cue.target))
        given = _require_object(cue, cue.target)
        target = given.find_armature() or given
        if target == self.performer:
            raise StridepathError(f"The {cue} is aimed at {target.name!r}, the character itself. Choose another target")
        if isinstance(cue, Look):
            return replace(cue, aim=self.at_object(target, _find_named_spots(cue, target, "head")))
        rail = None if may_move(target) else shapes.find_rail(target, self.frame)
        return replace(cue, aim=rail or self.at_object(target, _find_named_spots(cue, target, f"hand.{cue.hand}"), 1))

    def aim_at_prop(self, cue: Carry, path: Path | None = None) -> Carry:
        """Fills in the thing's place and size, and where it goes. With no path, it must be in hand already."""
        if isinstance(cue.target, tuple):
            raise StridepathError(f"The {cue} needs an object to pick up, not a point. Choose one")
        thing = _require_object(cue, cue.target)
        carry_strips.check_can_be_carried(thing)
        middle, shape = shapes.measure_prop(thing, self.frame)
        aim = self.at_object(thing, (("", tuple(middle.tolist())),), 1)
        *widths, height = (cue.kept_hold or shape).half
        cue = replace(cue, aim=aim, shape=shape, radius=min(widths), height=height)
        approach = _find_approach(cue, aim, path, self.frame) if path else 0.0
        return replace(cue, approach=approach, landing=self._landing(cue, cue.radius))

    def _landing(self, cue: Carry, radius: float) -> Aim | None:
        if cue.to is None or isinstance(cue.to, tuple):
            return cue.to and Point(cue.to)  # type: ignore[return-value]
        table = _require_object(cue, cue.to)
        if table == cue.target:
            raise StridepathError(f"The {cue} is to put {table.name!r} down on itself. Choose another place")
        top = None if may_move(table) else shapes.find_top(table, self.frame, radius)
        if top is None:
            return self.at_object(table, ORIGIN, 1)
        return shapes.find_free_part(top, radius, self._boxes_beside(cue.target, table))

    def _boxes_beside(self, thing: bpy.types.Object, table: bpy.types.Object) -> Iterator[Array]:
        """The corners of the other things that stand still, or that have been carried somewhere and left there."""
        own = {table, thing, *thing.children_recursive}
        for obj in list(bpy.context.scene.objects):
            if obj.type != "MESH" or obj in own or obj.hide_render:
                continue
            if carry_strips.has_carries(obj):
                with carry_strips.before_take(obj, self.performer, self.frame, self.kept) as (copy, scene):
                    world = into_metres(object_state.evaluate_at(copy, scene, LAST_FRAME).matrix_world)
                yield matrices.apply(world, np.array(obj.bound_box))
            elif not may_move(obj):
                yield matrices.apply(object_state.read_world_matrix(obj, None), np.array(obj.bound_box))


def _find_approach(cue: Carry, aim: Aim, path: Path, frame: int) -> float:
    """The yaw of one who comes to a thing along the path."""
    frames = np.array([frame], np.int64)
    (middle,) = aim.at(frames, path.points[:1])
    if cue.along and abs(toward := to_xy(middle - path.at(cue.along[0]))) < WITHIN_STEPS:
        return float(np.angle(toward))
    if cue.is_held_from_start(cue.covers(frames, np.zeros(1))):
        return float(np.angle(to_xy(path.points[1] - path.points[0])))
    return float(np.angle(to_xy(middle - path.at(path.nearest(middle) - cue.radius))))


def _find_named_spots(cue: Look | Reach, target: bpy.types.Object, usual: str) -> tuple[Spot, ...]:
    if target.type == "ARMATURE" and cue.bone in target.data.bones:
        return ((cue.bone, (0, 0, 0)),)
    spots = _find_spots(target, (cue.bone or usual,))
    if cue.bone and (len(spots) > 1 or spots == ORIGIN):
        raise _explain_no_bone(cue, target)
    return spots


def find_reached_joint(cue: Reach, armature: bpy.types.Object, rig: Rig) -> int:
    """The joint of the part or the bone that a cue names, or of the nearest bone above that."""
    if (role := cue.bone or f"hand.{cue.hand}") in rig.body.roles and cue.bone not in armature.data.bones:
        return rig.body.roles[role]
    bone = armature.data.bones.get(cue.bone)
    for each in [bone, *bone.parent_recursive] if bone else ():
        for names in (rig.bones.skeleton.names, rig.bones.read_from):
            if each.name in names:
                return names.index(each.name)
    raise _explain_no_bone(cue, armature)


def _explain_no_bone(cue: Look | Reach, target: bpy.types.Object) -> StridepathError:
    return StridepathError(f"The {cue} is aimed at {cue.bone!r}, but {target.name!r} has no such bone or part")


def _find_spots(target: bpy.types.Object, roles: Sequence[str]) -> tuple[Spot, ...]:
    """These parts of a character, the deforming bones of any other armature, or an object's origin."""
    if target.type != "ARMATURE" or not target.data.bones:
        return ORIGIN
    rig = run(building.load_rig_if_body(target))
    if rig is None or any(role not in rig.body.roles for role in roles):
        names = [bone.name for bone in target.data.bones if bone.use_deform] or target.data.bones.keys()
        return tuple((name, (0, 0, 0)) for name in names)
    body = rig.body
    offsets = {f"hand.{side}": hand.palm for side, hand in find_hands(body).items()}
    offsets["head"] = np.array([0, 0, EYES_OVER_HEAD * body.scale])
    spots = []
    for role in roles:
        joint = body.roles[role]
        bone = target.data.bones[rig.bones.read_from[joint]]
        offset = quat.rotate(quat.inverse(body.stance[joint]), offsets.get(role, np.zeros(3)))
        to_world = rig.place.matrix @ np.array(bone.matrix_local)
        spots.append((bone.name, tuple(np.linalg.solve(to_world[:3, :3], offset).tolist())))
    return tuple(spots)


def is_aimed(cue: BaseCue) -> bool:
    """Whether what the cue needs of the scene has been filled in already."""
    match cue:
        case AimedCue():
            return cue.aim is not None
        case Face():
            return cue.places is not None
        case Pose():
            return cue.key_pose is not None
        case Sit():
            return cue.faces is not None
        case DoorCue():
            return cue.leaf is not None
    return False


def aim_carry(cue: Carry, frame: int, performer: bpy.types.Object) -> Carry:
    """Aims a Carry for a take with no path that starts on this frame."""
    return _Aimer(frame, performer, None).aim_at_prop(cue)


def aim_cue(
    cue: BaseCue,
    path: Path,
    frame: int,
    performer: bpy.types.Object | None = None,
    kept: bpy.types.Action | None = None,
) -> BaseCue:
    """Fills in what a cue needs of the scene, for a take that starts on this frame. A stop faces its target then."""
    aimer = _Aimer(frame, performer, kept)
    match cue:
        case Face():
            return aimer.aim_facing(cue)
        case Look() | Reach():
            return aimer.aim_look_or_reach(cue)
        case Pose() if performer:
            return poses.read(cue, performer, frame)
        case Sit():
            return seats.measure_seat(cue, path.at(cue.at), seats.guess_frame(cue, frame), frame, performer, kept)
        case DoorCue():
            return doors.aim_at_door(cue, seats.guess_arrival(cue.at, frame), frame, performer, kept)
        case Carry():
            return aimer.aim_at_prop(cue, path)
        case StopAndFace() if target := target_of(cue):
            aim = aimer.at_object(target, _find_spots(target, ("thigh.L", "thigh.R")), 1)
            toward = to_xy(aim.at(np.array([frame], np.int64), path.points[:1])[0] - path.at(cue.at))
            if abs(toward) < NEAREST:
                raise StridepathError(
                    f"The {cue} is to face {target.name!r}, which is right above or below it. Move one of them"
                )
            return replace(cue, facing=float(np.angle(toward)))
    return cue
