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
        self._follows_progress = False
        self._held: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if self._shows_all:
            self._write(record)
        elif event is None and self._follows_progress and record.levelno == logging.INFO:
            # The scheduler announces its next jobs, and is not worth showing if they then start.
            self._held.append(record)
        elif event == LogEvent.JOB_STARTED:
            self._held.clear()
        elif event not in _ROUTINE or getattr(record, "rule_msg", None):
            self.flush()
            self._write(record)
        self._follows_progress = event == LogEvent.PROGRESS

    def flush(self) -> None:
        while self._held:
            self._write(self._held.pop(0))

    def _write(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        if text and text != "None":
            print(text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)
