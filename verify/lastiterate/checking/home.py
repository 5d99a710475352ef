"""Where a claim was made, so that a snippet or a command can find it again."""

import inspect
import sys
from typing import Any, NamedTuple


class Home(NamedTuple):
    """The module whose top-level code made a claim. `file` is None for one of the package's own."""

    module: str
    file: str | None

    def names(self) -> dict[str, Any]:
        """The module's global variables."""
        return dict(getattr(sys.modules.get(self.module), "__dict__", {}))


def current_home() -> Home:
    """The module whose top-level code is running. A claim's function cannot say where the claim was
    made, since a variant may borrow it from a helper or from the catalogue."""
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__"))
    return Home(module, None if module.startswith("lastiterate.") else frame.f_code.co_filename)
