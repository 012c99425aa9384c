"""One module for each kind of job: `run` reads its inputs, calls the numerics and writes.

Stages take plain parameters, and never import the config or the planning.
"""
