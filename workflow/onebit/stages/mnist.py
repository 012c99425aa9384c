"""A block of trials of MNIST, or of Gaussians with its class means and covariances."""

import numpy as np

from onebit import storage
from onebit.datasets.labels import corrupt
from onebit.datasets.mnist import cut, gaussian_twins
from onebit.datasets.preprocessing import Preprocessing
from onebit.datasets.randomness import Stream, generator


def run(
    output: str,
    *,
    images: str,
    digits: list[int],
    per_class: int,
    c: float,
    gaussian: bool,
    seed: int,
    trials: list[int],
) -> None:
    with np.load(images) as archive:
        chosen = cut(dict(archive), digits, per_class)
    train, test = (np.searchsorted(digits, chosen[f"y_{part}"]) for part in ("train", "test"))
    X, n, k = np.vstack([chosen["X_test"], chosen["X_train"]]), len(train), len(digits)
    if gaussian:
        # The test images count too: 100 images alone would span only 99 directions a class.
        labels = np.concatenate([test, train])
        draws = [(test, generator(seed, 0, Stream.TEST_SET))]
        draws += [(train, generator(seed, trial, Stream.NOISE)) for trial in trials]
        X = np.vstack([gaussian_twins(X, labels, wanted, rng) for wanted, rng in draws])
    pixels = Preprocessing(np.zeros(X.shape[1]), np.full(X.shape[1], 255.0), np.zeros(k))

    parameters = {"digits": digits, "per_class": per_class, "c": c, "gaussian": gaussian}
    with storage.create(output, "dataset", parameters | {"seed": seed, "trials": trials}) as file:
        file.put({"X": X, "classes": np.array(digits).astype(str)})
        for position, trial in enumerate(trials):
            sample = {
                "rows": len(test) + gaussian * position * n + np.arange(n),
                "labels": corrupt(train, k, c, generator(seed, trial, Stream.CORRUPTION)),
                "true_labels": train,
                "test_rows": np.arange(len(test)),
                "test_labels": test,
            }
            file.put({"trials": {str(trial): sample | vars(pixels)}})
