"""Classification error: exact on a Gaussian mixture, and counted on a sample."""

from onebit.metrics.mixture import gmm_error, gmm_errors, gmm_margin
from onebit.metrics.sample import sample_error
from onebit.metrics.symmetric import margin_of, q_k

__all__ = ["gmm_error", "gmm_errors", "gmm_margin", "margin_of", "q_k", "sample_error"]
