from pathlib import Path

import pandas as pd

from onebit.paper.claims import Evidence, verdicts
from onebit.pipeline import tables
from onebit.pipeline.job import script
from onebit.pipeline.pages import write_page
from onebit.pipeline.settings import Caption


@script
def main(
    curves: list[str],
    reductions: list[str],
    published: Path,
    templates: list[Path],
    csv: str,
    page: str,
    captions: list[Caption],
) -> None:
    reduced = map(tables.read_frame, reductions)
    rows = verdicts(Evidence(tables.stack(captions, curves), pd.read_csv(published), *reduced))
    tables.write_csv(pd.DataFrame(rows), csv)
    write_page(page, "claims.html", templates, claims=rows, figures=[])
