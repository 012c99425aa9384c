# The `auto` λ grid of real data.
use rule dataset as grid with:
    output:
        CACHE / "grid/{grid}.h5",
    log:
        CACHE / "grid/{grid}.log",


# Every λ of one penalty, for a block of trials.
use rule dataset as path with:
    output:
        CACHE / "path/{path}.h5",
    log:
        CACHE / "path/{path}.log",


# One λ, for a block of trials or as a cross-check of the path.
use rule dataset as cvxpy with:
    output:
        CACHE / "cvxpy/{cvxpy}.h5",
    log:
        CACHE / "cvxpy/{cvxpy}.log",
