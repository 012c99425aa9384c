"""The layer under the Snakemake rules: config, keys, HDF5, resources and the report."""
