"""Pictures in the sidebar. They are preview icons, so that no image is left in the artist's file."""

import bpy
import bpy.utils.previews
import numpy as np

from ..core.arrays import Array


class Picture:
    def __init__(self) -> None:
        self.collection: bpy.utils.previews.ImagePreviewCollection | None = None
        self.subject: object = None  # what it shows, for a panel that paints it only when that changes

    @property
    def icon(self) -> int:
        """The picture's icon, or zero if there is none."""
        return self.collection["picture"].icon_id if self.collection else 0

    def show(self, colours: Array, subject: object = None) -> None:
        self.clear()
        self.collection, self.subject = bpy.utils.previews.new(), subject
        picture = self.collection.new("picture")
        picture.image_size = colours.shape[1::-1]
        opaque = np.pad(colours, [(0, 0), (0, 0), (0, 1)], constant_values=1)
        picture.image_pixels_float.foreach_set(opaque.astype("f4").ravel())

    def clear(self) -> None:
        if self.collection is not None:
            bpy.utils.previews.remove(self.collection)
        self.collection = self.subject = None


inspected = Picture()
losses = Picture()
steering_losses = Picture()
