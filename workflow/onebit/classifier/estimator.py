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
    """A linear classifier that takes few bytes and withstands wrong training labels.

    It is a scikit-learn estimator. By default it fits the smallest model that does as well in
    cross-validation as the best one.

    Parameters
    ----------
    bits : {"auto", 1, "ternary", 2, 4, 8, 32}, default="auto"
        The number of bits in each weight. "auto" chooses it by cross-validation.
    nonzeros : int, optional
        The largest number of non-zero weights.
    max_bytes : int, optional
        Fit the most accurate model whose `nbytes_` is at most this.
    random_features : "auto" or int, default="auto"
        The number of random ReLU features, which make the model non-linear. Their weights are
        generated from a seed, and are not stored. "auto" considers them only with `max_bytes`.
    class_weight : "balanced" or dict, optional
        The relative cost of misclassifying a row of each class. It also weights the rows in
        training.
    random_state : int, RandomState or None, default=0
        The seed of the folds and of every other random draw.
    max_operations : int, optional
        The upper limit for `operations_`. It limits the random features, and prunes weights if
        even a linear model exceeds it.

    Attributes
    ----------
    classes_ : ndarray of shape (k,)
        The classes, in sorted order.
    nbytes_ : int
        The bytes of all the numbers that a prediction needs.
    operations_ : int
        The work of one prediction: the inputs, signs of random features, weights and scores that
        it handles.
    label_noise_ : float
        The share of the training labels that can be seen to be wrong. Wrong labels that follow
        the features look right, so 0 does not show that all are right.
    label_doubt_ : ndarray of shape (n,)
        Each training label's chance of being wrong, from held-out scores.
    label_transition_ : ndarray of shape (k, k)
        Row a has the estimated shares of the labels that rows of class a were given.
    label_check_ : str
        What the check of the labels found, in words, or why it cannot tell.
    coef_, intercept_ : ndarray
        As in `LogisticRegression`, for the features in their own units. A model has none if it uses
        random features, or a frame's categories or gaps.
    model_ : Model
        The fitted model, as `save` writes it and `load` returns it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from onebit.classifier import CompactClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = CompactClassifier(bits=4).fit(X, y)
    >>> classifier.nbytes_ < 50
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
        """Train the model, and check the labels.

        A fit that takes over five seconds shows its progress on standard error.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, d)
            The training rows. A data frame may have categories and gaps (missing values). Its
            columns of ids and free text are left out, with a warning.
        y : array of shape (n,)
            The labels, of any type.
        sample_weight : array of shape (n,), optional
            A weight of 2 counts as a copy of the row, and a weight of 0 leaves the row out.
        groups : array of shape (n,), optional
            Each row's group, such as a person or a recording. Cross-validation always holds out
            the rows of a group together.

        Returns
        -------
        CompactClassifier
            The estimator itself, fitted.

        Examples
        --------
        >>> grouped = CompactClassifier(bits=32).fit(X, y, groups=[row % 10 for row in range(150)])
        >>> grouped.classes_.tolist()
        [0, 1, 2]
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
        has_categories = not model.is_wide and model.encoding.categories
        if model.hidden or has_categories or model.fills_gaps:
            raise AttributeError(
                "This model is not linear in X, so it has no coef_ or intercept_: "
                "it uses random features, categories or values for gaps."
            )
        used = model.used
        if self._frame_columns:  # those that were left out have no weight
            position = {name: j for j, name in enumerate(self._frame_columns)}
            used = np.array([position[model.features[j]] for j in used], int)
        coefficients = np.zeros((model.shape[1], self.n_features_in_))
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
        return self._frame_columns is None or self._frame_columns == self.model_.features

    def decision_function(self, X: Any) -> Floats:
        """Compute each class's score. The class with the highest score is the prediction.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, d)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n, k), or (n,) for two classes
            The scores. For two classes it is the second one's score minus the first one's.

        Examples
        --------
        >>> classifier.decision_function(X).shape
        (150, 3)
        """
        X = self._checked(X)
        return self.model_.decision_function(X)

    def predict(self, X: Any) -> NDArray:
        """Predict the class of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, d)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n,)
            One of `classes_` for each row.

        Examples
        --------
        >>> classifier.predict(X[[0, 100]]).tolist()
        [0, 2]
        """
        X = self._checked(X)
        return self.classes_[self.model_.scores(self.model_.encode(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each row's true class.

        It is calibrated for the training rows' class shares, times any `class_weight`.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, d)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n, k)
            The probabilities, in the order of `classes_`.

        Examples
        --------
        >>> classifier.predict_proba(X[:1]).round().tolist()
        [[1.0, 0.0, 0.0]]
        """
        X = self._checked(X)
        return self.model_.predict_proba(X)

    def predict_log_proba(self, X: Any) -> Floats:
        """Compute the logarithm of `predict_proba`. It stays finite however unlikely a class is.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, d)
            Rows with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n, k)
            The natural logarithms, in the order of `classes_`.

        Examples
        --------
        >>> classifier.predict_log_proba(X).shape
        (150, 3)
        """
        X = self._checked(X)
        return log_softmax(self.model_.scores(self.model_.encode(X)), axis=1)

    def save(self, path: str | Path) -> None:
        """Write the model as an `.npz` archive, which `load` and the `onebit` command read.

        Parameters
        ----------
        path : str or Path
            The file to write. An existing file is replaced only if it is a onebit model too.

        Examples
        --------
        >>> classifier.save("iris.npz")
        """
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
