"""The keys that a study asks for. The rules say what the job behind each key reads and writes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from onebit.common.sizes import EXPORTED
from onebit.datasets.parameters import Mixture, Mnist, OwnData
from onebit.errors import OnebitError
from onebit.paper.experiments import BALANCED, FIGURES, PLOTTED, PROOFS, recognise
from onebit.pipeline import locations
from onebit.pipeline.config.experiments import Resolved, resolve
from onebit.pipeline.config.study import Study
from onebit.pipeline.keys import Key, key, with_sources
from onebit.pipeline.settings import Advise, Caption, Figure, Fit, Predict, Report, Solve, Table
from onebit.solvers.penalties import PENALTIES

Captioned = Sequence[tuple[Caption, Key]]
ORIGINALS = key("download", "mnist")  # checksums fix the content, wherever it comes from


class ExperimentKeys:
    """The cached results of one experiment."""

    def __init__(self, experiment: Resolved) -> None:
        self.experiment, label, mixture = experiment, experiment.label, experiment.mixture
        self.caption = Caption(experiment.name, experiment.about, experiment.trials)
        rule = {Mixture: "mixture", Mnist: "mnist", OwnData: "own_data"}[type(experiment.data)]
        reads = experiment.files
        originals = [ORIGINALS] if rule == "mnist" and not reads else []
        self.datasets = [
            key(rule, f"{label}-t{block.trials[0]}", block, originals, reads=reads)
            for block in experiment.blocks
        ]
        self.grids = {
            penalty: [] if lambdas else [key("grid", penalty, penalty, inside=self.datasets[0])]
            for penalty, lambdas in experiment.lambdas.items()
        }
        self.curves = [(replace(self.caption, penalty=p), self._curve(p)) for p in self.grids]
        self.advice, self.maps, self.fit = list[Key](), list[Key](), list[Key]()
        if mixture:
            self.advice = [key("advise", label, Advise(mixture, experiment.target_error))]
        if mixture and experiment.maps:
            self.maps = [key("maps", label, Advise(replace(mixture, c=0), experiment.target_error))]
        if rule == "own_data":
            first = self.datasets[0]
            fit = Fit(
                first.settings, experiment.budget, experiment.class_weight, experiment.fit_seed
            )
            self.fit = [key("fit", "models", fit, inside=first)]

    def _curve(self, penalty: str) -> Key:
        """It gathers the evaluations of every block, then any cross-checks, and the predictions."""
        evaluations, predictions = [], []
        for solve in self.experiment.solves(penalty):
            theory = list(self._predictions(solve))
            # Sparsifying keeps the share of weights that the paper predicts.
            sparsity = theory[:1] if penalty == "l1" else []
            checks = [(self.datasets[0], check) for check in self.experiment.checks(solve)]
            for dataset, each in [(dataset, solve) for dataset in self.datasets] + checks:
                label = penalty + ("-check" if each.check else "")
                weights = key(each.solver, label, each, self.grids[penalty], inside=dataset)
                nested: dict[str, Any] = {"inside": weights, "wildcards": {"solver": each.solver}}
                evaluations.append(key("evaluate", "scores", each, sparsity, **nested))
            predictions += theory
        checked = sum(bool(evaluation.settings.check) for evaluation in evaluations)
        return key(
            "curve", f"{self.experiment.label}-{penalty}", checked, evaluations + predictions
        )

    def _predictions(self, solve: Solve) -> Iterator[Key]:
        mixture = self.experiment.mixture
        if mixture and solve.lambdas and PENALTIES[solve.penalty].has_theory:
            for theories in (("paper", "all_lambda"), ("finite_size",)):
                label = f"{self.experiment.label}-{solve.penalty}-{theories[0]}"
                yield key("theory", label, Predict(mixture, solve.penalty, solve.lambdas, theories))


def _table(name: str, inputs: Captioned) -> list[Key]:
    table = Table(name, tuple(caption for caption, _ in inputs))
    return [key("table", name, table, [k for _, k in inputs], cached=False)] if inputs else []


def _figure(
    name: str, drawing: str, inputs: Captioned, *reads: Path, mixture: Mixture | None = None
) -> list[Key]:
    figure = Figure(name, drawing, tuple(caption for caption, _ in inputs), mixture)
    gathers = [source for _, source in inputs]
    return [key("figure", name, figure, gathers, reads=reads, cached=False)] if inputs else []


class Plan:
    """`targets` holds the keys behind each named target, and `keys` all of them by wildcards."""

    def __init__(self, study: Study) -> None:
        self.study, self.folder = study, locations.RESULTS / study.study
        self.experiments = [ExperimentKeys(experiment) for experiment in resolve(study)]
        # The simulated curves that have the paper's parameters, under the paper's names.
        self._paper: dict[tuple[str, str], tuple[Caption, Key]] = {}
        for each in self.experiments:
            if each.datasets and (name := recognise(each.experiment.data)):
                for caption, curve in each.curves:
                    named = replace(caption, experiment=name), curve
                    self._paper.setdefault((name, caption.penalty), named)

        tables, figures, exports = self._tables(), self._figures(), self._exports()
        contents = tables + figures + exports
        settings = Report(study.study, tuple(figure.settings for figure in figures))
        templates = locations.TEMPLATES
        self.report = key(
            "report", "report", settings, tables + figures, reads=templates, cached=False
        )
        self.listing = key("files", "files", None, [*contents, self.report], cached=False)
        by_table = {table.wildcards.get("table"): [table] for table in tables}
        self.targets = {
            "all": [*contents, self.report, self.listing],
            "contents": contents,
            "figures": figures,
            "tables": tables,
            "models": exports + by_table.get("models", []) + by_table.get("notes", []),
            "advice": by_table.get("advice", []) + [f for f in figures if f.settings.mixture],
            "mnist_subset": [key("subset", "mnist", None, [ORIGINALS])],
            **{name: [f for f in figures if f.settings.name == name] for name in FIGURES},
        }
        self.keys = with_sources([self.listing, *self.targets["mnist_subset"]])

    def key(self, wildcards: Mapping[str, str]) -> Key:
        if (found := self.keys.get(frozenset(wildcards.items()))) is None:
            raise OnebitError(
                f"Study {self.study.study!r} has no job for {dict(wildcards)}. "
                "If the config or the code changed during the run, start it again."
            )
        return found

    def _tables(self) -> list[Key]:
        curves = [curve for each in self.experiments for curve in each.curves]
        fits = [(each.caption, fit) for each in self.experiments for fit in each.fit]
        rows = Table("experiments", rows=tuple(each.experiment.row for each in self.experiments))
        tables = [*_table("curves", curves), key("table", "experiments", rows, cached=False)]
        tables += _table("certificates", [curve for curve in curves if curve[0].trials])
        tables += _table("advice", [(e.caption, k) for e in self.experiments for k in e.advice])
        for name in ("models", "tradeoff", "confusion", "doubtful", "notes"):
            tables += _table(name, fits)
        if self._paper:
            captions, gathers = zip(*self._paper.values(), strict=True)
            if any(caption.experiment == PROOFS for caption in captions):
                gathers += (key("reductions", "gmm", self.study.seed),)
            reads = [locations.PUBLISHED_POINTS, *locations.TEMPLATES]
            tables.append(key("claims", "claims", captions, gathers, reads=reads, cached=False))
        return tables

    def _figures(self) -> list[Key]:
        paper, figures = self._paper, list[Key]()
        for name, curves in FIGURES.items():
            # A study with exact counts gets the paper's figures too.
            found = (paper.get((e, p)) or paper.get((e + BALANCED, p)) for e, p in curves)
            if len(drawn := list(dict.fromkeys(filter(None, found)))) == len(curves):
                figures += _figure(name, name, drawn, locations.PUBLISHED_POINTS)
        figures += _figure(
            "margins",
            "margins",
            [paper[c] for c in paper if c[0].removesuffix(BALANCED) in PLOTTED],
        )
        for name in (entry.name for entry in self.study.experiments if entry.sweep):
            swept = [c for e in self.experiments if e.experiment.entry == name for c in e.curves]
            figures += _figure(f"sweep_{name}", "sweep", swept)
        for each in self.experiments:
            name, maps = each.caption.experiment, [(each.caption, k) for k in each.maps]
            figures += _figure(f"curves_{name}", "curves", each.curves)
            figures += _figure(f"maps_{name}", "maps", maps, mixture=each.experiment.mixture)
            figures += _figure(f"models_{name}", "models", [(each.caption, k) for k in each.fit])
        return figures

    def _exports(self) -> list[Key]:
        return [
            key("export", f"{each.caption.experiment}/{model}", model, each.fit, cached=False)
            for each in self.experiments
            if each.fit
            for model in EXPORTED
        ]
