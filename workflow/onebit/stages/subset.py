"""Cuts the images and the moments that data/ holds from MNIST's originals."""

from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.common.atomic import read_npz, write_npz
from onebit.config.experiments import Study
from onebit.datasets.mnist import SUBSET_DIGITS, SUBSET_PER_CLASS, cut, cut_sums
from onebit.stages import download


def of(study: Study) -> Job[None]:
    return planned(__name__, "mnist", None, gathers=[download.of(study.config)])


def main(settings: None, originals: Path, subset: Path, moments: Path) -> None:
    images = read_npz(originals)
    write_npz(subset, cut(images, SUBSET_DIGITS, SUBSET_PER_CLASS))
    write_npz(moments, cut_sums(images))
