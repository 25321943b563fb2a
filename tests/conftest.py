import importlib.util
import os
import sys
from pathlib import Path

import pytest
from data import ROOT, need

if "stridepath" not in sys.modules:  # outside Blender, the core is tested from the source tree
    spec = importlib.util.spec_from_file_location("stridepath", ROOT / "__init__.py")
    sys.modules["stridepath"] = importlib.util.module_from_spec(spec)
    collect_ignore = ["blender"]


@pytest.fixture(scope="session")
def mocap():
    return need("mocap")


@pytest.fixture(scope="session")
def characters():
    return need("characters")


@pytest.fixture(scope="session")
def sentence_folder():
    folder = Path(os.environ.get("STRIDEPATH_SENTENCE_MODEL", ""))
    if not (folder / "model.safetensors").is_file():
        pytest.skip("the sentence model has not been fetched; tools/test.py does that")
    return folder
