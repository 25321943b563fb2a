"""An engine or a kind of cue is one new file and one entry in a registry."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
TOYS = Path(__file__).parent / "toys"
SCRIPTS = Path(__file__).parent / "scripts"


def add(source, toy, folder, name, last_entry):
    module = f"toy_{Path(toy).stem}"
    shutil.copy(TOYS / toy, source / "core" / folder / f"{module}.py")
    registry = source / "core" / folder / "registry.py"
    before, found, after = registry.read_text().partition(last_entry)
    assert found
    registry.write_text(f"from .{module} import {name}\n{before}{last_entry.replace(')', f'{name},)')}{after}")


@pytest.fixture(scope="module")
def profile(blender, tmp_path_factory):
    """With a copy of the add-on installed that has all the toys."""
    folder = tmp_path_factory.mktemp("toys")
    source, archive, profile = folder / "source", folder / "toys.zip", {"BLENDER_USER_RESOURCES": str(folder / "user")}
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "docs"))
    add(source, "engine.py", "engines", "TOY", ",\n)")
    add(source, "cue.py", "request", "Dawdle", ",\n)")
    add(source, "hand_cue.py", "request", "Salute", ",)")
    (folder / "user").mkdir()
    for words in (
        ["build", "--source-dir", source, "--output-filepath", archive],
        ["install-file", "--repo", "user_default", "--enable", archive],
    ):
        done = blender("--command", "extension", *words, **profile)
        assert done.returncode == 0, done.stdout + done.stderr
    return profile


def test_the_toys_appear_in_the_help(blender, profile):
    said = " ".join(blender("--command", "stridepath", "walk", "--help", **profile).stdout.split())
    assert ",toy}" in said and "--agility" in said and "dawdle (at, breaths)" in said


def test_the_toy_engine_follows_a_curve_and_stops_on_the_toy_cue(blender, profile, tmp_path):
    assert "graph" not in (TOYS / "engine.py").read_text()

    def report(cue):
        words = ["--sample", "--points", "0,0 5,1 8,5", "--bezier", "--engine", "toy", "--agility", 3, "--cue", cue]
        done = blender("--command", "stridepath", *words, "--report", tmp_path / "report.json", **profile)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "report.json").read_text())

    brief, long = report("at=4,wait=1"), report("kind=dawdle,at=4,breaths=4")
    assert brief["engine"] == "toy" and brief["engine_share"] == 1
    assert brief["path_error_after_max_cm"] < 10 and brief["foot_slide_cm_s"] < 0.5
    assert np.isclose(long["duration_s"] - brief["duration_s"], 5, atol=0.3)


def test_the_toy_hand_cue_is_stored_with_a_curve_and_moves_a_hand(blender, profile):
    done = blender("--background", "--python-exit-code", 1, "--python", SCRIPTS / "toy_salute.py", **profile)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_toys_appear_in_the_panel_and_the_toy_engine_drives(interface, profile):
    interface("toys.py", **profile)
