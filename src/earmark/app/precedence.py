"""The page's requests go before the server's own reading, as the two share one interpreter."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STEP_S, _LULL_S, _PATIENCE_S = 0.02, 0.15, 1.0


class Precedence:
    """Knows when a request is being answered. Requests begin and end on one thread."""

    def __init__(self) -> None:
        self._n_open, self._is_free, self._ended = 0, threading.Event(), time.monotonic()
        self._is_free.set()

    @contextmanager
    def request(self) -> Iterator[None]:
        self._n_open += 1
        self._is_free.clear()
        try:
            yield
        finally:
            self._n_open, self._ended = self._n_open - 1, time.monotonic()
            if not self._n_open:
                self._is_free.set()

    def give_way(self) -> None:
        """Pause between the small steps of some work, while a request is being answered."""
        self._is_free.wait(_STEP_S)

    def await_lull(self) -> None:
        """Before work that cannot pause, wait a little for the page to have all that it is about to ask for."""
        deadline = time.monotonic() + _PATIENCE_S
        while (now := time.monotonic()) < deadline and (self._n_open or now < self._ended + _LULL_S):
            time.sleep(_STEP_S)
