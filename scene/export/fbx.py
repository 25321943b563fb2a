"""Writes the context's scene as an FBX file in centimetres, with its textures inside."""

from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

from .baked_rig import Names

# Unreal takes the armature's own node for the root bone, which has no travel, unless the node has this name.
SKIPPED_BY_UNREAL = "Armature"
UNITS_PER_METRE = 100  # FBX's own unit, so that no node of the file needs a scale
IMAGE_SUFFIXES = {"JPEG": ".jpg", "TARGA": ".tga", "TARGA_RAW": ".tga", "TIFF": ".tif", "OPEN_EXR": ".exr"}


def write(path: Path) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_unit_scale=False,
        global_scale=1 / UNITS_PER_METRE,
        use_mesh_modifiers=False,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
    )


def prepare_materials(folder: Path) -> Names:
    """Gives the scene's meshes copies of their materials, with each image in a file of its own in `folder`.

    The exporter tells images apart by their file names, which packed and painted ones need not have.
    """
    materials: dict[bpy.types.Material, bpy.types.Material] = {}
    images: dict[bpy.types.Image, bpy.types.Image] = {}
    for obj in bpy.context.scene.objects:
        for slot in obj.material_slots:
            material = slot.material
            if material and material.node_tree:
                if material not in materials:
                    materials[material] = _copy_with_saved_images(material, images, folder)
                slot.material = materials[material]
    return {copy: original.name for original, copy in (*materials.items(), *images.items())}


def _copy_with_saved_images(
    material: bpy.types.Material, images: dict[bpy.types.Image, bpy.types.Image], folder: Path
) -> bpy.types.Material:
    copy = material.copy()
    tree = copy.node_tree
    for node in tree.nodes:
        if node.type == "BSDF_PRINCIPLED":
            # The exporter sees only an image that is plugged straight in, not one behind a tint.
            colour = node.inputs["Base Color"]
            if source := next(_list_images_behind(colour), None):
                tree.links.new(source.outputs["Color"], colour)
        if node.type == "TEX_IMAGE" and node.image and node.image.size[0]:
            if node.image not in images:
                images[node.image] = _save_image(node.image, folder)
            node.image = images[node.image]
    return copy


def _list_images_behind(socket: bpy.types.NodeSocket) -> Iterator[bpy.types.Node]:
    """The image nodes whose colour reaches a socket."""
    for link in socket.links:
        node = link.from_node
        if node.type == "TEX_IMAGE":
            yield node
        elif link.is_valid:
            for source in node.inputs:
                if source.type == "RGBA":
                    yield from _list_images_behind(source)


def _save_image(image: bpy.types.Image, folder: Path) -> bpy.types.Image:
    """A new image with the same content. That of a file is kept byte for byte."""
    source = Path(bpy.path.abspath(image.filepath, library=image.library))
    stem = bpy.path.clean_name(Path(image.name).stem)
    while any(folder.glob(f"{stem}.*")):
        stem += "_"
    is_as_loaded = image.source == "FILE" and not image.is_dirty
    suffix = IMAGE_SUFFIXES.get(image.file_format, f".{image.file_format.lower()}")
    file = folder / f"{stem}{suffix}"
    if is_as_loaded and image.packed_file:
        file.write_bytes(image.packed_file.data)
    elif is_as_loaded and source.is_file():
        file.write_bytes(source.read_bytes())
    else:
        file = file.with_suffix(".png")
        _save_pixels(image, file)
    return bpy.data.images.load(str(file))


def _save_pixels(image: bpy.types.Image, file: Path) -> None:
    """Saves an image's pixels through another image, since saving the artist's own would mark it as saved."""
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    is_data = image.colorspace_settings.is_data
    copy = bpy.data.images.new(image.name, *image.size, alpha=True, float_buffer=image.is_float, is_data=is_data)
    copy.pixels.foreach_set(pixels)
    copy.file_format = "PNG"
    copy.save(filepath=str(file))
