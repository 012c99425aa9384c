import logging

from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.settings import Predict
from onebit.theory import finite_size_fits, predict_columns

log = logging.getLogger("onebit")


@script
def main(prediction: str, predict: Predict) -> None:
    mixture, penalty = predict.mixture, predict.penalty
    with storage.create(prediction, "theory", vars(mixture) | {"penalty": penalty}) as file:
        for theory in predict.theories:
            if theory == "finite_size" and not finite_size_fits(mixture.d, mixture.k):
                log.info("The mixture is too large for the finite-size model, which is left out.")
            else:
                file.put({theory: predict_columns(mixture, penalty, predict.lambdas, theory)})
