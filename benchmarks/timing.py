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


def in_turn(*functions, repeats=5):
    """Return the shortest time of each. They take turns, so that a busy spell of the machine slows all alike."""
    rounds = [[best_of(function, 1) for function in functions] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]
