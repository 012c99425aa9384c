"""One module for each stage, named as its rule's wildcard.

`main(settings, ...)` does one job. Its other arguments are those of the rule's shell command, and
it imports what is slow to load only when it runs. `plan(study)`, if there is one, gives the jobs
whose files the study publishes; all that they rest on is planned with them.
"""
