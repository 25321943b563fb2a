"""`blender --command stridepath ...`. See docs/command-line.md."""

import sys
import time
from collections.abc import Sequence

from ..core.errors import StridepathError
from ..core.work import Progress, run
from . import arguments, batch, single


class _Printer:
    """A line of progress on standard error when a second has passed since the last."""

    def __init__(self) -> None:
        self.printed = 0.0

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self.printed > 1:
            self.printed = time.monotonic()
            print(f"{progress.stage}: {progress.share:.0%}", file=sys.stderr, flush=True)


def main(words: Sequence[str]) -> int:
    try:
        options = vars(arguments.parser().parse_args(words))
        command, quiet = options.pop("command"), options.pop("quiet", False)
        work = (
            batch.run_batch(**options)
            if command == "batch"
            else batch.gather(**options)
            if command == "gather"
            else single.run(command, options)
        )
        print(run(work, None if quiet else _Printer()), flush=True)
    except StridepathError as error:
        print("stridepath: " + " ".join(str(error).split()), file=sys.stderr, flush=True)
        return 1
    except SystemExit as leaving:  # --help
        return int(leaving.code or 0)
    return 0
