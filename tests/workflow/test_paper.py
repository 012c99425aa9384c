"""The whole paper, at its own sizes."""

import sys

import pandas as pd
import pytest

from support import ROOT, run


@pytest.mark.slow
def test_the_default_run_reproduces_the_paper(tmp_path):
    done = run(
        [sys.executable, "-m", "snakemake", "--cores", "all", "-d", tmp_path], ROOT, timeout=900
    )
    assert len(done.stdout.encode()) < 30_000
    results = tmp_path / "results" / "paper"
    for number in range(1, 8):
        assert (results / f"figures/figure{number}.pdf").read_bytes().startswith(b"%PDF")
    claims = pd.read_csv(results / "tables/claims.csv")
    assert "not tested" not in set(claims["verdict"])
    assert set(claims.query("kind == 'erratum'")["verdict"]) == {"does not hold"}
    # Whatever else fails must be one of those that the docs explain.
    explained = (ROOT / "docs/differences.md").read_text()
    failed = claims.query("kind != 'erratum' and verdict != 'holds'")["claim"]
    assert [claim for claim in failed if claim not in explained] == []
    assert (pd.read_csv(results / "tables/certificates.csv")["cvxpy_checks"] == 10).all()
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 2e9
