"""From cached results to a study's tables, figures and pages."""
