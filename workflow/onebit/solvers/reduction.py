"""Shrink a tall least-squares problem to a square one."""

import numpy as np

from onebit.common.arrays import Floats


def reduce_rows(X: Floats, Y: Floats) -> tuple[Floats, Floats]:
    """QᵀX and QᵀY, where X = QR: at most d rows, and the same loss up to a constant."""
    n, d = X.shape
    if n <= d:
        return X, Y
    # In blocks, so that X is not copied whole.
    rows = max(8 * d, 4096)
    top = np.empty((0, d + Y.shape[1]))
    for start in range(0, n, rows):
        block = np.hstack([X[start : start + rows], Y[start : start + rows]])
        top = np.asarray(np.linalg.qr(np.vstack([top, block]), mode="r"))[:d]
    return top[:, :d], top[:, d:]
