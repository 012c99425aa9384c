"""The signature that every way of solving a least-squares λ grid has."""

from collections.abc import Callable

from onebit.common.arrays import Floats

# (X, Y, distinct λ in descending order, threads) -> weights (L, d, k)
Method = Callable[[Floats, Floats, Floats, int], Floats]
