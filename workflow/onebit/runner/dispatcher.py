"""Gives each job to a worker: an interpreter that stays open, and so loads each library once.

Most jobs take less time than their imports. Snakemake still schedules every job and checks its
outputs. A rule's shell command is `RUN`, which reaches this module through a private socket.
"""

import atexit
import os
import shutil
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache
from multiprocessing.connection import Pipe
from pathlib import Path

from onebit.cache.keys import Cost
from onebit.errors import OnebitError
from onebit.runner.task import ONE_THREAD, Task, pickled

# A function's arguments, unlike a program's, have no limit on their length.
RUN = 'job() { printf "%s\\0" "$@" | "$ONEBIT_PYTHON" -I -S "$ONEBIT_CLIENT"; }; job'

TaskSource = Callable[[str, dict[str, list[str]]], Task | None]

_HERE = Path(__file__).parent
_LARGE_JOB_MB = 2000
_LONGEST_SOCKET_PATH = 100
# Otherwise glibc returns each large temporary array to the system, and the next must fault anew.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class Allocation:
    """Holds jobs to the cores and the memory of a cluster's submission.

    Where SLURM binds no CPUs, Snakemake would start all the members of a group at once.
    """

    def __init__(self, cores: float, mem_mb: float) -> None:
        self._cores = cores
        self._mem_mb = mem_mb
        self._running: list[Cost] = []
        self._change = threading.Condition()

    @classmethod
    def of_slurm(cls) -> Allocation:
        """A job step drops SLURM's variables on the way to its jobs, so they are copied first."""
        limits = []
        for name in ("CPUS_PER_TASK", "MEM_PER_NODE"):
            given = os.environ.setdefault(f"ONEBIT_{name}", os.environ.get(f"SLURM_{name}", ""))
            limits.append(float(given or 0) or float("inf"))
        cores, mem_mb = limits
        if cores < float("inf"):
            print(f"Jobs here share {cores:g} cores and {mem_mb:g} MB.", file=sys.stderr)
        return cls(cores, mem_mb)

    @contextmanager
    def share(self, cost: Cost) -> Iterator[None]:
        with self._change:
            self._change.wait_for(lambda: not self._running or self._fits([*self._running, cost]))
            self._running.append(cost)
        try:
            yield
        finally:
            with self._change:
                self._running.remove(cost)
                self._change.notify_all()

    def _fits(self, costs: list[Cost]) -> bool:
        threads = sum(cost.threads for cost in costs)
        return threads <= self._cores and sum(cost.mem_mb for cost in costs) <= self._mem_mb


class Worker:
    """It ends with its first failure, and whenever the other end of its connection closes."""

    def __init__(
        self, python: str, environment: Mapping[str, str], code: Mapping[str, str]
    ) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [python, "-P", _HERE / "worker.py", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env={**_KEEP_MEMORY, **environment, **ONE_THREAD},
            )
        self._connection.send_bytes(pickled(dict(code)))
        self.is_reusable = True

    def run(self, task: Task) -> bool:
        """Whether the job succeeded."""
        try:
            self._connection.send_bytes(pickled(task))
            self.is_reusable = self._connection.recv_bytes() == b"ready"
        except EOFError, OSError:
            self.is_reusable = False
            status = self.close()
            if status < 0:
                print(
                    f"The job of {task.outputs[0]} was killed by signal {-status}.", file=sys.stderr
                )
            return False
        return True

    def close(self) -> int:
        self._connection.close()
        return self._process.wait()


class Dispatcher(socketserver.ThreadingUnixStreamServer):
    """One serves all the studies of a process, each job in a thread of its own."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self) -> None:
        self._folder = _private_folder()
        super().__init__(str(self._folder / "socket"), _Handler)
        self._sources: list[TaskSource] = []
        self._code: Mapping[str, str] = {}
        self._allocation: Allocation | None = None
        self._idle: dict[str, list[Worker]] = defaultdict(list)
        self._lock = threading.Lock()
        os.environ["ONEBIT_PYTHON"] = sys.executable
        os.environ["ONEBIT_CLIENT"] = str(_HERE / "client.py")
        os.environ["ONEBIT_SOCKET"] = str(self._folder / "socket")
        atexit.register(self._close)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def serve(
        self, source: TaskSource, code: Mapping[str, str], allocation: Allocation | None
    ) -> None:
        """`code` has the digest of each source file that a worker may load."""
        self._sources.insert(0, source)
        self._code = code
        self._allocation = allocation

    def run(self, words: list[str], environment: Mapping[str, str]) -> bool:
        """`words` are a stage's name, and then each `--argument` with its values."""
        stage, *options = words
        arguments = _by_name(options)
        task = next(filter(None, (source(stage, arguments) for source in self._sources)), None)
        if task is None:
            raise OnebitError(f"No planned job has the log {arguments['log'][0]}.")
        with self._allocation.share(task.cost) if self._allocation else nullcontext():
            return self._run_in_worker(task, environment)

    def _run_in_worker(self, task: Task, environment: Mapping[str, str]) -> bool:
        is_large = task.cost.mem_mb > _LARGE_JOB_MB
        if is_large:
            self._close_idle()  # Snakemake does not count the memory that they hold
        python = _python_of(environment)
        with self._lock:
            worker = self._idle[python].pop() if self._idle[python] else None
        worker = worker or Worker(python, environment, self._code)
        succeeded = worker.run(task)
        if worker.is_reusable and not is_large:
            with self._lock:
                self._idle[python].append(worker)
        else:
            worker.close()
        return succeeded

    def _close_idle(self) -> None:
        with self._lock:
            workers = [worker for idle in self._idle.values() for worker in idle]
            self._idle.clear()
        for worker in workers:
            worker.close()

    def _close(self) -> None:
        self._close_idle()
        shutil.rmtree(self._folder, ignore_errors=True)


class _Handler(socketserver.StreamRequestHandler):
    server: Dispatcher

    def handle(self) -> None:
        variables, _, command = os.fsdecode(self.rfile.read()).partition("\0\0")
        environment = dict(variable.split("=", 1) for variable in variables.split("\0"))
        try:
            succeeded = self.server.run(command.split("\0")[:-1], environment)
        except OnebitError as error:
            print(error, file=sys.stderr)
            return
        if succeeded:
            self.wfile.write(b"0")


@cache
def dispatcher() -> Dispatcher:
    return Dispatcher()


def _private_folder() -> Path:
    """The system limits the length of a socket's path."""
    is_short = len(os.fsencode(tempfile.gettempdir())) < _LONGEST_SOCKET_PATH - 30
    return Path(tempfile.mkdtemp(prefix="onebit-", dir=None if is_short else "/tmp"))


def _by_name(options: list[str]) -> dict[str, list[str]]:
    arguments: dict[str, list[str]] = {}
    values: list[str] = []
    for word in options:
        if word.startswith("--"):
            values = arguments.setdefault(word.removeprefix("--"), [])
        elif word:
            values.append(word)
    return arguments


def _python_of(environment: Mapping[str, str]) -> str:
    """That of the conda environment that Snakemake activated for the job, or else our own."""
    prefix = environment.get("CONDA_PREFIX")
    if prefix and prefix != os.environ.get("CONDA_PREFIX"):
        return str(Path(prefix) / "bin" / "python")
    return sys.executable
