"""Solve the classes on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def share_out(run: Callable[[range], None], k: int, threads: int) -> None:
    """Give each thread some of the k classes. They are independent, so no result changes."""
    threads = min(threads, k)
    if threads == 1:
        run(range(k))
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, [range(first, k, threads) for first in range(threads)]))
