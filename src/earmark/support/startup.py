"""A quicker start and end for a process that runs only earmark."""

import atexit
import gc


def quicken_imports() -> None:
    """Spare the collector from searching, again and again, the many lasting objects that Numba and SciPy make."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
