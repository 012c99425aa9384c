"""The signatures of the least-squares solvers."""

from collections.abc import Callable

from onebit.common.arrays import Floats

# (X, Y, distinct λ in descending order, threads) -> weights (L, d, k)
Method = Callable[[Floats, Floats, Floats, int], Floats]

# (s, b, λ) -> the w (d,) of least ‖diag(s)·Xw − b‖² + λ f(w), for an X that it was given before.
# It may start from its own last solution, so each class needs one of its own.
WeightedSolver = Callable[[Floats, Floats, float], Floats]
