"""The code that a script runs, and a digest of its meaning."""

import ast
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from onebit.common.memo import remembered
from onebit.pipeline.locations import PACKAGE

_THIS_CODE = Path(__file__).read_bytes()


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def _source(module: str) -> Path | None:
    """The package's own `__init__` is left out, so that its version is no part of any key."""
    top, *inner = module.split(".")
    base = PACKAGE.joinpath(*inner)
    candidates = (base / "__init__.py", base.with_suffix(".py")) if top == "onebit" else ()
    return next((path for path in candidates if inner and path.is_file()), None)


def _is_idle(node: Any, parent: type) -> bool:
    """A docstring, or the empty text that some versions of Python leave in an f-string."""
    if parent is ast.JoinedStr:
        return getattr(node, "value", None) == ""
    return type(node) is ast.Expr and type(node.value) is ast.Constant


def _outline(tree: ast.AST, imports: set[str]) -> list[Any]:
    """A syntax tree as a flat list. Empty fields are left out, since Python versions add some."""
    flat: list[Any] = [tree]
    for position, node in enumerate(flat):
        if (kind := type(node)) is ast.Constant:
            flat[position] = [node.value]
        elif isinstance(node, ast.AST):
            shape: list[Any] = [kind.__name__]
            flat[position] = shape
            for name in node._fields:
                if name != "ctx" and (part := getattr(node, name, None)):
                    parts = (
                        [p for p in part if not _is_idle(p, kind)] if type(part) is list else [part]
                    )
                    shape += [name, len(parts)] if parts else []
                    flat += parts
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imports.update(prefix + alias.name for alias in node.names)
    return flat


def _meaning(text: bytes, path: Path) -> list[str]:
    """A digest of a file's syntax tree, and then the names that it imports."""
    names = set[str]()
    return [_sha(ascii(_outline(ast.parse(text, path), names)).encode()), *names]


@cache
def _read(path: Path) -> tuple[str, str, set[Path]]:
    """Digests of a file's text and of its meaning, and the package's files that it imports."""
    text = path.read_bytes()
    memo = user_cache_path("onebit") / "code" / _sha(bytes(path))
    meaning, *names = remembered(memo, _sha(_THIS_CODE + text), lambda: _meaning(text, path))
    # A package's `__init__` only gathers names, so it counts only where one is taken from it.
    modules = {name.rsplit(".", cut)[0] for name in names for cut in (0, 1)}
    return _sha(text), meaning, set(filter(None, map(_source, modules)))


@cache
def code_files(script: Path) -> dict[Path, str]:
    """The script and all that it can import from the package, with a digest of each one's text."""
    found, waiting = {}, [script]
    while waiting:
        if (path := waiting.pop()) not in found:
            found[path], _, imported = _read(path)
            waiting.extend(imported)
    return found


@cache
def code_digest(script: Path) -> str:
    """Changes with the meaning of that code, but not with its comments, docstrings or layout."""
    meanings = sorted((path.name, _read(path)[1]) for path in code_files(script))
    return _sha(repr(meanings).encode())
