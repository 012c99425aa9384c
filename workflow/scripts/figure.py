from pathlib import Path

from onebit.pipeline.figures import draw, save
from onebit.pipeline.job import script
from onebit.pipeline.settings import Figure


@script
def main(
    sources: list[str],
    published: Path,
    style: str | None,
    png: str,
    pdf: str,
    csv: str,
    figure: Figure,
) -> None:
    save(draw(figure, sources, published, style), png, pdf, csv)
