# A wildcard holds a label and a key: a hash of the job's settings, code and sources. A changed
# job is therefore a missing file. These helpers look up the job that a rule's wildcards name.

import math
import re

from onebit.config.data import KINDS
from onebit.paper.experiments import FIGURES
from onebit.runner.dispatcher import RUN
from onebit.runner.files import Patterns
from onebit.runner.run import Run, plan_or_exit

plan = plan_or_exit(config, workflow.configfiles)
STUDY = plan.folder.as_posix()


def start_run():
    """Once the rules are known, their patterns say where each job's files are."""
    patterns = {}
    for name in plan.rule_names():
        declared = getattr(rules, name)
        patterns[name] = Patterns(str(declared.log[0]), [*map(str, declared.output)])
    return Run(plan, patterns, workflow.configfiles, is_named="study" in config)


def gather(*stages):
    """The outputs of the jobs that this one combines: of these stages, or else of any."""

    def paths(wildcards):
        sources = plan.job(wildcards).gathers
        chosen = [job for job in sources if job.stage in stages or not stages]
        return [path for job in chosen for path in onebit_run.files.outputs(job)]

    return paths


def if_stale(wildcards):
    """A file with a fixed name gets an input that is newer than it when its key has changed."""
    if onebit_run.files.is_current(plan.job(wildcards)):
        return ancient(onebit_run.clock.as_it_is())
    return onebit_run.clock.wound


def names(stage):
    """Match only this study's own files, so that a user's rules may write beside them."""
    own = (job.wildcards[stage] for job in plan.jobs.values() if job.stage == stage)
    return "|".join(map(re.escape, own)) or "(?!)"


def kinds_of(rule_name):
    """Match the folders of the kinds of data that name this rule."""
    kinds = (kind for kind, data in KINDS.items() if rule_name == data.rule)
    return f"(?:{'|'.join(kinds)})-[^/]+"


def target(name):
    return lambda wildcards: onebit_run.target(name)


def cores(wildcards):
    return plan.job(wildcards).cost.threads


def memory(wildcards, attempt):
    return math.ceil(plan.job(wildcards).cost.mem_mb) * 2 ** (attempt - 1)


def minutes(wildcards, attempt):
    """Half a minute is for starting up."""
    return math.ceil(plan.job(wildcards).cost.minutes + 0.5) * 2 ** (attempt - 1)


def batch(group):
    """On a cluster, short jobs share a submission. Their times add up, so long ones go alone."""
    return lambda wildcards: group if plan.job(wildcards).cost.minutes < 1 else None
