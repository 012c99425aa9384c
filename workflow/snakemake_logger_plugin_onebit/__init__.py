"""`snakemake --logger onebit`: shows progress and failures, in place of every job's details.

Snakemake's own `--quiet rules` would hide errors too. Its log file still gets every line.
"""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_ROUTINE = (LogEvent.JOB_INFO, LogEvent.GROUP_INFO, LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._shows_all = settings.verbose or settings.printshellcmds or settings.dryrun
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if self._shows_all or self._is_news(record):
            self._write(record)

    def _is_news(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event in _ROUTINE:
            return bool(getattr(record, "rule_msg", None))  # a user's rule may have a message
        if event is not None or record.levelno != logging.INFO:
            return True
        # Some plain lines come again with every job.
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new

    def _write(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        if text and text != "None":
            print(text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)
