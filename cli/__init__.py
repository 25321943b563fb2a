"""`blender --command stridepath ...`. See docs/command-line.md."""

import sys
import time
from collections.abc import Sequence

from ..core.errors import StridepathError
from ..core.work import Progress, Work, run
from . import arguments, batch, single, training
from .options import Options


class _Printer:
    """A line of progress on standard error when a second has passed since the last."""

    def __init__(self) -> None:
        self.printed = 0.0

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self.printed > 1:
            self.printed = time.monotonic()
            print(f"{progress.stage}: {progress.share:.0%}", file=sys.stderr, flush=True)


def _work(command: str, options: Options) -> Work[str]:
    if command == "batch":
        return batch.run(**options)
    if command == "gather":
        return batch.gather(**options)
    if command == "train":
        return training.run(options)
    return single.run(command, options)


def main(words: Sequence[str]) -> int:
    try:
        options = arguments.parse(words)
        command = options.pop("command")
        printer = None if options.pop("quiet", False) else _Printer()
        print(run(_work(command, options), printer), flush=True)
    except StridepathError as error:
        print("stridepath: " + " ".join(str(error).split()), file=sys.stderr, flush=True)
        return 1
    except SystemExit as leaving:  # --help
        return int(leaving.code or 0)
    return 0
