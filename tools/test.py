"""Runs all the tests on the built and installed zip. Other arguments go to pytest, as in `-k cues`."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import hosts

TESTS = hosts.ROOT / "tests"
NOTHING_CHOSEN = 5  # pytest's exit status


def ensure_screen() -> None:
    if sys.platform == "linux" and not shutil.which("Xvfb") and os.geteuid() == 0 and shutil.which("apt-get"):
        print("Installing xvfb, a screen for the tests of the interface", flush=True)
        quiet = {"check": True, "stdout": subprocess.DEVNULL, "env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}}
        for command in (["update"], ["install", "-y", "xvfb"]):
            subprocess.run(["apt-get", *command], **quiet)  # type: ignore[call-overload]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bpy", metavar="X.Y.Z", help="run the tests marked `versions` on this official bpy wheel")
    parser.add_argument(
        "--strict", action="store_true", help="fail where real captures or the interface would be skipped"
    )
    options, rest = parser.parse_known_args()
    python = hosts.test_environment()
    if python is None:
        return 1
    host = hosts.wheel(options.bpy) if options.bpy else hosts.find(program_only=options.strict)
    pytest_home = subprocess.check_output([python, "-c", "import pytest; print(pytest.__path__[0])"], text=True).strip()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its threads make small products many times slower on a busy machine
    os.environ["STRIDEPATH_STRICT"] = "1" * options.strict
    if not options.bpy:
        os.environ.setdefault("STRIDEPATH_SENTENCE_MODEL", str(hosts.sentence_model()))
    with tempfile.TemporaryDirectory() as profile:
        inside = ["-m", "versions"] if options.bpy else ["-m", "not lengthy", str(TESTS / "core")]
        inside.append(str(TESTS / "blender"))
        failed = host.run(Path(profile), TESTS / "inside.py", str(Path(pytest_home).parent), *inside, *rest)
        if not options.bpy:
            ensure_screen()
            installed = {"STRIDEPATH_BLENDER": host.command[0] * host.is_program, "BLENDER_USER_RESOURCES": profile}
            command = [python, "-m", "pytest", TESTS / "core", TESTS / "outside", *rest]
            failed |= subprocess.run(command, env=os.environ | installed, check=False).returncode not in (
                0,
                NOTHING_CHOSEN,
            )
    return int(bool(failed))


sys.exit(main())
