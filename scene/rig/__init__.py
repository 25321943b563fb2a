"""An artist's armature understood as a body, and the bones that are keyed to move it."""
