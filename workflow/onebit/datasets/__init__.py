"""Drawing, corrupting and sampling training data."""
