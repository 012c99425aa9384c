"""A worker's process. It runs jobs one after another, with only the code that the run planned.

It is started as a file, and finds the package beside itself, so any Python can run it.
"""

import gc
import hashlib
import pickle
import sys
from collections.abc import Mapping, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from multiprocessing.connection import Connection
from pathlib import Path
from types import CodeType, ModuleType

_ABOVE_PACKAGE = Path(__file__).resolve().parents[2]
_RARE_COLLECTIONS = 200_000  # imports make many objects and little garbage


class _PlannedCode(MetaPathFinder):
    """Loads the package. A module that was edited would give wrong results under a clean key."""

    def __init__(self, digests: Mapping[str, str]) -> None:
        self._digests = digests

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "onebit":
            return None
        spec = PathFinder.find_spec(name, path or [str(_ABOVE_PACKAGE)])
        if spec and spec.origin:
            spec.loader = _CheckedLoader(name, spec.origin, self._digests.get(spec.origin))
        return spec


class _CheckedLoader(SourceFileLoader):
    """Compiles the very bytes that it has checked."""

    def __init__(self, name: str, path: str, digest: str | None) -> None:
        super().__init__(name, path)
        self._digest = digest

    def get_code(self, name: str) -> CodeType:
        source = self.get_data(self.path)
        if hashlib.sha256(source).hexdigest() != self._digest:
            sys.exit(f"{self.path} changed after this run was planned. Start it again.")
        return compile(source, self.path, "exec", dont_inherit=True)


def _serve(connection: Connection) -> None:
    gc.set_threshold(_RARE_COLLECTIONS)
    sys.meta_path.insert(0, _PlannedCode(pickle.loads(connection.recv_bytes())))
    from onebit.runner.usage import can_reset_peak, release_memory

    while True:
        pickle.loads(connection.recv_bytes()).run()
        # Where the peak cannot be reset, only a new process can tell the next job's memory.
        connection.send_bytes(b"ready" if can_reset_peak() else b"done")
        release_memory()


if __name__ == "__main__":
    try:
        _serve(Connection(int(sys.argv[1])))
    except EOFError, ConnectionError, KeyboardInterrupt:
        sys.exit(1)  # the run has ended, and needs no account of it from here
