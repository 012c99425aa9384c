"""The experiments, figures and claims of arXiv 2402.10474."""
