"""Lists a study's files, and sets aside those that it no longer makes."""

from collections.abc import Sequence
from pathlib import Path

from onebit.cache.folder import record_success
from onebit.cache.keys import Job, planned
from onebit.cache.logs import ListedFile


def of(published: Sequence[Job[object]]) -> Job[None]:
    return planned(__name__, "files", None, gathers=published, targets=["all"])


def main(settings: None, csv: Path, listing: list[ListedFile]) -> None:
    record_success(csv.parents[1], listing, [str(csv), *(row.file for row in listing)])
