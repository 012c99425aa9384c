"""Samples of real data with wrong labels, and the peers that are trained on them."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

NOISES = ("clean", "uniform", "pair", "one-way")


class Case(NamedTuple):
    """`y` has the labels that are trained on, and `truth` the training rows' true classes."""

    X: np.ndarray
    y: np.ndarray
    truth: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def standardised(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self.X.mean(axis=0)
        deviation = self.X.std(axis=0)
        deviation[deviation == 0] = 1
        return (self.X - mean) / deviation, (self.X_test - mean) / deviation

    def sample(self, rows: np.ndarray) -> Case:
        return self._replace(X=self.X[rows], y=self.y[rows], truth=self.truth[rows])


def read_case(path: Path) -> Case:
    """An archive with real wrong labels has the right ones as `y_true`."""
    with np.load(path) as arrays:
        classes, y = np.unique(arrays["y"], return_inverse=True)
        truth = np.searchsorted(classes, arrays["y_true"]) if "y_true" in arrays else y
        y_test = np.searchsorted(classes, arrays["y_test"])
        return Case(np.float32(arrays["X"]), y, truth, np.float32(arrays["X_test"]), y_test)


def noisy_sample(case: Case, rows: int, noise: str, seed: int) -> Case:
    """A random sample of the training rows, which is the same for every noise."""
    rng = np.random.default_rng(seed)
    k = case.truth.max() + 1
    case = case.sample(rng.permutation(len(case.y))[:rows])
    truth = case.truth
    draws = rng.random(len(truth))
    if noise == "uniform":
        y = np.where(draws < 0.3, (truth + rng.integers(1, k, len(truth))) % k, truth)
    elif noise == "pair":
        y = np.where(draws < 0.3, (truth + 1) % k, truth)
    elif noise == "one-way":
        y = np.where((draws < 0.4) & (truth % 2 == 1), truth - 1, truth)
    else:
        y = truth
    return case._replace(y=y)


def few_rows(case: Case, per_class: int, seed: int) -> Case:
    rng = np.random.default_rng(seed)
    by_class = [rng.permutation(np.flatnonzero(case.y == label)) for label in np.unique(case.y)]
    return case.sample(np.concatenate([rows[:per_class] for rows in by_class]))


def measures(case: Case, model: Any, X_test: np.ndarray) -> dict[str, float]:
    """The log loss is over the test rows whose class the model knows."""
    chances = model.predict_proba(X_test)
    known = np.isin(case.y_test, model.classes_)
    own = chances[known, np.searchsorted(model.classes_, case.y_test[known])]
    return {
        "error": np.mean(model.classes_[chances.argmax(axis=1)] != case.y_test),
        "log_loss": -np.log(own.clip(1e-15)).mean(),
    }


def flag_measures(case: Case, flagged: np.ndarray, share: float) -> dict[str, float]:
    wrong = case.y != case.truth
    f1 = f1_score(wrong, flagged) if wrong.any() else np.nan
    return {"wrong": wrong.mean(), "estimate": share, "flagged": flagged.mean(), "f1": f1}


def peers(case: Case, with_cleanlab: bool = True) -> list[dict[str, Any]]:
    """Tuned logistic regression, and the same again without the rows that cleanlab flags."""
    Z, Z_test = case.standardised()
    _, labels, counts = np.unique(case.y, return_inverse=True, return_counts=True)
    folds = StratifiedKFold(min(5, counts.max()), shuffle=True, random_state=0)
    started = time.process_time()
    tuned = LogisticRegressionCV(alphas=np.logspace(4, -2, 7), cv=folds, scoring="accuracy")
    tuned.fit(Z, case.y)
    row = {"method": "logistic regression", "seconds": time.process_time() - started}
    rows = [row | measures(case, tuned, Z_test)]
    if not with_cleanlab:
        return rows

    from cleanlab.filter import find_label_issues

    model = LogisticRegression(alpha=tuned.alpha_)
    chances = cross_val_predict(model, Z, labels, cv=folds, method="predict_proba")
    flagged = find_label_issues(labels, chances.astype(float), n_jobs=1)
    model.fit(Z[~flagged], case.y[~flagged])
    row = {"method": "cleanlab", "seconds": time.process_time() - started}
    row |= measures(case, model, Z_test) | flag_measures(case, flagged, flagged.mean())
    return [*rows, row]
