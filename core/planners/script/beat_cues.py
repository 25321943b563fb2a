"""Gives a beat's subjects those of its own cues that go by frames. `ways.py` places the others."""

from collections.abc import Sequence
from dataclasses import replace

from ...arrays import X
from ...errors import StridepathError
from ...path.path import Path, make_path
from ...request.acting import Carry, Look, name_of
from ...request.cues import LAST_FRAME
from ...request.options import check_options
from ...request.spans import SpanCue
from . import attention
from .actor import Actor
from .production import BeatSlot, Production
from .ways import is_on_the_way


def open_cues(production: Production, slot: BeatSlot) -> list[tuple[Actor, SpanCue]]:
    """Gives a beat's subjects those of its cues that go by frames. Returns the ones that last as long as it does."""
    opened = []
    for cue in slot.beat.cues:
        if isinstance(cue, Carry):
            raise StridepathError("In a script, things are carried by the sentences 'picks up' and 'puts'")
        check_options(cue, f"The {cue}")
        for actor in (production.actors[name] for name in slot.beat.who) if not is_on_the_way(cue) else ():
            assert isinstance(cue, SpanCue)
            path = make_path([actor.place, actor.place + X])
            cue.check(path)
            first = slot.start + actor.count_frames(attention.TURNING_HEAD)
            aimed = _aim(production, actor, cue if cue.frames else replace(cue, frames=(first, LAST_FRAME)), path)
            actor.cues.append(aimed)
            opened += [(actor, aimed)] * (cue.frames is None)
    return opened


def _aim(production: Production, actor: Actor, cue: SpanCue, path: Path) -> SpanCue:
    if isinstance(cue, Look) and (other := production.actors.get(name_of(cue.target))):
        return replace(cue, aim=other.eyes)
    aimed = production.setting.aim(cue, path, actor.name)
    assert isinstance(aimed, SpanCue)
    return aimed


def close_cues(slot: BeatSlot, opened: Sequence[tuple[Actor, SpanCue]]) -> None:
    for actor, cue in opened:
        assert cue.frames
        closed = replace(cue, frames=(min(cue.frames[0], slot.end), slot.end))
        actor.cues = [closed if each is cue else each for each in actor.cues]
