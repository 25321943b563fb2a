"""What a crowd is made of, as a caller asks for it: its gaits and styles, and who stands or has company."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...core.body.clearance import Clearance
from ...core.clips.labels import IDLE
from ...core.errors import StridepathError
from ...core.library.library import MotionLibrary
from ...core.library.styles import parse_style_mix
from ...core.planners.crowd.casting import Casting, WalkerSize
from ...core.request import values
from ...core.request.mixes import parse_mix
from ...core.request.options import is_number
from ...core.timeline.mixing import measure_styled_speed
from ...scene.settings import GROUP_SHARE, STANDING_SHARE, CrowdSettings, Shares
from .character import Character


class Mixture:
    """A crowd's shares of each gait and each style, by name. Raises for a mix that has no usable shares."""

    def __init__(self, crowd: CrowdSettings) -> None:
        labels = (parse_mix(crowd.labels) or None) if isinstance(crowd.labels, str) else crowd.labels
        self.gaits = _read_shares(labels, "gaits", "{'walk': 4, 'run': 1}")  # None is the usual one
        self.styles = _read_style_shares(crowd.styles)  # None is plain
        self.crowd = crowd

    def gaits_in(self, library: MotionLibrary) -> list[int]:
        """The library's index of each gait. Raises if it lacks one."""
        gaits = [library.find_gait(label) for label in self.gaits]
        if IDLE in gaits:
            raise StridepathError(
                "A crowd's walkers must travel, so 'idle' cannot be one of its gaits. Give a share `standing`"
            )
        return gaits

    def casting(
        self, characters: Sequence[Character], clearances: Sequence[Clearance], ways: int, seed: int
    ) -> Casting:
        """The casting of these characters, each with its clearance. Raises if the library lacks a style."""
        library, crowd = characters[0].library, self.crowd
        standing = STANDING_SHARE * bool(crowd.hold) if crowd.standing is None else crowd.standing
        gaits = self.gaits_in(library)
        if standing and not len(library.stands):
            raise StridepathError("The library has no way to stand still. Add an idle clip, or make `standing` zero")
        styles = [({name: 1.0} if name else None, share) for name, share in self.styles.items()]
        mixes = [parse_style_mix(library, style or {}) for style, _ in styles]
        return Casting(
            ways,
            [
                WalkerSize(each.size, clearance.girth, each.retargeter.ratio)
                for each, clearance in zip(characters, clearances, strict=True)
            ],
            [(library.labels[gait], share) for gait, share in zip(gaits, self.gaits.values(), strict=True)],
            styles,
            np.array([[measure_styled_speed(library, gait, mix) for mix in mixes] for gait in gaits]),
            seed,
            crowd.speed_spread,
            0 if crowd.full else crowd.over,
            standing,
            GROUP_SHARE * bool(crowd.hold) if crowd.groups is None else crowd.groups,
        )


def _read_shares(mix: Shares, of: str, example: str) -> dict[str | None, float]:
    names = list(mix) if isinstance(mix, Mapping) else values.as_list(mix) or [None]
    shares = list(mix.values()) if isinstance(mix, Mapping) else [1] * len(names)
    if not all(is_number(share) and share >= 0 for share in shares) or not sum(shares) > 0:
        raise StridepathError(f"The mix of {of} needs shares of zero or more, as in {example}, not {mix!r}")
    if not all(name is None or isinstance(name, str) for name in names):
        raise StridepathError(f"The mix of {of} needs a name for each label, as in {example}, not {mix!r}")
    return {name or None: share for name, share in zip(names, shares, strict=True)}


def _read_style_shares(styles: Shares) -> dict[str | None, float]:
    """The share of each style. Where they add up to less than one, the rest are plain."""
    mix = parse_mix(styles) if isinstance(styles, str) else styles
    if isinstance(mix, Mapping) and all(is_number(share) and share == 0 for share in mix.values()):
        return {None: 1}
    shares = _read_shares(mix, "styles", "{'plain': 3, 'old': 1}")
    return shares | {None: shares.get(None, 0) + max(1 - sum(shares.values()), 0)}
