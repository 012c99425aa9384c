"""Figures: data frames in, Matplotlib figures out."""
