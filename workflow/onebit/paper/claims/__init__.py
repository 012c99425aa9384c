"""The paper's claims, each judged from the curves by one number and its bounds."""

from onebit.paper.claims import recovery, remarks, results, theorems
from onebit.paper.claims.evidence import Evidence

KINDS = {
    "result": results.CLAIMS + theorems.CLAIMS,
    "remark": remarks.REMARKS,
    "erratum": remarks.MISPRINTS,
    "plot": remarks.PLOTS,
    "extension": recovery.CLAIMS + remarks.EXTENSIONS,
}


def verdicts(evidence: Evidence) -> list[dict[str, str | float]]:
    """The rows of claims.csv."""
    return [claim.verdict(evidence, kind) for kind, claims in KINDS.items() for claim in claims]
