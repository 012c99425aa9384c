"""An int8 network and emlearn's trees, each as the header `m.h` within a limit on flash.

Both take inputs that are standardised already, so that step costs them nothing.
"""

from bisect import bisect_right
from collections.abc import Callable

import emlearn
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

Flash = Callable[[str], int]  # from a header's text to its bytes once linked
INPUT_UNIT = 256  # a standard deviation, in the integers that both take

NETWORK = """#include <stdint.h>
static const int8_t first[] = {{{first}}}, second[] = {{{second}}};
static const int32_t first_bias[] = {{{first_bias}}}, second_bias[] = {{{second_bias}}};
static inline int m_predict(const int16_t *x) {{
    int32_t hidden[{hidden}], highest = INT32_MIN;
    const int8_t *w = first;
    int best = 0;
    for (int u = 0; u < {hidden}; u++) {{
        int32_t sum = first_bias[u];
        for (int j = 0; j < {d}; j++) sum += *w++ * x[j];
        hidden[u] = sum > 0 ? sum >> 6 : 0;
    }}
    w = second;
    for (int c = 0; c < {k}; c++) {{
        int32_t sum = second_bias[c];
        for (int u = 0; u < {hidden}; u++) sum += *w++ * hidden[u];
        if (sum > highest) highest = sum, best = c;
    }}
    return best;
}}
"""
# A forest's votes are cleared by memset, which a bare program must bring.
TREES_END = """
void *memset(void *start, int value, __SIZE_TYPE__ count) {{
    while (count--) ((volatile char *)start)[count] = value;
    return start;
}}
static inline int m_predict(const int16_t *x) {{ return trees_predict(x, {d}); }}
"""


def standardised(X: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Centred on the median, and scaled by the deviation or less, where outliers inflate that."""
    training = training.astype(float)
    low, middle, high = np.percentile(training, [5, 50, 95], axis=0)
    spread = np.where(high > low, (high - low) / 3.29, training.std(axis=0))
    Z = np.rint(INPUT_UNIT * (X - middle) / spread)
    return Z.clip(-32767, 32767).astype(np.int16)


def network(Q: np.ndarray, y: np.ndarray, limit: int, flash: Flash) -> tuple[str, str] | None:
    """The header and a description of the widest network of one hidden layer that fits."""
    d = Q.shape[1]
    k = y.max() + 1
    rng = np.random.default_rng(0)

    def flash_at(hidden: int) -> int:
        weights = [rng.normal(size=(d, hidden)), rng.normal(size=(hidden, k))]
        return flash(_network_header(weights, [rng.normal(size=hidden), rng.normal(size=k)]))

    hidden = bisect_right(range(1, 128), limit, key=flash_at)
    if not hidden:
        return None
    fits = [
        MLPClassifier((hidden,), learning_rate_init=0.01, max_iter=150, random_state=seed)
        for seed in range(3)
    ]
    best = min((each.fit(Q / INPUT_UNIT, y) for each in fits), key=lambda each: each.loss_)
    return _network_header(best.coefs_, best.intercepts_), f"{hidden} hidden units"


def _network_header(weights: list[np.ndarray], biases: list[np.ndarray]) -> str:
    """Each hidden unit has its own scale, which the second layer takes up."""
    first_scale = 127 / np.maximum(np.abs(weights[0]).max(axis=0), 1e-3)
    second = weights[1] / (first_scale * INPUT_UNIT / 2**6)[:, None]
    second_scale = 127 / np.abs(second).max()
    arrays = {
        "first": (weights[0] * first_scale).T,
        "first_bias": biases[0] * first_scale * INPUT_UNIT,
        "second": (second * second_scale).T,
        "second_bias": biases[1] * second_scale,
    }
    texts = {
        name: ", ".join(map(str, np.rint(array).astype(int).ravel()))
        for name, array in arrays.items()
    }
    d, hidden = weights[0].shape
    return NETWORK.format(d=d, hidden=hidden, k=len(biases[1]), **texts)


def trees(Q: np.ndarray, y: np.ndarray, limit: int, flash: Flash) -> tuple[str, str] | None:
    """One tree, or a forest of three or five, with the most leaves that fit. Validation chooses."""
    Q_fit, Q_held, y_fit, y_held = train_test_split(Q, y, test_size=0.2, random_state=0)

    def largest(count: int, Q: np.ndarray, y: np.ndarray) -> object | None:
        def fitted(leaves: int) -> object:
            if count == 1:
                return DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(Q, y)
            return RandomForestClassifier(count, max_leaf_nodes=leaves, random_state=0).fit(Q, y)

        sizes = range(2, limit // count // 4)
        fitting = bisect_right(sizes, limit, key=lambda each: flash(_trees_header(fitted(each))))
        return fitted(sizes[fitting - 1]) if fitting else None

    candidates = {count: largest(count, Q_fit, y_fit) for count in (1, 3, 5)}
    scores = {count: each.score(Q_held, y_held) for count, each in candidates.items() if each}
    if not scores:
        return None
    count = max(scores, key=scores.get)
    best = largest(count, Q, y)
    return _trees_header(best), f"{count} of {best.max_leaf_nodes} leaves"


def _trees_header(estimator: object) -> str:
    code = emlearn.convert(estimator, method="inline", dtype="int16_t").save(name="trees")
    quiet = '#pragma GCC diagnostic ignored "-Wunused-parameter"\n'
    return quiet + code + TREES_END.format(d=estimator.n_features_in_)
