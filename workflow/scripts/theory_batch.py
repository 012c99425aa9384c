from dataclasses import asdict

from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.moment_theory import predict_general
from onebit.pipeline.predictions import put_curve
from onebit.pipeline.settings import Predict
from onebit.pipeline.standard_theory import predict_standard


@script
def main(curves: str, batch: list[list[Predict]]) -> None:
    parameters = {"curves": [list(map(asdict, wanted)) for wanted in batch]}
    with storage.create(curves, "curves", parameters) as file:
        for part, wanted in enumerate(batch):
            predictions = [
                predict_general(each) if "moment" in each.theories else predict_standard(each)
                for each in wanted
            ]
            file.put({str(part): {}})
            put_curve(file.group(str(part)), [], predictions)
