"""Finds or installs a Blender, and runs scripts in it with the add-on built and installed in an empty profile."""

import os
import re
import shutil
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
ROOT = TOOLS.parent
CACHE = Path(os.environ.get("STRIDEPATH_CACHE", Path.home() / ".cache" / "stridepath"))
OLDEST = (4, 2)


@dataclass(frozen=True)
class Host:
    command: tuple[str, ...]
    is_program: bool  # Blender itself, with an interface and a command line, and not a Python that imports bpy

    def run(self, profile: Path, script: Path, *arguments: str) -> int:
        start = ["--background", "--python-exit-code", "1", "--python"] * self.is_program
        command = [*self.command, *start, str(TOOLS / "inside.py"), "--", str(script), *arguments]
        return subprocess.run(
            command, env=os.environ | {"BLENDER_USER_RESOURCES": str(profile)}, check=False
        ).returncode


def environment(name: str, *packages: str) -> Path | None:
    """The Python of a virtual environment in the cache with these packages, or None if pip cannot get them."""
    folder = CACHE / f"{name}-python{sys.version_info.major}.{sys.version_info.minor}"
    python, stamp = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "packages.txt"
    if not stamp.exists() or stamp.read_text() != " ".join(packages):
        print(f"Installing {', '.join(packages)} into {folder}", flush=True)
        venv.create(folder, with_pip=True)
        done = subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *packages], capture_output=True, text=True, check=False
        )
        if done.returncode:
            print(
                "  " + next((line for line in done.stderr.splitlines()[::-1] if "ERROR" in line), "pip failed"),
                flush=True,
            )
            return None
        stamp.write_text(" ".join(packages))
    return python


def test_environment() -> Path | None:
    """With the oldest numpy that is supported, where this Python can have it."""
    return environment(
        "tests", "pytest", "setuptools>=77", "numpy==1.24.*" if sys.version_info[:2] == (3, 11) else "numpy"
    )


def sentence_model() -> Path:
    """Fetched once, by the manual's command. The tests that need it say if it is not there."""
    folder = CACHE / "all-MiniLM-L6-v2"
    if not (folder / "model.safetensors").exists() and (python := environment("hub", "huggingface_hub")):
        files = ["config.json", "vocab.txt", "model.safetensors"]
        command = [python.with_name("hf"), "download", f"sentence-transformers/{folder.name}", *files]
        subprocess.run([*command, "--local-dir", folder], stdout=subprocess.DEVNULL, check=False)
    return folder


def _is_recent(program: str) -> bool:
    try:
        said = subprocess.run([program, "--version"], stdout=subprocess.PIPE, text=True, check=False).stdout
    except OSError:
        return False
    found = re.search(r"Blender (\d+)\.(\d+)", said)
    return bool(found and tuple(map(int, found.groups())) >= OLDEST)


def find(program_only: bool = False) -> Host:
    """$BLENDER or one that is installed, else the official bpy wheel, else Debian 13's build."""
    if "BLENDER" in os.environ and not _is_recent(os.environ["BLENDER"]):
        sys.exit(f"BLENDER is {os.environ['BLENDER']}, which is not Blender 4.2 or later")
    for program in (
        os.environ.get("BLENDER"),
        shutil.which("blender"),
        "/Applications/Blender.app/Contents/MacOS/Blender",
    ):
        if program and _is_recent(program):
            return Host((program,), True)
    if not program_only and not (CACHE / "debian-blender").exists() and (python := environment("bpy", "bpy>=4.2")):
        return Host((str(python),), False)
    if sys.platform != "linux" or not _is_recent(str(TOOLS / "debian-blender")):
        sys.exit("No Blender could be found or installed. Install Blender 4.2 or later, and set BLENDER to its path")
    return Host((str(TOOLS / "debian-blender"),), True)


def wheel(version: str) -> Host:
    return Host((str(TOOLS / "bpy-python"), version), False)
