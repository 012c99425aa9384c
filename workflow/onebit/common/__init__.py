"""What every layer shares: array types, Numba compilation and atomic writes."""
