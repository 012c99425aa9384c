"""Turns a validated study into the jobs that the Snakemake rules run."""
