# Cores and resources stay out of here: this profile would override a user's own.
rerun-incomplete: true
scheduler: greedy
logger: onebit # progress in place of every job's details
