"""From certified weights to classifiers that can be shipped."""
