"""The drivers and constraints by which one thing follows another."""

from collections.abc import Iterable, Iterator

import bpy


def list_drivers(block: bpy.types.ID | None, prefix: str = "") -> list[bpy.types.FCurve]:
    """A datablock's drivers, of those properties whose paths begin with `prefix`."""
    data = getattr(block, "animation_data", None)
    return [curve for curve in data.drivers if curve.data_path.startswith(prefix)] if data else []


def list_driver_targets(drivers: Iterable[bpy.types.FCurve]) -> list[bpy.types.DriverTarget]:
    return [target for curve in drivers for variable in curve.driver.variables for target in variable.targets]


def list_constraint_links(obj: bpy.types.Object) -> Iterator[tuple[bpy.types.bpy_struct, str]]:
    """Each pointer that its constraints and its bones' have to an object, as its owner and its name."""
    for owner in (obj, *obj.pose.bones) if obj.pose else (obj,):
        for constraint in owner.constraints:
            for link in (constraint, *getattr(constraint, "targets", ())):
                yield from ((link, name) for name in ("target", "pole_target", "space_object") if hasattr(link, name))


def keep_evaluated(obj: bpy.types.Object) -> None:
    """Keeps an object unhidden, and so evaluated, by a driver that sums nothing and overrules any keys."""
    obj.driver_remove("hide_viewport")
    obj.hide_viewport = False
    obj.driver_add("hide_viewport").driver.type = "SUM"


def drive_by(obj: bpy.types.Object, path: str, leader: bpy.types.Object) -> None:
    """Has a property of an object take the value that it has on the `leader`."""
    driver = obj.driver_add(path).driver
    driver.type = "AVERAGE"
    (target,) = (driver.variables[0] if driver.variables else driver.variables.new()).targets
    target.id, target.data_path = leader, path
