from onebit.pipeline.job import script
from onebit.pipeline.moment_theory import predict_general
from onebit.pipeline.settings import Predict


@script
def main(prediction: str, predict: Predict) -> None:
    parameters = vars(predict.mixture) | {"penalty": predict.penalty}
    predict_general(predict).write(prediction, parameters)
