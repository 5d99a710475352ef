"""The files that `lastiterate init` writes."""

from importlib.resources import files
from pathlib import Path

from lastiterate.errors import InputError

STARTERS = {
    "problem.toml": "lastiterate error problem.toml",
    "oracle.py": "lastiterate fuzz oracle.py:noise --sigma 2",
    "lemma.py": "lastiterate audit lemma.py --prove",
}
"""Each file, and the command to try on it."""


def write_starters(folder: Path) -> dict[str, bool]:
    """For each file, whether it was written: one that exists is left alone."""
    written = dict.fromkeys(STARTERS, False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in STARTERS:
            if not (path := folder / name).exists() and not path.is_symlink():
                with path.open("xb") as file:
                    file.write(files("lastiterate").joinpath("starters", name).read_bytes())
                written[name] = True
    except OSError as error:
        raise InputError(f"{error.filename}: cannot write: {error.strerror}") from error
    return written
