"""The object that plays a background crowd: its timetable as a mesh, and the nodes that put a still on each walker."""

from typing import Any, TypeAlias

import bpy

from ...core.planners.crowd.timetable import NOBODY, Timetable
from ..units import metres_per_unit

Input: TypeAlias = bpy.types.NodeSocket | bpy.types.ID | float
NODE_SPACING = (220, -240)
NODES_PER_COLUMN = 3


def create_crowd_object(
    name: str, table: Timetable, stills: bpy.types.Collection, made: list[bpy.types.ID]
) -> bpy.types.Object:
    """The instancing object, in no scene yet. `stills` has a collection for each, whose names sort in order."""
    made.append(mesh := bpy.data.meshes.new(name))
    mesh.vertices.add(table.stills.size)
    places, steps = table.places.ravel() / metres_per_unit(), table.steps.ravel() / metres_per_unit()
    mesh.attributes["position"].data.foreach_set("vector", places)
    mesh.attributes.new("step", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", steps)
    mesh.attributes.new("heading", "FLOAT", "POINT").data.foreach_set("value", table.headings.ravel())
    mesh.attributes.new("still", "INT", "POINT").data.foreach_set("value", table.stills.ravel())
    made.append(tree := bpy.data.node_groups.new(name, "GeometryNodeTree"))
    _fill(_Nodes(tree), table, stills)
    made.append(obj := bpy.data.objects.new(name, mesh))
    obj.modifiers.new("Background", "NODES").node_group = tree
    return obj


class _Nodes:
    def __init__(self, tree: bpy.types.GeometryNodeTree) -> None:
        self.tree = tree
        tree.is_modifier = True
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def add(self, kind: str, inputs: dict[Any, Input] | None = None, **settings: object) -> bpy.types.NodeOutputs:
        column, row = divmod(len(self.tree.nodes), NODES_PER_COLUMN)
        node = self.tree.nodes.new(kind)
        node.location = column * NODE_SPACING[0], row * NODE_SPACING[1]
        for name, value in settings.items():
            setattr(node, name, value)
        for key, given in (inputs or {}).items():
            if isinstance(given, bpy.types.NodeSocket):
                self.tree.links.new(given, node.inputs[key])
            else:
                node.inputs[key].default_value = given
        return node.outputs

    def math(self, operation: str, *values: Input, label: str = "") -> bpy.types.NodeSocket:
        return self.add("ShaderNodeMath", dict(enumerate(values)), operation=operation, label=label)[0]


def _fill(nodes: _Nodes, table: Timetable, stills: bpy.types.Collection) -> None:
    """Builds the nodes. A still is held for half a frame each way, so it never changes while a shutter is open."""
    frames, slots = table.stills.shape
    mesh = nodes.add("NodeGroupInput")[0]
    time = nodes.math("SUBTRACT", nodes.add("GeometryNodeInputSceneTime")["Frame"], table.first, label="First Frame")
    row = nodes.math("ROUND", time)
    is_on = nodes.math("COMPARE", row, (frames - 1) / 2, frames / 2)
    slot = nodes.add("GeometryNodeInputIndex")[0]
    cell = nodes.math("MULTIPLY_ADD", row, slots, slot)

    def column(name: str, kind: str) -> bpy.types.NodeSocket:
        values = nodes.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)["Attribute"]
        return nodes.add("GeometryNodeSampleIndex", {"Geometry": mesh, "Value": values, "Index": cell}, data_type=kind)[
            0
        ]

    between = {
        0: column("step", "FLOAT_VECTOR"),
        1: nodes.math("SUBTRACT", time, row),
        2: column("position", "FLOAT_VECTOR"),
    }
    place = nodes.add("ShaderNodeVectorMath", between, operation="MULTIPLY_ADD")[0]
    points = nodes.add("GeometryNodePoints", {"Count": nodes.math("MULTIPLY", is_on, slots), "Position": place})[0]
    points = nodes.add("GeometryNodeSetID", {"Geometry": points, "ID": slot})[0]
    still = column("still", "INT")
    book = nodes.add("GeometryNodeCollectionInfo", {"Collection": stills, "Separate Children": True})[0]
    placing = {
        "Points": points,
        "Selection": nodes.math("GREATER_THAN", still, NOBODY),
        "Instance": book,
        "Pick Instance": True,
        "Instance Index": still,
        "Rotation": nodes.add("ShaderNodeCombineXYZ", {"Z": column("heading", "FLOAT")})[0],
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", placing)[0]})
