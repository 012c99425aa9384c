"""The keys that a study asks for. The rules say what the job behind each key reads and writes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from onebit.common.sizes import EXPORTED
from onebit.datasets.parameters import Mixture
from onebit.errors import OnebitError
from onebit.paper.experiments import BALANCED, FIGURES, PLOTTED, PROOFS, recognise
from onebit.pipeline import locations
from onebit.pipeline.config.experiments import resolve
from onebit.pipeline.config.study import Study
from onebit.pipeline.experiment_keys import ORIGINALS, ExperimentKeys, experiment_keys
from onebit.pipeline.keys import Key, key, with_sources
from onebit.pipeline.settings import Caption, Figure, Report, Table

Captioned = Sequence[tuple[Caption, Key]]


def _table(name: str, inputs: Captioned) -> list[Key]:
    table = Table(name, tuple(caption for caption, _ in inputs))
    return [key("table", name, table, [k for _, k in inputs], cached=False)] if inputs else []


class Plan:
    """`targets` holds the keys behind each named target, and `keys` all of them by wildcards."""

    def __init__(self, study: Study) -> None:
        self.study, self.folder = study, locations.RESULTS / study.study
        self.experiments = experiment_keys(resolve(study))
        # The simulated curves that have the paper's parameters, under the paper's names.
        self._paper: dict[tuple[str, str], tuple[Caption, Key]] = {}
        for each in self.experiments:
            if each.datasets and (name := recognise(each.experiment.data)):
                for caption, curve in each.curves:
                    named = replace(caption, experiment=name, published=name), curve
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
            "models": exports + by_table.get("models", []),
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
        for name in ("models", "tradeoff", "confusion", "doubtful", "note_details"):
            tables += _table(name, fits)
        tables += _table("class_errors", curves) + _table("notes", fits + curves)
        if self._paper:
            captions, gathers = zip(*self._paper.values(), strict=True)
            if any(caption.experiment == PROOFS for caption in captions):
                gathers += (key("reductions", "gmm", self.study.seed),)
            reads = [locations.PUBLISHED_POINTS, *locations.TEMPLATES]
            tables.append(key("claims", "claims", captions, gathers, reads=reads, cached=False))
        return tables

    def _figure(
        self, name: str, drawing: str, inputs: Captioned, mixture: Mixture | None = None
    ) -> list[Key]:
        style, reads = self.study.style, [locations.PUBLISHED_POINTS]
        if style and style.endswith(".mplstyle"):
            style, reads = Path(style).name, [*reads, Path(style)]
        captions, gathers = tuple(c for c, _ in inputs), [source for _, source in inputs]
        figure = Figure(name, drawing, captions, mixture, self.study.figure_width, style)
        return [key("figure", name, figure, gathers, reads=reads, cached=False)] if inputs else []

    def _figures(self) -> list[Key]:
        paper, figures = self._paper, list[Key]()
        for name, curves in FIGURES.items():
            # A study with exact counts gets the paper's figures too.
            found = (paper.get((e, p)) or paper.get((e + BALANCED, p)) for e, p in curves)
            if len(
                drawn := list({c[0].experiment + c[0].penalty: c for c in found if c}.values())
            ) == len(curves):
                figures += self._figure(name, name, drawn)
        mixtures = [paper[c] for c in paper if c[0].removesuffix(BALANCED) in PLOTTED]
        figures += self._figure("margins", "margins", mixtures)
        for name in (entry.name for entry in self.study.experiments if entry.sweep):
            swept = [c for e in self.experiments if e.experiment.entry == name for c in e.curves]
            figures += self._figure(f"sweep_{name}", "sweep", swept)
        for each in self.experiments:
            name, maps = each.caption.experiment, [(each.caption, k) for k in each.maps]
            figures += self._figure(f"maps_{name}", "maps", maps, each.experiment.mixture)
            if not each.experiment.brief:
                fits = [(each.caption, k) for k in each.fit]
                figures += self._figure(f"models_{name}", "models", fits)
                figures += self._figure(
                    f"bits_{name}", "bits", each.curves * bool(each.experiment.bits)
                )
                figures += self._figure(f"curves_{name}", "curves", self._named(each))
        return figures

    def _named(self, each: ExperimentKeys) -> Captioned:
        """Its curves, under the paper's name for its data, by which published points are found."""
        name = recognise(each.experiment.data) or ""
        return [(replace(caption, published=name), curve) for caption, curve in each.curves]

    def _exports(self) -> list[Key]:
        return [
            key("export", f"{each.caption.experiment}/{model}", model, each.fit, cached=False)
            for each in self.experiments
            if each.fit
            for model in EXPORTED
        ]
