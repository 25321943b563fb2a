"""Stridepath for scripts. The sidebar and the command line go through the same calls. See docs/api.md."""

# ruff: noqa: F401
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError
from ..core.library.inspection import Inspection, Transition
from ..core.library.naturalness import Naturalness
from ..core.planners.script.beats import Beat, BeatKind
from ..core.pose.report import Report
from ..core.request.acting import Carry, HandPose, Layer, Look, Reach
from ..core.request.doors import CloseDoor, OpenDoor
from ..core.request.jumps import Jump
from ..core.request.poses import Pose
from ..core.request.prompts import Prompt
from ..core.request.seats import Sit
from ..core.request.shorthand import Cue
from ..core.request.spans import Face, Style
from ..core.work import Progress
from ..scene.crowd.background import Background
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.sets.curves import create_curve
from .agents import Agent, simulate
from .background import to_background
from .cleaning import clean_up_clip
from .company import follow_leader, meet, together
from .crowds import Areas, crowd
from .drive import Driver, driver
from .files import export, preview
from .free import join_clips, wander
from .importing import add_mannequin, import_clips, library_from_actions, load_sample, reload_clip
from .inbetweens import inbetween
from .inspect import inspect, naturalness, preview_transition
from .job import run
from .library import Library, Trained, libraries
from .rigs import bone_map, load_bone_map, save_bone_map, set_arm_space, set_bone_map
from .routes import follow_routes, redo_walker, route_curve
from .script_text import read_script, stored_beats, write_script
from .scripts import play_script
from .takes import cues_of, follow_curve, store_cues, take_of
from .video import control_video
from .wayfinding import find_route
from .words import from_words

__all__ = [name for name, value in dict(globals()).items() if callable(value)]  # all but the submodules
