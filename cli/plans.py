"""The commands that make several takes from one plan."""

from ..api.scene_plan import ScenePlan
from ..core.work import Work
from . import company, requests
from .options import Options

COMMANDS = ("crowd", "routes", "together")


def plan_command(command: str, options: Options) -> Work[ScenePlan]:
    return company.plan_company(options) if command == "together" else requests.plan_walkers(command, options)
