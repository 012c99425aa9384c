"""Rows like hashed text, and running the C header that takes them as indices and values."""

import subprocess

import numpy as np
from scipy import sparse

from exports import SANITISED

WORDS = 1500
CALLER = """#include <stdio.h>
#include "m.h"
int main(void) {
    uint32_t count, indices[5000];
    INPUT values[5000];
    SCORE scores[m_class_count];
    while (fread(&count, sizeof count, 1, stdin)) {
        if (fread(indices, sizeof *indices, count, stdin) != count) return 1;
        if (fread(values, sizeof *values, count, stdin) != count) return 1;
        int has_scores = m_scores_sparse(indices, values, count, scores);
        for (int c = 0; c < m_class_count; c++)
            printf("%.17g ", has_scores ? (double)scores[c] : 0);
        printf("%d\\n", m_predict_sparse(indices, values, count));
    }
    return 0;
}
"""


def documents(n, k, width=2**20, seed=0, length=12):
    """Counts of words and their classes. Each class makes some words of a Zipf law commoner."""
    rng = np.random.default_rng(seed)
    chances = np.where(rng.random((k, WORDS)) < 0.3 / k, 30, 1) / np.arange(20, WORDS + 20)
    chances /= chances.sum(axis=1, keepdims=True)
    y = rng.permutation(n) % k
    counts = sparse.csr_array(rng.multinomial(length, chances[y]).astype(float))
    # The words keep their order whatever the width, and the last feature is one of them.
    hashes = np.append(np.sort(rng.choice(width - 1, WORDS - 1, replace=False)), width - 1)
    return sparse.csr_array((counts.data, hashes[counts.indices], counts.indptr), (n, width)), y


def in_sparse_c(header, X):
    """The scores and answers for rows of float32 or int16. Undefined behaviour stops it."""
    types = {"float32": ("float", "float"), "int16": ("int16_t", "int32_t")}[X.dtype.name]
    header.with_name("m.c").write_text(CALLER.replace("INPUT", types[0]).replace("SCORE", types[1]))
    flags = [*SANITISED, "-fsanitize=bounds", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["gcc", *flags, "m.c", "-o", "m"], cwd=header.parent, check=True)
    records = b""
    for start, end in zip(X.indptr[:-1], X.indptr[1:], strict=True):
        records += np.uint32(end - start).tobytes()
        records += X.indices[start:end].astype(np.uint32).tobytes() + X.data[start:end].tobytes()
    printed = subprocess.check_output([header.absolute().with_name("m")], input=records)
    table = np.loadtxt(printed.splitlines(), ndmin=2)
    return table[:, :-1], table[:, -1]
