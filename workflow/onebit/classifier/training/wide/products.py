"""Products of CSR rows with weights that exist only for some pairs of a feature and a class.

Feature j has the pairs from `starts[j]` to before `starts[j + 1]`, and `classes` has their classes.
A feature with all k classes gets a loop of its own, which the compiler can vectorise. Indices are
unsigned, so that Numba does not test each one for being negative.
"""

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.training.weights import Float32s
from onebit.common.jit import kernel


@kernel
def add_scores(
    indptr: NDArray,
    indices: NDArray,
    data: Float32s,
    starts: NDArray,
    classes: NDArray,
    weights: Float32s,
    scores: Float32s,
) -> None:
    """Add each row's products with one model's weights to `scores` (rows, k)."""
    k = np.uint64(scores.shape[1])
    ends = starts[1:]
    for row in range(len(scores)):
        sums = scores[row]
        for entry in range(indptr[row], indptr[row + 1]):
            feature = indices[entry]
            value = data[entry]
            first = starts[feature]
            end = ends[feature]
            if end - first == k:
                for c in range(k):
                    sums[c] += value * weights[first + c]
            else:
                for pair in range(first, end):
                    sums[classes[pair]] += value * weights[pair]


@kernel
def add_gradient(
    indptr: NDArray,
    indices: NDArray,
    data: Float32s,
    starts: NDArray,
    classes: NDArray,
    slopes: Float32s,
    gradient: Float32s,
) -> None:
    """The transpose of `add_scores`: from `slopes` (rows, k) to one model's `gradient`."""
    k = np.uint64(slopes.shape[1])
    ends = starts[1:]
    for row in range(len(slopes)):
        slope = slopes[row]
        for entry in range(indptr[row], indptr[row + 1]):
            feature = indices[entry]
            value = data[entry]
            first = starts[feature]
            end = ends[feature]
            if end - first == k:
                for c in range(k):
                    gradient[first + c] += value * slope[c]
            else:
                for pair in range(first, end):
                    gradient[pair] += value * slope[classes[pair]]
