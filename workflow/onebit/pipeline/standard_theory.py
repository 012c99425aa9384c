"""The predictions for the paper's own kind of mixture."""

import numpy as np

from onebit.compression import usual_compressions
from onebit.pipeline.predictions import Prediction
from onebit.pipeline.settings import Predict
from onebit.theory.finite_size import finite_size_fits
from onebit.theory.standard import standard_columns


def predict_standard(wanted: Predict) -> Prediction:
    mixture, penalty, theories, notes = wanted.mixture, wanted.penalty, {}, []
    compressions, lambdas = usual_compressions(penalty, wanted.bits), np.array(wanted.lambdas)
    for theory in wanted.theories:
        if theory == "finite_size" and not finite_size_fits(mixture.d, mixture.k):
            notes.append("The finite-size theory is left out: the mixture is too large for it.")
        else:
            theories[theory] = standard_columns(
                mixture, penalty, lambdas, theory, compressions, wanted.most_draws
            )
    return Prediction(theories, notes)
