"""Predictions that draw no training set. docs/theory.md derives them."""

from onebit.theory.finite_size import finite_size_draws, finite_size_fits
from onebit.theory.least_error import least_error
from onebit.theory.limit import margin_bound
from onebit.theory.prediction import THEORIES, predict, predict_columns, predict_from_moments

__all__ = [
    "THEORIES",
    "finite_size_draws",
    "finite_size_fits",
    "least_error",
    "margin_bound",
    "predict",
    "predict_columns",
    "predict_from_moments",
]
