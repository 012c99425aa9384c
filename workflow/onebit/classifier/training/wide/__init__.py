"""Training on wide sparse rows, in time and memory that follow their non-zeros."""
