"""The cached results that each experiment asks for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from onebit.datasets.parameters import Mixture, Mnist, OwnData
from onebit.pipeline.config.experiments import Resolved
from onebit.pipeline.keys import Key, key
from onebit.pipeline.locations import MNIST_MOMENTS
from onebit.pipeline.settings import Advise, Caption, Fit, Lambdas, Predict, PredictData, Score
from onebit.solvers.penalties import PENALTIES

ORIGINALS = key("download", "mnist")  # checksums fix the content, wherever it comes from
_BATCH, _BATCH_DRAWS = 10, 24  # experiments to a job, and the most draws of each


class ExperimentKeys:
    """The cached results of one experiment."""

    def __init__(self, experiment: Resolved) -> None:
        self.experiment, label, mixture = experiment, experiment.label, experiment.mixture
        self.caption = Caption(
            experiment.name, experiment.about, experiment.trials, swept=experiment.swept
        )
        rule = {Mixture: "mixture", Mnist: "mnist", OwnData: "own_data"}[type(experiment.data)]
        reads = experiment.files
        self._originals = [ORIGINALS] if rule == "mnist" and not reads else []
        self.datasets = [
            key(rule, f"{label}-t{block.trials[0]}", block, self._originals, reads=reads)
            for block in experiment.blocks
        ]
        self.grids = {
            penalty: [] if lambdas else [key("grid", penalty, penalty, inside=self.datasets[0])]
            for penalty, lambdas in experiment.lambdas.items()
        }
        self.is_batched = experiment.brief and not self.datasets
        self.curves = [
            (replace(self.caption, penalty=penalty), self._curve(penalty))
            for penalty in ([] if self.is_batched else self.grids)
        ]
        self.advice, self.maps, self.fit = list[Key](), list[Key](), list[Key]()
        if mixture and not experiment.brief:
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
        experiment, evaluations, predictions = self.experiment, [], []
        name = f"{experiment.label}-{penalty}"
        for solve in experiment.solves(penalty):
            theory = [
                key("theory", f"{name}-{wanted.theories[0]}", wanted)
                for wanted in self.standard(penalty, solve.lambdas)
            ]
            # Sparsifying keeps the share of weights that the paper predicts.
            sparsity = theory[:1] if penalty == "l1" else []
            checks = [(self.datasets[0], check) for check in experiment.checks(solve)]
            for dataset, each in [(dataset, solve) for dataset in self.datasets] + checks:
                label = penalty + ("-check" if each.check else "")
                weights = key(each.solver, label, each, self.grids[penalty], inside=dataset)
                nested: dict[str, Any] = {"inside": weights, "wildcards": {"solver": each.solver}}
                score = Score(**vars(each), bits=experiment.bits)
                evaluations.append(key("evaluate", "scores", score, sparsity, **nested))
            predictions += theory
        predictions += [key("moment_theory", name, wanted) for wanted in self.general(penalty)]
        checked = sum(bool(evaluation.settings.check) for evaluation in evaluations)
        return key("curve", name, checked, [*evaluations, *predictions, *self._of_data(penalty)])

    def standard(self, penalty: str, lambdas: Lambdas) -> Iterator[Predict]:
        mixture = self.experiment.mixture
        if mixture and mixture.is_standard and lambdas and PENALTIES[penalty].has_theory:
            yield Predict(mixture, penalty, lambdas, ("paper", "all_lambda"))
            yield Predict(mixture, penalty, lambdas, ("finite_size",), self.experiment.bits)

    def general(self, penalty: str) -> Iterator[Predict]:
        experiment, known = self.experiment, PENALTIES[penalty]
        mixture, lambdas = experiment.mixture, experiment.lambdas[penalty]
        needed = experiment.moment_theory or not known.has_theory
        if mixture and lambdas and needed and known.has_moment_theory:
            yield Predict(mixture, penalty, lambdas, ("moment",), experiment.bits)

    def _of_data(self, penalty: str) -> Iterator[Key]:
        experiment = self.experiment
        wanted = experiment.moment_theory and PENALTIES[penalty].has_moment_theory
        if wanted and not experiment.mixture:
            first, sources = self.datasets[0], self.grids[penalty] + self._originals
            settings = PredictData(
                first.settings, penalty, experiment.lambdas[penalty], experiment.bits
            )
            reads = [MNIST_MOMENTS] if first.rule == "mnist" and not self._originals else []
            yield key("data_theory", penalty, settings, sources, inside=first, reads=reads)


def experiment_keys(experiments: Iterable[Resolved]) -> list[ExperimentKeys]:
    """The points of a large sweep without simulation share their jobs."""
    everything = list(map(ExperimentKeys, experiments))
    for _, sweep in groupby((e for e in everything if e.is_batched), lambda e: e.experiment.entry):
        members = list(sweep)
        for first in range(0, len(members), _BATCH):
            curves = [(each, p) for each in members[first : first + _BATCH] for p in each.grids]
            batch = [
                [
                    replace(wanted, most_draws=_BATCH_DRAWS)
                    for wanted in (*each.standard(p, each.experiment.lambdas[p]), *each.general(p))
                ]
                for each, p in curves
            ]
            job = key("theory_batch", members[first].experiment.label, batch)
            for part, (each, penalty) in enumerate(curves):
                each.curves.append((replace(each.caption, penalty=penalty, part=str(part)), job))
    return everything
