# snakemake --workflow-profile profiles/slurm; docs/running.md has the settings for your site.
executor: slurm
jobs: 100
local-cores: 2
retries: 2 # each with twice the memory and time of the last
latency-wait: 60
rerun-incomplete: true
scheduler: greedy
logger: onebit

# Most jobs take seconds, so the rules put them into groups, whose members take turns on the cores
# of one submission. Job arrays are not used: a failing array task can delete another's output.
cores: 2 # a submission
group-components:
  data: 10
  recover: 10
  grid: 10
  theory: 10
  solve: 10
