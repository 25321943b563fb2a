"""Run by hosts.py inside Blender: builds the zip, installs it, and runs a script with it as `stridepath`."""

import importlib
import os
import pkgutil
import runpy
import sys
import traceback
from pathlib import Path

import bpy

PACKAGE = "bl_ext.user_default.stridepath"


def install() -> None:
    archive = Path(os.environ["BLENDER_USER_RESOURCES"]) / "stridepath.zip"
    if not archive.exists():
        from bl_pkg.cli import blender_ext

        blender_ext.main(
            ["build", "--source-dir", str(Path(__file__).parent.parent), "--output-filepath", str(archive)]
        )
        bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
        bpy.ops.wm.save_userpref()
    bpy.ops.preferences.addon_enable(module=PACKAGE)
    for module in pkgutil.walk_packages(importlib.import_module(PACKAGE).__path__, f"{PACKAGE}."):
        importlib.import_module(module.name)
    sys.modules.update(
        {
            name.replace(PACKAGE, "stridepath"): module
            for name, module in sys.modules.items()
            if name.startswith(PACKAGE)
        }
    )


def main() -> int:
    try:
        install()
        sys.argv = sys.argv[sys.argv.index("--") + 1 :]
        sys.path.insert(0, str(Path(sys.argv[0]).parent))
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as leaving:
        if isinstance(leaving.code, str):
            print(leaving.code, file=sys.stderr)
        return int(bool(leaving.code))
    except Exception:
        traceback.print_exc()
        return 1
    return 0


status = main()
sys.stdout.flush()
sys.stderr.flush()
os._exit(status)  # some bpy wheels hang or crash on an orderly exit
