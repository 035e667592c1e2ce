"""How every benchmark measures."""

from time import perf_counter


def best_of(function, repeats=5):
    """Return the shortest of several runs in seconds, which leaves out compilation and other programs' work."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        function()
        times.append(perf_counter() - start)
    return min(times)
