"""The jobs that write a study's folder: tables, figures, models, claims and the report."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from onebit import paper
from onebit.config.loading import members
from onebit.config.study import Study
from onebit.export.names import exported_models
from onebit.locations import PUBLISHED_POINTS, REPORT_TEXT, RESULTS
from onebit.planning.experiments import ExperimentJobs
from onebit.planning.jobs import DataFile, Job, Needs, Published

PUBLISHED = DataFile(PUBLISHED_POINTS)


def _text(*names: str) -> dict[str, DataFile]:
    return {name: DataFile(REPORT_TEXT / name) for name in names}


def _data(jobs: ExperimentJobs) -> dict[str, Any]:
    """An experiment's data settings, with files by name: no folder of the user's is published."""
    data = jobs.experiment.data.model_dump()
    return {key: getattr(value, "name", value) for key, value in data.items()}


def _entry(jobs: ExperimentJobs, penalties: Iterable[str] | None = None) -> dict[str, Any]:
    """How an experiment is handed to the stages that read its curves."""
    curves = {penalty: jobs.curves[penalty] for penalty in penalties or jobs.curves}
    return {"name": jobs.name, "data": _data(jobs), "trials": jobs.trials, "curves": curves}


def _without_curves(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | {"curves": {}}


@dataclass(frozen=True)
class StudyOutputs:
    study: Study

    @cached_property
    def groups(self) -> dict[str, list[ExperimentJobs]]:
        """Each entry of the config, with the experiments that it stands for."""
        return {
            entry.name: [ExperimentJobs(member, self.study) for member in members(entry)]
            for entry in self.study.experiments
        }

    @cached_property
    def experiments(self) -> list[ExperimentJobs]:
        return [jobs for group in self.groups.values() for jobs in group]

    @cached_property
    def paper_curves(self) -> dict[paper.Curve, dict[str, Any]]:
        """The simulated curves that have the paper's parameters, under the paper's names."""
        found: dict[paper.Curve, dict[str, Any]] = {}
        for jobs in self.experiments:
            if jobs.trials and (name := paper.recognise(_data(jobs))):
                for penalty in jobs.curves:
                    found.setdefault((name, penalty), _entry(jobs, [penalty]) | {"name": name})
        return found

    def publish(
        self, rule: str, stage: str, name: str, files: list[str], /, **arguments: Any
    ) -> Published:
        folder = RESULTS / self.study.study
        needs = Needs(mem_mb=1000 + 5 * len(self.experiments))
        return Published(rule, stage, name, arguments, needs, folder=folder, files=tuple(files))

    def _table(self, name: str, **arguments: Any) -> Published:
        return self.publish("table", "table", name, [f"tables/{name}.csv"], table=name, **arguments)

    def _figure(self, name: str, drawing: str, **arguments: Any) -> Published:
        files = [f"figures/{name}.png", f"figures/{name}.pdf"]
        return self.publish("figure", "figure", name, files, drawing=drawing, **arguments)

    @cached_property
    def tables(self) -> list[Published]:
        entries = [_entry(jobs) for jobs in self.experiments]
        settings = [
            {"experiment": jobs.name, **_data(jobs), "trials": jobs.trials}
            | {"corrupted_share": (jobs.mixture or {}).get("c")}
            | {"seed": self.study.seed, "solver": self.study.solver}
            for jobs in self.experiments
        ]
        tables = [self._table("curves", experiments=entries)]
        tables.append(self._table("experiments", rows=settings))
        if simulated := [entry for entry in entries if entry["trials"]]:
            tables.append(self._table("certificates", experiments=simulated))
        if advice := {j.name: j.advice for j in self.experiments if j.advice}:
            tables.append(self._table("advice", files=advice))
        if selections := {j.name: j.selection for j in self.experiments if j.selection}:
            tables += [self._table(name, files=selections) for name in ("models", "tradeoff")]
        return tables

    @cached_property
    def figures(self) -> list[Published]:
        known = self.paper_curves
        drawn = {
            name: curves for name, curves in paper.FIGURES.items() if known.keys() >= {*curves}
        }
        figures = [
            self._figure(name, name, experiments=[known[c] for c in curves], published=PUBLISHED)
            for name, curves in drawn.items()
        ]
        if mixtures := [entry for entry in known.values() if entry["data"]["kind"] == "gmm"]:
            figures.append(self._figure("margins", "margins", experiments=mixtures))
        for entry in self.study.experiments:
            if entry.sweep:
                compared = [_entry(jobs) for jobs in self.groups[entry.name]]
                figures.append(self._figure(f"sweep_{entry.name}", "sweep", experiments=compared))
        for jobs in self.experiments:
            name, about = jobs.name, [_without_curves(_entry(jobs))]
            figures.append(self._figure(f"curves_{name}", "curves", experiments=[_entry(jobs)]))
            if maps := jobs.maps:
                figures.append(self._figure(f"maps_{name}", "maps", experiments=about, file=maps))
            if file := jobs.selection:
                figures.append(
                    self._figure(f"models_{name}", "models", experiments=about, file=file)
                )
        return figures

    @cached_property
    def exports(self) -> list[Published]:
        return [
            self.publish(
                "export",
                "export",
                f"{jobs.name}/{model}",
                [f"models/{jobs.name}/{model}.npz"],
                selection=jobs.selection,
                model=model,
            )
            for jobs in self.experiments
            if jobs.selection
            for model in exported_models(jobs.experiment.lambdas)
        ]

    @cached_property
    def claims(self) -> list[Published]:
        if not (curves := list(self.paper_curves.values())):
            return []
        files = ["tables/claims.csv", "claims.html"]
        text = _text("claims.html", "verdicts.html", "style.css")
        arguments = {"experiments": curves, "published": PUBLISHED, "text": text}
        return [self.publish("claims", "claims", "claims", files, **arguments)]

    @cached_property
    def contents(self) -> list[Published]:
        return [*self.claims, *self.figures, *self.tables, *self.exports]

    def report(self, jobs: Iterable[Job]) -> Published:
        """`jobs` are all those behind the contents; their logs give the run times."""
        figures = [
            {
                "file": figure,
                "drawing": figure.arguments["drawing"],
                "experiments": [_without_curves(e) for e in figure.arguments["experiments"]],
            }
            for figure in self.figures
        ]
        arguments = {
            "study": self.study.study,
            "tables": {table.name: table for table in self.claims + self.tables},
            "figures": figures,
            "text": _text("overview.html", "verdicts.html", "captions.toml", "style.css"),
        }
        context = {
            "config": self.study.model_dump(mode="json", by_alias=True),
            "logs": [job.log for job in jobs],
        }
        folder = RESULTS / self.study.study
        needs = Needs(mem_mb=2000 + 10 * len(figures), minutes=15)
        return Published(
            "report",
            "report",
            "report",
            arguments,
            needs,
            context,
            folder=folder,
            files=("report.html",),
        )
