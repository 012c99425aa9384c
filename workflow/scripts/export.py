from onebit.common.atomic import write_npz
from onebit.pipeline import storage
from onebit.pipeline.job import script


@script
def main(models: list[str], model: str, name: str) -> None:
    with storage.read(models[0]) as file:
        write_npz(model, file.group(f"models/{name}").arrays())
