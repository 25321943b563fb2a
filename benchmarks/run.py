"""python3 benchmarks/run.py FOLDER_OF_BVH_FILES [SECTION ...] [--more FOLDER] [--pack FILE]: prints Stridepath's speed.

Each section runs in a Blender of its own with an empty cache, so that its peak memory is its own. `--more` is further
capture for the large libraries, which are otherwise all synthetic. `--pack` is a game pack of loops.
"""

import argparse
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tools"))

import hosts  # noqa: E402

SECTIONS = (
    "fill",
    "scale",
    "engines",
    "crowd",
    "background",
    "generative",
    "inbetween",
    "sets",
    "training",
    "agents",
    "script",
)
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
parser.add_argument("--more", type=Path)
parser.add_argument("--pack", type=Path)
options = parser.parse_args()
if not list(options.folder.glob("*.bvh")) or set(options.sections) - set(SECTIONS):
    parser.error(f"give a folder that holds BVH files, and sections from {', '.join(SECTIONS)}")
host, failed = hosts.find(), 0
for section in options.sections or SECTIONS:
    with tempfile.TemporaryDirectory() as profile:
        arguments = options.folder, profile, options.more or "", options.pack or ""
        failed |= host.run(Path(profile), HERE / f"{section}.py", *map(str, arguments))
sys.exit(failed)
