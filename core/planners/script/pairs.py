"""What two characters do together, as a stager needs it.

1. `plan_act` makes a PairedAct of a beat, from the partners as they are before it.
2. Unless they `can_stay`, the stager brings them to the two stands that `arrange` gives. Whoever stays on their feet
   turns to `face`. It keeps each there for the act's `seconds`, with its own stops and sits.
3. `direct` gives each one's cues, once their places and the first frame are known.
"""

from ...request.speech import Speech, invent_speech
from ..paired.act import ActPlace, PairedAct, Part, Partner
from ..paired.conversation import USUAL_TALK, plan_talk
from ..paired.duet import plan_duet
from ..paired.handover import plan_handover
from ..paired.handshake import plan_handshake
from .beats import Beat, BeatKind

__all__ = ["ActPlace", "PairedAct", "Part", "Partner", "is_paired", "plan_act"]


def is_paired(beat: Beat) -> bool:
    return bool(beat.partner)


def plan_act(beat: Beat, first: Partner, second: Partner, seed: int = 0, speech: Speech | None = None) -> PairedAct:
    """The act of a paired beat. `first` is its subject, and `speech` is what was heard in its sound strip."""
    match beat.kind:
        case BeatKind.SHAKES_HANDS:
            return plan_handshake(first, second, beat.hand or "R", beat.seconds)
        case BeatKind.GIVES:
            return plan_handover(first, second, beat.target, beat.hand)
        case BeatKind.TALKS:
            seconds = beat.seconds or (speech.seconds if speech else USUAL_TALK)
            return plan_talk(first, second, speech.cut_to(seconds) if speech else invent_speech(seconds, seed), seed)
    return plan_duet(first, second, beat.clips)
