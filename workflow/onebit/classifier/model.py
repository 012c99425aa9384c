"""A stored classifier: plain arrays, laid out as docs/model-format.md says."""

import io
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from onebit.classifier import layouts
from onebit.classifier.own_files import check_replaceable
from onebit.classifier.packing import (
    Arrays,
    narrowest_floats,
    unpack,
    unpack_positions,
    unpack_scales,
)
from onebit.classifier.random_features import random_layer
from onebit.classifier.wide_rows import take_columns
from onebit.common.arrays import Floats, Integers
from onebit.common.atomic import write_npz
from onebit.common.sizes import LEVELS
from onebit.errors import InputError
from onebit.features.columns import Columns
from onebit.features.encoding import Encoding, refuse_gaps

FORMAT_VERSION = 3
# Rounding the inputs to 32 bits moves a score that is made of terms this large by 2.4e-4.
LARGEST_32_BIT_TERMS = 4000

_TABLES = (
    "values",
    "indices",
    "blocks",
    "feature_scale",
    "class_scale",
    "bias",
    "used",
    "seed",
    "input_offset",
    "input_scale",
    "fill",
    "filled",
    "flagged",
)
_BATCH = 4096  # rows at a time, so that bytes of pixels are never all turned into floats
_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    RuntimeError,
    BadZipFile,
    ZlibError,
)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier, as `load` returns it and as an estimator holds it in `model_`.

    Its *inputs* are the features, with their gaps (missing values) filled, followed by the
    indicators of those gaps. A *wide* model was trained on sparse rows of over 10,000 features,
    and stores no names for them.

    Attributes
    ----------
    classes_ : ndarray of shape (k,)
        The classes, in the order of the scores.
    features : list of str
        The names of the d features, in the order that an array must have them.
    feature_count : int
        That number d.
    nbytes_ : int
        The bytes of all the numbers that a prediction needs.
    arrays : dict of ndarray
        The arrays of its file, in any released format. See docs/model-format.md.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from onebit.classifier import CompactClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CompactClassifier(bits=32).fit(X, y).model_
    >>> model.features
    ['0', '1', '2', '3']
    """

    arrays: Arrays

    @property
    def kind(self) -> str:
        return str(self.arrays["kind"])

    @cached_property
    def parts(self) -> Arrays:
        """The arrays as the kind `compact` has them."""
        if self.kind == "compact":
            return self.arrays
        if self.kind not in layouts.KINDS:
            raise ValueError(f"its kind is {self.kind!r}")
        return self.arrays | layouts.compact_arrays(self.kind, self.arrays)

    @cached_property
    def tables(self) -> Arrays:
        """Every number that inference needs. A C header holds these, and no others."""
        parts = self.parts
        if "fill" in parts:
            parts = parts | {"filled": self._filled}
        return {name: parts[name] for name in _TABLES if name in parts}

    @property
    def nbytes_(self) -> int:
        """The bytes of all its weights, indices, scales, biases and values for gaps."""
        return sum(table.nbytes for table in self.tables.values())

    @property
    def file_bytes(self) -> int:
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, **self.arrays)
        return file.getbuffer().nbytes

    @property
    def name_bytes(self) -> int:
        names = [*self.classes_, *self.arrays.get("features", ())]
        return sum(len(str(name).encode()) for name in names)

    @property
    def classes_(self) -> NDArray:
        return self.arrays["classes"]

    @property
    def is_wide(self) -> bool:
        return "feature_count" in self.arrays

    @property
    def takes_sparse_rows(self) -> bool:
        """Whether a feature's weights can be looked up: in a wide model that is linear."""
        return "blocks" in self.arrays

    @property
    def feature_count(self) -> int:
        return int(self.arrays["feature_count"]) if self.is_wide else len(self.arrays["features"])

    @cached_property
    def features(self) -> list[str]:
        if self.is_wide:
            return list(map(str, range(self.feature_count)))
        return self.arrays["features"].tolist()

    @property
    def levels(self) -> int:
        return int(self.parts["levels"])

    @property
    def bits(self) -> int | str:
        return next(bits for bits, levels in LEVELS.items() if levels == self.levels)

    @property
    def hidden(self) -> int:
        """The number of random features."""
        return int(self.arrays.get("hidden", 0))

    @property
    def input_count(self) -> int:
        return self.feature_count + len(self.arrays.get("flagged", ()))

    @cached_property
    def used(self) -> Integers:
        """The inputs that the stored weights are for."""
        if self.takes_sparse_rows:
            return np.unique(self._positions // len(self.arrays["bias"]))
        if "used" not in self.arrays:
            return np.arange(self.input_count)
        return np.flatnonzero(unpack(self.arrays["used"], self.input_count, 2) > 0)

    @property
    def shape(self) -> tuple[int, int]:
        """Of the stored weights. Two classes may need only the second one's."""
        return self.hidden or len(self.used), len(self.arrays["bias"])

    @cached_property
    def _positions(self) -> Integers:
        """Of a wide model's values, among the weights that all the features could have."""
        size = self.feature_count * len(self.arrays["bias"])
        return unpack_positions(self.arrays["indices"], self.arrays["blocks"], size)

    @cached_property
    def places(self) -> Integers:
        """Of the stored values, in `weights.flat`."""
        rows, columns = self.shape
        if self.takes_sparse_rows:
            features, classes = np.divmod(self._positions, columns)
            return np.searchsorted(self.used, features) * columns + classes
        return self.parts["indices"] if "indices" in self.parts else np.arange(rows * columns)

    @cached_property
    def weights(self) -> Floats:
        """For the used inputs in their own units, or for the random features."""
        parts = self.parts
        W = np.zeros(self.shape)
        W.flat[self.places] = unpack(parts["values"], len(self.places), self.levels)
        if "feature_scale" in parts:
            W *= unpack_scales(parts["feature_scale"])[:, None]
        if "class_scale" in parts:
            W *= unpack_scales(parts["class_scale"])
        return W

    @cached_property
    def needed(self) -> Integers:
        """The inputs that can change a score."""
        return self.used if self.hidden else self.used[self.weights.any(axis=1)]

    @cached_property
    def needed_columns(self) -> list[str]:
        """The columns of a table that can change a score."""
        feature_of_input = [*range(len(self.features)), *self.encoding.flagged]
        return self.encoding.columns_behind(sorted(feature_of_input[j] for j in self.needed))

    @cached_property
    def input_type(self) -> np.dtype:
        """The floats that exports take: of 32 bits, unless those would change answers."""
        if "input_type" in self.arrays:
            return np.dtype(str(self.arrays["input_type"]))
        if self.arrays["format_version"] < 3:
            # Earlier formats do not say, but a far offset of the features shows in the bias.
            _, bias = self._layers[0]
            if np.abs(bias).max() > LARGEST_32_BIT_TERMS:
                return np.dtype(np.float64)
        return np.dtype(np.float32)

    @property
    def score_type(self) -> np.dtype:
        """The floats in which exports compute."""
        return np.result_type(self.input_type, self.arrays["bias"])

    @property
    def fills_gaps(self) -> bool:
        return "fill" in self.arrays

    @cached_property
    def encoding(self) -> Encoding:
        encoding = self._described
        if not self.fills_gaps:
            return encoding
        fill = np.zeros(len(self.features))
        fill[self._filled] = self.arrays["fill"]
        flagged = self.arrays["flagged"].tolist() if "flagged" in self.arrays else []
        return replace(encoding, fill=fill.tolist(), flagged=flagged)

    @cached_property
    def _described(self) -> Encoding:
        """The part of the encoding that is stored as text."""
        if "encoding" not in self.arrays:
            return Encoding(self.features)
        return Encoding(**json.loads(str(self.arrays["encoding"])))

    @cached_property
    def _filled(self) -> NDArray:
        """The features that `fill` is for: the needed numbers. Format 2 does not list them."""
        if "filled" in self.arrays:
            return self.arrays["filled"]
        d = len(self.features)
        described = self._described
        numbers = [
            j for j in self.needed if j < d and described.sources[j] not in described.categories
        ]
        return np.array(numbers, np.min_scalar_type(d - 1))

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        """Weights and biases for all classes. A wide model's are for its used inputs alone."""
        unstored = len(self.classes_) - self.shape[1]
        W = np.pad(self.weights, [(0, 0), (unstored, 0)])
        bias = np.pad(self.arrays["bias"].astype(float), (unstored, 0))
        if not self.hidden:
            return [(self._for_all_inputs(W), bias)]
        signs, shift = random_layer(int(self.arrays["seed"]), len(self.used), self.hidden)
        R = signs * self.arrays["input_scale"].astype(float)[:, None]
        shift = shift - np.sum(R * self.arrays["input_offset"][:, None], axis=0)
        return [(self._for_all_inputs(R), shift), (W, bias)]

    def _for_all_inputs(self, W: Floats) -> Floats:
        if self.is_wide:
            return W
        every = np.zeros((self.input_count, W.shape[1]))
        every[self.used] = W
        return every

    def _has_columns_named_as(self, X: Any) -> bool:
        """Whether X is a frame whose columns go by their names, and not by their positions."""
        if self.is_wide or not hasattr(X, "columns"):
            return False
        if hasattr(X, "column_names"):
            return True
        if not all(isinstance(name, str) for name in X.columns):
            return set(self.encoding.columns) <= set(map(str, X.columns))
        positions = list(map(str, range(len(self.features))))
        return "encoding" in self.arrays or self.features != positions

    def encode(self, X: Any) -> Any:
        """The features of an array, a sparse matrix or a data frame, with NaN for a gap."""
        if self._has_columns_named_as(X):
            from onebit.readers.frames import needed_columns

            return self.encoding.encode(needed_columns(X, self.encoding, self.needed_columns))
        X = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.feature_count or X.dtype.kind not in "biuf":
            raise InputError(
                f"X must be numbers with {self.feature_count} features a row, "
                f"but is {X.dtype} of shape {X.shape}."
            )
        if self.is_wide:
            return X
        if hasattr(X, "toarray") and not self.encoding.changes_nothing:
            X = X.toarray()
        if self.encoding.categories:
            self.encoding.check_one_hot(X)
        return X

    def scores(self, X: Any) -> Floats:
        """(rows, classes), for features as `encode` gives them."""
        if X.shape[0] > _BATCH:
            return np.vstack([self.scores(X[i : i + _BATCH]) for i in range(0, X.shape[0], _BATCH)])
        if self.fills_gaps:
            X = self.encoding.complete(X)
        if self.is_wide:
            X = take_columns(X, self.used)
        with np.errstate(all="ignore"):
            W, bias = self._layers[0]
            scores = X @ W + bias
            if self.hidden:
                W, bias = self._layers[1]
                scores = np.maximum(scores, 0) @ W + bias
        if not np.isfinite(scores).all():
            raise InputError("X contains NaN, infinity or a value too large to score.")
        return scores

    def table_scores(self, table: Columns) -> Floats:
        """(rows, classes). A few rows at a time are encoded, since categories can be many."""
        if not self.fills_gaps:
            refuse_gaps(table.X, table.names)
        batches = (table[i : i + _BATCH] for i in range(0, len(table.X), _BATCH))
        return np.vstack([self.scores(self.encoding.encode(batch)) for batch in batches])

    def probabilities(self, scores: Floats) -> Floats:
        if self.kind != "compact":
            raise InputError(f"A model of kind {self.kind} has no calibrated probabilities.")
        with np.errstate(under="ignore"):
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            return odds / odds.sum(axis=1, keepdims=True)

    def decision_function(self, X: Any) -> Floats:
        """Compute each class's score. The class with the highest score is the prediction.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows, as for `predict`.

        Returns
        -------
        ndarray of shape (n, k), or (n,) for two classes
            The scores. For two classes it is the second one's score minus the first one's.

        Examples
        --------
        >>> model.decision_function(X).shape
        (150, 3)
        """
        scores = self.scores(self.encode(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> NDArray:
        """Predict the class of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            An array's columns are `features`, in their own units. A frame's columns are matched
            to those of the training table by name.

        Returns
        -------
        ndarray of shape (n,)
            One of `classes_` for each row.

        Examples
        --------
        >>> model.predict(X[[0, 100]]).tolist()
        [0, 2]
        """
        return self.classes_[self.scores(self.encode(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each row's true class.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows, as for `predict`.

        Returns
        -------
        ndarray of shape (n, k)
            The probabilities, in the order of `classes_`.

        Raises
        ------
        InputError
            For a study's `dense`, `sparse` and `one_bit` models, which are not calibrated.

        Examples
        --------
        >>> model.predict_proba(X[:1]).round().tolist()
        [[1.0, 0.0, 0.0]]
        """
        return self.probabilities(self.scores(self.encode(X)))

    def save(self, path: str | Path) -> None:
        """Write the model as an `.npz` archive.

        Parameters
        ----------
        path : str or Path
            The file to write. An existing file is replaced only if it is a onebit model too.

        Examples
        --------
        >>> model.save("copy.npz")
        """
        check_replaceable(Path(path), "model")
        write_npz(path, self.arrays)

    def with_encoding(self, encoding: Encoding) -> Model:
        """The same model, for a table whose columns `encoding` turns into its inputs."""
        described = asdict(encoding)
        del described["fill"], described["flagged"]
        arrays = self.arrays | {
            "format_version": np.array(FORMAT_VERSION),
            "features": np.array(encoding.features),
            "encoding": np.array(json.dumps(described, ensure_ascii=False)),
        }
        if encoding.flagged:
            index_type = np.min_scalar_type(len(encoding.features) - 1)
            arrays["flagged"] = np.array(encoding.flagged, index_type)
        if encoding.fill is not None:
            filled = Model(arrays)._filled
            arrays["filled"] = filled
            arrays["fill"] = narrowest_floats(np.array(encoding.fill)[filled])
        return Model(arrays)

    def as_kind(self, kind: str, row: NDArray | None = None) -> Model:
        """In one of the simple layouts.

        A sign cannot be zero, so a constant input needs a scale of its own. If all inputs share
        a unit, give a training `row`: the biases then take up the constants.
        """
        ((W, bias),) = self._layers
        arrays = {name: self.arrays[name] for name in ("classes", "features")}
        arrays["kind"] = np.array(kind)
        feature_scale = np.zeros(len(W), np.float32)
        if kind == "one_bit":
            feature_scale[self.used] = unpack_scales(self.arrays.get("feature_scale", np.ones(1)))
            unstored = W.shape[1] - self.shape[1]
            class_scale = unpack_scales(self.arrays["class_scale"]) / 2
            arrays["class_scale"] = np.pad(class_scale, (unstored, 0))
            if row is not None:
                feature_scale[:] = 1
                bias = bias - np.delete(row, self.used).sum(dtype=float) * arrays["class_scale"]
        arrays |= layouts.simple_arrays(kind, W, feature_scale, len(self.features))
        arrays["bias"] = bias
        arrays["format_version"] = np.array(1)
        if "input_type" in self.arrays:
            arrays["input_type"] = self.arrays["input_type"]
            arrays["format_version"] = np.array(FORMAT_VERSION)
        model = Model(arrays)
        return model if self.encoding.changes_nothing else model.with_encoding(self.encoding)


def load(path: str | Path) -> Model:
    """Open a saved model of any released format.

    Parameters
    ----------
    path : str or Path
        A file from `onebit fit`, from `CompactClassifier.save` or from a study.

    Returns
    -------
    Model
        The model. Using it does not import scikit-learn.

    Raises
    ------
    InputError
        If the file is missing, is damaged, is not a model, or has a newer format.

    Examples
    --------
    >>> from onebit.classifier import CompactClassifier, load
    >>> X, y = [[x] for x in range(20)], 10 * ["low"] + 10 * ["high"]
    >>> CompactClassifier(bits=32).fit(X, y).save("model.npz")
    >>> load("model.npz").predict([[2], [17]]).tolist()
    ['low', 'high']
    """
    try:
        with Path(path).open("rb") as file:
            model = Model(dict(np.lib.npyio.NpzFile(file)))
        version = int(model.arrays["format_version"])
        if version <= FORMAT_VERSION:
            _check(model)
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a model exported by onebit, or is damaged: {error}"
        ) from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}: upgrade onebit to read it.")
    return model


def _check(model: Model) -> None:
    k = len(model.classes_)
    columns = model.shape[1]
    if k < 2 or not (columns == k or (k, columns) == (2, 1)):
        raise ValueError(f"it has {k} classes and {columns} biases")
    if not all(np.isfinite(part).all() for layer in model._layers for part in layer):
        raise ValueError("its weights are not all finite")
    if model.input_type not in (np.float32, np.float64):
        raise ValueError(f"its inputs are {model.input_type}")
    if model.is_wide:
        return
    encoding = model.encoding
    if (
        encoding.features != model.features
        or len(encoding.completed_features) != model.input_count
        or not np.isfinite(encoding.fill or 0).all()
    ):
        raise ValueError("its encoding does not match its features")
