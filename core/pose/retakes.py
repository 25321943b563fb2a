"""Makes a take again while the check finds fault with it, and refuses one that stays grossly wrong."""

from collections.abc import Callable

from ..errors import StridepathError
from ..work import Work
from .result import Result

TRIES_FOR_BLEMISH = 2
TRIES_FOR_GROSS = 3
SEED_STEP = 7919  # between the seeds of tries, so that none is the seed of the artist's next take


class UnsoundTake(StridepathError):
    """The check found a gross fault in every try."""


def best_take(make: Callable[[int], Work[Result]], seed: int) -> Work[Result]:
    """The least faulty of a few takes that `make` gives for seeds that follow from this one."""
    best = yield from make(seed)
    for tried in range(1, TRIES_FOR_GROSS):
        gross, blemishes = _count_faults(best)
        if not (gross or (blemishes and tried < TRIES_FOR_BLEMISH)):
            break
        try:
            other = yield from make(seed + tried * SEED_STEP)
        except StridepathError:  # the request has been met once, so any refusal is of this seed's steps alone
            continue
        best = min(best, other, key=_count_faults)
    return refuse_gross(best)


def refuse_gross(result: Result) -> Result:
    """The result itself, unless the check found it grossly wrong."""
    for fault in result.report.faults:
        if fault.gross:
            raise UnsoundTake(
                f"No sound take was found: on frame {fault.frame}, {fault.cause}. "
                "Change the curve, the cues or the set near there, or try another seed"
            )
    return result


def _count_faults(result: Result) -> tuple[int, int]:
    gross = sum(fault.gross for fault in result.report.faults)
    return gross, len(result.report.faults) - gross
