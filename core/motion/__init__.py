"""Rotations, skeletons, motion and the BVH format."""
