"""The process that runs one task: its request comes on standard input, and its reports go out as lines of JSON."""

import json
import logging
import os
import sys
import time
from contextlib import suppress
from typing import Any

from earmark.errors import Cancelled, EarmarkError
from earmark.support.console import one_line
from earmark.support.progress import Progress, reported_to
from earmark.support.startup import quicken_imports

_REPORT_EVERY_S = 0.2


class _Reporter(logging.Handler):
    """Sends progress and notices to the server, on the descriptor that was standard output."""

    def __init__(self) -> None:
        super().__init__()
        self._pipe, self._sent = os.dup(1), 0.0
        os.dup2(2, 1)

    def send(self, **report: Any) -> None:
        try:
            os.write(self._pipe, json.dumps(report).encode() + b"\n")
        except OSError:
            raise Cancelled from None

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Cancelled):
            self.send(notice=record.getMessage())

    def progress(self, state: Progress) -> None:
        if time.monotonic() > self._sent + _REPORT_EVERY_S:
            self._sent = time.monotonic()
            self.send(stage=state.stage, share=min(1.0, state.done / state.total) if state.total else None)


def main() -> int:
    """Return 0 only if the task was done."""
    quicken_imports()
    if hasattr(os, "nice"):
        os.nice(2)
    if not (text := sys.stdin.read()):
        return 1  # The server ended before the task's turn came.
    request, reporter = json.loads(text), _Reporter()
    logging.getLogger("earmark").addHandler(reporter)
    from earmark.app import work

    with suppress(Cancelled):
        try:
            with reported_to(reporter.progress):
                getattr(work, request["kind"])(**request["arguments"])
            return 0
        except (EarmarkError, OSError) as error:
            reporter.send(error=str(error))
        except Exception as error:
            reporter.send(error=f"This is a fault in earmark: {type(error).__name__}: {one_line(error)}")
            raise
    return 1


if __name__ == "__main__":
    sys.exit(main())
