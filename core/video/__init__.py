"""Control video: the pose and depth pictures by which video generators are steered."""
