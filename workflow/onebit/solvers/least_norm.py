"""Of all the `linf` minimisers, the one of least Euclidean norm, so that solvers agree on signs.

Every minimiser has the same c = Xᵀ(y − Xw), and a weight with c ≠ 0 is on the boundary in all of
them. The others may move within the boundary, along the null space of their columns. On images,
these are pixels that only one or two training rows use, and in text they are rare words.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats, Integers

_TIED = 1e-7  # a c this small beside the mean |c| counts as zero; counting too many does no harm
_NULL = 1e-13  # the pivot of a unit column that depends on others
_ZERO = 1e-10  # a weight this small beside the boundary has only round-off for a sign
_SLACK = 1e-9  # the round-off allowed in a null vector, and in a bound of ±1
_MINOR = 1e-3  # a column with a smaller part in the null space is left out at first
_SHORT = 0.2  # the share of the columns, by their norm, that is searched before the rest
_MANY_DEPENDENCES = 64  # from so many, it pays to split them into independent blocks

Block = tuple[Integers, Floats]  # some columns, and an orthonormal basis of their null space


@dataclass(frozen=True)
class Gram:
    """XᵀX: the `matrix` itself if it is `formed`, and otherwise X."""

    matrix: Floats
    formed: bool = False

    def block(self, columns: Integers) -> Floats:
        if self.formed:
            return self.matrix[columns].take(columns, axis=1)
        A = self.matrix[:, columns]
        return A.T @ A

    def times(self, columns: Integers, values: Floats) -> Floats:
        if self.formed:
            return values @ self.matrix[columns]
        return self.matrix[:, columns] @ values @ self.matrix


def least_norm(W: Floats, C: Floats, squares: Floats, gram: Gram, vertices: bool) -> None:
    """Replace the minimisers W (L, d) of one class, whose correlations are C, in place.

    `squares` are the columns' squared norms. `vertices` says that the weights inside the boundary
    have independent columns, as on a path; only a tie on the boundary then leaves a choice.
    """
    size = np.abs(W)
    slack = np.abs(C)
    t = size.max(axis=1, keepdims=True)
    noise = 1e-14 * np.sqrt(squares) * np.sqrt(W**2 @ squares)[:, None]
    tied = (size == t) & (slack <= _TIED * slack.mean(axis=1, keepdims=True) + noise)
    movable = (tied | (size < t)) & (squares > 0) & (t > 0)
    ties = np.count_nonzero(tied & movable, axis=1)
    # The same few columns are dependent all along a path. They are searched first, which is
    # cheaper and more accurate than searching all.
    known = np.zeros(len(squares), dtype=bool)
    remembered = lru_cache(2)(lambda columns: _null_space(np.frombuffer(columns, int), gram))

    def search(among: NDArray[np.bool_]) -> list[Block]:
        return remembered(np.flatnonzero(among).tobytes())

    may_move = ties > 0 if vertices else movable.any(axis=1)
    for point in np.flatnonzero(may_move)[::-1]:
        blocks = search(movable[point] & known)
        if not vertices or _dimension(blocks) < ties[point]:
            # Rare features depend on each other most often, and they have the shortest columns.
            likely = movable[point] & (known | tied[point] | _is_short(squares))
            whole = search(likely) if vertices else []
            if not vertices or _dimension(whole) < ties[point]:
                whole = search(movable[point])
            # Round-off in nearly equal columns gives every other column a small part in the null
            # space. Leave those out, unless the null space then shrinks.
            for least in (_MINOR, 0):
                for columns, basis in whole:
                    known[columns[np.linalg.norm(basis, axis=1) >= least]] = True
                blocks = search(movable[point] & known)
                if _dimension(blocks) >= _dimension(whole):
                    break
        if blocks:
            w = W[point]
            moved = np.concatenate([columns for columns, _ in blocks])
            parts = [_shortest(w[columns] / t[point], basis) for columns, basis in blocks]
            shortest = t[point] * np.concatenate(parts)
            # Columns that are only nearly dependent leave no choice, since moving would change c.
            if np.all(np.abs(gram.times(moved, shortest - w[moved])) <= noise[point]):
                w[moved] = shortest
    W[np.abs(W) < _ZERO * t] = 0.0


def _is_short(squares: Floats) -> NDArray[np.bool_]:
    return np.asarray(squares <= np.quantile(squares[squares > 0], _SHORT))


def _dimension(blocks: list[Block]) -> int:
    return sum(basis.shape[1] for _, basis in blocks)


def _null_space(columns: Integers, gram: Gram) -> list[Block]:
    """The dependences among these columns, in blocks that share no column."""
    from scipy.linalg import lapack

    if not len(columns):
        return []
    G = gram.block(columns)
    norms = np.sqrt(G.diagonal())
    G *= 1 / norms
    G *= 1 / norms[:, None]
    R, order, rank, _ = lapack.dpstrf(G.T, tol=_NULL, overwrite_a=True)
    if rank == len(columns):
        return []
    # Each column past the rank is a combination of those before it.
    shares = lapack.dtrtrs(R[:rank, :rank], R[:rank, rank:])[0]
    blocks = []
    for used, dependent in _separate(np.abs(shares) > _SLACK):
        places = order[np.append(used, rank + dependent)] - 1
        null = np.vstack([shares[used[:, None], dependent], -np.eye(len(dependent))])
        blocks.append((columns[places], np.linalg.qr(null / norms[places, None])[0]))
    return blocks


def _separate(linked: NDArray[np.bool_]) -> list[tuple[Integers, Integers]]:
    """The linked rows and the columns of each connected part. The work on a part is cubic."""
    rows, count = linked.shape
    if count < _MANY_DEPENDENCES:
        return [(np.flatnonzero(linked.any(axis=1)), np.arange(count))]
    from scipy.sparse import coo_array, csgraph

    i, j = np.nonzero(linked)
    graph = coo_array((np.ones(len(i)), (i, rows + j)), shape=(rows + count, rows + count))
    _, parts = csgraph.connected_components(graph, directed=False)
    of_row, of_column = np.split(parts, [rows])
    return [(np.flatnonzero(of_row == p), np.flatnonzero(of_column == p)) for p in set(of_column)]


def _shortest(w: Floats, basis: Floats) -> Floats:
    """The shortest w + basis·z within ±1, by least-distance programming (Lawson and Hanson)."""
    from scipy.optimize import nnls

    centre = w - basis @ (w @ basis)
    if np.abs(centre).max() < 1 - 100 * _SLACK:
        return centre
    # The feasible set may be flat, so it is widened to find the active bounds, which are then met.
    constraints = np.vstack(
        [np.hstack([basis.T, -basis.T]), np.append(-centre, centre) - 1 - _SLACK]
    )
    target = np.eye(len(constraints))[-1]
    residual = constraints @ nnls(constraints, target, maxiter=50 * len(w))[0] - target
    near = centre - basis @ residual[:-1] / residual[-1]
    active: NDArray[np.bool_] = np.abs(near) > 1 - 100 * _SLACK
    z = np.linalg.lstsq(basis[active], np.sign(near[active]) - centre[active], rcond=_SLACK)[0]
    return np.where(active, np.sign(near), np.clip(centre + basis @ z, -1, 1))
