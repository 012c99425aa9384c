"""Sparse and one-bit multiclass classifiers from regularised least squares (arXiv 2402.10474)."""

__version__ = "0.1.0"
