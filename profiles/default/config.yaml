# Cores and resources stay out of here: this profile would override a user's own.
rerun-incomplete: true
scheduler: greedy
logger: onebit # progress in place of every job's details
# Snakemake's usual rate, over a longer span. Each finished job leaves its scheduler one more wake-up
# a span, which is costly in a long run. A span longer still would delay the end of a short one.
max-jobs-per-timespan: 300/3s
