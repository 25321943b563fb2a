"""Says why a jump cannot be made, and what would work."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..errors import StridepathError
from ..path.jump_sites import JumpSite, SiteKind
from ..path.path import Path
from ..request.jumps import Jump
from ..request.waypoints import SAME_PLACE
from .choice import JumpApproach, Jumper
from .slots import UNBOUNDED, Bound

SIZES = 12  # of a site, that are tried for one that would work
HALVINGS = 4


def explain_refusal(
    jumper: Jumper, path: Path, cue: Jump, site: JumpSite, approach: JumpApproach, bounds: tuple[Bound, Bound]
) -> StridepathError:
    """Says what a jump lacks: a floor, room along the path, headroom, or a smaller site."""

    def is_possible(changed: JumpSite, within: tuple[Bound, Bound] = bounds) -> bool:
        return jumper.fit(changed, approach, *within) is not None

    sides = site.top[site.run < site.first], site.top[site.run > site.last]
    if site.width and not all(np.isfinite(side).any() for side in sides):
        return StridepathError(
            f"The {cue} has no floor to take off from, or none to land on. Lead {path.name} on over both sides"
        )
    if is_possible(replace(site, ceiling=site.ceiling + np.inf)):
        headroom = site.ceiling[np.abs(site.run - site.first) < site.width + 2 * site.scale].min() - site.near
        return StridepathError(f"The {cue} has too little headroom, under a ceiling {headroom:.2f} m high. Raise that")
    roomy = jumper.fit(site, approach, *UNBOUNDED)
    remedies = []
    if roomy:
        room = _describe_needed_room(lambda within: is_possible(site, within), site, bounds)
        remedies.append(f"with {room} it that is free of stops, other jumps and the ends of {path.name}")
    height = site.near - site.far if site.kind is SiteKind.DROP else site.peak - site.near
    if site.kind is not SiteKind.GAP and (share := _find_largest(lambda s: is_possible(site.scale_heights(s)), site)):
        remedies.append(f"at a height of {np.floor(100 * share * height) / 100:.2f} m")
    elif site.kind is not SiteKind.DROP and (share := _find_largest(lambda s: is_possible(site.scale_width(s)), site)):
        remedies.append(f"at a width of {np.floor(100 * share * site.width) / 100:.2f} m")
    size = {
        SiteKind.LEVEL: "",
        SiteKind.BARRIER: f", which is {height:.2f} m high and {site.width:.2f} m wide",
        SiteKind.GAP: f", which is {site.width:.2f} m wide" + f" and rises {height:.2f} m" * (height > SAME_PLACE),
    }.get(site.kind, f", which is {height:.2f} m high")
    what = f"the {site.kind.value}" + (f" at {site.title}" if site.title and site.kind is not SiteKind.GAP else "")
    problem = f"The {cue} has too little room for {what}" if roomy else f"The {cue} cannot take {what}"
    advice = f"It would work {', or '.join(remedies)}" if remedies else "Give it more even ground on both sides"
    return StridepathError(f"{problem}{size}. {advice}")


def _find_largest(is_possible: Callable[[float], bool], site: JumpSite) -> float:
    """The largest share of a site's size that is possible, or 0. A vault may take a size that is between two others."""
    shares = np.linspace(1, 0, SIZES + 1)[1:-1] ** 2 if site.width else np.zeros(0)
    fails = 1.0
    for works in shares.tolist():
        if is_possible(works):
            for _ in range(HALVINGS):
                middle = (works + fails) / 2
                works, fails = (middle, fails) if is_possible(middle) else (works, middle)
            return float(works)
        fails = works
    return 0.0


def _describe_needed_room(
    is_possible: Callable[[tuple[Bound, Bound]], bool], site: JumpSite, bounds: tuple[Bound, Bound]
) -> str:
    """The room that a jump needs, as in "1.2 m before". It is found by moving its bounds out."""
    after, before = bounds
    has = site.first - after.run, before.run - site.last
    for length in np.ceil(3 * site.scale * 1.3 ** np.arange(SIZES + HALVINGS)) / 10:
        first, last = max(has[0], length), max(has[1], length)
        if is_possible((after._replace(run=site.first - first), before._replace(run=site.last + last))):
            break
    return f"{length:.1f} m " + " and ".join(
        side for side, own in zip(("before", "after"), has, strict=True) if own < length
    )
