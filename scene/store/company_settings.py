"""The sidebar's settings for a company."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from ...core.planners.company.formation import ABREAST, BEHIND, FACE_TO_FACE
from ...core.planners.company.meeting import Meeting
from ...core.request.cues import LAST_FRAME, MAX_SECONDS
from .lengths import in_metres

FORMATIONS = (
    ("abreast", "Abreast", "Side by side along the curve, and in single file where it is narrow"),
    ("file", "Single File", "One behind another along the curve"),
    ("meet", "Meet", "From the two ends of the curve, to stop face to face"),
    ("follow", "Follow", "In the footsteps of a character or an object that is animated already"),
)


def _gap(default: float) -> object:
    description = "From one's hips to the next's. Bodies that need more room get it"
    return FloatProperty(name="Gap", description=description, default=default, min=0.001, max=1000, unit="LENGTH")


@in_metres
class StridepathCompany(bpy.types.PropertyGroup):
    formation: EnumProperty(name="Formation", description="How they keep company", items=FORMATIONS)
    gap: _gap(ABREAST)
    meeting_gap: _gap(FACE_TO_FACE)
    following_gap: _gap(BEHIND)
    glances: BoolProperty(name="Glances", description="Look at each other now and then", default=True)
    at: FloatProperty(
        name="Meet At", description="Distance along the curve. Zero is where their speeds put it", min=0, unit="LENGTH"
    )
    frame: IntProperty(
        name="On Frame", description="When both arrive. Zero is as soon as suits both", min=-LAST_FRAME, max=LAST_FRAME
    )
    wait: FloatProperty(
        name="Stay", description="Seconds to stand face to face", default=Meeting.wait, min=0, max=MAX_SECONDS
    )
    leader: PointerProperty(name="Leader", description="The animated character or object", type=bpy.types.Object)
    own_clips: BoolProperty(
        name="Own Clips", description="A character that has a library of its own, such as a dog, moves with that"
    )


def options_for(company: StridepathCompany, formation: str) -> dict[str, object]:
    """As the API names them."""
    if formation == "meet":
        return {
            "gap": company.meeting_gap,
            "at": company.at or None,
            "frame": company.frame or None,
            "wait": company.wait,
        }
    if formation == "follow":
        return {"gap": company.following_gap}
    return {"gap": company.gap, "glances": company.glances}
