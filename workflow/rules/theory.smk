# Predictions along a λ grid, advice and maps. None of them reads a dataset.
use rule dataset as theory with:
    output:
        CACHE / "theory/{theory}.h5",
    log:
        CACHE / "theory/{theory}.log",
