"""Numba compilation, with a cache that is never stale and that cluster nodes can share.

Numba watches only the file of the function it caches, not those of its callees, and lets
processors of different kinds race for one index file. So each combination of kernel sources and
processor gets a folder of its own, where racing writers can only write the same thing.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}


@cache
def cache_folder(package: Path) -> Path:
    """Where the kernels defined in the folder `package` are cached on this kind of processor."""
    sources = [path.read_bytes() for path in (Path(__file__), *sorted(package.glob("*.py")))]
    machine = [llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()]
    digest = hashlib.sha256(repr([*machine, numba.__version__, sys.version]).encode())
    for source in sources:
        if b"@kernel" in source:
            digest.update(source)
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("onebit"))
    return root / digest.hexdigest()[:16]


def kernel(function: F) -> F:
    """Compile on first use, releasing the GIL; a `@kernel` may call only those in its folder."""
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(cache_folder(Path(function.__code__.co_filename).parent))
    try:
        # Without inlining, the process that compiles and one that loads the cache call differently
        # optimised copies of a callee, and so round differently.
        jit = numba.njit(
            cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH, forceinline=True
        )
        return cast(F, jit(function))
    finally:
        config.CACHE_DIR = usual
