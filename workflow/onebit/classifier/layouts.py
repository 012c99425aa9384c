"""The kinds `dense`, `sparse` and `one_bit`, which plain NumPy reads most easily.

Each is a special case of the kind `compact`. The rows of weights for indicators of gaps are in
arrays of their own, named `gap_…`, so that a reader with no gaps in its data can pass them over.
"""

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.packing import Arrays, one_if_equal
from onebit.common.arrays import Floats

KINDS = ("dense", "sparse", "one_bit")


def simple_arrays(kind: str, W: Floats, feature_scale: NDArray, d: int) -> Arrays:
    """W has a row for each of d features, and then for any indicators. So has `feature_scale`."""
    arrays = _rows(kind, W[:d], feature_scale[:d])
    if len(W) > d:
        for name, array in _rows(kind, W[d:], feature_scale[d:]).items():
            arrays[f"gap_{name}"] = array
    return arrays


def compact_arrays(kind: str, arrays: Arrays) -> Arrays:
    """The same weights as the kind `compact` holds them."""
    d = len(arrays["features"])
    k = len(arrays["bias"])
    gaps = len(arrays.get("flagged", ()))
    if kind == "dense":
        blocks = [arrays["weights"], *([arrays["gap_weights"]] if gaps else [])]
        return {"levels": np.array(0), "values": np.vstack(blocks).ravel()}
    if kind == "sparse":
        indices = arrays["indices"]
        values = arrays["values"]
        if gaps:
            indices = np.append(indices, d * k + arrays["gap_indices"].astype(int))
            indices = indices.astype(np.min_scalar_type((d + gaps) * k - 1))
            values = np.append(values, arrays["gap_values"])
        return {"levels": np.array(0), "indices": indices, "values": values}
    bits = arrays["bits"]
    scale = arrays["feature_scale"]
    if gaps:
        signs = np.unpackbits(bits)[: d * k], np.unpackbits(arrays["gap_bits"])[: gaps * k]
        bits = np.packbits(np.concatenate(signs))
        gap_scale = np.broadcast_to(arrays["gap_feature_scale"], gaps)
        scale = one_if_equal(np.append(np.broadcast_to(scale, d), gap_scale))
    # The two levels of the kind `compact` are ±1/2.
    class_scale = 2 * arrays["class_scale"]
    return {
        "levels": np.array(2),
        "values": bits,
        "feature_scale": scale,
        "class_scale": class_scale,
    }


def _rows(kind: str, W: Floats, feature_scale: NDArray) -> Arrays:
    if kind == "one_bit":
        return {"bits": np.packbits(W >= 0), "feature_scale": one_if_equal(feature_scale)}
    if kind == "sparse":
        indices = np.flatnonzero(W).astype(np.min_scalar_type(W.size - 1))
        return {"indices": indices, "values": W.ravel()[indices].astype(np.float32)}
    return {"weights": W.astype(np.float32)}
