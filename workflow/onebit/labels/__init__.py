"""Wrong labels: how they arise."""
