import os
import re
import tracemalloc

import numpy as np
import pytest
from making import BODY, random_rotations, read, samples, write_bvh
from stridepath.core.errors import StridepathError
from stridepath.core.motion import bvh, quat
from stridepath.core.motion.skeleton import Skeleton
from stridepath.core.work import run

TEXT = """HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Spine
  {
    OFFSET 0 2 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 0 1 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.04
1 2 3 0 0 0 0 0 0
1 2 3 90 0 0 0 0 0
1 2 3 90 90 0 10 20 30
"""
SPINE = [[1, 4, 3], [-1, 2, 3], [1, 2, 5]]


def parse(text):
    return run(bvh.parse(text, "clip.bvh"))


def positions(data):
    return data.motion(np.arange(len(data.values))).positions


def test_channels_turn_in_the_order_listed():
    data = parse(TEXT)
    assert np.allclose(positions(data)[:, 1], SPINE) and data.fps == 25 and not data.notes


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.lower(),
        "\ufeff" + TEXT,
        TEXT.replace(" ", "\t"),
        TEXT.replace("\n", " \n\n"),
        TEXT.replace("\n  {", " {").replace("Frames: ", "Frames:").replace("Time: ", "Time : "),
        TEXT.rstrip(),
    ],
)
def test_files_as_they_are_really_saved(saved, tmp_path):
    (file := tmp_path / "clip.bvh").write_bytes(saved.encode())
    assert np.allclose(positions(run(bvh.read(file)))[:, 1], SPINE)


@pytest.mark.parametrize(
    ("written", "read_as"),
    [
        ("Shoulder_End", "Shoulder_End"),
        ("Left Foot", "Left Foot"),
        ("Hüfte", "Hüfte"),
        ("Hips", "Hips.001"),
        ("ü" * 99, "ü" * 29),
    ],
)
def test_joint_names(written, read_as):
    assert parse(TEXT.replace("Spine", written)).skeleton.names == ("Hips", read_as)


@pytest.mark.parametrize("claimed", [2, 4])
def test_a_wrong_frame_count_gives_the_rows_that_are_there(claimed):
    data = parse(TEXT.replace("Frames: 3", f"Frames: {claimed}"))
    assert len(data.values) == 3 and f"clip.bvh says {claimed} frames but holds 3" in data.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("10 20 30", "10"), "line 21: the row has 7 values"),
        (TEXT.replace("3 90 0 0", "3 NaN 0 0"), "line 20: 'NaN'"),
        (TEXT.replace("3 90 0 0", "3 90,5 0 0"), "line 20: '90,5'"),
        (TEXT.replace("0 2 0", "0 inf 0"), "line 8: expected an offset"),
        (TEXT.replace("0.04", "0"), "line 18: a frame time of 0"),
        (TEXT.replace("Xrotation Yrotation Zrotation", "Xscale Yscale Zscale"), "line 9: unknown"),
        (TEXT.replace("  }\n}", "}"), "line 15: unexpected 'motion'"),
        (TEXT[: TEXT.index("1 2 3")], "holds no motion"),
        ("", "line 1: the file ends"),
        ("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "line 1: expected HIERARCHY"),
    ],
)
def test_bad_files_are_named_with_the_line(text, message):
    with pytest.raises(StridepathError, match=f"clip.bvh.*{re.escape(message)}"):
        parse(text)


@pytest.mark.parametrize(
    "text", ["HIERARCHY\n" + "JOINT a\n{\n" * 10_000, TEXT.replace("Frames: 3", "Frames: 1000000000")]
)
def test_files_past_a_limit_are_refused_without_a_large_allocation(text):
    tracemalloc.start()
    with pytest.raises(StridepathError, match="limit"):
        parse(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_one_bad_file_does_not_stop_the_good_ones(tmp_path):
    (bad := tmp_path / "bad.bvh").write_text(TEXT.replace("10 20 30", ""))
    captures, messages = read(bad, write_bvh(tmp_path / "good.bvh", samples()["walk"].motion))
    assert [capture.name for capture in captures] == ["good"] and "bad.bvh, line 21" in messages[0]


@pytest.mark.parametrize("seed", range(20))
def test_any_skeleton_and_motion_survive_writing_and_reading(seed):
    rng = np.random.default_rng(seed)
    count, parents = rng.integers(1, 12), [-1]
    for _ in range(count - 1):  # depth first, which is the order of the file
        line = Skeleton(("",) * len(parents), tuple(parents), None, None).chain_to(len(parents) - 1)
        parents.append(int(rng.choice(line)))
    rest = rng.normal(size=(count, 3))
    skeleton = Skeleton(tuple(f"j{n}" for n in range(count)), tuple(parents), rest, rest + 0.1)
    slides = rng.normal(size=(6, count, 3)) * rng.integers(2, size=(count, 1))
    motion = skeleton.forward(skeleton.offsets + slides, random_rotations(rng, 6, count))
    back = (
        parse(bvh.write(skeleton, motion, 30)).motion(np.arange(6)).transform(quat.about(np.eye(3)[0], np.pi / 2), 0.01)
    )
    assert np.abs(back.positions - motion.positions).max() < 1e-3


def test_fuzzed_files_are_read_or_refused_by_name(tmp_path):
    """STRIDEPATH_FUZZ sets the number of files."""
    rng, file = np.random.default_rng(0), tmp_path / "fuzzed.bvh"
    seeds = [TEXT.encode(), bvh.write(BODY.skeleton, samples()["walk"].motion[:12], 30).encode()]
    pieces = [
        b"{",
        b"}",
        b"\n",
        b" ",
        b"0",
        b"-1",
        b"1e308",
        b"1e9",
        b"1e-300",
        b"nan",
        b"JOINT",
        b"End",
        b"CHANNELS 0",
        b"MOTION",
        b"\xff",
        b"\0",
        b"",
    ]
    outcomes = set()
    for n in range(int(os.environ.get("STRIDEPATH_FUZZ", 400))):
        words = re.split(rb"(\s+)", seeds[n % 2])
        for _ in range(rng.integers(1, 4)):
            at = rng.integers(min(len(words), rng.choice([900, 10_000])))
            words[at : at + rng.choice([1, 1, 1, 9])] = [
                pieces[rng.integers(len(pieces))] if rng.random() < 0.7 else words[rng.integers(len(words))]
            ]
        file.write_bytes(b"".join(words))
        captures, messages = read(file)
        assert captures or "fuzzed.bvh" in messages[-1]
        assert all(np.isfinite(capture.motion.positions).all() for capture in captures)
        outcomes.add(bool(captures))
    assert outcomes == {True, False}
