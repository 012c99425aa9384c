"""The pages in a browser, made from tables that the tests write."""

import shutil

import pandas as pd
import pytest

from onebit.common.sizes import EXPORTED
from onebit.report.pages import write_page
from onebit.stages.report import Report, main
from support import opened, run

TOPICS = ["Billing", "Technical", "Account", "Feature", "Shipping", "Refund", "Password"]
TOPICS += ["Product", "Cancellation", "General", "Miscellaneous", "Administrative"]
TEN = [f"{topic} question" for topic in TOPICS[:10]]
TWELVE = [f"{topic} correspondence about international subscriptions" for topic in TOPICS]
WARNING = "The model never predicts '<b>rare</b>'."
MODEL = {
    "error": 0.042,
    "low": 0.021,
    "high": 0.075,
    "baseline": 0.5,
    "test_rows": 240,
    "bits": 4,
    "bytes": 100,
    "file_bytes": 2000,
    "label_noise": 0.3,
    "file_label_noise": 0.11,
    "flipped": 0,
    "label_check": "About 11.0% of the labels seem wrong.",
} | dict.fromkeys(["weighted_error", "weighted_low", "weighted_high", "weighted_baseline"])

# The matches of a pattern, inside some elements, that lie on more than one line.
BROKEN = """([selector, pattern]) => [...document.querySelectorAll(selector)].flatMap(element => {
    const broken = [], texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        for (const match of texts.currentNode.data.matchAll(new RegExp(pattern, "g"))) {
            const range = new Range();
            range.setStart(texts.currentNode, match.index);
            range.setEnd(texts.currentNode, match.index + match[0].length);
            if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) {
                broken.push(match[0]);
            }
        }
    }
    return broken;
})"""


def report(folder, classes=TEN, experiments=("a",), notes=(), **model):
    """`notes` are the last experiment's, and `model` changes columns of models.csv."""
    tables = {
        "models": [MODEL | model | {"model": name} for name in EXPORTED],
        "confusion": [{"class": a, "predicted": b, "rows": 120} for a in classes for b in classes],
        "doubtful": [
            {"row": 7000 + row, "label": classes[0], "predicted": classes[-1], "doubt": 0.9}
            for row in range(20)
        ],
    }
    frames = {
        name: pd.concat(pd.DataFrame(rows).assign(experiment=each) for each in experiments)
        for name, rows in tables.items()
    }
    frames["notes"] = pd.DataFrame(notes, columns=["note", "kind"])
    frames["notes"]["experiment"] = experiments[-1]
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    paths = [folder / f"{name}.csv" for name in frames]
    page = folder / "report.html"
    provenance = folder / "provenance.json"
    provenance.write_text('{"commit": null, "versions": {}}')
    main(Report("my", (), dict.fromkeys(frames, "a table")), paths, [], [provenance], page, [])
    return page


@pytest.mark.parametrize("classes", [TEN[:3], TEN, TWELVE], ids=len)
def test_no_word_breaks_in_a_table(classes, tmp_path):
    with opened(report(tmp_path, classes)) as page:
        for media, width in ("screen", 1280), ("screen", 390), ("print", 680):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(BROKEN, ["th, td", r"\w+"]) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_lettered_columns_match_their_rows(tmp_path):
    with opened(report(tmp_path, TWELVE)) as page:
        columns = page.eval_on_selector_all(
            "th[scope=col]", "all => all.map(th => [th.innerText, th.title])"
        )
        rows = page.eval_on_selector_all(
            "th[scope=row]",
            "all => all.map(th => [getComputedStyle(th, '::before').content[1], th.innerText])",
        )
    assert columns == rows == [list(pair) for pair in zip("ABCDEFGHIJKL", TWELVE, strict=True)]


def test_every_table_has_a_header_that_print_repeats(tmp_path):
    with opened(report(tmp_path)) as page:
        page.emulate_media(media="print")
        headers = page.eval_on_selector_all(
            "table", "all => all.map(table => table.tHead && getComputedStyle(table.tHead).display)"
        )
    assert headers == ["table-header-group"] * 4


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_a_printed_table_has_its_header_on_every_page(tmp_path):
    with opened(report(tmp_path, TWELVE)) as page:
        page.add_style_tag(content="@page { size: 210mm 90mm; }")
        page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    pages = run(["pdftotext", "report.pdf", "-"], tmp_path).stdout.split("\f")
    with_rows = [text for text in pages if "90.0%" in text]
    assert len(with_rows) > 1
    assert all("Likelier class" in text for text in with_rows)


def test_numbers_do_not_break_at_their_exponent(tmp_path):
    text = " ".join(f"{'x' * length} 1.25e-07" for length in range(1, 40))
    claim = dict.fromkeys(["claim", "where", "stated", "ours", "criterion"], text)
    claim |= {"id": "a", "kind": "result", "verdict": "holds", "figures": "", "data": ""}
    claims = tmp_path / "claims.html"
    write_page(claims, "claims.html", claims=[claim])
    for path in claims, report(tmp_path, notes=[(text, "note")]):
        with opened(path) as page:
            page.set_viewport_size({"width": 390, "height": 844})
            assert text in page.locator("main").inner_text()
            assert page.evaluate(BROKEN, ["main", r"1\.25e-07"]) == []


@pytest.mark.parametrize("experiments", [("a",), ("a", "b")], ids=len)
def test_a_warning_is_on_the_first_screen(experiments, tmp_path):
    notes = [("'id' is left out.", "note"), (WARNING, "warning")]
    with opened(report(tmp_path, experiments=experiments, notes=notes)) as page:
        page.set_viewport_size({"width": 390, "height": 844})
        assert page.get_by_text(WARNING).first.bounding_box()["y"] < 400
        assert page.locator(".notes").last.inner_text() == "'id' is left out."


def test_the_lead_gives_the_weighted_error_and_the_files_own_noise(tmp_path):
    weighted = {"error": 0.2, "low": 0.1, "high": 0.35, "baseline": 0.9}
    columns = {f"weighted_{name}": value for name, value in weighted.items()}
    with opened(report(tmp_path, flipped=51, **columns)) as page:
        lead = page.locator(".lead").inner_text()
        text = page.locator("section").inner_text()
    assert "errs 4.2% (95% interval: 2.1% to 7.5%)" in lead
    assert "20.0% (95% interval: 10.0% to 35.0%), against 90.0%" in lead
    assert "About 11.0% of the labels" in lead
    assert "flipped 51 training labels" in lead
    assert "lists them all. This is about the labels in the file" in text
    assert "30.0%" not in text


def test_the_page_explains_its_models_and_row_numbers(tmp_path):
    with opened(report(tmp_path)) as page:
        text = page.locator("section").inner_text()
    assert all(f"\n{name.replace('_', ' ')} is " in text for name in EXPORTED)
    assert "as a spreadsheet numbers them" in text
    assert "weighted" not in text
    assert "flipped" not in text
