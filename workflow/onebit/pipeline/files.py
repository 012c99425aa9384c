"""A study's files: where the rules put each key's results, and which of them are current."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from onebit.pipeline.job import read_log
from onebit.pipeline.keys import DATASET_RULES, Key, script_of, with_sources
from onebit.pipeline.plan import Plan

_LONG_AGO = 2 * 10**9  # nanoseconds


class StudyFiles:
    """`patterns` holds each rule's log and then its outputs, as the rule states them."""

    def __init__(self, plan: Plan, patterns: Mapping[str, Sequence[str]]) -> None:
        self.plan, self.patterns = plan, patterns

    def log(self, key: Key) -> str:
        return self.patterns[key.rule][0].format_map(key.wildcards)

    def logs(self) -> list[str]:
        return [self.log(key) for key in with_sources(self.plan.targets["contents"]).values()]

    def cached(self) -> list[str]:
        return [path for path in self.behind(self.plan.targets["contents"]) if path.endswith(".h5")]

    def outputs(self, key: Key) -> list[str]:
        return [pattern.format_map(key.wildcards) for pattern in self.patterns[key.rule][1:]]

    def behind(self, keys: Iterable[Key]) -> list[str]:
        """The files of these keys, and all those that they are made from."""
        return [path for key in with_sources(keys).values() for path in self.outputs(key)]

    def deleted(self, keys: Iterable[Key]) -> list[str]:
        """Missing files behind these keys that no job asks for, since what they feed exists."""
        made = {key.digest: key for key in with_sources(keys).values() if self._exists(key)}
        sources = (source for key in made.values() for source in key.sources)
        return [path for key in sources if key.digest not in made for path in self.outputs(key)]

    def _exists(self, key: Key) -> bool:
        return all(map(os.path.exists, self.outputs(key)))

    def is_current(self, key: Key) -> bool:
        if not self._exists(key):
            return False
        log = None if key.cached else read_log(self.log(key))
        return key.cached or bool(log and log.usage and log.key == key.digest)

    def rows(self, only_current: bool = False) -> list[tuple[str, str, str, str]]:
        """The rows of files.csv: experiment, penalty, rule and file."""
        owned = [
            (caption.experiment, caption.penalty, key)
            for experiment in self.plan.experiments
            for caption, curve in experiment.curves
            for key in with_sources([curve]).values()
        ]
        taken = {key.digest for *_, key in owned}
        shared = with_sources(self.plan.listing.gathers).values()
        return [
            (name, penalty, "dataset" if key.rule in DATASET_RULES else key.rule, path)
            for name, penalty, key in owned + [("", "", k) for k in shared if k.digest not in taken]
            if not only_current or self.is_current(key)
            for path in self.outputs(key)
        ]

    def misdated(self) -> dict[str, int]:
        """Files dated before their sources or their script, and the dates that would mend that.

        Keys say what is out of date, so copying or touching files must not make Snakemake rerun.
        """
        dates, mended, now = dict[str, int](), dict[str, int](), time.time_ns()
        scripts = {rule: script_of(rule).stat().st_mtime_ns + 1000 for rule in self.patterns}
        for key in self.plan.keys.values():
            earliest = max([scripts[key.rule], *(dates[source.digest] for source in key.sources)])
            if earliest > now and not key.cached:
                earliest = now - _LONG_AGO  # or the clock could never be newer than it
            dates[key.digest] = earliest
            for path in self.outputs(key):
                with suppress(FileNotFoundError):
                    own = Path(path).stat().st_mtime_ns
                    # A file from a machine whose clock runs ahead goes back as far as it can.
                    if not earliest <= own <= now:
                        own = mended[path] = earliest
                    dates[key.digest] = max(dates[key.digest], own)
        return mended
