"""What jobs ask a scheduler for: generous bounds that grow with the problem."""

from dataclasses import dataclass

from onebit.planning.jobs import Needs

_START_MB = 600  # the interpreter, the libraries and Numba's compiler
_START_MINUTES = 5
_FLOPS_A_MINUTE = 6e10  # a slow core on memory-bound work


def _needs(floats: float, flops: float, threads: int = 1) -> Needs:
    return Needs(_START_MB + 8e-6 * floats, _START_MINUTES + flops / _FLOPS_A_MINUTE, threads)


@dataclass(frozen=True)
class Size:
    """The shape of a problem; for users' files, a guess from their size on disk."""

    n: int
    d: int
    k: int

    @property
    def cells(self) -> int:
        return self.n * self.d

    @property
    def rank(self) -> int:
        return min(self.n, self.d)

    def dataset(self, trials: int) -> Needs:
        return _needs(3 * self.cells, 200 * self.cells * trials)

    def path(self, lambdas: int, trials: int) -> Needs:
        threads = min(self.k, 4) if self.d * self.rank > 1e7 else 1
        weights = lambdas * self.d * self.k
        floats = 3 * self.cells + (4 + 2 * threads) * self.d * self.rank + 4 * weights
        flops = self.cells * self.rank + 8 * self.k * self.d**2 * self.rank + 4 * self.n * weights
        return _needs(floats, flops * trials, threads)

    def cvxpy(self, trials: int) -> Needs:
        floats = 3 * self.cells + 100 * self.d * self.rank
        return _needs(floats, 30 * self.k * self.d * self.rank**2 * trials)

    def evaluate(self, lambdas: int, trials: int) -> Needs:
        weights = lambdas * self.d * self.k
        flops = 1e5 * self.k**2 * lambdas + self.n * weights
        return _needs(3 * self.cells + 8 * weights, flops * trials)

    def theory(self, lambdas: int) -> Needs:
        return _needs(25 * min(self.d * self.k, 1e7), 1e4 * self.d * self.k**2 * lambdas)
