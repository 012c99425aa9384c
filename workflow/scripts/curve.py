from onebit.metrics.curves import Evaluation, averaged, certificate
from onebit.pipeline import storage
from onebit.pipeline.job import script
from onebit.pipeline.predictions import Prediction, put_curve


def read(path: str) -> Evaluation:
    with storage.read(path) as file:
        quantities = file.group("quantities").arrays()
        return Evaluation(file["lambdas"], quantities, **file.group("certificate").arrays())


@script
def main(evaluations: list[str], predictions: list[str], curve: str, checks: int) -> None:
    """The last `checks` evaluations are CVXPY's. On a short grid, two may have the same λ."""
    solved = list(map(read, evaluations))
    checked = list({e.lambdas[0]: e for e in (solved.pop() for _ in range(checks))}.values())
    points = [*averaged(solved, "simulation"), *averaged(checked, "cvxpy_check")]
    parameters = {"evaluations": evaluations, "theories": predictions}
    with storage.create(curve, "curve", parameters) as file:
        put_curve(file, points, list(map(Prediction.read, predictions)))
        file.put_rows("certificate", [certificate(solved, checked)])
        if evaluations:
            file.put({"classes": storage.read_array(evaluations[0], "classes")})
