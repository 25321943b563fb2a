"""The sentence model that a library's prompts are read with."""

from pathlib import Path

import bpy

from ...core.sentences.folder import FILES, read_model
from ...core.sentences.model import SentenceModel
from ..store.records import Record
from . import cache


def find_model_folder(library: Record) -> Path | None:
    chosen = library.sentence_model
    return Path(bpy.path.abspath(chosen, library=library.id_data.library)) if chosen else None


def load_sentence_model(folder: Path) -> SentenceModel:
    changed = [file.stat().st_mtime_ns for name in FILES if (file := folder / name).is_file()]
    key = ("sentences", folder, tuple(changed))
    return cache.memory.get(key) or cache.memory.put(key, read_model(folder))
