import json
import struct

import numpy as np
import pytest
from making import BODY, samples, write_bvh
from roughing import keyed_cycle
from staging import assert_follows, contents, joints
from stridepath import api
from stridepath.core.motion import quat


def without_skin(document):
    document.pop("skins", None)
    for node in document["nodes"]:
        node.pop("skin", None)
        node.pop("mesh", None)
    return json.dumps(document).encode()


def strip(path):
    data = path.read_bytes()
    if path.suffix == ".gltf":
        return path.write_bytes(without_skin(json.loads(data)))
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    text = without_skin(json.loads(data[20:end]))
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(data[end:]), len(text), b"JSON")
    return path.write_bytes(header + text + data[end:])


@pytest.mark.parametrize("suffix", [".gltf", ".glb"])
def test_a_gltf_with_no_skin_imports_and_follows_a_curve(suffix, library, curve, tmp_path):
    path = tmp_path / f"a walk 100%{suffix}"
    api.export(api.follow_curve(library, curve), path)
    strip(path)
    files = set(tmp_path.iterdir())
    bare = api.import_clips(path)
    assert bare.taken_for() == {"a walk 100%": "walk"} and bare.clips[0].path == str(path)
    assert set(tmp_path.iterdir()) == files
    assert_follows(api.follow_curve(bare, curve), curve)


def test_a_gltf_in_which_only_a_prop_moves_is_refused(tmp_path):
    path = tmp_path / "prop.gltf"
    path.write_text(json.dumps({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "Box"}]}))
    before = contents()
    with pytest.raises(api.StridepathError, match="no animated armature"):
        api.import_clips(path)
    assert contents() == before


def test_the_order_of_files_changes_nothing(folder, curve, tmp_path):
    small = BODY.skeleton.translate(np.zeros(3), 0.9)
    other = samples()["run"].motion.transform(np.array([1.0, 0, 0, 0]), 0.9)
    files = [*sorted(folder.iterdir()), write_bvh(tmp_path / "another actor.bvh", other, skeleton=small)]
    rng, takes, rests = np.random.default_rng(0), [], []
    for order in (range(len(files)), range(len(files))[::-1], rng.permutation(len(files))):
        library = api.import_clips([files[n] for n in order])
        assert [clip.name for clip in library.clips] == [files[n].stem for n in order]
        rests.append([bone.head_local[:] for bone in library.armature.data.bones])
        takes.append(joints(api.follow_curve(library, curve, seed=3), step=5))
    assert rests[0] == rests[1] == rests[2]
    assert np.array_equal(takes[0], takes[1]) and np.array_equal(takes[0], takes[2])


def test_the_order_of_later_imports_changes_nothing(folder, curve):
    first, *others = sorted(folder.iterdir())
    takes = []
    for order in (others, others[::-1]):
        library = api.import_clips(first)
        for file in order:
            api.import_clips(file, library)
        takes.append(joints(api.follow_curve(library, curve), step=5))
    assert np.array_equal(*takes)


def test_a_short_open_cycle_at_24_fps_follows_a_curve(curve, tmp_path):
    cycle = keyed_cycle(frames=14, closed=False, stride=0.45, lurch=0.8)
    path = write_bvh(tmp_path / "cycle.bvh", cycle)
    library = api.import_clips(path, fps=24)
    assert_follows(api.follow_curve(library, curve), curve)
    assert all(span.start <= span.end for span in api.inspect(library).dropped("cycle"))


def test_a_run_imported_first_does_not_tilt_the_feet_of_later_walks(mocap):
    names = ("C03_Run", "A1_Stand", "B3_Walk", "B1_StandToWalk")
    files = [mocap / f"accad_male1/Male1_{name}.bvh" for name in names]
    together, apart = api.import_clips(files), api.import_clips(files[0])
    mannequin = api.add_mannequin(apart.armature)
    for file in files[1:]:
        api.import_clips(file, apart)
    first, second = (api.run(library.built()).library for library in (together, apart))
    assert np.abs(first.body.skeleton.rest - second.body.skeleton.rest).max() < 1e-5
    assert quat.angle(first.frames.rotations, second.frames.rotations).max() < 1e-3
    fresh = api.add_mannequin(apart.armature)
    assert all((a.co - b.co).length < 1e-5 for a, b in zip(mannequin.data.vertices, fresh.data.vertices, strict=True))
