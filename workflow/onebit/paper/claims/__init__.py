"""The paper's claims, each judged from the curves by a few numbers and their intervals."""

from collections.abc import Mapping

from onebit.paper.claims import extensions, limits, published, recovery, remarks, results, theorems
from onebit.paper.claims.judging import Row
from onebit.paper.evidence import Evidence

KINDS = {
    "result": results.CLAIMS + published.MATCHED + limits.CLAIMS + theorems.CLAIMS,
    "remark": remarks.REMARKS,
    "erratum": remarks.MISPRINTS,
    "plot": published.DOUBTED,
    "extension": recovery.CLAIMS + extensions.CLAIMS,
}


def verdicts(evidence: Evidence, drawn: Mapping[str, str] = {}) -> list[Row]:
    """The rows of claims.csv. `drawn` has the study's name for each figure that it has."""
    return [
        claim.judge(evidence, kind, drawn) for kind, claims in KINDS.items() for claim in claims
    ]
