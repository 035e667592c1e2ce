"""What every layer shares: array types, searches of folders, safe outputs, notices, progress, extras and kernels."""
