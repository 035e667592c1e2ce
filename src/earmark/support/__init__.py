"""What every layer shares: array types, safe output files, notices, progress, extras and compiled kernels."""
