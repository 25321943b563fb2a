"""What every engine draws on: the frames, their gaits, and how they join."""
