"""The code that a job runs, and a digest of its meaning."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from onebit.common.locations import PACKAGE
from onebit.common.memo import remembered

_STAGES = PACKAGE / "stages"
_THIS_CODE = Path(__file__).read_bytes()


class Part(NamedTuple):
    """A whole module or, of a stage's module, one `name` and all that this uses there.

    A stage's planning is thus no part of its jobs' keys. It shows only in the settings it gives.
    """

    path: Path
    name: str = ""


@cache
def code_files(names: frozenset[str]) -> frozenset[Path]:
    """The package's files behind these dotted names, and all that they can import."""
    return frozenset(part.path for part in _reached(names))


@cache
def code_digest(names: frozenset[str]) -> str:
    """Changes with the meaning of that code, but not with its comments, docstrings or layout."""
    meanings = sorted((part.path.name, _read(part)[0]) for part in _reached(names))
    return _sha(repr(meanings).encode())


def text_digests() -> dict[str, str]:
    """Of every source file of the package, as it was when the keys were made."""
    return {str(path): _sha(_text(path)) for path in PACKAGE.rglob("*.py")}


def _reached(names: Iterable[str]) -> set[Part]:
    found = set()
    waiting = [part for name in names for part in _parts_named(name)]
    while waiting:
        part = waiting.pop()
        if part not in found:
            found.add(part)
            _, *imported = _read(part)
            waiting += [each for name in imported for each in _parts_named(name)]
    return found


@cache
def _parts_named(name: str) -> list[Part]:
    """`name` is a module, or something in one.

    A package's `__init__` only gathers names, so it counts only where one is taken from it.
    """
    if whole := _source(name):
        return [Part(whole)]
    module, _, member = name.rpartition(".")
    path = _source(module)
    if path is None:
        return []
    return [Part(path, member if path.parent == _STAGES else "")]


def _source(module: str) -> Path | None:
    """The package's own `__init__` is left out, so that its version is no part of any key."""
    top, *inner = module.split(".")
    if top != "onebit" or not inner:
        return None
    base = PACKAGE.joinpath(*inner)
    for path in (base / "__init__.py", base.with_suffix(".py")):
        if path.is_file():
            return path
    return None


@cache
def _text(path: Path) -> bytes:
    """Read once, so that the keys and the check by the workers are of the same text."""
    return path.read_bytes()


@cache
def _read(part: Part) -> list[str]:
    """A digest of its syntax tree, and then the dotted names that it imports."""
    text = _text(part.path)
    memo = user_cache_path("onebit") / "code" / _sha(repr(part).encode())
    return remembered(memo, _sha(_THIS_CODE + text), lambda: _meaning(text, part))


def _meaning(text: bytes, part: Part) -> list[str]:
    tree = ast.parse(text, part.path)
    if part.name:
        tree.body = _statements_behind(part.name, tree.body)
    return [_sha(ascii(_outline(tree)).encode()), *_imports(tree)]


def _statements_behind(name: str, body: list[ast.stmt]) -> list[ast.stmt]:
    """Those that define this name or anything that it uses, and those that define nothing."""
    statements = [single for statement in body for single in _one_import_each(statement)]
    used = {name}
    while True:
        kept = [each for each in statements if not _defined(each) or _defined(each) & used]
        mentioned = set().union(*map(_mentioned, kept))
        if mentioned <= used:
            return kept
        used |= mentioned


def _mentioned(statement: ast.stmt) -> set[str]:
    """Within a function, an argument hides the module's own name."""
    if not isinstance(statement, ast.FunctionDef):
        return _names_in(statement)
    arguments = {each.arg for each in statement.args.args}
    signature = [statement.args, *statement.decorator_list, *filter(None, [statement.returns])]
    return _names_in(*signature) | (_names_in(*statement.body) - arguments)


def _names_in(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _one_import_each(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], 0) for alias in statement.names]
    return [statement]


def _defined(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases}
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
    return set()


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _outline(node: Any) -> Any:
    """A syntax tree as nested lists. Empty fields are left out, since Python versions add some."""
    if isinstance(node, ast.Constant):
        return [node.value]
    if not isinstance(node, ast.AST):
        return node
    outline: list[Any] = [type(node).__name__]
    for name, value in ast.iter_fields(node):
        if not value or name == "ctx":
            continue
        children = value if isinstance(value, list) else [value]
        if kept := [_outline(child) for child in children if not _is_docstring(child)]:
            outline += [name, kept]
    return outline


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
