"""One BLAS thread for a fit, whose products are so small that more only wait for each other."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """For libraries with one setting a process: the first user limits, and the last restores.

    If each restored what it had found, fits that overlap would leave the limit behind.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._limit: AbstractContextManager = nullcontext()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _blas().select(threading_layer="pthreads").limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                # threadpoolctl wants a limit entered and left by one thread. Leaving restores.
                with self._limit:
                    pass


_SHARED_LIMIT = _SharedLimit()


@cache
def _blas() -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so it is done once."""
    import scipy.linalg  # noqa: F401 (it loads SciPy's own BLAS)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The second limit is for the libraries that have a setting for each Python thread."""
    with _SHARED_LIMIT, _blas().limit(limits=1):
        yield
