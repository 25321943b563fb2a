"""The ways of making motion from a library. Each keeps `contract.py`, and is listed in `registry.py`."""
