"""Real captures and rigs, which are not part of the repository. docs/development.md lists them."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("STRIDEPATH_DATA", ROOT.parent / "shared"))


def missing(reason):
    (pytest.fail if os.environ.get("STRIDEPATH_STRICT") else pytest.skip)(reason)


def need(name):
    if not (DATA / name).is_dir():
        missing(f"there is no folder {name!r} of real data; set STRIDEPATH_DATA to the folder that holds it")
    return DATA / name


def cmu_walks():
    return [need("mocap") / f"cmu_16/16_{n}.bvh" for n in (*range(11, 35), 47, 58)]


def accad_walks():
    return [file for n in (1, 2, 3, *range(9, 17)) for file in need("mocap").glob(f"accad_male1/Male1_B{n}_*")]
