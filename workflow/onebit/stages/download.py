"""Fetches and verifies MNIST's four original files."""

from dataclasses import dataclass, replace
from pathlib import Path

from onebit.cache.keys import Job, planned
from onebit.common.atomic import write_npz
from onebit.common.locations import DOWNLOADS
from onebit.config.study import StudyConfig


@dataclass(frozen=True)
class Download:
    folder: Path = DOWNLOADS
    mirrors: tuple[str, ...] = ()


def of(study: StudyConfig) -> Job[Download]:
    """Checksums fix the content, so where it comes from is no part of the key."""
    job = planned(__name__, "mnist", Download())
    if study.mnist_folder:
        return replace(job, settings=Download(study.mnist_folder))
    return replace(job, settings=Download(mirrors=tuple(study.mnist_mirrors)))


def main(settings: Download, originals: Path) -> None:
    from onebit.readers.originals import read_originals

    write_npz(originals, read_originals(settings.folder, list(settings.mirrors)))
