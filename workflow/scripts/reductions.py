from onebit.paper.reductions import reduction_rows
from onebit.pipeline import storage
from onebit.pipeline.job import script


@script
def main(reductions: str, seed: int) -> None:
    with storage.create(reductions, "reductions", {"seed": seed}) as file:
        file.put_rows("table", list(reduction_rows(seed)))
