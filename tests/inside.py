"""Starts pytest inside Blender. The first argument is a folder that pytest can be imported from."""

import sys

sys.path.append(sys.argv[1])

import pytest

sys.exit(pytest.main(sys.argv[2:]) not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED))
