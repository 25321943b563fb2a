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

FAULTS = []  # that the check has found since the last test ended


@pytest.fixture(scope="session", autouse=True)
def collected_faults():
    from stridepath.core.pose.result import Result

    def with_verdict(result, verdict, original=Result.with_verdict):
        FAULTS.extend(verdict.faults)
        return original(result, verdict)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Result, "with_verdict", with_verdict)
        yield


@pytest.fixture(scope="session", autouse=True)
def unjudged_models():
    """Tests train for a few steps, and would all be testing the graph if such models had to hand their gaits over."""
    from stridepath.core.engines import learned
    from stridepath.core.work import ready

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learned, "audition_gaits", lambda library, model: ready({}))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Any take that trips the check fails its test, even one that was then made again."""
    try:
        outcome = yield
    finally:
        found, FAULTS[:] = FAULTS[:], []
    meant = {kind for mark in item.iter_markers("faults") for kind in mark.args}
    if unmeant := [f"{fault.kind}: {fault}" for fault in found if fault.kind not in meant]:
        pytest.fail(f"The check found {len(unmeant)} faults. {'; '.join(unmeant[:4])}", pytrace=False)
    return outcome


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
