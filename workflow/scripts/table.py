from onebit.pipeline import tables
from onebit.pipeline.job import script
from onebit.pipeline.settings import Table


@script
def main(sources: list[str], csv: str, table: Table) -> None:
    tables.write_csv(tables.build(table, sources), csv)
