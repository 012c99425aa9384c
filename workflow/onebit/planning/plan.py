"""What the rules ask: given a job's wildcard, its inputs, its command and its resources.

Each rule has one wildcard, named after the rule, and that identifies the job.
"""

import math
import os
import shlex
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from snakemake.io import ancient

from onebit import paper
from onebit.config.loading import load_study
from onebit.errors import FAILURE, OnebitError
from onebit.locations import INSTALLED, MANIFEST, PACKAGE, RESULTS, STATE
from onebit.planning.datasets import mnist_originals
from onebit.planning.jobs import Job, Published
from onebit.planning.outputs import StudyOutputs


def _with_upstream(jobs: Iterable[Job]) -> list[Job]:
    """The jobs and all that they depend on, each once, in the order of the data flow."""
    found: dict[str, Job] = {}

    def visit(job: Job) -> None:
        if job.outputs[0] not in found:
            for source in job.upstream:
                visit(source)
            found[job.outputs[0]] = job

    for job in jobs:
        visit(job)
    return list(found.values())


def _python(conda: bool) -> str:
    """The command that starts a job's interpreter, with the very package that planned the job."""
    # Not the first on PATH, which is another one when our environment is not activated.
    interpreter = "python" if conda else shlex.quote(sys.executable)
    folder = PACKAGE.parent
    if INSTALLED and not conda:
        return interpreter
    if INSTALLED:
        # The libraries installed beside the package must not shadow the conda environment's.
        folder = STATE.absolute() / "path"
        if (link := folder / "onebit").resolve() != PACKAGE:
            folder.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)
    return f"PYTHONPATH={shlex.quote(str(folder))}${{PYTHONPATH:+:$PYTHONPATH}} {interpreter}"


def _align_dates(jobs: list[Job]) -> None:
    """Keys decide what is out of date, so give no file an earlier date than its inputs.

    Marking inputs `ancient` would not do: Snakemake then skips all that follows a job that it
    runs again, even files that are missing.
    """
    dates: dict[str, int] = {}
    past = time.time_ns() - 2 * 10**9  # for files from a machine whose clock runs ahead
    for job in jobs:
        newest = max((dates[path] for path in job.inputs), default=0)
        for path in job.outputs:
            dates[path] = newest
            with suppress(FileNotFoundError):
                own = Path(path).stat().st_mtime_ns
                dates[path] = max(newest, own if own <= time.time_ns() else past)
                if dates[path] != own:
                    os.utime(path, ns=(dates[path], dates[path]))


def plan_or_exit(config: Mapping[str, Any], workflow: Any) -> "Plan":
    """The plan for a Snakefile's `config` and `workflow`; bad input ends with its message alone."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    try:
        return Plan(
            config,
            workflow.configfiles,
            conda="CONDA" in methods,
            main_process=workflow.is_main_process,
        )
    except OnebitError as error:
        sys.exit(str(error))


class Plan:
    def __init__(
        self,
        config: Mapping[str, Any],
        config_files: Sequence[str | Path] = (),
        *,
        conda: bool = False,
        main_process: bool = True,
    ) -> None:
        self._started = time.time()
        self.study = load_study(config, config_files)
        self.folder = RESULTS / self.study.study
        self.outputs = outputs = StudyOutputs(self.study)
        self._conda = conda
        self._clock = STATE / "planned" / self.study.study
        if main_process:
            limit = self.study.max_memory_gb or psutil.virtual_memory().total / 1e9
            for experiment in outputs.experiments:
                experiment.check_memory(limit)

        contents = _with_upstream(outputs.contents)
        self.report = outputs.report(contents)
        self.manifest = self._manifest([*contents, self.report])
        originals = mnist_originals(self.study)
        self.subset = Job("subset", "subset", "mnist", {"originals": originals}, suffix=".npz")
        self.jobs = [*contents, self.report, self.manifest, originals, self.subset]
        self._jobs = {(job.rule, job.name): job for job in self.jobs}
        if main_process:
            _align_dates(self.jobs)
            self._clock.parent.mkdir(parents=True, exist_ok=True)
            self._clock.write_text(f"{time.time_ns()} {os.getpid()}")

    def _manifest(self, jobs: list[Job]) -> Published:
        """The study's files: how users find weights, and what `onebit clean` spares."""
        rows = {path: [["", "", job.rule, path]] for job in jobs for path in job.outputs}
        owned = []
        for experiment in self.outputs.experiments:
            for penalty, curve in experiment.curves.items():
                for job in _with_upstream([curve]):
                    rows.pop(job.outputs[0], None)
                    owned.append([experiment.name, penalty, job.rule, job.outputs[0]])
        table = owned + [row for group in rows.values() for row in group]
        return self.outputs.publish("manifest", "manifest", "files", [MANIFEST], rows=table)

    def job(self, wildcards: Any) -> Job:
        ((rule, name),) = wildcards.items()
        if (rule, name) not in self._jobs:
            sys.exit(
                f"Study {self.study.study!r} has no {rule} job {name!r}. "
                "If the config or the code changed during the run, start it again."
            )
        return self._jobs[rule, name]

    def inputs(self, wildcards: Any) -> list[Any]:
        """A published file whose key has changed gets an input that every run writes anew.

        That makes it out of date with or without Snakemake's metadata.
        """
        job = self.job(wildcards)
        if not isinstance(job, Published):
            return job.inputs
        prompts = [*(self.manifest.outputs if job is not self.manifest else []), str(self._clock)]
        return [*job.inputs, *(ancient(prompts) if job.is_current() else prompts)]

    # Snakemake does not track a parameter that takes `output`; the key has done that already.
    def description(self, wildcards: Any, output: Any) -> str:
        return self.job(wildcards).to_json()

    def python(self, wildcards: Any, output: Any) -> str:
        # The report calls Snakemake, which a job's conda environment does not hold.
        return _python(self._conda and self.job(wildcards) is not self.report)

    def threads(self, wildcards: Any) -> int:
        return self.job(wildcards).needs.threads

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(self.job(wildcards).needs.mem_mb) * 2 ** (attempt - 1)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(self.job(wildcards).needs.minutes) * 2 ** (attempt - 1)

    def target(self, name: str) -> list[str]:
        """The files behind a named target."""
        outputs = self.outputs
        named: dict[str, list[Published]] = {
            "all": [*outputs.contents, self.report],
            "contents": outputs.contents,
            "figures": outputs.figures,
            "tables": outputs.tables + outputs.claims,
            "models": outputs.exports + [t for t in outputs.tables if t.name == "models"],
            "advice": [t for t in outputs.tables if t.name == "advice"]
            + [f for f in outputs.figures if f.arguments["drawing"] == "maps"],
        }
        jobs = named.get(name) or [figure for figure in outputs.figures if figure.name == name]
        if not jobs:
            needs = ", ".join(f"{e} with {p}" for e, p in paper.FIGURES.get(name, []))
            reason = f": it needs the paper's {needs}" if needs else ""
            sys.exit(f"Study {self.study.study!r} has no {name}{reason}.")
        return [path for job in jobs for path in job.outputs]

    def farewell(self) -> str:
        report = Path(self.report.outputs[0])
        hint = f"; start with {report.name}" if self.report.is_current() else ""
        return f"Results are in {self.folder.absolute()}{hint}"

    def failures(self) -> str:
        """What this run's failed jobs said, to repeat below Snakemake's long account of them."""
        logs = (Path(job.log) for job in self._jobs.values())
        fresh = (log for log in logs if log.exists() and log.stat().st_mtime >= self._started)
        ends = ("".join(log.read_text(errors="replace").partition(FAILURE)[1:]) for log in fresh)
        return "".join(ends).strip()
