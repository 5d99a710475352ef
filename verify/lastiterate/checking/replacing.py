"""A copy of a claim's function in which some expressions are replaced by others.

A planted error is a misprint: the statement with one term dropped, or one number changed. If the
claim needed a constant for each misprint, its formula would no longer look like its source. So a
variant may say `replace={"2 * x": "x"}` instead. The expression is found in the syntax tree of the
claim's function, or of a helper that the function calls by name, and that function is compiled
again. The helpers that lead to it are copied too, so that they call the changed one. The original
functions and their modules are never modified.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import dis
import linecache
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import Any, TypeAlias

import lastiterate
from lastiterate.errors import InputError
from lastiterate.model.fingerprint import users_functions

Replacements: TypeAlias = tuple[tuple[str, str], ...]
"""Pairs of an expression and its replacement, as Python source. They are applied in order."""
Definition: TypeAlias = ast.FunctionDef | ast.Lambda


@dataclass(frozen=True, eq=False)
class Rewrite:
    """The replacements of the claim `id`, and the function that they give, compiled on first use.

    `author` is the name of the user's module that asked for them, or None in the catalogue.
    `retired` holds the values given to constants that the claim had only in an earlier release.
    """

    id: str
    original: Any
    replacements: Replacements
    author: str | None
    retired: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def function(self) -> FunctionType:
        try:
            sources = _sources_reached_from(self.original)
            for old, new in self.replacements:
                _replace(sources, old, new)
            return _compile(sources, self.author)[self.original]
        except InputError as error:
            raise InputError(f"{self.id}: replace: {error}") from None


def replacements_in(replace: object) -> Replacements:
    """The argument `replace`, after checking that it maps text to text."""
    if isinstance(replace, Mapping) and all(type(x) is str for x in (*replace, *replace.values())):
        return tuple(replace.items())
    raise InputError(f'replace: {replace!r} must map text to text, as {{"2 * x": "x"}} does')


@dataclass
class _Source:
    """A function, a private copy of its syntax tree, and the values of the names that it reads."""

    function: FunctionType
    tree: Definition
    visible: dict[str, Any]
    is_changed: bool = False

    def expressions(self) -> Iterator[ast.expr]:
        """Every expression in the function's body."""
        body = self.tree.body if isinstance(self.tree.body, list) else [self.tree.body]
        return (node for part in body for node in ast.walk(part) if isinstance(node, ast.expr))

    def calls(self, functions: Mapping[FunctionType, Any]) -> dict[str, FunctionType]:
        """The names under which this function sees any of `functions`."""
        named = self.visible.items()
        return {name: f for name, f in named if isinstance(f, FunctionType) and f in functions}


def _sources_reached_from(claim: Any) -> list[_Source]:
    """The claim's function, and then every helper with a source that it reaches by name."""
    if not isinstance(claim, FunctionType) or _tree_of(claim) is None:
        raise InputError("the claim's source cannot be read; put it in a file, or use a constant")
    sources, reached = [], [claim]
    for function in reached:  # The list grows as helpers are found.
        if (tree := _tree_of(function)) is not None:
            sources.append(source := _Source(function, tree, _visible_to(function)))
            helpers = dict.fromkeys(filter(_is_helper, source.visible.values()))
            reached += [helper for helper in helpers if helper not in reached]
    return sources


def _is_helper(value: object) -> bool:
    """Whether `value` is a function of the user's or of the catalogue, and not of a library."""
    if not isinstance(value, FunctionType):
        return False
    if str(value.__module__).startswith("lastiterate.catalogue."):
        return True
    is_users = next(users_functions(value), None) is value
    return is_users and "site-packages" not in value.__code__.co_filename


def _tree_of(function: FunctionType) -> Definition | None:
    """A new syntax tree of the function, or None if its source does not single it out."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions_in(text).get((code.co_name, code.co_firstlineno), [])
    return deepcopy(found[0]) if len(found) == 1 else None


@lru_cache(maxsize=64)
def _definitions_in(text: str) -> dict[tuple[str, int], list[Definition]]:
    """The functions in a module's source, by name and by first line, which may be a decorator's."""
    definitions = defaultdict(list)
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                first = [*getattr(node, "decorator_list", ()), node][0]
                definitions[getattr(node, "name", "<lambda>"), first.lineno].append(node)
    return definitions


def _visible_to(function: FunctionType) -> dict[str, Any]:
    """The global and enclosing variables that the function reads."""
    visible = {}
    for name in _globals_read_by(function.__code__):
        if name in function.__globals__:
            visible[name] = function.__globals__[name]
        elif not hasattr(builtins, name):
            raise InputError(
                f"{function.__name__} uses {name!r}, which is not defined yet; make the variant "
                "below the claim's helpers"
            )
    for name, cell in _cells_of(function).items():
        with suppress(ValueError):  # The cell is still empty.
            visible[name] = cell.cell_contents
    return visible


def _globals_read_by(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        yield from _globals_read_by(inner) if isinstance(inner, CodeType) else ()


def _cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _replace(sources: list[_Source], old: str, new: str) -> None:
    """Put `new` in the one place where `old` stands."""
    wanted, replacement = _parse(old), _parse(new)
    if (shape := ast.dump(wanted)) == ast.dump(replacement):
        raise InputError(f"{old!r} is replaced by itself")
    matches = [
        (source, node)
        for source in sources
        for node in source.expressions()
        if type(node) is type(wanted) and ast.dump(node) == shape
    ]
    if not matches:
        searched = ", ".join(source.function.__name__ for source in sources)
        raise InputError(
            f"{old!r} is not an expression in {searched}. Quote a whole one: Python reads "
            "a + b + c as (a + b) + c, which holds no b + c. Only helpers that are called by their "
            "bare names are searched"
        )
    if len(matches) > 1:
        places = "; ".join(
            f"{Path(source.function.__code__.co_filename).name}, line {node.lineno}"
            for source, node in matches
        )
        raise InputError(f"{old!r} occurs {len(matches)} times ({places}); quote more around it")
    ((source, found),) = matches
    for node in ast.walk(replacement):
        ast.copy_location(node, found)  # So an error in the new text names the claim's own line.
    _Substitution(found, replacement).visit(source.tree)
    source.is_changed = True


def _parse(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        raise InputError(f"{text!r} is not a Python expression") from None


@dataclass
class _Substitution(ast.NodeTransformer):
    old: ast.AST
    new: ast.AST

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def _compile(sources: list[_Source], author: str | None) -> dict[FunctionType, FunctionType]:
    """A copy of each function that was changed, or that leads to a changed one."""
    cells = {source.function: CellType() for source in sources if source.is_changed}
    while callers := [s for s in sources if s.function not in cells and s.calls(cells)]:
        cells |= {caller.function: CellType() for caller in callers}
    for source in sources:
        if source.function in cells:
            helpers = {name: cells[helper] for name, helper in source.calls(cells).items()}
            cells[source.function].cell_contents = _copy_of(source, helpers, author)
    return {function: cell.cell_contents for function, cell in cells.items()}


def _copy_of(source: _Source, helpers: dict[str, CellType], author: str | None) -> FunctionType:
    """The function compiled from its tree. The copies of its helpers reach it through a closure,
    which hides the originals without touching the module."""
    original = source.function
    namespace, module = original.__globals__, original.__module__
    cells = _cells_of(original) | helpers
    for name in _globals_read_by(_code_of(source, cells)):
        if name not in namespace and not hasattr(builtins, name):
            if name not in dir(lastiterate):
                raise InputError(f"{original.__name__} cannot see the name {name!r}")
            cells[name] = CellType(getattr(lastiterate, name))
    if author is not None and str(module).startswith("lastiterate."):
        # The catalogue's function now holds a user's code, and must be checked as a user's is.
        namespace, module = dict(namespace), author
    code = _code_of(source, cells)
    closure = tuple(cells[name] for name in code.co_freevars)
    copy = FunctionType(code, namespace, original.__name__, original.__defaults__, closure)
    copy.__kwdefaults__, copy.__module__ = original.__kwdefaults__, module
    vars(copy).update(vars(original))
    return copy


def _code_of(source: _Source, enclosing: Mapping[str, CellType]) -> CodeType:
    """The code of the tree, compiled inside a function whose variables are `enclosing`."""
    original, tree = source.function.__code__, source.tree
    module: Any = ast.parse(f"def replaced({', '.join(enclosing)}): pass")
    if isinstance(tree, ast.FunctionDef):
        tree.name = "<copy>"  # Under its own name it would hide the global of that name.
    module.body[0].body = [ast.Expr(tree) if isinstance(tree, ast.Lambda) else tree]
    flags = original.co_flags & __future__.annotations.compiler_flag
    ast.fix_missing_locations(module)
    try:
        compiled = compile(module, original.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"{original.co_name} no longer compiles: {error.msg}") from None
    return _last_function_in(_last_function_in(compiled)).replace(co_name=original.co_name)


def _last_function_in(code: CodeType) -> CodeType:
    """A function's code comes after that of any lambda in its decorators or its defaults."""
    return [inner for inner in code.co_consts if isinstance(inner, CodeType)][-1]
