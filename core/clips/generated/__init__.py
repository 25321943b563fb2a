"""Reads the `.npz` and `.npy` files of motion generators. See docs/generators.md."""
