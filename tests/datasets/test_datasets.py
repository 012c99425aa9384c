import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onebit.common.locations import MNIST_SUBSET
from onebit.datasets.mixture import Mixture, corrupted_share, draw_mixture
from onebit.datasets.mnist import gaussian_twins
from onebit.features.preprocessing import Preprocessing
from onebit.features.sampling import fold_numbers, split
from onebit.labels.noise import corrupt
from onebit.solvers.grids import mixture_grid
from onebit.solvers.penalties import PENALTIES

quick = settings(derandomize=True, max_examples=60, deadline=None)


def draw(**changes):
    usual = {"d": 5, "n": 60, "k": 3, "r": 0.5, "c": 0.2, "sigma": 1, "seed": 0, "trial": 0}
    return draw_mixture(**usual | changes)


@quick
@given(k=st.integers(2, 9), extra=st.integers(0, 200), share=st.floats(0, 0.99))
def test_corruption_is_exact_even_and_keeps_class_sizes(k, extra, share):
    n, c = k + extra, share * (k - 1) / k
    mixture = draw(n=n, k=k, r=0, c=c, sampling="balanced")
    confusion = np.zeros((k, k), dtype=int)
    np.add.at(confusion, (mixture.true_labels, mixture.labels), 1)
    wrong = confusion[~np.eye(k, dtype=bool)].reshape(k, k - 1)
    assert np.ptp(confusion.sum(axis=1)) <= 1
    assert np.ptp(wrong) <= 1
    assert wrong.sum() / n == corrupted_share(n, k, c)
    counts = Mixture(1, n, k, c=c, sampling="balanced").draw_counts(np.random.default_rng(0))
    assert np.array_equal(np.diag(counts), np.diag(confusion))
    assert np.array_equal(np.sort(counts), np.sort(confusion))
    if n % k == 0:
        assert (wrong.sum(axis=1) == round(c * (n / k))).all()
        assert (confusion.sum(axis=0) == n // k).all()


def test_iid_counts_are_multinomial_as_eq_1_says():
    n, k, c, rng = 60, 3, 0.3, np.random.default_rng(0)
    chances = np.where(np.eye(k), 1 - c, c / (k - 1)).ravel() / k
    trials = (draw(d=1, c=c, trial=trial) for trial in range(3000))
    from_rows = [np.bincount(k * t.true_labels + t.labels, minlength=k * k) for t in trials]
    direct = [Mixture(1, n, k, c=c).draw_counts(rng).ravel() for _ in range(3000)]
    for counts in (from_rows, direct):
        assert np.mean(counts, axis=0) == pytest.approx(n * chances, abs=0.25)
        covariance = n * (np.diag(chances) - np.outer(chances, chances))
        assert np.cov(np.transpose(counts)) == pytest.approx(covariance, abs=1)


def test_unequal_classes_each_lose_their_own_share():
    labels = np.repeat([0, 1, 2], [100, 30, 10])
    noisy = corrupt(labels, 3, 0.2, "balanced", np.random.default_rng(0))
    assert np.bincount(labels[noisy != labels]).tolist() == [20, 6, 2]


@pytest.mark.parametrize("r", [-0.5, 0, 0.8, 1])
def test_means_and_noise_have_the_stated_covariance(r):
    mixture = draw(d=40_000, n=6, r=r, sigma=2)
    assert np.cov(mixture.means) == pytest.approx((1 - r) * np.eye(3) + r, abs=0.03)
    assert (mixture.X - mixture.means[mixture.true_labels]).std() == pytest.approx(2, rel=0.01)


def test_c_changes_only_labels_and_trials_change_everything():
    assert np.array_equal(draw(c=0).X, draw(c=0.4).X)
    for other in (draw(trial=1), draw(seed=1)):
        assert not np.array_equal(other.means, draw().means)
        assert not np.array_equal(other.labels, draw().labels)


def test_the_committed_subset_is_the_papers():
    with np.load(MNIST_SUBSET) as images:
        assert images["X_train"].sum() == 13_286_951
        assert (images["X_train"].max(axis=0) == 0).sum() == 242
        assert np.bincount(images["y_train"]).tolist() == [100] * 5
        assert images["X_test"].shape == (5139, 784)


def test_gaussian_twins_share_each_class_mean_and_covariance():
    rng = np.random.default_rng(0)
    X, labels = rng.exponential(size=(40, 3)), np.repeat([0, 1], 20)
    wanted = np.repeat([0, 1], 50_000)
    twins = gaussian_twins(X, labels, wanted, rng)
    for label in (0, 1):
        real, twin = X[labels == label], twins[wanted == label]
        assert twin.mean(axis=0) == pytest.approx(real.mean(axis=0), abs=0.03)
        assert np.cov(twin.T) == pytest.approx(np.cov(real.T), abs=0.06)


@quick
@given(sizes=st.lists(st.integers(2, 60), min_size=2, max_size=5), share=st.floats(0.1, 0.9))
def test_splits_and_folds_are_stratified_partitions(sizes, share):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    chosen, rest = split(labels, round(share * len(labels)), rng)
    assert sorted([*chosen, *rest]) == list(range(len(labels)))
    assert np.bincount(labels[chosen], minlength=len(sizes)) == pytest.approx(
        share * np.array(sizes), abs=2
    )
    twice = np.tile(np.arange(len(labels)), 2)
    fold, again = fold_numbers(labels[twice], twice, 3, rng).reshape(2, -1)
    assert (fold == again).all()
    assert all(np.ptp(np.bincount(fold[labels == c], minlength=3)) <= 1 for c in set(labels))
    assert not np.intersect1d(*(twice[s] for s in split(labels[twice], 5, rng, twice))).size


def test_centring_is_an_unpenalised_intercept():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(5, [1, 100, 0], (50, 3)), rng.integers(0, 2, 50)
    Y = np.eye(2)[labels]
    fitted = Preprocessing.fit(X, labels, 2, intercept=True, scale=True)
    Z, ones = fitted.apply(X), np.c_[X, np.ones(50)]
    scores = Z @ np.linalg.lstsq(Z, Y - fitted.intercept)[0] + fitted.intercept
    assert scores == pytest.approx(ones @ np.linalg.lstsq(ones, Y)[0])
    assert not Z[:, 2].any()


@pytest.mark.parametrize("penalty", ["l1", "linf"])
@pytest.mark.parametrize("mixture", [(750, 500, 5, 0.8, 0.3, 1), (100, 900, 3, -0.4, 0, 10)])
def test_a_mixtures_auto_grid_ends_just_past_lambda_max(penalty, mixture):
    parameters = dict(zip(("d", "n", "k", "r", "c", "sigma"), mixture, strict=True))
    drawn = draw(**parameters)
    actual = PENALTIES[penalty].lambda_max(drawn.X.T @ np.eye(parameters["k"])[drawn.labels]).max()
    assert actual < mixture_grid(PENALTIES[penalty], Mixture(**parameters))[-1] < 2 * actual
