"""Reads the rhythm of the speech in a sound strip.

Some builds of Blender have no `aud` module, so the strip is mixed down, which also heeds its cuts and its speed.
"""

import tempfile
import wave
from pathlib import Path

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.errors import StridepathError
from ..core.request.speech import SpokenLine, hear_speech
from .scratch import scene_fps

MIX_RATE = 8000  # samples a second, which are enough for a voice's loudness
ENVELOPE_RATE = 100
# A strip's properties for the frame on which its sound would begin uncut, its first frame, and the one after its last.
ORIGIN, FIRST, END = (
    ("content_start", "left_handle", "right_handle")
    if bpy.app.version >= (5, 1)
    else ("frame_start", "frame_final_start", "frame_final_end")
)


def list_sound_strips() -> list[str]:
    return [strip.name for strip in _list_strips(bpy.context.scene) if strip.type == "SOUND"]


def read_spoken_line(name: str) -> SpokenLine:
    """The speech in the part of a sound strip that plays, even while the strip is muted."""
    if name not in (names := list_sound_strips()):
        known = f"It has {', '.join(map(repr, sorted(names)))}" if names else "Add one in the Video Sequencer"
        raise StridepathError(f"The scene has no sound strip named {name!r}. {known}")
    first, end = (getattr(_list_strips(bpy.context.scene)[name], each) for each in (FIRST, END))
    speech = hear_speech(_measure_loudness(name), ENVELOPE_RATE).cut_to((end - first) / scene_fps())
    if not speech.phrases:
        raise StridepathError(f"Nothing is heard in the sound strip {name!r}. Check that its file is there")
    return SpokenLine(speech, first)


def _list_strips(scene: bpy.types.Scene) -> bpy.types.bpy_prop_collection:
    editor = scene.sequence_editor
    return () if editor is None else editor.strips_all if bpy.app.version >= (4, 4) else editor.sequences_all


def _measure_loudness(name: str) -> Array:
    """The envelope of one strip, played alone in a copy of the scene that has no objects."""
    scene = bpy.context.scene.copy()
    try:
        for collection in list(scene.collection.children):
            scene.collection.children.unlink(collection)
        for obj in list(scene.collection.objects):
            scene.collection.objects.unlink(obj)
        for strip in _list_strips(scene):
            strip.mute = strip.name != name and strip.type != "META"
        strip = _list_strips(scene)[name]
        scene.sequence_editor.channels[strip.channel].mute = False
        early = max(1 - getattr(strip, FIRST), 0)  # a scene's range has no negative frames
        setattr(strip, ORIGIN, getattr(strip, ORIGIN) + early)
        scene.frame_start, scene.frame_end = getattr(strip, FIRST), getattr(strip, END) - 1
        scene.render.ffmpeg.audio_channels, scene.render.ffmpeg.audio_mixrate = "MONO", MIX_RATE
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder) / "strip.wav")
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                bpy.ops.sound.mixdown(filepath=path, container="WAV", codec="PCM", format="S16")
            with wave.open(path) as file:
                window = round(file.getframerate() / ENVELOPE_RATE) * file.getnchannels()
                samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    finally:
        bpy.data.scenes.remove(scene)
    return np.pad(samples, (0, window - len(samples) % window)).reshape(-1, window).std(axis=1)
