import bpy
from .scene import cues, settings, stored
def register():
    for c in (*stored.CLASSES, cues.StridepathCue, *settings.CLASSES): bpy.utils.register_class(c)
    bpy.types.Scene.stridepath = bpy.props.PointerProperty(type=settings.StridepathSettings)
    bpy.types.Object.stridepath_cues = bpy.props.CollectionProperty(type=cues.StridepathCue)
def unregister(): pass
