# snakemake --workflow-profile profiles/slurm; docs/running.md has the settings for your site.
executor: slurm
jobs: 100
local-cores: 2
retries: 2 # each with twice the memory and time of the last
latency-wait: 60
rerun-incomplete: true
scheduler: greedy

# A job takes seconds, so ten or so go into one submission and run in turns on its cores.
# These are groups, not job arrays: a failing array task can delete another's output.
cores: 2 # a submission
groups:
  dataset: data
  grid: grid
  theory: theory
  path: solve
  cvxpy: solve
  evaluate: solve
group-components:
  data: 10
  grid: 10
  theory: 20
  solve: 12
