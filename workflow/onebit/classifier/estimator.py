"""The scikit-learn estimator."""

from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from onebit.classifier.arguments import checked_groups, checked_sample_weight
from onebit.classifier.fitting import Fit
from onebit.classifier.operations import operations
from onebit.classifier.summary import progress
from onebit.common.arrays import Floats
from onebit.common.sizes import Budget
from onebit.common.threads import one_blas_thread
from onebit.common.words import counted
from onebit.errors import InputError
from onebit.features.classes import MAX_CLASSES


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
        The relative cost of missing a row of each class. It weighs the rows in training too.
    random_state : int, RandomState or None
        Decides the folds and every other draw.
    max_operations : int, optional
        The most work that one prediction may take, as `operations_` counts it. It limits the
        random features, and prunes weights if even a linear model is over it.

    Attributes
    ----------
    classes_ : ndarray
    nbytes_ : int
        Every number that inference needs.
    operations_ : int
        The inputs, signs of random features, weights and scores that one prediction handles.
    label_noise_ : float
        The share of the training labels that can be seen to be wrong. Wrong labels that follow
        the features look right, so 0 does not show that all are right.
    label_doubt_ : ndarray of shape (n,)
        Each training label's chance of being wrong, from held-out scores.
    label_transition_ : ndarray of shape (k, k)
        Row a has the estimated shares of the labels that rows of class a were given.
    label_check_ : str
        The same in words, or why the check cannot tell.
    coef_, intercept_ : ndarray
        As in `LogisticRegression`, for the features in their own units. A model has none if it uses
        random features, or a frame's categories or gaps.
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
        max_operations: int | None = None,
    ) -> None:
        self.bits = bits
        self.nonzeros = nonzeros
        self.max_bytes = max_bytes
        self.random_features = random_features
        self.class_weight = class_weight
        self.random_state = random_state
        self.max_operations = max_operations

    # A caller's np.seterr(all="raise") would trip on harmless underflow.
    @np.errstate(all="warn", under="ignore")
    @one_blas_thread()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on an array, a SciPy sparse matrix or a data frame, and labels of any type.

        A data frame may have categories and gaps. Its ids and free text are left out, with a
        warning. A fit that takes over five seconds shows its progress on standard error.

        A `sample_weight` of 2 counts as a copy of the row, and one of 0 leaves the row out. Rows of
        one of the `groups`, such as a person or a recording, are always held out together.
        """
        budget = Budget(
            self.bits, self.nonzeros, self.max_bytes, self.random_features, self.max_operations
        )
        validate_data(self, X, y, skip_check_array=True)
        encoding = None
        self._frame_columns: list[str] | None = None
        if hasattr(X, "columns"):
            from onebit.readers.frames import training_columns

            self._frame_columns = list(map(str, X.columns))
            columns, encoding = training_columns(X)
            X = encoding.apply(columns)
        X, y = check_X_y(X, y, accept_sparse="csr", ensure_min_samples=2, estimator=self)
        if encoding is None:
            self.n_features_in_ = X.shape[1]
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if not 2 <= len(self.classes_) <= MAX_CLASSES:
            found = counted(len(self.classes_), "class", "classes")
            raise InputError(f"y has {found}, but needs from 2 to {MAX_CLASSES:,}.")
        fit = Fit(
            X,
            labels,
            self.classes_,
            encoding,
            weights=checked_sample_weight(sample_weight, labels),
            groups=checked_groups(groups, len(labels)),
            class_weight=self.class_weight,
            seed=self._seed(),
            progress=progress(),
        )
        fitted = fit.choose(budget)
        self.model_ = fitted.model
        self.nbytes_ = self.model_.nbytes_
        self.operations_ = operations(self.model_)
        check = fit.check_labels(fitted.trainer)
        self.label_noise_ = check.noise
        self.label_doubt_ = check.doubt
        self.label_transition_ = check.transition
        self.label_check_ = check.describe(self.classes_)
        return self

    @property
    def coef_(self) -> Floats:
        return self._linear_map()[0]

    @property
    def intercept_(self) -> Floats:
        return self._linear_map()[1]

    def _linear_map(self) -> tuple[Floats, Floats]:
        """Of `decision_function`, in the columns of X."""
        check_is_fitted(self)
        model = self.model_
        if model.hidden or model.encoding.categories or model.encoding.fill is not None:
            raise AttributeError(
                "This model is not linear in X, so it has no coef_ or intercept_: "
                "it uses random features, categories or values for gaps."
            )
        # A frame's columns that were left out have no weight.
        columns = self._frame_columns or model.features
        position = {name: j for j, name in enumerate(columns)}
        used = [position[model.features[j]] for j in model.used]
        coefficients = np.zeros((model.shape[1], len(columns)))
        coefficients[:, used] = model.weights.T
        return coefficients, model.arrays["bias"].astype(float)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _checked(self, X: Any) -> Any:
        """X as the model takes it: a frame with the training frame's names, or its features."""
        if self._is_plain_features(X):
            return X
        check_is_fitted(self)
        if self._frame_columns is None:
            return validate_data(self, X, accept_sparse="csr", reset=False)
        has_names = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        if has_names and hasattr(self, "feature_names_in_"):
            return X
        # As in scikit-learn, columns without names are those of the training frame, in order.
        from onebit.readers.frames import with_names

        if not hasattr(X, "columns"):
            X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=False, skip_check_array=True)
        return with_names(X, self._frame_columns)

    def _is_plain_features(self, X: Any) -> bool:
        """scikit-learn's checks cost more than one row's scores, so such an array skips them."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind != "f" or not len(X):
            return False
        if "model_" not in vars(self) or X.shape[1] != self.n_features_in_:
            return False
        return self._frame_columns in (None, self.model_.features)

    def decision_function(self, X: Any) -> Floats:
        """Each class's score, or for two classes the second one's lead."""
        X = self._checked(X)
        return self.model_.decision_function(X)

    def predict(self, X: Any) -> NDArray:
        """The class of each row."""
        X = self._checked(X)
        return self.classes_[self.model_.scores(self.model_.encode(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """The chance that each row truly is of each of `classes_`.

        It is calibrated for the training rows' class shares, times any `class_weight`.
        """
        X = self._checked(X)
        return self.model_.predict_proba(X)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, which stays finite however unlikely a class is."""
        X = self._checked(X)
        return log_softmax(self.model_.scores(self.model_.encode(X)), axis=1)

    def save(self, path: str | Path) -> None:
        """Write the model as an `.npz` archive, which `load` and the `onebit` command read.

        A file that is there is replaced only if it is a model too.
        """
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
