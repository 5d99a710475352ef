"""The commands that stand beside a witness on a page."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from lastiterate.checking.witnesses.witness import Witness
from lastiterate.formats.witness_file import FOLDER, path_for


def replay_commands(
    witness: Witness, folder: Path | None, yours: Sequence[str], search: Sequence[str]
) -> str:
    """The shell commands that replay a witness. `yours` names the user's claims or oracle.

    If the witness is not in `folder` yet, the command `search` comes first, to write it.
    """
    path = path_for(witness, folder or FOLDER)
    commands = [] if path.is_file() else [[*search, "--witnesses", path.parent.as_posix()]]
    commands.append(["lastiterate", "replay", path.as_posix(), *yours])
    return "\n".join(map(shlex.join, commands))
