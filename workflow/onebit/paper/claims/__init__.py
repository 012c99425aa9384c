"""The paper's claims, each judged from the curves by a stated criterion."""

import pandas as pd

from onebit.paper.claims import accuracy, errata, results
from onebit.paper.claims.evidence import Evidence


def verdicts(curves: pd.DataFrame, published: pd.DataFrame) -> list[dict[str, str]]:
    """The rows of claims.csv. In `curves`, the experiments have the paper's names."""
    evidence = Evidence(curves, published)
    kinds = {"result": results, "accuracy": accuracy, "erratum": errata}
    return [
        claim.verdict() | {"kind": kind}
        for kind, module in kinds.items()
        for claim in module.claims(evidence)
    ]
