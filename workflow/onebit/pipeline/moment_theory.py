"""The moment theory's predictions, for a general mixture or for real data."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.compression import usual_compressions
from onebit.datasets.mnist import class_sums
from onebit.datasets.moments import Moments, means_and_covariances, sums_of
from onebit.datasets.parameters import Mnist
from onebit.datasets.trials import SplitTrial
from onebit.pipeline.datasets import read_trials
from onebit.pipeline.predictions import Prediction
from onebit.pipeline.settings import Predict, PredictData
from onebit.pipeline.storage import Store
from onebit.theory.moments import LIMITS, data_columns, mixture_columns, moments_fit

_TOO_LARGE = Prediction(notes=[f"The moment theory is left out: it needs {LIMITS}."])
# The moments have noise of their own, which must be small beside that of a training set.
_POOL_OVER_SAMPLE, _POOL_OVER_FEATURES = 3, 100


def _noted(penalty: str, lambdas: Floats, columns: dict[str, Floats]) -> Prediction:
    left = lambdas[np.isnan(columns["error"])]
    notes = [
        f"The moment theory of {penalty} leaves out {len(left)} values of λ, up to {left[-1]:g}, "
        "where the weights nearly interpolate the labels and it is not reliable."
        for _ in left[:1]
    ]
    return Prediction({"moment": {"lambda": lambdas} | columns}, notes)


def predict_general(wanted: Predict) -> Prediction:
    mixture, penalty, lambdas = wanted.mixture, wanted.penalty, np.array(wanted.lambdas)
    if not moments_fit(mixture.d, mixture.k):
        return _TOO_LARGE
    compressions = usual_compressions(penalty, wanted.bits)
    columns = mixture_columns(mixture, penalty, lambdas, compressions, wanted.most_draws)
    return _noted(penalty, lambdas, columns)


def predict_data(
    dataset: Store, wanted: PredictData, lambdas: Floats, mnist: Mapping[str, NDArray] | None
) -> Prediction:
    """The moments are of all the training rows, and the weights are scored on the test rows."""
    data, (_, trial), k = wanted.block.data, next(read_trials(dataset)), len(dataset["classes"])
    assert isinstance(trial, SplitTrial)
    n, d, test = len(trial.rows), len(trial.preprocessing.scale), trial.test()
    if not moments_fit(d, k):
        return _TOO_LARGE
    if isinstance(data, Mnist):
        assert mnist is not None
        means, covariances = means_and_covariances(class_sums(mnist, data.digits))
        means, covariances = means / 255, covariances / 255**2
    else:
        pool = np.setdiff1d(np.arange(len(trial.raw.X)), trial.test_rows)
        if len(pool) < min(_POOL_OVER_SAMPLE * n, _POOL_OVER_FEATURES * d):
            most = len(pool) // _POOL_OVER_SAMPLE
            reason = f"{len(pool):,} rows give moments that are good enough only for n ≤ {most:,}"
            return Prediction(notes=[f"The moment theory is left out: {reason}."])
        X = trial.preprocessing.apply(trial.features(pool))
        means, covariances = means_and_covariances(sums_of(X, dataset["labels"][pool], range(k)))
    counts, intercept = np.bincount(trial.true_labels, minlength=k), trial.preprocessing.intercept
    moments = Moments(
        means, covariances, counts, data.c, None, data.sampling, bool(intercept.any())
    )
    compressions = usual_compressions(wanted.penalty, wanted.bits)
    columns = data_columns(moments, wanted.penalty, lambdas, compressions, test)
    return _noted(wanted.penalty, lambdas, columns)
