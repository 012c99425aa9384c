"""Averages one penalty's trials, joins its predictions, and compares the path with CVXPY."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.cache.predictions import Prediction, put_curve
from onebit.config.experiments import Experiment, Study
from onebit.config.study import USUAL_LOSS
from onebit.paper.experiments import recognise
from onebit.report.captions import Caption
from onebit.stages import (
    dataset,
    evaluate,
    figure,
    limits,
    recover,
    solve,
    table,
    theory,
    theory_batch,
)
from onebit.stages.recover import notes_on
from onebit.stages.table import Captioned


def plan(study: Study) -> list[Job[object]]:
    curves = of_study(study)
    simulated = [(caption, job) for caption, job in curves if caption.trials]
    published = [
        *table.of(
            "curves",
            "every quantity against λ, from simulation and from each theory",
            curves,
            layout="curves",
        ),
        *table.of(
            "class_errors",
            "each class's error, and their mean, against λ",
            curves,
            layout="class_errors",
        ),
        *table.of(
            "certificates",
            "each curve's duality gaps and its check by CVXPY",
            simulated,
            group="certificate",
        ),
    ]
    for entry in study.config.experiments:
        if entry.sweep:
            points = [each for each in study.experiments if each.entry is entry]
            swept = [curve for each in points for curve in of_experiment(study, each)]
            published += figure.of(
                study, f"sweep_{entry.name}", "sweep", swept, limits=limits_of(study, points)
            )
    for each in study.experiments:
        if not each.is_brief:
            published += _figures(study, each)
    return published


def _figures(study: Study, experiment: Experiment) -> list[Job[object]]:
    curves = of_experiment(study, experiment)
    least = limits_of(study, [experiment])
    figures = []
    if experiment.config.rounded():
        figures += figure.of(study, f"bits_{experiment.name}", "bits", curves, limits=least)
    name = papers_name(experiment) or ""
    with_published = [(replace(caption, published=name), job) for caption, job in curves]
    return figures + figure.of(
        study, f"curves_{experiment.name}", "curves", with_published, limits=least
    )


def limits_of(study: Study, experiments: Iterable[Experiment]) -> Captioned:
    known = limits.of_study(study)
    return [known[each] for each in experiments if each in known]


def papers_name(experiment: Experiment) -> str | None:
    """Which of the paper's experiments this is, whatever a user has named it."""
    config = experiment.config
    return recognise(config.data, config.labels) if config.loss == USUAL_LOSS else None


def of_study(study: Study) -> Captioned:
    return [curve for each in study.experiments for curve in of_experiment(study, each)]


@cache
def of_experiment(study: Study, experiment: Experiment) -> list[tuple[Caption, Job[object]]]:
    if batched := theory_batch.of_study(study).get(experiment):
        return list(batched)
    return [
        (replace(experiment.caption, penalty=penalty), _curve(experiment, penalty))
        for penalty in experiment.lambdas
    ]


def _curve(experiment: Experiment, penalty: str) -> Job[None]:
    blocks = dataset.blocks(experiment)
    evaluations = []
    predictions = []
    for part in solve.parts(experiment, penalty):
        theories = theory.of_the_papers_mixture(experiment, penalty, part.lambdas)
        solves = [solve.of(experiment, block, part) for block in blocks]
        if blocks and part.solver == "path" and experiment.is_cross_checked:
            solves.append(
                solve.of(experiment, blocks[0], replace(part, solver="cvxpy", check=True))
            )
        evaluations += [evaluate.of(experiment, each, theories) for each in solves]
        predictions += theories
    predictions += theory.of_moments(experiment, penalty)
    recovered = [job for block in blocks for job in recover.needed(experiment, block)]
    label = f"{experiment.label}-{penalty}"
    return planned(__name__, label, None, gathers=[*evaluations, *predictions, *recovered])


def main(
    settings: None,
    evaluations: list[Path],
    predictions: list[Path],
    labels: list[Path],
    curve: Path,
) -> None:
    from onebit.cache import storage
    from onebit.metrics.curves import Evaluation, averaged, certificate
    from onebit.metrics.symmetric import finite_margin_of

    solved: list[Evaluation] = []
    checks: list[Evaluation] = []
    for path in evaluations:
        with storage.read(path) as file:
            quantities = file.group("quantities").arrays()
            gaps = file.group("certificate").arrays()
            if "margin" in quantities and not file.parameters["check"]:
                k = len(file["classes"])
                quantities["typical_margin"] = finite_margin_of(quantities["error"], k)
            evaluation = Evaluation(file["lambdas"], quantities, **gaps)
            if file.parameters["check"]:
                checks.append(evaluation)
            else:
                solved.append(evaluation)
    points = [*averaged(solved, "simulation"), *averaged(checks, "cvxpy_check")]
    parameters = {
        "evaluations": list(map(str, evaluations)),
        "theories": list(map(str, predictions)),
    }
    with storage.create(curve, "curve", parameters) as file:
        predicted = [*map(Prediction.read, predictions), Prediction(notes=notes_on(labels))]
        put_curve(file, points, predicted)
        file.put_rows("certificate", [certificate(solved, checks)])
        if evaluations:
            file.put({"classes": storage.read_array(evaluations[0], "classes")})
