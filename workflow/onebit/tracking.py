"""What a result depends on besides its parameters: its stage's code and its data files."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[1]


@cache
def _source(module: str) -> Path | None:
    base = _ROOT.joinpath(*module.split("."))
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


def _imported_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield str(node.module)
        yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, but much faster for not entering expressions."""
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


@cache
def _text(module: str) -> bytes:
    path = _source(module)
    return path.read_bytes() if path else b""


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's syntax tree less its docstrings, and the package's modules that it loads."""
    tree = ast.parse(_text(module), module)
    names = {module.rpartition(".")[0]}
    for node in _statements(tree):
        names.update(_imported_names(node))
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node, clean=False) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    own = (name for name in names if name.partition(".")[0] == "onebit" and _source(name))
    return ast.dump(tree), frozenset(own)


@cache
def tracked_modules(module: str) -> tuple[str, ...]:
    """The module and all that it can import from the package, inside functions too."""
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting.extend(_read(name)[1])
    return tuple(sorted(found))


@cache
def code_digest(module: str) -> str:
    """Changes with the meaning of the tracked code, not with comments, docstrings or layout."""
    trees = [(name, _read(name)[0]) for name in tracked_modules(module)]
    return hashlib.sha256(repr(trees).encode()).hexdigest()[:16]


def text_digest(modules: Iterable[str]) -> str:
    """Changes with any edit, but is quick, and the same in every version of Python."""
    return hashlib.sha256(b"".join(map(_text, modules))).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
