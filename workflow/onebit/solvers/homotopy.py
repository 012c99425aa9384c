"""Run the `l1` and `linf` homotopies over all classes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onebit.solvers import l1_path, linf_path
from onebit.solvers.basis import Floats, allocate


@dataclass(frozen=True)
class Homotopy:
    follow: Callable[..., None]
    order: float

    def by_gram(self, X: Floats, Y: Floats, lambdas: Floats, threads: int) -> Floats:
        d, k = X.shape[1], Y.shape[1]
        G, B = X.T @ X, Y.T @ X
        W = np.zeros((k, len(lambdas), d))
        work = allocate(d)
        for c in range(k):
            start = np.linalg.norm(B[c], self.order)
            self.follow(G, B[c], np.linalg.norm(Y[:, c]), start, lambdas / 2, np.zeros(d), W[c], work)
        return W.transpose(1, 2, 0)

    by_working_sets = by_gram


L1 = Homotopy(l1_path.follow, np.inf)
LINF = Homotopy(linf_path.follow, 1)
