"""One run of Snakemake: what happens before its jobs, and after them."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake_interface_storage_plugins.io import Mtime

from onebit.common.atomic import atomic
from onebit.errors import OnebitError
from onebit.paper.experiments import FIGURES
from onebit.pipeline import environment, folder, memory, sharing, terminal, versions
from onebit.pipeline.config.loading import defining_files, load_study
from onebit.pipeline.files import StudyFiles
from onebit.pipeline.keys import Key, content_digest, digest_of
from onebit.pipeline.locations import STATE
from onebit.pipeline.plan import Plan
from onebit.pipeline.resources import check_memory


@contextmanager
def _exit_with_message() -> Iterator[None]:
    try:
        yield
    except OnebitError as error:
        sys.exit(str(error))


def plan_or_exit(config: Mapping[str, Any], config_files: Sequence[str | Path]) -> Plan:
    with _exit_with_message():
        return Plan(load_study(config, config_files))


class Run:
    """`config` and `workflow` are the Snakefile's, and `patterns` are as in `StudyFiles`."""

    def __init__(
        self,
        plan: Plan,
        patterns: Mapping[str, Sequence[str]],
        config: Mapping[str, Any],
        workflow: Any,
    ) -> None:
        self.plan, self.files, self._workflow = plan, StudyFiles(plan, patterns), workflow
        self._started, self._clock = time.time(), STATE / "planned" / plan.study.study
        self._misdated: dict[str, int] = {}
        environment.share_with_scripts()
        if workflow.is_main_process:
            with _exit_with_message():
                self._prepare("study" in config, workflow.output_settings.dryrun)
        else:
            for resource, limit in environment.slurm_allocation().items():
                workflow.register_resource(resource, limit)

    def _prepare(self, named: bool, dry_run: bool) -> None:
        check_memory(self.plan, *memory.limit(self.plan.study.max_memory_gb))
        claim = folder.Claim(
            configs=defining_files(self._workflow.configfiles),
            digest=digest_of(
                [e.experiment.identity(content_digest) for e in self.plan.experiments]
            ),
            files=self.files.behind(self.plan.targets["all"]),
        )
        folder.check_owner(self.plan.folder, claim, named)
        if not dry_run:
            sharing.use_cache_until_exit()
        self._misdated = self.files.misdated()
        if not dry_run:
            folder.record_plan(self.plan.folder, claim)
            for path, date in self._misdated.items():
                with suppress(PermissionError):
                    os.utime(path, ns=(date, date))
        versions.warn_at_exit(self.plan.study.study, self.files.cached())
        try:
            with atomic(self._clock) as scratch:
                scratch.write_text(f"{time.time_ns()} {os.getpid()}")
        except OnebitError:
            # A dry run in another user's folder makes do with the clock that is there.
            if not (dry_run and self._clock.exists()):
                raise
            self._misdated[str(self._clock)] = time.time_ns()

    def clock(self, key: Key) -> tuple[str, bool]:
        """A file that every run writes anew, and whether this key's outputs are current."""
        # Where dates may not be changed, as in a dry run, Snakemake is told the mended ones. Its
        # cache of dates exists only once it asks for inputs.
        while self._misdated:
            path, date = self._misdated.popitem()
            # Rounded as os.stat rounds, or an equal date could seem earlier.
            seconds = date // 10**9 + date % 10**9 * 1e-9
            self._workflow.iocache.mtime[path] = Mtime(local=seconds)
        return str(self._clock), self.files.is_current(key)

    def target(self, name: str) -> list[str]:
        if not (keys := self.plan.targets[name]):
            needs = ", ".join(f"{e} with {p}" for e, p in FIGURES.get(name, []))
            reason = f": it needs the paper's {needs}" if needs else ""
            sys.exit(f"Study {self.plan.study.study!r} has no {name}{reason}.")
        return [path for key in keys for path in self.files.outputs(key)] + self.files.deleted(keys)

    def on_start(self) -> None:
        environment.lift_default_rate_limit(self._workflow)
        output = self._workflow.output_settings
        if not (output.verbose or output.printshellcmds):
            terminal.show_only_progress(logger)

    def on_success(self) -> None:
        """After a target that is only part of the study, this does the work of the rule `files`."""
        plan, files = self.plan, self.files
        versions.recorded(plan.study.study, files.cached())  # so that the next run opens no file
        if not any(map(files.is_current, plan.targets["contents"])):
            return
        listing, report = plan.listing, plan.report
        with _exit_with_message():
            if folder.record_success(plan.folder, files.rows(True), files.behind([listing])):
                Path(files.log(listing)).unlink(missing_ok=True)
        hint = f"; start with {files.outputs(report)[0]}" if files.is_current(report) else ""
        # The report has every note, but those on a user's data must not be missed.
        notes = (
            terminal.notes(each.caption.experiment, files.outputs(key)[0])
            for each in plan.experiments
            for key in each.fit + [curve for _, curve in each.curves if each.fit]
            if files.is_current(key)
        )
        terminal.say_last(f"{''.join(notes)}Results are in {plan.folder.absolute()}{hint}")

    def on_error(self) -> None:
        logs = map(self.files.log, self.plan.keys.values())
        terminal.say_last(terminal.failures(logs, self._started))
