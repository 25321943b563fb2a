"""What every kind of stored record shares: being linked, overridden, listed and copied."""

import uuid
from itertools import count
from typing import TypeVar

import bpy

from ...core.errors import StridepathError

T = TypeVar("T", bound=type)
FORMAT_VERSION = 2
NEWER_FORMAT = "was saved by a newer Stridepath. Update the add-on to work on it"


def is_editable(block: bpy.types.ID) -> bool:
    """Whether a change to it would be saved with this file."""
    override = block.override_library
    return block.library is None and not (override and override.is_system_override)


def check_editable(block: bpy.types.ID) -> None:
    if not is_editable(block):
        raise StridepathError(
            f"{block.name!r} is linked, so what is stored with it cannot be changed here. "
            "Change it in its own file, or make an editable library override of it"
        )


def check_format(block: bpy.types.Object | bpy.types.Scene) -> None:
    if block.stridepath.version > FORMAT_VERSION:
        raise StridepathError(f"{block.name!r} {NEWER_FORMAT}")


class Record(bpy.types.PropertyGroup):
    """A property group that refuses changes to linked data, which Blender would allow and then not save."""

    def __setattr__(self, name: str, value: object) -> None:
        check_editable(self.id_data)
        super().__setattr__(name, value)


def overridable(cls: T) -> T:
    """Lets a library override change each of the class's properties, and add to its lists."""
    for definition in cls.__annotations__.values():
        definition.keywords["override"] = {"LIBRARY_OVERRIDABLE"}
        if definition.function is bpy.props.CollectionProperty:
            definition.keywords["override"].add("USE_INSERTION")
    return cls


def add(records: bpy.types.bpy_prop_collection, name: str = "") -> Record:
    """Adds a record to a list. One with no name gets a unique one, by which an override finds its place."""
    check_editable(records.id_data)
    record = records.add()
    record.name = name or uuid.uuid4().hex
    return record


def free_name(records: bpy.types.bpy_prop_collection, wanted: str) -> str:
    names = (f"{wanted}.{number:03}" if number else wanted for number in count())
    return next(name for name in names if name not in records)


def remove(records: bpy.types.bpy_prop_collection, index: int, what: str) -> None:
    check_editable(records.id_data)
    try:
        records.remove(index)
    except TypeError:
        raise StridepathError(
            f"This {what} comes from the file that {records.id_data.name!r} is linked from, "
            "so it can be removed only there"
        ) from None


def copy(source: Record, target: Record, leave: tuple[str, ...] = ()) -> None:
    """Copies every property that is set, but for those named in `leave`. Lists are added to."""
    for name, definition in source.bl_rna.properties.items():
        if name in ("rna_type", *leave) or definition.is_skip_save or not source.is_property_set(name):
            continue
        if definition.type == "COLLECTION":
            for record in getattr(source, name):
                copy(record, add(getattr(target, name)))
        else:
            setattr(target, name, getattr(source, name))


def keep(action: bpy.types.Action | None) -> None:
    """Has Blender save the action even when the objects that list it have been deleted."""
    if action and action.library is None:
        action.use_fake_user = True
