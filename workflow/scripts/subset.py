from onebit.common.atomic import write_npz
from onebit.datasets.mnist import SUBSET_DIGITS, SUBSET_PER_CLASS, cut, cut_sums
from onebit.pipeline.job import script
from onebit.pipeline.storage import read_npz


@script
def main(originals: list[str], subset: str, moments: str) -> None:
    images = read_npz(originals[0])
    write_npz(subset, cut(images, SUBSET_DIGITS, SUBSET_PER_CLASS))
    write_npz(moments, cut_sums(images))
