from onebit.common.atomic import write_npz
from onebit.datasets.mnist import SUBSET_DIGITS, SUBSET_PER_CLASS, cut
from onebit.pipeline.job import script
from onebit.pipeline.storage import read_npz


@script
def main(originals: list[str], subset: str) -> None:
    write_npz(subset, cut(read_npz(originals[0]), SUBSET_DIGITS, SUBSET_PER_CLASS))
