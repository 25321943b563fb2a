import bpy
import numpy as np
from staging import box
from stridepath import api


def test_the_sample_stands_beside_a_cube_and_walks_its_curve_all_the_same():
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    library = api.load_sample()
    assert tuple(library.armature.location) == (2, 0, 0) and tuple(cube.location) == (0, 0, 0)
    take = api.follow_curve(library, api.create_curve([(0, 3), (4, 3)]))
    bpy.context.scene.frame_set(take.frame_end)
    hips = library.armature.matrix_world @ library.armature.pose.bones["Hips"].head
    assert np.allclose(hips.xy, (4, 3), atol=0.05)


def test_a_floor_or_a_room_is_not_in_the_samples_way():
    box((-3, -3, -0.2), (3, 3, 0))
    box((-8, -8, 0), (8, 8, 3))
    assert tuple(api.load_sample(mannequin=False).armature.location) == (0, 0, 0)
