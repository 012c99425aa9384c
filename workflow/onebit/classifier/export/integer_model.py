"""The answers of the integer header, computed exactly in Python."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from onebit.classifier.export.integer_inputs import MISSING, IntegerInputs
from onebit.classifier.export.integer_tables import FRACTION_BITS, integer_tables, unpack_gains
from onebit.classifier.model import Model
from onebit.classifier.random_features import random_layer
from onebit.classifier.ranges import Ranges
from onebit.classifier.wide_rows import take_columns
from onebit.common.arrays import Integers
from onebit.errors import InputError

_BATCH_VALUES = 2**20


class IntegerModel:
    """A model as `onebit export --integer` writes it, with the same answers bit for bit.

    Parameters
    ----------
    model : Model
        From `load`, or an estimator's `model_`.
    X : array, sparse matrix or data frame, optional
        Rows like the training ones. They give the features' ranges if the model stores none,
        as those of formats 1 and 2 do not. Otherwise they are not used.

    Attributes
    ----------
    offsets, steps : ndarray of shape (d,)
        A feature is passed as (value − offset)/step, rounded.
    score_step : float
        An integer score times this is the model's own score, up to rounding.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from onebit.classifier import CompactClassifier, IntegerModel
    >>> X, y = load_iris(return_X_y=True)
    >>> integer = IntegerModel(CompactClassifier(bits=32).fit(X, y).model_)
    >>> integer.steps.shape
    (4,)
    """

    def __init__(self, model: Model, X: Any = None) -> None:
        ranges = Ranges.stored(model)
        if ranges is None:
            if X is None:
                raise InputError(
                    "This model does not store its features' ranges, which integers need. Give "
                    "rows like the training ones: --data TABLE to the command, or X in Python."
                )
            ranges = Ranges.of_rows(model, model.encode(X))
        self.model = model
        self.ranges = ranges
        self.inputs = IntegerInputs.of(model, ranges)
        self.tables = integer_tables(model, self.inputs)
        self.offsets = self.inputs.offset[: model.feature_count]
        self.steps = self.inputs.step[: model.feature_count]
        self.score_step = self.tables.score_step

    def quantise(self, X: Any) -> Any:
        """Convert rows to the 16-bit integers that the C header takes.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows in their own units, as for `Model.predict`.

        Returns
        -------
        ndarray of shape (n, d)
            The rows to pass to `NAME_predict`, or to `scores`. A wide model's sparse rows stay
            sparse, for `NAME_predict_sparse`.

        Examples
        --------
        >>> integer.quantise(X).dtype
        dtype('int16')
        """
        return self.inputs.quantise(self.model.encode(X))

    def predict(self, X: Any) -> NDArray:
        """Predict the class that the C header gives each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows in their own units, as for `Model.predict`.

        Returns
        -------
        ndarray of shape (n,)
            One of the model's `classes_` for each row.

        Examples
        --------
        >>> integer.predict(X[[0, 100]]).tolist()
        [0, 2]
        """
        return self.model.classes_[self.scores(self.quantise(X)).argmax(axis=1)]

    def scores(self, Q: Any) -> Integers:
        """Compute the scores that the C header's `NAME_scores` writes.

        Parameters
        ----------
        Q : array or sparse matrix of shape (n, d)
            Rows of 16-bit integers, as `quantise` gives them.

        Returns
        -------
        ndarray of shape (n, k)
            The integer score of each class.

        Examples
        --------
        >>> integer.scores(integer.quantise(X)).shape
        (150, 3)
        """
        model = self.model
        is_sparse = model.takes_sparse_rows and sparse.issparse(Q)
        Q = Q.tocsr() if is_sparse else np.asarray(Q)
        values = Q.data if is_sparse else Q
        d = model.feature_count
        is_rows = Q.ndim == 2 and Q.shape[1] == d and Q.dtype.kind in "iu"
        if not is_rows or np.any(values.astype(np.int16) != values):
            raise InputError(f"Q must be integers within 16 bits, {d} a row. See `quantise`.")
        scores = np.zeros((Q.shape[0], len(model.classes_)), np.int64)
        if model.takes_sparse_rows:
            scores[:, -model.shape[1] :] = self._sparse_scores(sparse.csr_array(Q))
            return scores
        step = max(_BATCH_VALUES // max(model.input_count, model.hidden), 1)
        for start in range(0, len(Q), step):
            rows = slice(start, start + step)
            V = self._inputs(Q[rows].astype(np.int64))
            if model.hidden:
                V = self._random_features(V)
            scores[rows, -model.shape[1] :] = self._stored_scores(V)
        return scores

    def _inputs(self, Q: Integers) -> Integers:
        model = self.model
        arrays = self.tables.arrays
        gaps = Q == MISSING
        if model.fills_gaps:
            Q = np.hstack([np.where(gaps, 0, Q), gaps[:, model.encoding.flagged]])
        V = self._scaled(Q[:, model.used])
        if "fill" in arrays:
            rows = np.searchsorted(model.used, arrays["filled"])
            V[:, rows] = np.where(gaps[:, arrays["filled"]], arrays["fill"], V[:, rows])
        return V

    def _scaled(self, Q: Integers) -> Integers:
        tables = self.tables
        multipliers, shifts = unpack_gains(tables.arrays["gain"])
        V = (Q * multipliers >> shifts) - tables.arrays.get("offset", 0)
        return V.clip(-tables.input_limit, tables.input_limit)

    def _sparse_scores(self, Q: Any) -> Integers:
        V = take_columns(Q, self.model.used).astype(np.int64)
        V.data = self._scaled(V.data)
        if self.tables.levels:
            return self._stored_scores(V)
        sums = []
        for weights in self.tables.weights.T:
            terms = V.copy()
            terms.data = _shifted(V.data * weights[V.indices])
            sums.append(terms.sum(axis=1))
        return np.transpose(sums) + self.tables.arrays["bias"]

    def _random_features(self, Z: Integers) -> Integers:
        tables = self.tables
        signs, bias = random_layer(int(tables.arrays["seed"]), Z.shape[1], self.model.hidden)
        whole_bias = np.floor(bias.astype(float) * 2**tables.fraction_bits).astype(np.int64)
        H = np.maximum(_product(Z, signs) + whole_bias, 0)
        return np.minimum(_shifted(H, tables.hidden_shift), tables.limit)

    def _stored_scores(self, V: Integers) -> Integers:
        tables = self.tables
        if tables.levels:
            sums = _shifted(_product(V, tables.weights) * tables.arrays["class_scale"])
        else:
            sums = np.transpose([_shifted(V * w).sum(axis=1) for w in tables.weights.T])
        return sums + tables.arrays["bias"]


def _shifted(values: Integers, bits: int = FRACTION_BITS) -> Integers:
    """Without their low bits, rounded to the nearest."""
    return (values + 2**bits // 2) >> bits


def _product(A: Integers, B: NDArray) -> Integers:
    """Doubles are much faster than integers here, and exact for sums of 32 bits."""
    return (A.astype(float) @ B.astype(float)).astype(np.int64)
