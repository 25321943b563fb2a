"""An animator's edits and locks, found in one take and laid over the next."""
