"""Solve (G + λI)z = r for many λ, from one orthogonal reduction G = QSQᵀ of a Gram matrix.

Vectors are rows, and a stack of them is (L, k, size).
"""

import numpy as np

from onebit.common.arrays import Floats

_LARGE = 200  # below this size, the eigenvectors cost less than calling or importing SciPy


class Diagonal:
    """S holds the eigenvalues."""

    def __init__(self, gram: Floats) -> None:
        spectrum, self._Q = np.linalg.eigh(gram)
        self.spectrum = np.maximum(spectrum, 0)

    def rotate(self, rows: Floats) -> Floats:
        return times(rows, self._Q)

    def rotate_back(self, rows: Floats) -> Floats:
        return times(rows, self._Q.T)

    def solve(self, rows: Floats, lambdas: Floats) -> Floats:
        """(S + λI)⁻¹ times each λ's own rows, or times the same (k, size) for all."""
        return rows / (self.spectrum + lambdas[:, None, None])


class Tridiagonal:
    """The first step towards the eigenvectors, which is less than half of the work."""

    def __init__(self, gram: Floats) -> None:
        from scipy.linalg import lapack

        workspace, _ = lapack.dsytrd_lwork(len(gram), lower=True)
        reduced = lapack.dsytrd(gram.T, lower=True, lwork=int(workspace))
        packed, self._diagonal, self._beside, self._scales, _ = reduced
        # Q leaves the first coordinate alone, and is stored as a QR factor's for the others.
        self._reflectors = np.asfortranarray(packed[1:, :-1])
        self.spectrum = np.maximum(lapack.dsterf(self._diagonal, self._beside)[0], 0)

    def rotate(self, rows: Floats) -> Floats:
        return self._reflect(rows, "T")

    def rotate_back(self, rows: Floats) -> Floats:
        return self._reflect(rows, "N")

    def _reflect(self, rows: Floats, transpose: str) -> Floats:
        from scipy.linalg import lapack

        flat = rows.reshape(-1, rows.shape[-1]).copy()
        workspace = 64 * (len(flat) + 65)  # for LAPACK's largest block of reflectors
        rest = flat[:, 1:].T
        rest[:] = lapack.dormqr("L", transpose, self._reflectors, self._scales, rest, workspace)[0]
        return flat.reshape(rows.shape)

    def solve(self, rows: Floats, lambdas: Floats) -> Floats:
        """As for `Diagonal`. The result is NaN where a λ is lost in round-off."""
        from scipy.linalg import lapack

        solved = np.empty((len(lambdas), *rows.shape[-2:]))
        solved[:] = rows
        for lam, own in zip(lambdas, solved, strict=True):
            *_, columns, failed = lapack.dptsv(self._diagonal + lam, self._beside, own.T)
            own[:] = np.nan if failed else columns.T
        return solved


def reduced(gram: Floats, solutions: int) -> Diagonal | Tridiagonal:
    """The cheaper form for so many solutions. Each costs more with the tridiagonal one."""
    if len(gram) >= _LARGE and solutions <= 2 * len(gram):
        return Tridiagonal(gram)
    return Diagonal(gram)


def times(stack: Floats, matrix: Floats) -> Floats:
    """stack @ matrix as one large product, which is faster than one for each λ."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)
