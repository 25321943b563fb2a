"""Where each foot is on every frame, and the legs and pelvis that put it there."""
