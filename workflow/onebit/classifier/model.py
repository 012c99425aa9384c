"""The exported classifier: plain arrays, laid out as docs/outputs.md says."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from onebit.common.arrays import Floats
from onebit.datasets.preprocessing import Preprocessing
from onebit.errors import InputError

FORMAT_VERSION = 1
_DESCRIPTIVE = ("format_version", "kind", "classes", "features")
_BATCH = 4096  # rows at a time, so that bytes of pixels are never all turned into floats


def _packed(kind: str, W: Floats, scale: Floats) -> dict[str, NDArray]:
    """The arrays that hold W, for features in their original units."""
    if kind == "one_bit":
        per_feature = (1 / scale).astype(np.float32)
        return {
            "bits": np.packbits(W.ravel() >= 0),
            "feature_scale": per_feature[:1] if np.ptp(per_feature) == 0 else per_feature,
            "class_scale": np.abs(W[0]).astype(np.float32),
        }
    weights = (W / scale[:, None]).astype(np.float32)
    if kind == "dense":
        return {"weights": weights}
    indices = np.flatnonzero(weights).astype(np.min_scalar_type(W.size - 1))
    return {"indices": indices, "values": weights.ravel()[indices]}


@dataclass(frozen=True)
class Model:
    arrays: dict[str, NDArray]

    @classmethod
    def pack(
        cls, kind: str, W: Floats, preprocessing: Preprocessing, classes: NDArray, features: NDArray
    ) -> Self:
        """W acts on preprocessed features; for `one_bit`, each of its columns is ± one value."""
        described = dict(zip(_DESCRIPTIVE, (FORMAT_VERSION, kind, classes, features), strict=True))
        arrays = {name: np.asarray(value) for name, value in described.items()}
        model = cls(arrays | _packed(kind, W, preprocessing.scale))
        # The d offsets fold into k biases, using the weights as they are after rounding.
        model.arrays["bias"] = preprocessing.intercept - preprocessing.offset @ model.weights
        if not np.isfinite(model.arrays["bias"]).all():
            raise InputError("A feature's unit is too small for 32-bit weights. Rescale it.")
        return model

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                model = cls(dict(np.lib.npyio.NpzFile(file)))
            version = int(model.arrays["format_version"])
            if version <= FORMAT_VERSION:
                model.predict(np.zeros((1, len(model.features))))
        except (OSError, ValueError, LookupError, BadZipFile, ZlibError) as error:
            raise InputError(f"{path} is not a model exported by onebit: {error}") from error
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}: upgrade onebit to read it.")
        return model

    @property
    def features(self) -> list[str]:
        return self.arrays["features"].tolist()

    @property
    def weights(self) -> Floats:
        arrays = self.arrays
        d, k = len(arrays["features"]), len(arrays["classes"])
        if arrays["kind"] == "one_bit":
            signs = 2.0 * np.unpackbits(arrays["bits"], count=d * k).reshape(d, k) - 1
            return signs * arrays["feature_scale"][:, None] * arrays["class_scale"]
        if arrays["kind"] == "sparse":
            W = np.zeros((d, k))
            W.flat[arrays["indices"]] = arrays["values"]
            return W
        return arrays["weights"].astype(np.float64)

    @property
    def nbytes(self) -> int:
        """Every number that inference needs: weights, indices, scales and biases."""
        return sum(a.nbytes for name, a in self.arrays.items() if name not in _DESCRIPTIVE)

    @property
    def name_bytes(self) -> int:
        return sum(len(name.encode()) for name in [*self.arrays["classes"], *self.features])

    def predict(self, X: NDArray) -> NDArray[np.str_]:
        """The class name of each row of X, whose columns are `features` in their own units."""
        W, bias = self.weights, self.arrays["bias"]
        batches = (X[start : start + _BATCH] for start in range(0, len(X), _BATCH))
        return self.arrays["classes"][np.concatenate([(x @ W + bias).argmax(1) for x in batches])]
