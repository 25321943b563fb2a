"""The toy engine and the toy cue in the sidebar."""

import bpy
from bl_ext.user_default.stridepath import api


def session(hands):
    library, settings = api.load_sample(), bpy.context.scene.stridepath
    settings.curve = api.create_curve([(0, 0), (8, 0)])
    settings.engine, settings.tuning.agility = "toy", 3
    with hands.context():
        bpy.ops.stridepath.add_cue(kind="DAWDLE")
    settings.curve.stridepath_cues[0].breaths = 2
    yield from hands.press("generate")
    yield from hands.idle()
    take = api.take_of(library.armature)
    assert take.report.engine == "toy" and take.readings(5) == {"agility": 3}
    assert sum(abs(distance - 4) < 0.05 for distance in take.record["distance"]) > 3 * bpy.context.scene.render.fps

    drawn = {}

    def noting(panel):
        def draw(self, context):
            panel.draw(self, context)
            drawn[panel.__name__] = str(self.layout.introspect())

        return draw

    for name in ("STRIDEPATH_PT_cues", "STRIDEPATH_PT_advanced"):
        panel = getattr(bpy.types, name)
        body = {"bl_label": name, "bl_options": set(), "bl_parent_id": "", "draw": noting(panel)}
        bpy.utils.register_class(type(name.replace("STRIDEPATH", "NOTED"), panel.__bases__, body))
    yield from hands.until(lambda: hands.area.tag_redraw() or len(drawn) == 2)
    assert "StridepathCue.breaths" in drawn["STRIDEPATH_PT_cues"]
    assert "StridepathTuning.agility" in drawn["STRIDEPATH_PT_advanced"]
    assert "look_ahead" not in drawn["STRIDEPATH_PT_advanced"]

    driver = api.driver(library, "toy")
    for _ in range(120):
        driver.step((0, 1.2))
    x, y = driver.position
    assert y > 2.5 and abs(x) < 0.5 * y and driver.bake().report.engine_share == 1
