"""The bounds on what counts as audio, set well beyond what recorders write."""

from earmark.errors import AudioError

MIN_RATE_HZ = 100
MAX_RATE_HZ = 4_000_000
MAX_CHANNELS = 256
# Floats may hold pascals or unscaled 32-bit integers. Far beyond those, squares overflow float32.
MAX_AMPLITUDE = 1e12


def check_rate(sample_rate: float | None, name: object = None) -> int:
    """Return a sample rate as a whole number, or refuse it, naming the file `name` if there is one."""
    if sample_rate is None:
        raise AudioError("samples need their sample rate: give sample_rate in Hz")
    if not MIN_RATE_HZ <= sample_rate <= MAX_RATE_HZ or sample_rate % 1:
        where = "" if name is None else f"{name}: "
        raise AudioError(
            f"{where}a sample rate of {sample_rate} Hz is outside the limits of {MIN_RATE_HZ} to {MAX_RATE_HZ:,} Hz, "
            "in whole numbers"
        )
    return int(sample_rate)
