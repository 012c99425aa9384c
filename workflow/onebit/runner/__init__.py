"""Joins the stages to Snakemake: a study's plan, its run, and the processes of its jobs."""
