"""Users' Python files. They are named on the command line, and never by a data file."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from lastiterate.errors import InputError, UserCodeError, unknown

PREFIX = "lastiterate_user_"


def load_module(path: Path) -> ModuleType:
    """Run the file as `python FILE` would, but not as `__main__`."""
    resolved = path.resolve()
    name = PREFIX + hashlib.sha256(bytes(resolved)).hexdigest()[:12]
    if not resolved.is_file():
        raise InputError(f"{path}: no such file")
    specification = importlib.util.spec_from_file_location(name, resolved)
    if specification is None:
        raise InputError(f"{path}: not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    if str(resolved.parent) not in sys.path:
        sys.path.append(str(resolved.parent))
    try:
        # Compiling here leaves no __pycache__ beside the user's file.
        exec(compile(resolved.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, str(path), "loading") from error
    return module


def load_object(reference: str) -> Any:
    """The object that FILE.py:NAME names."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name:
        raise InputError(f"{reference!r} is not of the form FILE.py:NAME")
    names = vars(load_module(Path(file)))
    if name not in names:
        raise unknown(f"name in {file}:", name, (n for n in names if not n.startswith("_")))
    return names[name]
