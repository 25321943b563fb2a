"""`blender --command stridepath ...`. See docs/command-line.md."""

import sys
import time
from collections.abc import Sequence

from ..core.errors import StridepathError
from ..core.work import Progress, run
from . import arguments, batch, single, training


def main(words: Sequence[str]) -> int:
    printed = 0.0

    def print_progress(progress: Progress) -> None:
        """Prints a line on standard error, when a second has passed since the last."""
        nonlocal printed
        if time.monotonic() - printed > 1:
            printed = time.monotonic()
            print(f"{progress.stage}: {progress.share:.0%}", file=sys.stderr, flush=True)

    try:
        options = arguments.parse(words)
        command, is_quiet = options.pop("command"), options.pop("quiet", False)
        if command in ("batch", "gather"):
            work = batch.run(**options) if command == "batch" else batch.gather(**options)
        else:
            work = training.run(options) if command == "train" else single.run(command, options)
        print(run(work, None if is_quiet else print_progress), flush=True)
    except StridepathError as error:
        print("stridepath: " + " ".join(str(error).split()), file=sys.stderr, flush=True)
        return 1
    except SystemExit as leaving:  # --help
        return int(leaving.code or 0)
    return 0
