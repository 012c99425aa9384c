# Cores and resources stay out of here: this profile would override a user's own.
rerun-incomplete: true
scheduler: greedy
