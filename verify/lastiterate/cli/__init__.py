"""The command line.

Each command is one module with `configure(parser)` and `run(arguments)`, and only the module of the
command that was typed is imported. `running` goes from the arguments to the output, and `process`
handles signals. This file imports almost nothing, so that Ctrl-C is handled from the start.
"""

import sys
from collections.abc import Sequence

INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    With no `words`, the arguments are those of this process, whose signals and streams are set up
    too.
    """
    try:
        from lastiterate.cli.process import run_as_process
        from lastiterate.cli.running import run

        return run_as_process(run, sys.argv[1:]) if words is None else run(words)
    except KeyboardInterrupt:
        print("lastiterate: interrupted", file=sys.stderr)
        return INTERRUPTED
