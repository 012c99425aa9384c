"""One run of Snakemake: what happens before its jobs, and after them."""

import atexit
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from onebit.cache import folder, sharing, versions
from onebit.cache.code import code_files, text_digests
from onebit.cache.keys import Job, digest_of
from onebit.common.locations import CACHE
from onebit.config.experiments import Study
from onebit.config.loading import defining_files, load_study
from onebit.errors import OnebitError
from onebit.paper.experiments import FIGURES
from onebit.runner import memory, terminal
from onebit.runner.dates import Clock, Repair
from onebit.runner.dispatcher import Allocation, dispatcher
from onebit.runner.files import Patterns, StudyFiles
from onebit.runner.plan import Plan
from onebit.runner.task import Task
from onebit.stages import curve, fit


@contextmanager
def _exit_with_message() -> Iterator[None]:
    try:
        yield
    except OnebitError as error:
        sys.exit(str(error))


def plan_or_exit(config: Mapping[str, object], config_files: Sequence[str | Path]) -> Plan:
    with _exit_with_message():
        return Plan(Study(load_study(config, config_files)))


class Run:
    """`is_named` says that the config sets `study`."""

    def __init__(
        self,
        plan: Plan,
        patterns: Mapping[str, Patterns],
        config_files: Sequence[str | Path],
        is_named: bool,
    ) -> None:
        self.plan = plan
        self.files = StudyFiles(plan, patterns)
        self.clock = Clock(plan.name)
        self._started = time.time()
        self._code = text_digests()
        self._by_log = {self.files.log(job): job for job in plan.jobs.values()}
        self._claim: folder.Claim | None = None
        self._beginning = threading.Lock()
        is_first = _is_first_process(plan)
        dispatcher().serve(self._task, self._code, None if is_first else Allocation.of_slurm())
        if is_first:
            with _exit_with_message():
                self._prepare(config_files, is_named)

    def _prepare(self, config_files: Sequence[str | Path], is_named: bool) -> None:
        """This may be a dry run, so it leaves the results as they are."""
        plan = self.plan
        memory.check(plan, memory.limit(plan.study.config.max_memory_gb))
        self._claim = folder.Claim(
            configs=defining_files(config_files),
            digest=plan.digest(),
            files=self.files.behind(plan.targets["all"]),
        )
        folder.check_owner(plan.folder, self._claim, is_named)
        # Snakemake calls no handler if it has nothing to do, as after a config or a folder moved.
        folder.follow_moved_config(plan.folder, self._claim)
        if CACHE.is_dir() and plan.folder.is_dir():
            sharing.enter_register()
        self._repair = Repair(self.files)
        atexit.register(self._repair.undo)
        versions.warn_at_exit(plan.name, self.files.hdf5())

    def _begin(self) -> None:
        """Once jobs start. Each job calls it too, since a user's `onstart` replaces ours."""
        with self._beginning:
            if self._claim is not None:
                sharing.use_cache_until_exit()
                folder.record_plan(self.plan.folder, self._claim)
                self._repair.keep()
                self._claim = None

    def _task(self, stage: str, arguments: dict[str, list[str]]) -> Task | None:
        """For a rule's shell command, unless that is of another study."""
        (log,) = arguments["log"]
        job = self._by_log.get(log)
        if job is None:
            return None
        self._begin()
        code = {path: self._code[str(path)] for path in code_files(job.code)}
        needs_listing = job in (self.plan.record, self.plan.report, self.plan.listing)
        return Task(
            stage=stage,
            rule=job.rule,
            key=job.key,
            settings=job.settings,
            arguments=arguments,
            outputs=self.files.outputs(job),
            code=code,
            data=dict(job.reads),
            cost=job.cost,
            listing=self.files.listing() if needs_listing else [],
        )

    def target(self, name: str) -> list[str]:
        """Its files, and any cached file behind them that has been deleted."""
        jobs = self.plan.targets[name]
        if not jobs:
            needs = ", ".join(f"{data} with {penalty}" for data, penalty in FIGURES.get(name, []))
            reason = f": it needs the paper's {needs}" if needs else ""
            sys.exit(f"Study {self.plan.name!r} has no {name}{reason}.")
        return [path for job in jobs for path in self.files.outputs(job)] + self.files.deleted(jobs)

    def on_start(self) -> None:
        with _exit_with_message():
            self._begin()

    def on_success(self) -> None:
        """After a target that is only part of the study, this does the work of the rule `files`."""
        plan = self.plan
        files = self.files
        versions.recorded(plan.name, files.hdf5())  # so that the next run opens no file
        if not any(map(files.is_current, plan.targets["contents"])):
            return
        current = files.listing(only_current=True)
        with _exit_with_message():
            if folder.record_success(plan.folder, current, files.behind([plan.listing])):
                Path(files.log(plan.listing)).unlink(missing_ok=True)
        where = f"Results are in {plan.folder.absolute()}"
        if files.is_current(plan.report):
            where += f"; start with {files.outputs(plan.report)[0]}"
        terminal.say_last("".join(self._notes_on_own_data()) + where)

    def _notes_on_own_data(self) -> Iterator[str]:
        """The report has every note, but these must not be missed."""
        study = self.plan.study
        for experiment in study.experiments:
            jobs: list[Job[object]] = [*fit.of(experiment)]
            if jobs:
                jobs += [job for _, job in curve.of_experiment(study, experiment)]
            for job in filter(self.files.is_current, jobs):
                yield terminal.notes(experiment.name, self.files.outputs(job)[0])

    def on_error(self) -> None:
        terminal.say_last(terminal.failures(self._by_log, self._started))


def _is_first_process(plan: Plan) -> bool:
    """A cluster's jobs read the Snakefile again, with the environment of the first process."""
    variable = f"ONEBIT_RUN_{digest_of(str(plan.folder.resolve()))}"
    this_process = f"{socket.gethostname()} {os.getpid()}"
    return os.environ.setdefault(variable, this_process) == this_process
