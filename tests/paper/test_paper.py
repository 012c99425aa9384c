"""The whole paper, at its own sizes."""

import sys

import pandas as pd
import pytest

from support import ROOT, check_report, opened, run
from verdicts import CLAIMS, FAILING, VERDICTS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("paper")]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    done = run(
        [sys.executable, "-m", "snakemake", "--cores", "all", "-d", folder], ROOT, timeout=1500
    )
    return folder, done.stdout


def test_the_default_run_reproduces_the_paper(finished):
    folder, output = finished
    results = folder / "results" / "paper"
    assert len(output.encode()) < 30_000
    for number in range(1, 8):
        assert (results / f"figures/figure{number}.pdf").read_bytes().startswith(b"%PDF")
    found = pd.read_csv(results / "tables/claims.csv").set_index("id")["verdict"].to_dict()
    assert found == VERDICTS
    certificates = pd.read_csv(results / "tables/certificates.csv")
    is_unchecked = certificates["experiment"].str.startswith(("recovery_", "growth_"))
    assert (certificates.loc[~is_unchecked, "cvxpy_checks"] == 10).all()
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 1.2e9


def test_the_report_gives_its_verdict_first_and_links_claims_with_figures(finished):
    results = finished[0] / "results" / "paper"
    first = check_report(results)
    claims = pd.read_csv(results / "tables/claims.csv").set_index("id")
    title, verdict, *_ = first.splitlines()
    assert all(words in title for words in ("One-Bit Quantization", "Hassibi", "preprint"))
    assert verdict.startswith("The paper reproduces")
    assert all(claims.loc[name, "finding"] in first for name in FAILING)
    assert not any(CLAIMS[name].claim in first for name in FAILING)
    with opened(results / "report.html") as page:
        page.locator("#claim-sparsity_gmm_750 a").first.click()
        assert page.evaluate("location.hash") == "#figure2"
        for figure in page.locator("figure").all():
            for link in figure.locator("a[href^='#claim']").all():
                back = f"{link.get_attribute('href')} a[href='#{figure.get_attribute('id')}']"
                assert page.locator(back).count() == 1
        for name, row in claims.iterrows():
            assert row["figures"]
            for figure in row["figures"].split(";"):
                assert page.locator(f"[id='{figure}'] a[href='#claim-{name}']").count() == 1
        page.locator("#figure5 img").first.click()
        assert page.get_by_alt_text("Figure 5, with the published").bounding_box()["width"] > 900
        for verdict in page.locator(".claim > .verdict").all():
            assert verdict.evaluate("each => each.scrollWidth <= each.clientWidth")
        page.set_viewport_size({"width": 390, "height": 844})
        assert page.locator(".advice").bounding_box()["width"] <= 390
    with opened(results / "claims.html") as page:
        page.locator("#claim-lemma a").click()
        assert page.url.endswith("report.html#reductions")
    drawn = pd.read_csv(results / "figures/figure5_published.csv")
    assert set(drawn["experiment"]) == {"mnist_balanced"}
    assert (drawn["source"] == "published").sum() == 39
    images = [path.read_bytes() for path in results.glob("figures/*.png")]
    assert len(set(images)) == len(images)
    for name in ("figure5", "universality"):
        assert "moment_theory" in set(pd.read_csv(results / f"figures/{name}.csv")["source"])
