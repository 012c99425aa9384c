"""Ways to compress weights (..., d, k). Any of them applies to the weights of any penalty."""

from onebit.compression.compressions import (
    COMPRESSIONS,
    Compression,
    OneBit,
    Rounded,
    Sparse,
    usual_compressions,
)
from onebit.compression.pruning import sparsify
from onebit.compression.shares import boundary_share, nonzero_share

__all__ = [
    "COMPRESSIONS",
    "Compression",
    "OneBit",
    "Rounded",
    "Sparse",
    "boundary_share",
    "nonzero_share",
    "sparsify",
    "usual_compressions",
]
