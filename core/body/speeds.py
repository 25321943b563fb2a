"""The speeds that tell how a body of adult size is moving, in m/s. Multiply them by `Body.scale`.

Trained networks depend on `STANDING_SPEED` and on the two paces, so changing those needs a new model format.
"""

STANDING_SPEED = 0.17  # under which a body stands, however it sways
UNDER_WAY = 0.25  # from which it has set off, and has a direction of travel
WALKING_PACE = 1.5  # of a brisk walk. Limits that grow with speed begin to grow here,
RUNNING_PACE = 3.0  # and are a run's from here
