"""Gives a claim's own code the exact counting and arithmetic of `arithmetic/exact_python.py`.

Python offers no hook on `range` or on a float literal, so the user's functions and modules are
changed in place. Outside a claim the replacements behave like the originals.
"""

from contextlib import suppress
from types import FunctionType

from lastiterate.arithmetic.exact_python import BUILTINS, replacement_for
from lastiterate.model.fingerprint import users_code, users_functions


def count_exactly_in(*objects: object) -> None:
    """Change each function of the user's that the `objects` can reach."""
    names = {name for code in users_code(*objects) for name in code.co_names}
    for function in list(users_functions(objects)):
        if "site-packages" in function.__code__.co_filename or _is_beside_numba(function):
            continue
        function.__code__ = replacement_for(function.__code__)
        function.__defaults__ = replacement_for(function.__defaults__)
        for name, default in (function.__kwdefaults__ or {}).items():
            function.__kwdefaults__[name] = replacement_for(default)  # type: ignore[index]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is still empty.
                cell.cell_contents = replacement_for(cell.cell_contents)
        namespace = function.__globals__
        for name in names & namespace.keys():
            namespace[name] = replacement_for(namespace[name])
        for name in names & BUILTINS.keys():
            namespace.setdefault(name, BUILTINS[name])


def _is_beside_numba(function: FunctionType) -> bool:
    """Whether its module holds a function for numba, which cannot compile the replacements."""
    return any(type(item).__module__.startswith("numba.") for item in function.__globals__.values())
