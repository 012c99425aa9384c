"""The report of a user's data, in a browser; and a user's own style of figures."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support import Project, blobs, check_report, opened, study

pytestmark = pytest.mark.xdist_group("report")

NAMES = ["<script>alert(1)</script>", "=SUM(A1)", "$x_1$ " + "long" * 30]
DATA = {"kind": "table", "train": "t.csv", "label": "y", "n": 200, "c": 0.1}
CONFIG = study({"l2": "auto"}, DATA, trials=10, moment_theory=True, bits=[1, 4])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report"), CONFIG)
    X, y = blobs(3000, 20, 3, distance=2)
    table = pd.DataFrame(X).add_prefix("x").assign(y=np.array(NAMES)[y], id=np.arange(3000))
    table.to_csv(project.folder / "t.csv", index=False)
    project.snakemake()
    return project


def test_the_first_screen_compares_the_models(project):
    first = check_report(project.results)
    for row in project.table("models").itertuples():
        line = rf"results/my/models/a/{row.model}.npz\s+{row.error:.1%}"
        line += rf"\s+{row.low:.1%} to {row.high:.1%}"
        assert re.search(rf"{line}\s+\w+\s+{row.bytes:,}\s+{row.file_bytes:,}", first)
    assert f"errs {row.error:.1%} (95% interval: {row.low:.1%} to {row.high:.1%})" in first
    assert "600 test rows" in first
    assert f"{row.baseline:.1%}" in first


def test_links_lead_to_the_models_and_tables(project):
    with opened(project.results / "report.html") as page:
        links = page.eval_on_selector_all(
            "section a:not([download], [href^='#'])",
            "all => all.map(a => [a.innerText, a.pathname])",
        )
        # A new tab, since the browser counts a link that becomes a download as a failed request.
        tab = page.context.browser.new_page()
        tab.goto(page.url)
        with tab.expect_download() as download:
            tab.get_by_role("link", name="compact.npz").click()
        saved = Path(download.value.path()).read_bytes()
    assert saved == (project.results / "models/a/compact.npz").read_bytes()
    files = {Path(text).name: Path(unquote(path)) for text, path in links}
    assert {"dense.npz", "sparse.npz", "one_bit.npz", "note_details.csv"} <= files.keys()
    for name, path in files.items():
        assert path.is_file()
        assert path.name == name


def test_the_page_says_what_the_study_changed(project):
    flipped = project.table("models")["flipped"].iloc[0]
    with opened(project.results / "report.html") as page:
        assert f"flipped {flipped} training labels" in page.locator(".lead").inner_text()
        notes = page.locator(".notes").inner_text()
    assert "n = 200" in notes
    assert "Nothing." not in notes


def test_users_text_stays_text(project):
    with opened(project.results / "report.html") as page:
        assert page.locator("script").count() == 0
        assert set(page.locator(".confusion tr th:first-child").all_inner_texts()) > set(NAMES)
        assert "'id' is left out" in page.locator("section").inner_text()
        assert "trial" not in page.locator("#models_a").inner_text()


def test_own_data_gets_a_predicted_curve(project):
    curves = project.table("curves").query("quantity in ('error', 'error_bits_1')")
    both = curves.pivot_table(["value", "stderr"], ["quantity", "lambda"], "source")
    distance = (both["value", "moment_theory"] - both["value", "simulation"]).abs()
    assert len(distance) == 80
    assert (distance <= 0.015 + 3 * both["stderr", "simulation"]).all()


def test_a_style_redraws_only_figures_and_versions_are_those_that_computed(project, tmp_path):
    shutil.copytree(project.folder, tmp_path / "copy")
    copy = Project(tmp_path / "copy", CONFIG | {"style": "mine.mplstyle", "figure_width": 7})
    (copy.folder / "mine.mplstyle").write_text("figure.facecolor: ff0000\nsavefig.dpi: 100\n")
    with h5py.File(min(copy.cached("weights")), "r+") as file:
        file.attrs["versions"] = '{"numpy": "0.0.1"}'
    assert set(copy.pending()) == {"figure", "record", "report", "files"}
    copy.snakemake()
    with Image.open(copy.results / "figures/curves_a.png") as image:
        assert (image.width, image.getpixel((0, 0))[:3]) == (700, (255, 0, 0))
    assert f"numpy 0.0.1 and {np.__version__}" in (copy.results / "report.html").read_text()
