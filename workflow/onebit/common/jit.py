"""Numba compilation, with a cache that is never stale and that cluster nodes can share.

Numba watches only the file of the function it caches, not those of its callees, and lets
processors of different kinds race for one index file. So each combination of kernel sources and
processor gets a folder of its own, where racing writers can only write the same thing.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, cast

import llvmlite.binding as llvm
import numba
from numba.core.caching import InTreeCacheLocator
from numba.core.codegen import get_host_cpu_features
from platformdirs import user_cache_path

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    # Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    # Without inlining, the process that compiles and one that loads the cache call differently
    # optimised copies of a callee, and so round differently.
    "forceinline": True,
    "no_cfunc_wrapper": True,
}


@cache
def cache_folder(package: Path) -> Path | None:
    """Where the kernels of the folder `package` are cached; None if no place is writable."""
    sources = [path.read_bytes() for path in (Path(__file__), *sorted(package.glob("*.py")))]
    machine = [llvm.get_host_cpu_name(), get_host_cpu_features()]
    digest = hashlib.sha256(repr([*machine, numba.__version__, sys.version]).encode())
    for source in sources:
        if __name__.encode() in source:
            digest.update(source)
    # Left to find a writable place itself, Numba would choose one without the digest.
    usual = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("onebit")
    for root in (Path(usual), package / "__pycache__"):
        folder = root / digest.hexdigest()[:16]
        with suppress(OSError):
            inner = folder / InTreeCacheLocator.get_suitable_cache_subpath(str(package / "any.py"))
            inner.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=inner).close()
            return folder
    return None


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, releasing the GIL. It may call only compiled code of its own folder."""
    config: Any = numba.config
    usual = config.CACHE_DIR
    folder = cache_folder(Path(function.__code__.co_filename).parent)
    config.CACHE_DIR = str(folder or usual)
    try:
        return cast(F, numba.njit(cache=folder is not None, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A step that only kernels may call. It needs no entry from Python, so it compiles faster."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(F, numba.njit(**options)(function))
