"""A script's text and its beats, each from the other."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import bpy

from ..core.errors import StridepathError, public, suggest_spelling
from ..core.files import read_text
from ..core.library.library import MotionLibrary
from ..core.planners.script import grammar, writing
from ..core.planners.script.beats import Beat, check_script, naming_line
from ..core.planners.script.grammar import Vocabulary
from ..core.work import run
from ..scene.store import scripts, stored
from .internal.paths import full_path
from .internal.script_setting import find_object
from .library import Library, check_library

Libraries: TypeAlias = Library | Mapping[bpy.types.Object | str, Library]
Script: TypeAlias = str | bpy.types.Text | os.PathLike[str] | Sequence[Beat]


@public
def read_script(library: Libraries, text: Script) -> list[Beat]:
    """The checked beats of a script in the present scene. Beats with no line are numbered in order.

    A Blender text that is as it was last played gives its stored beats, which follow objects that have been renamed.
    """
    if isinstance(text, bpy.types.Text):
        text = text.as_string()
        if scripts.digest_text(text) == stored.settings().id_data.stridepath_script.digest:
            text = stored_beats()
    if isinstance(text, os.PathLike):
        text = read_text(full_path(text))
    if isinstance(text, str):
        return grammar.read_script(text, _make_vocabulary(library))
    beats = [replace(beat, line=beat.line or n) for n, beat in enumerate(_check_beats(text), 1)]
    check_script(beats)
    for beat in beats:
        with naming_line(beat.line):
            for name in filter(None, (*beat.who, beat.target, beat.other, beat.curve)):
                find_object(name)
    return beats


@public
def write_script(beats: Sequence[Beat]) -> str:
    """The text that reads as these beats."""
    return writing.write_script(_check_beats(beats))


@public
def stored_beats() -> list[Beat]:
    """The beats of the script that the scene last played."""
    return scripts.read_beats(find_object)


def _check_beats(beats: object) -> Sequence[Beat]:
    if not (isinstance(beats, list | tuple) and all(isinstance(beat, Beat) for beat in beats)):
        raise StridepathError(f"A script is a text, a file's Path or a list of beats, not {beats!r}")
    return beats


def _make_vocabulary(library: Libraries) -> Vocabulary:
    objects, built = bpy.context.scene.objects, dict[Library, MotionLibrary]()

    def library_of(name: str) -> MotionLibrary:
        if (own := find_library(library, name)) not in built:
            built[own] = run(own.built()).library
        return built[own]

    characters = [obj.name for obj in objects if obj.type == "ARMATURE"]
    return Vocabulary(characters, objects.keys(), library_of, find_object)


def find_library(library: Libraries, name: str) -> Library:
    if not isinstance(library, Mapping):
        return check_library(library)
    named = {str(getattr(key, "name", key)): own for key, own in library.items()}
    if name not in named:
        raise StridepathError(f"No library is given for {name!r}{suggest_spelling(name, named)}")
    return check_library(named[name])
