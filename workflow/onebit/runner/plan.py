"""The jobs that a study asks for. The rules say what each of them reads and writes."""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Mapping

import onebit.stages
from onebit.cache.keys import Job, content_digest, digest_of, with_sources
from onebit.common.locations import RESULTS
from onebit.config.experiments import Study
from onebit.errors import OnebitError
from onebit.stages import files, record, report, subset


class Plan:
    """`targets` holds the jobs behind each named target, and `jobs` all jobs by their wildcards."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.name = study.config.study
        self.folder = RESULTS / self.name
        contents = _published(study)
        self.record = record.of(study, contents)
        self.report = report.of(study, [*contents, self.record])
        self.listing = files.of([*contents, self.record, self.report])
        self.targets: dict[str, list[Job[object]]] = defaultdict(list)
        for job in contents:
            for name in job.targets:
                self.targets[name].append(job)
        self.targets["contents"] = contents
        self.targets["all"] = [*contents, self.record, self.report, self.listing]
        self.targets["mnist_subset"] = [subset.of(study)]
        self.jobs = with_sources([self.listing, *self.targets["mnist_subset"]])

    def job(self, wildcards: Mapping[str, str]) -> Job[object]:
        found = self.jobs.get(frozenset(wildcards.items()))
        if found is None:
            raise OnebitError(
                f"Study {self.name!r} has no job for {dict(wildcards)}. "
                "If the config or the code changed during the run, start it again."
            )
        return found

    def rule_names(self) -> set[str]:
        return {job.rule for job in self.jobs.values()}

    def digest(self) -> str:
        """Of its experiments and their data. It is the same for a config that has moved."""
        described = [
            [
                each.config.model_dump(mode="json", exclude={"data"}),
                each.data,
                [content_digest(path) for path in each.data.files()],
                each.trials,
            ]
            for each in self.study.experiments
        ]
        return digest_of([described, self.study.config.seed, self.study.config.solver])


def _published(study: Study) -> list[Job[object]]:
    jobs = []
    for found in pkgutil.iter_modules(onebit.stages.__path__, "onebit.stages."):
        stage = importlib.import_module(found.name)
        if hasattr(stage, "plan"):
            jobs += stage.plan(study)
    return jobs
