from onebit.pipeline.job import script
from onebit.pipeline.settings import Predict
from onebit.pipeline.standard_theory import predict_standard


@script
def main(prediction: str, predict: Predict) -> None:
    parameters = vars(predict.mixture) | {"penalty": predict.penalty}
    predict_standard(predict).write(prediction, parameters)
