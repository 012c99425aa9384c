"""A study's files: where the rules put each job's results, and which of them are current."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from onebit.cache.keys import Job, with_sources
from onebit.cache.logs import ListedFile, read_log
from onebit.runner.plan import Plan
from onebit.stages import curve


class Patterns(NamedTuple):
    """A rule's files, as it states them."""

    log: str
    outputs: Sequence[str]


class StudyFiles:
    def __init__(self, plan: Plan, patterns: Mapping[str, Patterns]) -> None:
        self.plan = plan
        self._patterns = patterns

    def log(self, job: Job[object]) -> str:
        return self._patterns[job.rule].log.format_map(job.wildcards)

    def outputs(self, job: Job[object]) -> list[str]:
        return [pattern.format_map(job.wildcards) for pattern in self._patterns[job.rule].outputs]

    def behind(self, jobs: Iterable[Job[object]]) -> list[str]:
        """The files of these jobs, and all those that they are made from."""
        return [path for job in with_sources(jobs).values() for path in self.outputs(job)]

    def hdf5(self) -> list[str]:
        return [path for path in self.behind(self.plan.targets["contents"]) if path.endswith(".h5")]

    def deleted(self, jobs: Iterable[Job[object]]) -> list[str]:
        """Missing files behind these jobs that no job asks for, since what they feed exists."""
        made = {job.key: job for job in with_sources(jobs).values() if self._exists(job)}
        sources = (source for job in made.values() for source in job.sources)
        return [path for job in sources if job.key not in made for path in self.outputs(job)]

    def _exists(self, job: Job[object]) -> bool:
        return all(map(os.path.exists, self.outputs(job)))

    def is_current(self, job: Job[object]) -> bool:
        if not self._exists(job):
            return False
        if job.cached:
            return True
        log = read_log(self.log(job))
        return log is not None and log.usage is not None and log.key == job.key

    def listing(self, only_current: bool = False) -> list[ListedFile]:
        """The rows of files.csv. A file that no curve rests on has no experiment."""
        owned = [
            (caption.experiment, caption.penalty, job)
            for caption, final in curve.of_study(self.plan.study)
            for job in with_sources([final]).values()
        ]
        taken = {job.key for _, _, job in owned}
        everything = with_sources(self.plan.listing.gathers).values()
        shared = [("", "", job) for job in everything if job.key not in taken]
        rows = []
        for experiment, penalty, job in owned + shared:
            if only_current and not self.is_current(job):
                continue
            rule = "dataset" if job.stage == "dataset" else job.rule
            for path in self.outputs(job):
                rows.append(ListedFile(experiment, penalty, rule, path, self.log(job)))
        return rows
