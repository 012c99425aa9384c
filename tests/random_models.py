"""Seeded models of every layout, made without training, and rows for them."""

import numpy as np

from onebit.classifier.model import Model
from onebit.classifier.packing import BFLOAT16, FLOAT8, pack, pack_scales
from onebit.classifier.ranges import with_ranges
from onebit.classifier.training.preparation import Spread
from onebit.features.encoding import Encoding

# The mean and the deviation of a feature, and whether it is whole.
UNITS = {
    "pixel": (128, 40, True),
    "flag": (0.5, 0.2, True),
    "signed": (0, 6000, True),
    "year": (30_000, 3, True),
    "count": (10**6, 10**5, True),
    "small": (0, 1e-6, False),
    "plain": (3, 2, False),
    "timestamp": (1.7e9, 30, False),
}
NEAR = ("pixel", "flag", "signed", "count", "small", "plain")


def random_model(levels, d=11, k=4, hidden=0, kept=1.0, gaps=False, units=NEAR, unused=1, seed=0):
    """A model, and 300 rows like its training ones. It keeps a share of its weights."""
    rng = np.random.default_rng(seed)
    mean, deviation, whole = np.transpose([UNITS[units[j % len(units)]] for j in range(d)])
    X = mean + deviation * rng.normal(size=(300, d)).clip(-3, 3)
    X = np.where(whole, np.rint(X), X)
    encoding = Encoding([f"feature {j}" for j in range(d)])
    if gaps:
        X[:, :3][rng.random((300, 3)) < 0.2] = np.nan
        encoding = Encoding(encoding.columns, fill=(mean + 0.5 * whole).tolist(), flagged=[0, 1, 2])
    inputs = encoding.complete(X) if gaps else X
    is_used = np.ones(inputs.shape[1], bool)
    is_used[4 : 4 + unused] = False
    offset = inputs.mean(axis=0)[is_used]
    scale = 1 / inputs.std(axis=0)[is_used] / np.sqrt(is_used.sum())
    is_far = np.any(np.abs(offset * scale) > 100)
    real = np.float64 if is_far else np.float32

    arrays = {
        "format_version": np.array(3),
        "kind": np.array("compact"),
        "classes": np.array([f"class {c}" for c in range(k)]),
        "features": np.array(encoding.columns),
        "input_type": np.array(np.dtype(real).name),
    }
    if unused:
        arrays["used"] = np.packbits(is_used)
    if len(units) == 1:
        offset[:] = offset.mean()
        scale[:] = scale.mean()
    if hidden:
        shared = slice(1 if len(units) == 1 else None)
        arrays["hidden"] = np.array(hidden)
        arrays["seed"] = np.array(2**32 - 1 - seed, np.uint32)
        arrays["input_offset"] = offset[shared].astype(real)
        arrays["input_scale"] = scale[shared].astype(np.float32)
        scale = np.full(hidden, 2 / np.sqrt(hidden))
    columns = 1 if k == 2 else k
    arrays |= _weights(rng, levels, scale, columns, kept)

    # The biases centre the scores, so that every class is answered.
    arrays["bias"] = np.zeros(columns)
    scores = Model(arrays).with_encoding(encoding).scores(X)
    arrays["bias"] = -scores.mean(axis=0)[-columns:].astype(real)
    model = Model(arrays).with_encoding(encoding)
    return with_ranges(model, inputs, Spread.of(inputs)), X


def _weights(rng, levels, scale, columns, kept):
    arrays = {"levels": np.array(levels)}
    shape = len(scale), columns
    if levels:
        W = rng.integers(levels, size=shape) - (levels - 1) / 2
        class_scale = rng.uniform(4, 8, columns) * scale.max() / levels
        arrays["class_scale"] = pack_scales(class_scale, BFLOAT16)
        if np.ptp(scale):
            arrays["feature_scale"] = pack_scales(scale / scale.max(), FLOAT8)
    else:
        W = 2 * rng.normal(size=shape) * scale[:, None]
    values = W.ravel()
    if kept < 1:
        indices = np.flatnonzero(rng.random(W.size) < kept)
        arrays["indices"] = indices.astype(np.min_scalar_type(W.size - 1))
        values = values[indices]
    return arrays | {"values": pack(values, levels)}


def extreme_rows(integer, count=40):
    """Rows of 16-bit integers at their ends, among them those that drive each sum furthest."""
    model = integer.model
    d = len(model.features)
    rng = np.random.default_rng(0)
    signs = np.sign(model._layers[0][0][:d, :count].T)
    ends = [-32768, -32767, -1, 0, 1, 32767]
    rows = [
        *(np.full((1, d), end) for end in ends),
        32767 * signs,
        -32767 * signs,
        rng.choice(ends, (count, d)),
        rng.integers(-32768, 32768, (count, d)),
    ]
    return np.vstack(rows).astype(np.int16)


# Between them they reach every branch of the headers' templates.
LAYOUTS = {
    "one bit": {"levels": 2},
    "ternary, one unit": {"levels": 3, "units": ("pixel",), "unused": 0},
    "two bits, two classes": {"levels": 4, "k": 2, "units": ("plain",)},
    "four bits, gaps": {"levels": 15, "gaps": True},
    "eight bits, far offsets": {"levels": 255, "units": tuple(UNITS), "gaps": True},
    "floats, gaps": {"levels": 0, "gaps": True},
    "sparse floats, far offsets": {"levels": 0, "kept": 0.5, "units": tuple(UNITS)},
    "sparse ternary": {"levels": 3, "kept": 0.3, "d": 70},
    "random features, gaps": {"levels": 2, "hidden": 50, "d": 37, "gaps": True},
    "random features, far offsets": {"levels": 0, "hidden": 20, "units": tuple(UNITS)},
    "random features, wide": {"levels": 255, "hidden": 37, "d": 97, "kept": 0.5},
}
