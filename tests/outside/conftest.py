"""Tests that start Blender as a program. tools/test.py says which, and gives it a profile with the zip installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from data import missing

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.fixture(scope="session")
def blender():
    if not (program := os.environ.get("STRIDEPATH_BLENDER")):
        missing("this needs Blender as a program, and not the bpy module; run tools/test.py with BLENDER set")

    def run(*words, cwd=None, **environment):
        command = [program, *map(str, words)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=300, cwd=cwd, env=os.environ | environment
        )

    return run


@pytest.fixture
def interface(blender, tmp_path):
    """Runs one of the scripts in the real interface, on a screen of its own."""
    if not shutil.which("Xvfb"):
        missing("the tests of the interface need Xvfb")
    read, write = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(write),
        "-screen",
        "0",
        "1400x1000x24",
        "-fbdir",
        str(tmp_path),
        "-nolisten",
        "tcp",
    ]
    screen = subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL)
    os.close(write)
    display = ":" + os.read(read, 16).decode().strip()

    def run(script, **environment):
        words = ["--enable-event-simulate", "--window-geometry", 0, 0, 1400, 1000, "--python", SCRIPTS / "hands.py"]
        done = blender(*words, "--", SCRIPTS / script, tmp_path, DISPLAY=display, WAYLAND_DISPLAY="", **environment)
        said = done.stdout + done.stderr
        if "FINISHED" not in said or "Traceback" in said:
            pytest.fail(said, pytrace=False)

    yield run
    screen.terminate()
    screen.wait()
