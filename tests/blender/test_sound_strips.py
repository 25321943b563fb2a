"""A talk's rhythm is read from a sound strip, as that is cut and placed."""

import wave

import bpy
import numpy as np
import pytest
from staging import make_rig
from stridepath import api
from stridepath.scene.sounds import FIRST, read_spoken_line

STRESSES = [0.5, 1.2, 2.9, 3.6]


@pytest.fixture(autouse=True)
def clear_strips():
    yield
    bpy.context.scene.sequence_editor_clear()


def add_strip(path, name, channel, frame, stresses=STRESSES):
    seconds = np.arange(4 * 22050) / 22050
    loudness = sum(np.exp(-(((seconds - stress) / 0.2) ** 2)) for stress in stresses)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes((12000 * loudness * np.sin(1100 * seconds)).astype("<i2").tobytes())
    editor = bpy.context.scene.sequence_editor_create()
    return (editor.strips if bpy.app.version >= (4, 4) else editor.sequences).new_sound(name, str(path), channel, frame)


@pytest.mark.versions
@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this build of Blender has no sound")
@pytest.mark.parametrize("frame", [40, -50])
def test_the_accents_of_a_cut_and_packed_strip_are_found_beside_another(frame, tmp_path):
    add_strip(tmp_path / "music.wav", "Music", 1, frame, [1.8, 2.3])
    strip, fps = add_strip(tmp_path / "line.wav", "Line", 2, frame), bpy.context.scene.render.fps
    setattr(strip, FIRST, frame + round(0.8 * fps))
    strip.sound.pack()
    (tmp_path / "line.wav").unlink()
    before = len(bpy.data.scenes), len(bpy.data.sounds)
    speech, start = read_spoken_line("Line")
    assert start == frame + round(0.8 * fps) and speech.seconds == pytest.approx(3.2, abs=0.05)
    assert [accent.second for accent in speech.accents] == pytest.approx([0.4, 2.1, 2.8], abs=0.06)
    assert len(speech.phrases) == 2 and (len(bpy.data.scenes), len(bpy.data.sounds)) == before


@pytest.mark.parametrize("frame", [120, 1])
def test_a_talk_waits_for_its_strip_or_says_where_to_move_it(frame, library, tmp_path):
    anna, ben, strip = make_rig(), make_rig(), add_strip(tmp_path / "line.wav", "Line", 1, frame)
    anna.name, ben.name, ben.location.x = "Anna", "Ben", 1.5
    scene = api.play_script(library, 'Anna waits 1 s.\nAnna talks to Ben with the sound "Line".')
    first = scene.beats[1].frame_end - 120
    notes = [note for note in scene.takes[0].report.notes if f"Move the strip to frame {first}" in note]
    assert (first == frame, len(notes), getattr(strip, FIRST)) == (frame > 1, frame == 1, frame)


def test_a_strip_that_is_missing_or_silent_is_refused(tmp_path):
    with pytest.raises(api.StridepathError, match="no sound strip named 'Line'"):
        read_spoken_line("Line")
    add_strip(tmp_path / "line.wav", "Line", 1, 1, [])
    with pytest.raises(api.StridepathError, match="Nothing is heard"):
        read_spoken_line("Line")
