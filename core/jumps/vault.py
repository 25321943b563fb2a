"""Motion warping of a vault or a climb, so that its hands meet a site's top and its feet the far floor."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Z, interpolate, running_length, smooth, smoothstep, to_xyz
from ..body.outline import outline_body
from ..body.retarget import Retargeter
from ..clips.frames import RATE, ROOT_SMOOTHING, Frames
from ..clips.labels import JUMP
from ..library.vaults import Press, VaultClip, locate_palms
from ..path.jump_sites import JumpSite, SiteKind
from .flight import SUBFRAMES, is_clear

# Metres, for a body of adult size.
LOWEST = 0.5  # that is worth the hands
MOST_WARP = 0.3  # up or down, at the top
MOST_FAR_WARP = 0.6  # and at the far floor
HAND_ROOM = 0.07  # from the middle of a palm to an edge
FURTHER = np.linspace(0, 0.6, 7)  # that a clip may be carried on, over a wide top
BACK = np.array([0, 0.06, 0.12])  # that it may begin short of its place
OVER = np.array([0, 0.04, 0.08])  # that it may go higher than its hands need
BRUSH = 0.02  # by which it may be inside the set, as a foot on the floor is
CREEP = 0.002  # a frame, at least, so that a distance along the path tells one frame


class WarpedVault(NamedTuple):
    """Places are runs, in metres for the character."""

    frames: Frames  # heights are over a floor that runs straight from take-off to touchdown
    root: Array
    takeoff: int
    touchdown: int
    floors: tuple[float, float]
    palms: list[tuple[Press, Array]]  # each as its run, its metres to the left, and its height
    warp: float  # metres


def warp_vault(retargeter: Retargeter, clip: VaultClip, site: JumpSite) -> WarpedVault | None:
    """The clip fitted to the site. None if it is for another kind of site, or too unlike it in size."""
    body, scale, ratio = retargeter.target, site.scale, retargeter.ratio
    if site.kind is not (SiteKind.LEDGE if clip.climbs else SiteKind.BARRIER) or site.peak - site.near < LOWEST * scale:
        return None
    motion = retargeter(clip.frames.to_motion(retargeter.source))
    palms = locate_palms(body, motion)
    higher, further_up = site.peak - site.near - clip.height * ratio, site.far - site.near - clip.rise * ratio
    if not palms or abs(higher) > MOST_WARP * scale or abs(further_up) > MOST_FAR_WARP * scale:
        return None

    # Each offset is spread by the share of the hips' travel that is done, so nothing moves while they are still.
    travelled, rows = running_length(clip.frames.hips), np.arange(len(clip.frames))
    earliest = min(clip.presses, key=lambda press: press.first)
    borne = min(max(earliest.first, (clip.takeoff + earliest.last) // 2, clip.takeoff + 1), clip.touchdown - 1)
    released = max(min(earliest.last, (borne + clip.touchdown) // 2), borne)
    onto, off = (
        smoothstep((travelled - travelled[first]) / max(travelled[last] - travelled[first], CREEP))
        for first, last in ((clip.takeoff, borne), (released, clip.touchdown))
    )
    hand = float(np.median(palms[earliest.side][earliest.first : earliest.last + 1, 0]))
    inset = HAND_ROOM * scale if clip.climbs else min(HAND_ROOM * scale, site.width / 2)
    outline = outline_body(body, motion)[..., ::2]
    for further, back, over in sorted(product(FURTHER * scale, BACK * scale, OVER * scale), key=sum):
        ahead = site.first + inset - hand - back + further * smoothstep((onto + 2 * off) / 2)
        lift = (higher + over) * onto + (further_up - higher - over) * off
        points = outline + np.c_[ahead, site.near + lift][:, None]
        if is_clear(site, interpolate(points, np.arange(0, len(rows) - 1, 1 / SUBFRAMES)), 0.0, BRUSH * scale).all():
            break
    else:
        return None

    hips = clip.frames.hips + (X * ahead[:, None] + Z * lift[:, None]) / ratio
    root = np.maximum.accumulate(smooth(hips[:, 0], ROOT_SMOOTHING * RATE, keep_slope=True))
    root = root + CREEP * retargeter.source.scale * rows
    flown = np.clip((rows - clip.takeoff) / (clip.touchdown - clip.takeoff), 0, 1)
    is_aloft = (rows >= clip.takeoff) & (rows <= clip.touchdown)
    root[is_aloft] = np.linspace(root[clip.takeoff], root[clip.touchdown], is_aloft.sum())
    hips -= to_xyz(root, flown * (site.far - site.near) / ratio)
    frames = replace(clip.frames, hips=hips, label=np.where(is_aloft, JUMP, clip.frames.label))
    placed = []
    for press in clip.presses:
        own, left, _ = np.median(palms[press.side][press.first : press.last + 1], axis=0)
        run = np.clip(ahead[press.first] + own, site.first + inset, np.inf if clip.climbs else site.last - inset)
        placed.append((press, np.array([run, left, site.peak])))
    frames, floors = frames.on(root + 0j, 0 * root), (site.near, site.far)
    return WarpedVault(
        frames, root * ratio, clip.takeoff, clip.touchdown, floors, placed, abs(higher) + further + back + over
    )
