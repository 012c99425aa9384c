from onebit.metrics.curves import Evaluation, averaged, certificate, predicted
from onebit.pipeline import storage
from onebit.pipeline.job import script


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
    for path in predictions:
        with storage.read(path) as file:
            points += [
                p for name in file.names() for p in predicted(name, file.group(name).arrays())
            ]
    points.sort(key=lambda point: (point["source"], point["quantity"], point["lambda"]))
    with storage.create(
        curve, "curve", {"evaluations": evaluations, "theories": predictions}
    ) as file:
        file.put_rows("table", points)
        file.put_rows("certificate", [certificate(solved, checked)])
