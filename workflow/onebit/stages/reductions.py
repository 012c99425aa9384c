"""Solves the problems of Lemma 3.1 and Theorem 4.2, by which the proofs replace the real one."""

from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.config.experiments import Study
from onebit.report.captions import Caption

CAPTION = Caption("reductions", "Two classes of the paper's third mixture, with exact counts", 0)


def of(study: Study) -> Job[int]:
    return planned(__name__, "gmm", study.config.seed)


def main(settings: int, reductions: Path) -> None:
    """Its only setting is the seed."""
    from onebit.cache import storage
    from onebit.paper.reductions import reduction_rows

    with storage.create(reductions, "reductions", {"seed": settings}) as file:
        file.put_rows("table", list(reduction_rows(settings)))
