from onebit.classifier.fitting import fit_models
from onebit.datasets.trials import SplitTrial
from onebit.pipeline import storage
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.job import script
from onebit.pipeline.settings import Fit


@script
def main(dataset: str, grids: list[str], models: str, fit: Fit, threads: int) -> None:
    auto = (storage.read_array(path, "lambdas").tolist() for path in grids)
    with storage.read(dataset) as data:
        trial, classes, features = next(read_trials(data))[1], data["classes"], data["features"]
    assert isinstance(trial, SplitTrial)
    fitted = fit_models(
        trial.raw[trial.rows],
        trial.labels,
        classes,
        features,
        {penalty: lambdas or next(auto) for penalty, lambdas in fit.lambdas.items()},
        nonzeros=fit.nonzeros,
        intercept=fit.block.data.intercept,
        scale=fit.block.data.scale,
        solver=fit.solver,
        seed=fit.block.seed,
        threads=threads,
    )
    test = trial.raw[trial.test_rows], classes[trial.test_labels]
    with storage.create(
        models, "selection", {"dataset": dataset, "nonzeros": fit.nonzeros}
    ) as file:
        file.put_rows("table", [each.summary(*test) for each in fitted.exported.values()])
        file.put_rows("tradeoff", [each.summary(*test) for each in fitted.candidates])
        file.put({"models": {name: each.model.arrays for name, each in fitted.exported.items()}})
