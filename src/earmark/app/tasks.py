"""Long work, each piece in a process of its own, so that the page stays quick and a crash loses nothing.

The process reports on a pipe. Closing that cancels it, and so does the server's death.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from earmark.errors import EarmarkError

_GRACE_S = 5
_ON_WINDOWS = sum(getattr(subprocess, name, 0) for name in ("CREATE_NEW_PROCESS_GROUP", "BELOW_NORMAL_PRIORITY_CLASS"))
_ids = count(1)


class BackgroundTask:
    """A function of `app.work`, begun once `ready` says so. If it succeeds, `then` is called before it is done."""

    def __init__(
        self, kind: str, arguments: dict[str, Any], then: Callable[[], object], ready: Callable[[], bool]
    ) -> None:
        self.id, self.kind, self.state, self.message, self.notices = next(_ids), kind, "running", "", dict[str, None]()
        self._then, self._is_stopping = then, False
        self._stage, self._share, self._began = "", None, (time.monotonic(), 0.0)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "earmark.app.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
            start_new_session=True,
            creationflags=_ON_WINDOWS,
        )
        request = json.dumps({"kind": kind, "arguments": arguments}, default=str).encode()
        self._follower = threading.Thread(target=self._follow, args=[request, ready], daemon=True)
        self._follower.start()

    def cancel(self) -> None:
        """Ask it to stop at its next report, and end it if there is none soon."""
        self._is_stopping = True
        timer = threading.Timer(_GRACE_S, self._process.kill)
        timer.daemon = True
        timer.start()

    def kill(self) -> None:
        """End it now. Every job continues from where it was killed."""
        self._is_stopping = True
        self._process.kill()
        self._process.wait()

    def describe(self) -> dict[str, Any]:
        """Return how it stands, as JSON values."""
        (began, first), share = self._began, self._share
        taken_s = time.monotonic() - began
        left_s = taken_s * (1 - share) / (share - first) if share and share > first and taken_s > 3 else None
        progress = {"stopping": self._is_stopping, "stage": self._stage, "share": share, "seconds_left": left_s}
        return {"id": self.id, "kind": self.kind, "state": self.state} | progress

    def _follow(self, request: bytes, ready: Callable[[], bool]) -> None:
        process: Any = self._process
        while not (ready() or self._is_stopping):
            time.sleep(0.1)
        try:
            with process:
                with process.stdin:
                    process.stdin.write(request)
                for line in process.stdout:
                    if self._is_stopping:
                        break
                    self._hear(json.loads(line))
            if process.returncode == 0:
                self._stage, self._share = "Finishing", None
                self._then()
                self.state = "done"
        except (EarmarkError, OSError) as error:
            self.message = str(error)
        finally:
            if self.state == "running":
                self.message = self.message or "It ended without a reason. The computer may have run out of memory."
                self.state = "cancelled" if self._is_stopping else "failed"

    def _hear(self, report: dict[str, Any]) -> None:
        if "notice" in report:
            self.notices[report["notice"]] = None
        elif "error" in report:
            self.message = report["error"]
        else:
            if report["stage"] != self._stage:
                self._began = time.monotonic(), report["share"] or 0.0
            self._stage, self._share = report["stage"], report["share"]
