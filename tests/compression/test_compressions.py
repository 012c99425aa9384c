"""The compressions against small examples and brute force, and how they are chosen."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from onebit.compression import (
    Compression,
    OneBit,
    Rounded,
    Sparse,
    boundary_share,
    nonzero_share,
    sparsify,
    usual_compressions,
)
from onebit.errors import InputError
from onebit.theory import predict


def test_compression_by_hand():
    W = np.array([[3.0, -1], [0, 1], [-4, 0.5], [1, 0]])
    signs = np.array([[1, -1], [1, 1], [-1, 1], [1, 1]])
    assert OneBit().compress(W[None], None)[0] == pytest.approx(signs * 10.5 / 8)
    assert sparsify(W, 0.3).tolist() == [[3, -1], [0, 1], [-4, 0], [0, 0]]
    assert nonzero_share(W) == 6 / 8
    assert boundary_share(W) == 3 / 8
    assert np.count_nonzero(sparsify(np.ones((100, 1)), 0.07)) == 7


def test_zero_columns_and_blank_features_have_no_boundary():
    W = np.array([[2.0, 0], [-2, 0], [1, 0], [0, 0]])
    assert boundary_share(W) == 2 / 3
    assert np.isnan(boundary_share(0 * W))


@pytest.mark.parametrize(("bits", "count"), [(1, 2), ("ternary", 3), (2, 4), (4, 15)])
def test_rounding_has_its_levels_and_the_least_error(bits, count):
    W = np.random.default_rng(0).laplace(size=(2, 500, 4))
    levels = np.arange(count) - (count - 1) / 2

    def error(step):
        return np.sum(np.min((W[1, ..., None] - step * levels) ** 2, axis=-1))

    rounded = Rounded(bits).compress(W, None)[1]
    assert len(np.unique(rounded)) == count
    assert np.sum((rounded - W[1]) ** 2) <= 1.01 * minimize_scalar(error, bounds=(0.1, 4)).fun
    assert not Rounded(bits).compress(0 * W, None).any()
    assert (Rounded(1).compress(W, None) == OneBit().compress(W, None)).all()


def test_sparsifying_keeps_the_first_of_equal_weights():
    W = np.random.default_rng(0).integers(-3, 4, size=(11, 10, 3)).astype(float)
    for keep, (kept, whole) in enumerate(zip(sparsify(W, np.arange(11) / 10), W, strict=True)):
        ranks = np.argsort(np.argsort(-np.abs(whole), axis=0, kind="stable"), axis=0)
        assert (kept == whole * (ranks < keep)).all()


def test_a_penalty_gets_its_own_compressions_and_each_extra_one_once():
    assert usual_compressions("l2") == ()
    assert usual_compressions("linf") == (OneBit(),)
    chosen = usual_compressions("l1", [2], extra=["one_bit", "sparsified", "one_bit"])
    assert chosen == (Sparse(), OneBit(), Rounded(2))
    assert [each.error_name for each in chosen] == [
        "error_sparsified",
        "error_one_bit",
        "error_bits_2",
    ]


def test_an_unknown_compression_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"sparsified, one_bit.*; got 'two_bit'"):
        usual_compressions("l1", extra=["two_bit"])


def test_a_users_subclass_needs_only_an_error_name_and_compress():
    class Halved(Compression):
        error_name = "error_halved"

        def compress(self, W, predicted_share):
            return W / 2

    curve = predict(
        d=20, n=30, k=2, penalty="l2", lambdas=[1], theory="finite_size", compressions=[Halved()]
    )
    assert curve["error_halved"].item() == pytest.approx(curve["error"].item())


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, onebit.compression; assert not {'scipy', 'numba', 'pandas'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_sparse_keeps_its_own_share_or_else_the_predicted_one():
    W = np.random.default_rng(0).normal(size=(2, 10, 3))
    predicted = np.array([0.2, 0.55])

    def kept(compression, share):
        return np.count_nonzero(compression.compress(W, share), axis=1).tolist()

    assert kept(Sparse(), predicted) == [[2] * 3, [6] * 3]
    assert kept(Sparse(0.3), predicted) == [[3] * 3] * 2
    assert kept(Sparse(), None) == [[10] * 3] * 2
