"""The scikit-learn estimator."""

import warnings
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from onebit.classifier.fitting import Fit
from onebit.classifier.model import is_table
from onebit.classifier.summary import progress
from onebit.common.arrays import Floats
from onebit.common.sizes import Budget
from onebit.datasets.classes import MAX_CLASSES
from onebit.datasets.encoding import Encoding
from onebit.errors import InputError


class CompactClassifier(ClassifierMixin, BaseEstimator):
    """A linear classifier of few bytes, which withstands wrong labels.

    By default it is the smallest model that validates as well as the best one.

    Parameters
    ----------
    bits : "auto", 1, "ternary", 2, 4, 8 or 32
        The bits of each weight.
    nonzeros : int, optional
        The most non-zero weights.
    max_bytes : int, optional
        Give the most accurate model that fits in so many bytes.
    random_features : "auto" or int
        The number of seeded random features. "auto" considers them only under `max_bytes`.
    class_weight : None, "balanced" or dict
        The relative cost of missing a row of each class.
    random_state : int, RandomState or None
        Decides the folds and every other draw.

    Attributes
    ----------
    classes_ : ndarray
    nbytes_ : int
        Every number that inference needs.
    label_noise_ : float
        The estimated share of wrong training labels.
    label_doubt_ : ndarray of shape (n,)
        Each training label's chance of being wrong, from held-out scores.
    model_ : Model
        What `save` writes, and `load` returns.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = CompactClassifier(max_bytes=500).fit(X, y)
    >>> model.nbytes_ <= 500
    True
    """

    def __init__(
        self,
        bits: int | str = "auto",
        nonzeros: int | None = None,
        max_bytes: int | None = None,
        random_features: int | str = "auto",
        class_weight: str | dict[Any, float] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.bits = bits
        self.nonzeros = nonzeros
        self.max_bytes = max_bytes
        self.random_features = random_features
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on an array, a SciPy sparse matrix or a data frame, and labels of any type.

        A data frame may have categories and gaps. Its ids and free text are left out, with a
        warning. A fit that takes over five seconds shows its progress on standard error.
        """
        budget, encoding = (
            Budget(self.bits, self.nonzeros, self.max_bytes, self.random_features),
            None,
        )
        if table := is_table(X):
            from onebit.readers.frames import training_columns

            validate_data(self, X, y, skip_check_array=True)
            columns, notes = training_columns(X)
            for note in notes:
                warnings.warn(note, stacklevel=2)
            encoding = Encoding.fit(columns, columns.has_gaps)
            X = encoding.apply(columns)
        names = self.__dict__.pop("feature_names_in_", None), getattr(self, "n_features_in_", None)
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_min_samples=2)
        if table:
            self.feature_names_in_, self.n_features_in_ = names
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if not 2 <= (k := len(self.classes_)) <= MAX_CLASSES:
            raise InputError(
                f"y has {k} class{'es' * (k > 1)}, but needs from 2 to {MAX_CLASSES:,}."
            )
        state = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        fit = Fit(
            X,
            labels,
            self.classes_,
            encoding,
            class_weight=self.class_weight,
            seed=int(seed),
            progress=progress(),
        )
        self.model_ = fit.choose(budget).model
        self.nbytes_ = self.model_.nbytes_
        self.label_noise_, self.label_doubt_ = fit.label_quality
        return self

    def _checked(self, X: Any) -> Any:
        """scikit-learn's checks cost more than one row's scores, so a plain array skips them."""
        plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0
        if plain and X.shape[1] == vars(self).get("n_features_in_") and "model_" in vars(self):
            return X
        check_is_fitted(self)
        if is_table(X) and hasattr(self, "feature_names_in_"):
            return X
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def decision_function(self, X: Any) -> Floats:
        """Each class's score, or for two classes the second one's lead."""
        X = self._checked(X)
        return self.model_.decision_function(X)

    def predict(self, X: Any) -> NDArray:
        """The class of each row."""
        X = self._checked(X)
        return self.classes_[self.model_.scores(self.model_.encode(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """The calibrated chance that each row truly is of each of `classes_`."""
        X = self._checked(X)
        return self.model_.predict_proba(X)

    def save(self, path: str | Path) -> None:
        """Write the model as an `.npz` archive, which `load` and the `onebit` command read."""
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
