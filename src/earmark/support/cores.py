"""How many workers a job gets."""

import os

from earmark.errors import InputError


def worker_count(jobs: int | None) -> int:
    """Return `jobs`, or by default the number of cores that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    return jobs
