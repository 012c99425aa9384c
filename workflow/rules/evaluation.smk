# Compresses and scores a block's weights.
use rule dataset as evaluate with:
    output:
        CACHE / "evaluate/{evaluate}.h5",
    log:
        CACHE / "evaluate/{evaluate}.log",


# Averages over trials, joins the theory, and holds the path against CVXPY.
use rule dataset as curve with:
    output:
        CACHE / "curve/{curve}.h5",
    log:
        CACHE / "curve/{curve}.log",


# Chooses the models to export by validation.
use rule dataset as select with:
    output:
        CACHE / "select/{select}.h5",
    log:
        CACHE / "select/{select}.log",


localrules:
    curve,
