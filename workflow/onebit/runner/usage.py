"""The time and the memory of one job, in a process that may have run others before."""

import ctypes
import gc
import os
import re
import resource
import sys
import time
from pathlib import Path

import psutil

from onebit.cache.logs import Usage

_STATUS = Path("/proc/self/status")
_CLEAR_REFS = Path("/proc/self/clear_refs")
_RESET_PEAK = "5"


class Meter:
    def __init__(self) -> None:
        if can_reset_peak():
            _CLEAR_REFS.write_text(_RESET_PEAK)
        self._held_mb = psutil.Process().memory_info().rss / 1e6
        self._seconds = time.perf_counter()
        self._cpu_seconds = time.process_time()

    def read(self) -> Usage:
        peak_mb = _peak_mb()
        return Usage(
            seconds=time.perf_counter() - self._seconds,
            cpu_seconds=time.process_time() - self._cpu_seconds,
            peak_mb=peak_mb,
            own_mb=max(peak_mb - self._held_mb, 0),
        )


def can_reset_peak() -> bool:
    """Only Linux offers it."""
    return os.access(_CLEAR_REFS, os.W_OK)


def release_memory() -> None:
    """Hand back what the last job freed, so that it does not count for the next."""
    gc.collect()
    gc.freeze()  # what survives is libraries, which later collections need not visit
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _peak_mb() -> float:
    if can_reset_peak():
        (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", _STATUS.read_text())
        return int(kibibytes) * 1024 / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
