import numpy as np
import pytest

from onebit.classifier.model import Model
from onebit.classifier.refinement import Loss, flipped_signs, prune, scaled_signs
from onebit.classifier.selection import Fold, families, to_export, validate
from onebit.common.atomic import write_npz
from onebit.datasets.preprocessing import Preprocessing
from onebit.errors import InputError


def problem(n, d, k=3):
    rng = np.random.default_rng(n)
    labels = np.arange(n) % k
    X = rng.normal(size=(k, d))[labels] + rng.normal(size=(n, d))
    return X, np.eye(k)[labels], labels, rng.normal(size=(2, d, k))


@pytest.mark.parametrize("shape", [(40, 9), (9, 40)])
def test_scales_are_least_squares_and_flips_end_at_a_local_minimum(shape):
    X, Y, _, W = problem(*shape)
    loss = Loss.of(X, Y)
    W[0] = X.T @ Y
    signs = np.where(W[0] < 0, -1, 1)
    slopes = [np.linalg.lstsq(X @ signs[:, [c]], Y[:, c])[0][0] for c in range(3)]
    assert scaled_signs(W, loss, shared=False)[0] == pytest.approx(signs * slopes)

    def cost(V):
        return ((X @ V - Y) ** 2).sum(axis=0)

    flipped = flipped_signs(W, loss)[0]
    assert (cost(flipped) <= cost(signs * slopes) + 1e-9).all()
    for row in np.eye(shape[1]):
        assert (cost(flipped * (1 - 2 * row[:, None])) >= cost(flipped) - 1e-6).all()


def test_pruning_keeps_the_largest_over_all_classes():
    assert prune(np.array([[[1.0, -5], [4, 2]]]), 2).tolist() == [[[0, -5], [4, 0]]]


@pytest.mark.parametrize(("kind", "size"), [("dense", 132), ("sparse", 25), ("one_bit", 61)])
def test_a_saved_model_scores_raw_rows_as_the_weights_scored_prepared_ones(kind, size, tmp_path):
    X, _, labels, W = problem(200, 11)
    X = X * np.geomspace(1e-6, 1e6, 11) + 1000
    X[:, 0] = 0
    fitted = Preprocessing.fit(X, labels, 3, intercept=True, scale=True)
    W[:, 0] = 0
    W = {"dense": W, "sparse": prune(W, 5), "one_bit": np.where(W < 0, -1, 1) * [1, 2, 3]}[kind][0]
    classes, features = np.array(["3", "NA", "é"]), np.arange(11).astype(str)
    write_npz(tmp_path / "m.npz", Model.pack(kind, W, fitted, classes, features).arrays)
    model = Model.load(tmp_path / "m.npz")
    X[::2, 0] = 255  # blank in training, lit now
    expected = classes[(fitted.apply(X) @ W + fitted.intercept).argmax(axis=1)]
    assert model.predict(X).tolist() == expected.tolist()
    assert model.nbytes == size + 3 * 8


def test_other_files_and_later_formats_are_refused(tmp_path):
    (tmp_path / "m.npz").write_text("a,b")
    with pytest.raises(InputError, match="not a model"):
        Model.load(tmp_path / "m.npz")
    np.savez(tmp_path / "m.npz", format_version=99)
    with pytest.raises(InputError, match="upgrade"):
        Model.load(tmp_path / "m.npz")


def test_validation_scores_the_compressed_model():
    # Two weights are perfect at the first λ, but the larger alone is useless; the last λ has one.
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    signal, noise = 2.0 * labels - 1, 10 * rng.normal(size=400)
    X = np.c_[noise, (signal - noise) * 10, signal + rng.normal(size=400)]
    both, single = ([[0, 1], [0, 0.1], [0, 0]], [[0, 0], [0, 0], [0, 1]])
    path = np.array([both] * 3 + [single] * 3, dtype=float)
    fold = Fold(Loss.of(X, np.eye(2)[labels]), {"l1": path}, np.zeros(2), X, labels)
    choices = validate(families(["l1"], 6, budget=1), [fold])
    assert to_export(choices, "dense", 1).index < 3
    assert to_export(choices, "sparse", 1).index >= 3
    assert to_export(choices, "sparse", None).family.budget == 2
