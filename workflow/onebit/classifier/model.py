"""A stored classifier: plain arrays, laid out as docs/model-format.md says."""

import io
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.packing import lengthen, unpack
from onebit.classifier.random_features import random_layer
from onebit.common.arrays import Floats, Integers
from onebit.common.atomic import write_npz
from onebit.common.sizes import LEVELS
from onebit.datasets.encoding import Encoding
from onebit.errors import InputError

FORMAT_VERSION = 2
Arrays = dict[str, NDArray]

# These say what the numbers mean and how many there are. Inference needs all the others.
_DESCRIPTIVE = {"format_version", "kind", "classes", "features", "encoding", "levels", "hidden"}
_BATCH = 4096  # rows at a time, so that bytes of pixels are never all turned into floats


@dataclass(frozen=True, eq=False)
class Model:
    """`arrays` are those of its file, in any released format."""

    arrays: Arrays

    @cached_property
    def parts(self) -> Arrays:
        """The arrays as the kind `compact` has them, of which the other kinds are special cases."""
        arrays, kind = self.arrays, str(self.arrays["kind"])
        if kind == "one_bit":
            scale = np.broadcast_to(arrays["feature_scale"], len(arrays["features"]))
            converted = {"values": arrays["bits"], "feature_scale": scale, "levels": np.array(2)}
            return arrays | converted | {"class_scale": 2 * arrays["class_scale"]}
        if kind not in ("dense", "sparse", "compact"):
            raise ValueError(f"its kind is {kind!r}")
        dense = {"values": arrays["weights"].ravel()} if kind == "dense" else {}
        return {"levels": np.array(0)} | arrays | dense

    @property
    def classes_(self) -> NDArray:
        return self.arrays["classes"]

    @cached_property
    def features(self) -> list[str]:
        return self.arrays["features"].tolist()

    @property
    def bits(self) -> int | str:
        return next(bits for bits, levels in LEVELS.items() if levels == self.parts["levels"])

    @cached_property
    def used(self) -> Integers:
        """The features that the stored weights are for."""
        if "used" not in self.arrays:
            return np.arange(len(self.features))
        return np.flatnonzero(unpack(self.arrays["used"], len(self.features), 2) > 0)

    @cached_property
    def encoding(self) -> Encoding:
        if "encoding" not in self.arrays:
            return Encoding(self.features)
        encoding = Encoding(**json.loads(str(self.arrays["encoding"])))
        if "fill" not in self.arrays:
            return encoding
        fill = np.zeros(len(self.features))
        fill[self.filled] = self.arrays["fill"]
        return replace(encoding, fill=fill.tolist())

    @cached_property
    def needed(self) -> Integers:
        """The features that can change a score."""
        return self.used if self.hidden else self.used[self.weights.any(axis=1)]

    @property
    def filled(self) -> Integers:
        """The features that `fill` is for: those needed, but for the ones of categories."""
        encoding = Encoding(**json.loads(str(self.arrays["encoding"])))
        return np.array(
            [j for j in self.needed if encoding.sources[j] not in encoding.categories], int
        )

    @property
    def hidden(self) -> int:
        """The number of random features."""
        return int(self.arrays.get("hidden", 0))

    @property
    def shape(self) -> tuple[int, int]:
        """Of the stored weights. Two classes may need only the second one's."""
        return self.hidden or len(self.used), len(self.arrays["bias"])

    @cached_property
    def weights(self) -> Floats:
        """For the used features in their own units, or for the random features."""
        parts, W = self.parts, np.zeros(self.shape)
        places = parts.get("indices", np.arange(W.size))
        W.flat[places] = unpack(parts["values"], len(places), int(parts["levels"]))
        if "feature_scale" in parts:
            W *= lengthen(parts["feature_scale"])[:, None]
        return W * lengthen(parts["class_scale"]) if "class_scale" in parts else W

    @property
    def nbytes_(self) -> int:
        """Every number that inference needs: weights, indices, scales, biases and any others."""
        return sum(a.nbytes for name, a in self.arrays.items() if name not in _DESCRIPTIVE)

    @property
    def file_bytes(self) -> int:
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **self.arrays)
        return file.getbuffer().nbytes

    @property
    def name_bytes(self) -> int:
        return sum(len(str(name).encode()) for name in [*self.classes_, *self.features])

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        """Weights and biases, for all the features and all the classes."""
        W, bias, missing = self.weights, self.arrays["bias"], len(self.classes_) - self.shape[1]
        layers = [(np.pad(W, [(0, 0), (missing, 0)]), np.pad(bias.astype(float), (missing, 0)))]
        if self.hidden:
            signs, shift = random_layer(int(self.arrays["seed"]), len(self.used), self.hidden)
            R = signs * self.arrays["input_scale"].astype(float)[:, None]
            layers.insert(0, (R, shift - np.sum(R * self.arrays["input_offset"][:, None], axis=0)))
        first = np.zeros((len(self.features), len(layers[0][1])))
        first[self.used] = layers[0][0]
        return [(first, layers[0][1]), *layers[1:]]

    @cached_property
    def is_named(self) -> bool:
        """Whether its features have names of their own, and not just their positions."""
        return "encoding" in self.arrays or self.features != list(
            map(str, range(len(self.features)))
        )

    def encode(self, X: Any) -> Any:
        """The features of an array, a sparse matrix or a data frame."""
        if is_table(X) and self.is_named:
            from onebit.readers.frames import columns_of

            return self.encoding.apply(columns_of(X, self.encoding, self.needed))
        X = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X)
        if X.ndim != 2 or X.shape[1] != len(self.features) or X.dtype.kind not in "biuf":
            raise InputError(
                f"X must be numbers with {len(self.features)} features a row, "
                f"but is {X.dtype} of shape {X.shape}."
            )
        return X if self.encoding.fill is None or hasattr(X, "tocsr") else self.encoding.filled(X)

    def scores(self, X: Any) -> Floats:
        """(rows, classes), for encoded features."""
        if X.shape[0] > _BATCH:
            return np.vstack([self.scores(X[i : i + _BATCH]) for i in range(0, X.shape[0], _BATCH)])
        with np.errstate(invalid="ignore", over="ignore"):
            for depth, (W, bias) in enumerate(self._layers):
                X = (np.maximum(X, 0) if depth else X) @ W + bias
        if not np.isfinite(X).all():
            raise InputError("X contains NaN, infinity or a value too large to score.")
        return X

    def decision_function(self, X: Any) -> Floats:
        """Each class's score; for two classes, the second one's lead."""
        scores = self.scores(self.encode(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> NDArray:
        """The class of each row of X, whose columns are `features` in their own units."""
        return self.classes_[self.scores(self.encode(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """The chance that each row truly is of each class."""
        if self.arrays["kind"] != "compact":
            raise InputError(
                f"A model of kind {self.arrays['kind']} has no calibrated probabilities."
            )
        scores = self.scores(self.encode(X))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def save(self, path: str | Path) -> None:
        write_npz(path, self.arrays)

    def with_encoding(self, encoding: Encoding) -> "Model":
        """The same model, for a table whose columns `encoding` turns into its features."""
        stored = replace(encoding, fill=None).to_json()
        added = {"features": encoding.features, "encoding": stored, "format_version": 2}
        model = Model(self.arrays | {name: np.asarray(value) for name, value in added.items()})
        if encoding.fill is None:
            return model
        return Model(model.arrays | {"fill": np.array(encoding.fill, np.float32)[model.filled]})

    def as_kind(self, kind: str, row: NDArray | None = None) -> "Model":
        """In the layout `dense`, `sparse` or `one_bit`, which plain NumPy reads most easily.

        A sign cannot be zero, so a constant feature needs a scale of its own. If all features share
        a unit, give a training `row`: the biases then take up the constants.
        """
        ((W, bias),) = self._layers
        numbers: Arrays
        if kind == "one_bit":
            feature_scale = np.zeros(len(W), np.float32)
            feature_scale[self.used] = lengthen(self.arrays.get("feature_scale", np.ones(1)))
            class_scale = np.pad(
                lengthen(self.arrays["class_scale"]) / 2, (W.shape[1] - self.shape[1], 0)
            )
            if row is not None:
                feature_scale[:] = 1
                bias = bias - np.delete(row, self.used).sum(dtype=float) * class_scale
            shared = feature_scale[:1] if np.ptp(feature_scale) == 0 else feature_scale
            numbers = {
                "bits": np.packbits(W >= 0),
                "feature_scale": shared,
                "class_scale": class_scale,
            }
        elif kind == "sparse":
            indices = np.flatnonzero(W).astype(np.min_scalar_type(W.size - 1))
            numbers = {"indices": indices, "values": W.ravel()[indices].astype(np.float32)}
        else:
            numbers = {"weights": W.astype(np.float32)}
        names: Arrays = {name: self.arrays[name] for name in ("classes", "features")}
        described = {"format_version": np.array(1), "kind": np.array(kind)}
        model = Model(described | names | numbers | {"bias": bias})
        return model if self.encoding.changes_nothing else model.with_encoding(self.encoding)


def is_table(X: Any) -> bool:
    """Whether X is a data frame with named columns."""
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


def load(path: str | Path) -> Model:
    """Open a model of any released format. A damaged one is refused with an `InputError`.

    The result has `predict`, `predict_proba` and `decision_function`, which take an array or a data
    frame; and `classes_`, `features` and `nbytes_`. For example, `load("model.npz").predict(X)`.
    """
    try:
        with Path(path).open("rb") as file:
            model = Model(dict(np.lib.npyio.NpzFile(file)))
        version = int(model.arrays["format_version"])
        if version <= FORMAT_VERSION:
            _check(model)
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        RuntimeError,
        BadZipFile,
        ZlibError,
    ) as error:
        raise InputError(
            f"{path} is not a model exported by onebit, or is damaged: {error}"
        ) from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}: upgrade onebit to read it.")
    return model


def _check(model: Model) -> None:
    k, columns = len(model.classes_), model.shape[1]
    if k < 2 or not (columns == k or (k, columns) == (2, 1)):
        raise ValueError(f"it has {k} classes and {columns} biases")
    if not all(np.isfinite(part).all() for layer in model._layers for part in layer):
        raise ValueError("its weights are not all finite")
    if model.encoding.features != model.features or not np.isfinite(model.encoding.fill or 0).all():
        raise ValueError("its encoding does not match its features")
