"""Running the user's Python files. Only the command line names them; a data file never can."""

import hashlib
import linecache
import sys
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from lastiterate.errors import InputError, UserCodeError, unknown


class UserFile:
    """A Python file that is run once, as `python FILE` would run it but not as `__main__`.

    Its pickle holds its source, and that of the modules that it imports from its own folder. So it
    can be sent to a worker on another machine.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.label = path.resolve(), str(path)

    def __str__(self) -> str:
        return self.label

    @cached_property
    def module(self) -> ModuleType:
        if not self.path.is_file():
            raise InputError(f"{self}: no such file")
        name = "lastiterate_user_" + hashlib.sha256(bytes(self.path)).hexdigest()[:12]
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(self.path)
        sys.path.insert(0, folder := str(self.path.parent))
        try:
            text = decode_source(self.path.read_bytes())
            # Hypotheses are quoted from the source later, perhaps on a machine without the file.
            linecache.cache[self.label] = len(text), None, text.splitlines(True), self.label
            exec(compile(text, self.label, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            if isinstance(error, InputError):
                raise InputError(f"{self}: {error}") from error
            raise UserCodeError.wrapping(error, self.label, "loading") from error
        finally:
            # From now on the folder must not hide the libraries that the package imports late.
            sys.path[:] = [*(entry for entry in sys.path if entry != folder), folder]
        return module

    def get(self, name: str) -> Any:
        if name not in (names := vars(self.module)):
            raise unknown(f"name in {self}:", name, (n for n in names if not n.startswith("_")))
        return names[name]

    def sources(self) -> dict[str, bytes]:
        """The source of this file and of the neighbours that it imports, by path from its
        folder."""
        paths = {Path(str(self.module.__file__))} | {path for _, path in self._neighbours()}
        return {
            str(path.relative_to(self.path.parent)): path.read_bytes() for path in sorted(paths)
        }

    def _neighbours(self) -> list[tuple[str, Path]]:
        found = []
        for name, module in list(sys.modules.items()):
            place = self.path.parent.joinpath(*name.split("."))
            for path in (place.with_name(place.name + ".py"), place / "__init__.py"):
                if getattr(module, "__dict__", {}).get("__file__") == str(path):
                    found.append((name, path))
        return found

    def __getstate__(self) -> tuple[str, str, dict[str, bytes]]:
        return self.label, self.path.name, self.sources()

    def __setstate__(self, state: tuple[str, str, dict[str, bytes]]) -> None:
        self.label, name, sources = state
        self._copy = TemporaryDirectory(prefix="lastiterate-")
        folder = Path(self._copy.name).resolve()
        for relative, content in sources.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(content)
            # A long-lived worker may hold an earlier campaign's module of the same name.
            sys.modules.pop(
                ".".join(Path(relative).with_suffix("").parts).removesuffix(".__init__"), None
            )
        self.path = folder / name


def split_reference(reference: str) -> tuple[UserFile, str]:
    """Split FILE.py:NAME into the file and the name."""
    if reference.lower().endswith(".py"):
        raise InputError(f"{reference}: say which object in the file to use, as {reference}:NAME")
    file, _, name = reference.rpartition(":")
    if not file.lower().endswith(".py") or not name:
        raise InputError(f"{reference!r} is not of the form FILE.py:NAME")
    return UserFile(Path(file)), name


def load_object(reference: str) -> Any:
    """The object that FILE.py:NAME names."""
    file, name = split_reference(reference)
    return file.get(name)
