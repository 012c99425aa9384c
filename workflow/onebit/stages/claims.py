"""The verdict on each of the paper's claims, as a table and as a page."""

from typing import Any

import pandas as pd

from onebit.atomic import atomic
from onebit.claims import accuracy, errata, results
from onebit.claims.evidence import Evidence
from onebit.frames import read_curves, write_csv
from onebit.pages import render


def run(
    table: str,
    page: str,
    *,
    experiments: list[dict[str, Any]],
    published: str,
    text: dict[str, str],
) -> None:
    evidence = Evidence(read_curves(experiments), pd.read_csv(published))
    kinds = {"result": results, "accuracy": accuracy, "erratum": errata}
    rows = [
        claim.verdict() | {"kind": kind}
        for kind, module in kinds.items()
        for claim in module.claims(evidence)
    ]
    write_csv(pd.DataFrame(rows), table)
    with atomic(page) as scratch:
        scratch.write_text(render("claims.html", text, claims=rows), encoding="utf-8")
