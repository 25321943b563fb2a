import bpy
import numpy as np
import pytest
from building import block, plane
from stridepath import api

BLADES = np.array([[(0, -0.01, 0), (0, 0.01, 0), (0.1, 0, 0.4)], [(0, -0.01, 0), (0, 0.01, 0), (-0.2, 0, 0.03)]])


def mesh_object(name, faces):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(faces.reshape(-1, 3).tolist(), [], np.arange(3 * len(faces)).reshape(-1, 3).tolist())
    return bpy.data.objects.new(name, mesh)


def terrain():
    land = mesh_object("Terrain", plane((-1, -2), (5, 2)))
    bpy.context.scene.collection.objects.link(land)
    return land


def scatter(land, source, density):
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    given, made = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    kinds = ("DistributePointsOnFaces", "InstanceOnPoints", "ObjectInfo", "JoinGeometry")
    points, copies, info, join = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    points.inputs["Density"].default_value = density
    info.inputs["Object"].default_value = source
    tree.links.new(given.outputs[0], points.inputs[0])
    tree.links.new(points.outputs[0], copies.inputs[0])
    tree.links.new(info.outputs["Geometry"], copies.inputs["Instance"])
    tree.links.new(given.outputs[0], join.inputs[0])
    tree.links.new(copies.outputs[0], join.inputs[0])
    tree.links.new(join.outputs[0], made.inputs[0])
    land.modifiers.new("Scatter", "NODES").node_group = tree


def test_a_meadow_with_pebbles_is_walked_as_the_bare_land_is(library):
    land, curve = terrain(), api.create_curve([(0, 0), (4, 0)])

    def poses():
        take = api.follow_curve(library, curve, ground=land)
        found = []
        for frame in range(take.frame_start, take.frame_end, 10):
            bpy.context.scene.frame_set(frame)
            found.append([bone.head.copy() for bone in take.armature.pose.bones])
        return np.array(found)

    bare = poses()
    scatter(land, mesh_object("Tuft", np.r_[BLADES, block((0.1, 0.1, 0), (0.16, 0.16, 0.04))]), 15)
    assert poses() == pytest.approx(bare, abs=1e-5)
    assert len(api.find_route((0, 0, 0), (4, 0, 0), land).data.splines[0].bezier_points) == 2


def test_scatter_that_blocks_is_named(library):
    land = terrain()
    scatter(land, mesh_object("Rock", block((-0.05, -0.6, 0), (0.05, 0.6, 1.5))), 3)
    with pytest.raises(api.StridepathError, match="an instance of 'Rock' in 'Terrain'"):
        api.follow_curve(library, api.create_curve([(0, 0), (4, 0)]), ground=land)
