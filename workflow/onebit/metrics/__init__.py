"""Classification error: exact on a Gaussian mixture, and counted on a sample."""

from onebit.metrics.mixture import gmm_error, gmm_errors
from onebit.metrics.symmetric import margin_of, q_k

__all__ = ["gmm_error", "gmm_errors", "margin_of", "q_k"]
