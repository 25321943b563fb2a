"""python3 tools/run.py SCRIPT [ARGUMENTS]: runs a script in Blender, with the add-on installed in an empty profile.

The zip that it installed is left in out/.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import hosts

if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
    sys.exit(__doc__)
with tempfile.TemporaryDirectory() as profile:
    status = hosts.find().run(Path(profile), Path(sys.argv[1]).resolve(), *sys.argv[2:])
    for archive in Path(profile).glob("*.zip"):
        (hosts.ROOT / "out").mkdir(exist_ok=True)
        shutil.copy(archive, hosts.ROOT / "out")
sys.exit(status)
